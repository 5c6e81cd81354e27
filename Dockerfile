# For those who have a container engine. scripts/image makes the same image without one.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN scripts/build-static /plimsoll

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /LICENSE
COPY --from=build /plimsoll /plimsoll
LABEL org.opencontainers.image.title=plimsoll org.opencontainers.image.licenses=Apache-2.0
USER 65532:65532
EXPOSE 8443 9090
ENTRYPOINT ["/plimsoll"]
CMD ["serve"]
