//! The kinds of word that plugins take.

use std::net::{IpAddr, SocketAddr};

use super::{Fault, Token, names};
use crate::model::words::{is_dns_subdomain, nearest};

#[derive(Clone, Copy)]
pub(super) enum Value {
    Any,
    Integer(i64, i64),
    /// At least this many seconds.
    Duration(f64),
    Percentage(i64, i64),
    OneOf(&'static [&'static str]),
    /// Like `OneOf`, where newer releases add choices.
    Growing(&'static [&'static str]),
    Address,
    HostAndPort,
    Upstream,
}

impl Value {
    pub fn check(self, token: &Token, owner: &str) -> Result<(), Fault> {
        let text = &*token.text;
        let wrong =
            |wanted: String| Fault::at(token, format!("{owner} cannot take {text:?}"), wanted);
        let within = |number: &str, min, max| {
            number
                .parse::<i64>()
                .is_ok_and(|number| (min..=max).contains(&number))
        };
        let (valid, wanted) = match self {
            _ if token.is_placeholder() => return Ok(()),
            Value::Any => return Ok(()),
            Value::Upstream => return upstream(token),
            Value::Integer(min, i64::MAX) => (
                within(text, min, i64::MAX),
                format!("write a whole number of at least {min}"),
            ),
            Value::Integer(min, max) => (
                within(text, min, max),
                format!("write a whole number from {min} to {max}"),
            ),
            Value::Percentage(min, max) => (
                text.strip_suffix('%')
                    .is_some_and(|number| within(number, min, max)),
                format!("write {min}% to {max}%"),
            ),
            Value::Duration(least) => {
                let floor = if least > 0.0 {
                    format!(", of at least {least}s")
                } else {
                    String::new()
                };
                (
                    duration_seconds(text).is_some_and(|seconds| seconds >= least),
                    format!("write a duration with its unit, such as 5s{floor}"),
                )
            }
            Value::Address | Value::HostAndPort => {
                let opens = |port: &str| {
                    matches!(self, Value::HostAndPort)
                        || port.is_empty()
                        || port.parse::<u16>().is_ok()
                };
                (
                    split_port(text).is_some_and(|(_, port)| opens(port)),
                    "write an address with a colon and a port, such as :8080".to_owned(),
                )
            }
            Value::OneOf(choices) | Value::Growing(choices) => {
                let fault = wrong(format!("use one of: {}", choices.join(", ")));
                let may_be_new = matches!(self, Value::Growing(_))
                    && names::is_name(text)
                    && names::near_miss(text, choices.iter().copied()).is_none();
                return if choices.contains(&text) {
                    Ok(())
                } else {
                    Err(Fault {
                        certain: !may_be_new,
                        ..fault
                    })
                };
            }
        };
        if valid { Ok(()) } else { Err(wrong(wanted)) }
    }
}

/// A duration as Go reads it: `1m30s`, `2.5s`, or a bare `0`.
pub fn duration_seconds(text: &str) -> Option<f64> {
    let (mut rest, mut total) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0.0);
    if rest == "0" {
        return Some(0.0);
    }
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    loop {
        let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let units = [
            ("ns", 1e-9),
            ("us", 1e-6),
            ("µs", 1e-6),
            ("μs", 1e-6),
            ("ms", 1e-3),
            ("s", 1.0),
            ("m", 60.0),
            ("h", 3600.0),
        ];
        total += number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
        if after.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
        rest = after;
    }
}

fn split_port(address: &str) -> Option<(&str, &str)> {
    let (host, port) = address.rsplit_once(':')?;
    host.strip_prefix('[')
        .map_or((!host.contains(':')).then_some(host), |inner| {
            inner.strip_suffix(']')
        })
        .map(|host| (host, port))
}

pub fn port_of(address: &str) -> Option<u16> {
    split_port(address)?.1.parse().ok()
}

/// Where `forward` sends queries, if this word is an IP address.
pub fn upstream_address(word: &str) -> Option<SocketAddr> {
    let (scheme, address) = word.split_once("://").unwrap_or(("dns", word));
    let ip = |host: &str| host.split('%').next()?.parse::<IpAddr>().ok();
    let with_port =
        || split_port(address).and_then(|(host, port)| Some((ip(host)?, port.parse().ok()?)));
    with_port()
        .or_else(|| Some((ip(address)?, if scheme == "dns" { 53 } else { 853 })))
        .map(SocketAddr::from)
}

fn upstream(token: &Token) -> Result<(), Fault> {
    const RESOLV_CONF: &str = "/etc/resolv.conf";
    let text = &*token.text;
    let fault = |fix: &str| {
        Fault::at(
            token,
            format!("forward cannot use the upstream {text:?}"),
            fix,
        )
    };
    let (scheme, address) = text.split_once("://").unwrap_or(("dns", text));
    let host = split_port(address)
        .map_or(address, |(host, _)| host)
        .trim_end_matches('.')
        .to_lowercase();
    let is_host_name = is_dns_subdomain(&host)
        && !host
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .starts_with(|first: char| first.is_ascii_digit());
    Err(match scheme {
        "https" => fault("https:// needs CoreDNS 1.14.5 or later").doubtful(),
        "dns" | "tls" if upstream_address(text).is_some() || text == RESOLV_CONF => return Ok(()),
        "dns" if nearest(text, [RESOLV_CONF]).is_some_and(|(_, distance)| distance <= 2) => {
            fault("did you mean \"/etc/resolv.conf\"?")
        }
        "dns" if text == "/run/systemd/resolve/resolv.conf" => return Ok(()),
        "dns" | "tls" if host.parse::<IpAddr>().is_ok() => {
            fault("write a port number from 1 to 65535").doubtful()
        }
        "dns" if names::is_plugin(text) => fault("put that plugin on a line of its own"),
        "dns" if text.starts_with('/') => {
            fault("make sure that the pod mounts that file").doubtful()
        }
        "dns" | "tls" if is_host_name => {
            fault("use an IP address; host names need CoreDNS 1.14.4 or later").doubtful()
        }
        "dns" | "tls" => {
            fault("write IP addresses, each with an optional :port, separated by spaces")
        }
        _ => fault("use dns://, tls:// or no scheme"),
    })
}
