//! Decides which URLs a registry may send Plimsoll to, by a redirect or as its token realm.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use hyper::Uri;
use ipnet::Ipv4Net;

use super::options::{Endpoint, Options, normalised};

/// The addresses that a URL's host may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// A Policy or a flag names the host.
    Any,
    Public,
}

/// Decides on a URL that a registry has given. An error says why it must not be contacted.
pub fn reach_of(url: &Uri, registry: &Endpoint, options: &Options) -> Result<Reach, String> {
    let (Some(authority), Some(name)) = (url.authority(), url.host()) else {
        return Err("it refers to a URL without a host".to_owned());
    };
    if authority.as_str().contains('@') {
        return Err(format!("it refers to {name} with a user name in the URL"));
    }
    let (host, name) = (normalised(authority.as_str()), name.to_ascii_lowercase());
    let is_insecure = options.insecure_registry.contains(&host);
    if url.scheme_str() != Some("https")
        && !(url.scheme_str() == Some("http") && is_insecure || is_origin_of(url, registry))
    {
        return Err(format!(
            "it refers to {host} without HTTPS; allow that with --insecure-registry"
        ));
    }
    let is_named = is_insecure
        || registry.host.split(':').next() == Some(&name)
        || (options.registry_private_host.iter()).any(|it| *it == host || *it == name);
    match name.trim_matches(['[', ']']).parse() {
        _ if is_named => Ok(Reach::Any),
        Ok(address) if !is_public(address) => Err(private_host(&name)),
        _ => Ok(Reach::Public),
    }
}

/// Whether a URL has the scheme, the host and the port of a registry.
pub fn is_origin_of(url: &Uri, registry: &Endpoint) -> bool {
    let usual_port = if registry.scheme == "https" {
        ":443"
    } else {
        ":80"
    };
    let plain = |host: &str| host.trim_end_matches(usual_port).to_ascii_lowercase();
    url.scheme_str() == Some(registry.scheme)
        && url
            .authority()
            .is_some_and(|it| plain(it.as_str()) == plain(&registry.host))
}

/// Says that a host is refused for its address.
pub fn private_host(name: &str) -> String {
    format!(
        "it refers to {name}, whose address is private; allow that with --registry-private-host"
    )
}

/// Whether an address is outside this machine, its cloud's metadata services and private networks.
pub fn is_public(address: IpAddr) -> bool {
    const fn range(first: [u8; 4], length: u8) -> Ipv4Net {
        Ipv4Net::new_assert(Ipv4Addr::from_octets(first), length)
    }
    const RESERVED: [Ipv4Net; 6] = [
        range([0, 0, 0, 0], 8),
        range([100, 64, 0, 0], 10),
        // Azure's host agent.
        range([168, 63, 129, 16], 32),
        range([192, 0, 0, 0], 24),
        range([198, 18, 0, 0], 15),
        range([224, 0, 0, 0], 3),
    ];
    let carried = |it: Ipv6Addr, shift: u32| Ipv4Addr::from((it.to_bits() >> shift) as u32).into();
    match address.to_canonical() {
        IpAddr::V4(it) => {
            let is_local = it.is_loopback() || it.is_private() || it.is_link_local();
            !is_local && !RESERVED.iter().any(|range| range.contains(&it))
        }
        IpAddr::V6(it) => match it.segments() {
            // NAT64 and 6to4 lead to the IPv4 address that they carry.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public(carried(it, 0)),
            [0x2002, ..] => is_public(carried(it, 80)),
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_of_the_internet_are_public() {
        let private = "127.0.0.1 0.0.0.0 10.96.0.1 172.16.0.1 192.168.1.1 169.254.169.254 \
            100.100.100.200 168.63.129.16 192.0.0.192 224.0.0.1 255.255.255.255 :: ::1 fe80::1 \
            fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a9fe:a9fe 2002:7f00:1::";
        let public = "203.0.113.7 172.32.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_registry_can_refer_only_to_https_and_to_public_or_named_hosts() {
        let options = Options {
            insecure_registry: vec!["plain.example.com:5000".to_owned()],
            registry_private_host: vec!["blobs.example.com".to_owned()],
            ..Options::default()
        };
        let registry = options.endpoint_of("registry.example.com:5050");
        for (url, expected) in [
            ("https://registry.example.com:5050/token", Ok(Reach::Any)),
            ("https://Registry.example.com/token", Ok(Reach::Any)),
            ("https://blobs.example.com:9000/a", Ok(Reach::Any)),
            ("http://plain.example.com:5000/a", Ok(Reach::Any)),
            ("https://cdn.example.net/a", Ok(Reach::Public)),
            (
                "https://registry.example.com.example.net/a",
                Ok(Reach::Public),
            ),
            ("https://203.0.113.7/a", Ok(Reach::Public)),
            ("http://registry.example.com:5050/a", Err("without HTTPS")),
            ("http://blobs.example.com/a", Err("without HTTPS")),
            ("ftp://plain.example.com:5000/a", Err("without HTTPS")),
            ("https://169.254.169.254/a", Err("private")),
            ("https://[::1]:8443/a", Err("private")),
            (
                "https://registry.example.com@cdn.example.net/a",
                Err("user name"),
            ),
            ("/token", Err("without a host")),
        ] {
            match (
                reach_of(&url.parse().unwrap(), &registry, &options),
                expected,
            ) {
                (Err(cause), Err(words)) => assert!(cause.contains(words), "{url}: {cause}"),
                (found, _) => assert_eq!(found, expected.map_err(str::to_owned), "{url}"),
            }
        }
    }
}
