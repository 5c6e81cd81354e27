FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN scripts/build-static /plimsoll

FROM scratch
COPY --from=build /plimsoll /plimsoll
USER 65532:65532
EXPOSE 8443 9090
ENTRYPOINT ["/plimsoll"]
CMD ["serve"]
