//! What the key of a server block names: a zone, with its scheme and port.

use std::net::{IpAddr, Ipv4Addr};

use super::fault::Fault;
use super::lexer::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Scheme {
    prefix: &'static str,
    default_port: u16,
}

const fn scheme(prefix: &'static str, default_port: u16) -> Scheme {
    Scheme {
        prefix,
        default_port,
    }
}

const DNS: Scheme = scheme("dns://", 53);
const SCHEMES: [Scheme; 6] = [
    DNS,
    scheme("tls://", 853),
    scheme("quic://", 853),
    scheme("grpc://", 443),
    scheme("https://", 443),
    scheme("https3://", 443),
];

/// A domain or network that a server block answers for, on one port.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Zone {
    scheme: Scheme,
    /// In lower case, with its final dot.
    pub name: String,
    pub port: u16,
}

impl Zone {
    /// `None` where a placeholder hides it.
    pub(super) fn parse(key: &Token) -> Result<Option<Self>, Fault> {
        if key.is_placeholder() {
            return Ok(None);
        }
        let fault = |fix| Fault::at(key, format!("{:?} is not a valid zone", key.text), fix);
        let (scheme, address) = split_scheme(&key.text);
        let (host, port) = split_port(address);
        let port = match port {
            None => scheme.default_port,
            Some(port) if port.ends_with('{') => return Err(fault("put a space before the brace")),
            Some(port) => port
                .parse()
                .map_err(|_| fault("write a port number after the colon, or remove the colon"))?,
        };
        let name = host.strip_suffix('.').unwrap_or(host);
        if host != "." && !has_valid_lengths(name) {
            return Err(fault("write a domain name, or . for the root"));
        }
        Ok(Some(Self {
            scheme,
            name: format!("{}.", name.to_lowercase()),
            port,
        }))
    }

    /// The reverse zones that an IPv4 network stands for, at whole octets. Any other zone stands
    /// for itself.
    pub(super) fn expanded(self) -> Vec<Zone> {
        let Some((address, length)) = ipv4_network(&self.name) else {
            return vec![self];
        };
        // A /22 is rounded up to three octets, and its two spare bits make four zones.
        let octets = length.div_ceil(8);
        let spare_bits = 8 * octets - length;
        let network_bits = u32::from(address) >> (32 - length);
        let first_prefix = network_bits << spare_bits;
        (0..1 << spare_bits)
            .map(|offset| Zone {
                name: reverse_name(first_prefix + offset, octets as usize),
                ..self
            })
            .collect()
    }
}

fn split_scheme(key: &str) -> (Scheme, &str) {
    for scheme in SCHEMES {
        if let Some(address) = key.strip_prefix(scheme.prefix) {
            return (scheme, address);
        }
    }
    (DNS, key)
}

/// The colons of an IPv6 network bring no port.
fn split_port(address: &str) -> (&str, Option<&str>) {
    match address.rsplit_once(':') {
        Some((host, port)) if !is_network(address) => (host, Some(port)),
        _ => (address, None),
    }
}

fn is_network(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, length)| {
        address.parse::<IpAddr>().is_ok() && length.parse::<u8>().is_ok()
    })
}

fn has_valid_lengths(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(|label| (1..=63).contains(&label.len()))
}

/// The address, and the length of its prefix.
fn ipv4_network(name: &str) -> Option<(Ipv4Addr, u32)> {
    let (address, length) = name.trim_end_matches('.').split_once('/')?;
    let address = address.parse().ok()?;
    let length = length.parse().ok()?;
    (1..=32).contains(&length).then_some((address, length))
}

/// The last `octets` bytes of `prefix`, backwards: `2.0.10.in-addr.arpa.` for 10.0.2.
fn reverse_name(prefix: u32, octets: usize) -> String {
    let labels: String = prefix.to_le_bytes()[..octets]
        .iter()
        .map(|octet| format!("{octet}."))
        .collect();
    labels + "in-addr.arpa."
}
