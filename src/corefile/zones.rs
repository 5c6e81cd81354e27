//! The keys of server blocks: zones, with schemes and ports.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};

use super::{Block, Fault, Token};

const SCHEMES: [(&str, u16); 6] = [
    ("dns", 53),
    ("tls", 853),
    ("quic", 853),
    ("grpc", 443),
    ("https", 443),
    ("https3", 443),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Zone {
    scheme: &'static str,
    /// In lower case, with its final dot.
    pub name: String,
    pub port: u16,
}

impl Zone {
    /// The reverse zones that an IPv4 network stands for, at whole octets. Any other zone stands for itself.
    fn reversed(self) -> Vec<Zone> {
        let network =
            self.name
                .trim_end_matches('.')
                .split_once('/')
                .and_then(|(address, length)| {
                    Some((
                        address.parse::<Ipv4Addr>().ok()?,
                        length.parse::<u32>().ok()?,
                    ))
                });
        let Some((address, length)) = network.filter(|(_, length)| (1..=32).contains(length))
        else {
            return vec![self];
        };
        let (octets, spare) = (length.div_ceil(8), length.next_multiple_of(8) - length);
        let first = u32::from(address) >> (32 - length) << spare;
        let name = |prefix: u32| {
            prefix.to_le_bytes()[..octets as usize]
                .iter()
                .map(|octet| format!("{octet}."))
                .collect::<String>()
                + "in-addr.arpa."
        };
        (0..1 << spare)
            .map(|offset| Zone {
                name: name(first + offset),
                ..self
            })
            .collect()
    }

    /// `None` where a placeholder hides it.
    pub(super) fn parse(key: &Token) -> Result<Option<Self>, Fault> {
        if key.is_placeholder() {
            return Ok(None);
        }
        let fault = |fix| Fault::at(key, format!("{:?} is not a valid zone", key.text), fix);
        let schemed = SCHEMES.iter().find_map(|(scheme, port)| {
            Some((
                *scheme,
                *port,
                key.text.strip_prefix(scheme)?.strip_prefix("://")?,
            ))
        });
        let (scheme, default_port, rest) = schemed.unwrap_or(("dns", 53, &key.text));
        let network = |text: &str| {
            text.split_once('/')
                .filter(|(address, _)| address.parse::<IpAddr>().is_ok())
                .map(|(_, length)| length.parse::<u8>())
        };
        let (host, port) = match rest
            .rsplit_once(':')
            .filter(|_| network(rest).is_none_or(|length| length.is_err()))
        {
            Some((_, port)) if port.ends_with('{') => {
                return Err(fault("put a space before the brace"));
            }
            Some((host, port)) => (
                host,
                port.parse().map_err(|_| {
                    fault("write a port number after the colon, or remove the colon")
                })?,
            ),
            None => (rest, default_port),
        };
        let stem = host.strip_suffix('.').unwrap_or(host);
        if host != "."
            && (stem.len() > 253
                || stem
                    .split('.')
                    .any(|label| label.is_empty() || label.len() > 63))
        {
            return Err(fault("write a domain name, or . for the root"));
        }
        Ok(Some(Self {
            scheme,
            name: format!("{}.", stem.to_lowercase()),
            port,
        }))
    }
}

pub(super) fn check(blocks: &[Block], faults: &mut Vec<Fault>) {
    let mut served: HashMap<Zone, (&Token, Vec<&str>)> = HashMap::new();
    for block in blocks {
        let addresses = block.bound_addresses();
        for key in &block.keys {
            match Zone::parse(key) {
                Err(fault) => faults.push(fault),
                // A view lets several blocks share a zone, and so do different addresses.
                Ok(Some(zone)) if block.plugin("view").is_none() => {
                    for zone in zone.reversed() {
                        match served.get_mut(&zone) {
                            Some((first, earlier))
                                if earlier.is_empty()
                                    || addresses.is_empty()
                                    || addresses
                                        .iter()
                                        .any(|address| earlier.contains(address)) =>
                            {
                                // Old releases tell zones apart by case.
                                let has_capitals =
                                    |key: &Token| key.text.contains(char::is_uppercase);
                                let fault = Fault::at(
                                    key,
                                    format!(
                                        "the zone {:?} is served twice on port {}",
                                        zone.name, zone.port
                                    ),
                                    "merge the two blocks",
                                );
                                faults.push(Fault {
                                    certain: has_capitals(first) == has_capitals(key),
                                    ..fault
                                });
                            }
                            Some((_, earlier)) => earlier.extend(&addresses),
                            None => drop(served.insert(zone, (key, addresses.clone()))),
                        }
                    }
                }
                Ok(_) => {}
            }
        }
    }
}
