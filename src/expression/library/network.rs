//! IP addresses and CIDRs.

use std::net::IpAddr;

use ipnet::IpNet;

use super::function::{Answer, Arguments, Function, boolean, function, int, method, text};
use crate::expression::failure::Failure;
use crate::expression::value::{Value, opaque};

/// The name of the type of an IP address in CEL.
pub const IP: &str = "net.IP";
/// The name of the type of a CIDR in CEL.
pub const CIDR: &str = "net.CIDR";

opaque!(IpAddr, IP);
opaque!(IpNet, CIDR);

/// `ip()`, `cidr()` and the functions and methods that go with them.
pub const FUNCTIONS: &[Function] = &[
    function("ip", &["string"], "ip", |it| {
        parse_ip(it.text(0)?).map(Value::opaque)
    }),
    function("isIP", &["string"], "bool", |it| {
        boolean(parse_ip(it.text(0)?).is_ok())
    }),
    function("ip.isCanonical", &["string"], "bool", |it| {
        boolean(parse_ip(it.text(0)?)?.to_string() == it.text(0)?)
    }),
    function("string", &["ip"], "string", |it| {
        text(it.get::<IpAddr>(0)?.to_string())
    }),
    method("family", &["ip"], "int", |it| {
        int(if it.get::<IpAddr>(0)?.is_ipv4() { 4 } else { 6 })
    }),
    method("isGlobalUnicast", &["ip"], "bool", |it| {
        test(it, is_global_unicast)
    }),
    method("isLinkLocalMulticast", &["ip"], "bool", |it| {
        test(it, is_link_local_multicast)
    }),
    method("isLinkLocalUnicast", &["ip"], "bool", |it| {
        test(it, is_link_local_unicast)
    }),
    method("isLoopback", &["ip"], "bool", |it| {
        test(it, IpAddr::is_loopback)
    }),
    method("isUnspecified", &["ip"], "bool", |it| {
        test(it, IpAddr::is_unspecified)
    }),
    function("cidr", &["string"], "cidr", |it| {
        parse_cidr(it.text(0)?).map(Value::opaque)
    }),
    function("isCIDR", &["string"], "bool", |it| {
        boolean(parse_cidr(it.text(0)?).is_ok())
    }),
    function("string", &["cidr"], "string", |it| {
        text(it.get::<IpNet>(0)?.to_string())
    }),
    method("containsCIDR", &["cidr", "cidr|string"], "bool", |it| {
        let (outer, inner) = (it.get::<IpNet>(0)?, it.get(1).copied());
        boolean(outer.contains(&inner.or_else(|_| parse_cidr(it.text(1)?))?))
    }),
    method("containsIP", &["cidr", "ip|string"], "bool", |it| {
        let (range, address) = (it.get::<IpNet>(0)?, it.get(1).copied());
        boolean(range.contains(&address.or_else(|_| parse_ip(it.text(1)?))?))
    }),
    method("ip", &["cidr"], "ip", |it| {
        Ok(Value::opaque(it.get::<IpNet>(0)?.addr()))
    }),
    method("masked", &["cidr"], "cidr", |it| {
        Ok(Value::opaque(it.get::<IpNet>(0)?.trunc()))
    }),
    method("prefixLength", &["cidr"], "int", |it| {
        int(it.get::<IpNet>(0)?.prefix_len())
    }),
];

/// Kubernetes refuses an IPv4 address that is written as an IPv6 address.
fn parse_ip(written: &str) -> Result<IpAddr, Failure> {
    let parsed = written.parse().ok();
    let address = parsed.filter(|it: &IpAddr| it.to_canonical() == *it);
    address.ok_or_else(|| Failure::is_not(written, "an IP address"))
}

fn parse_cidr(written: &str) -> Result<IpNet, Failure> {
    let parsed = written.split_once('/').and_then(|(address, bits)| {
        // Go takes neither a sign nor a leading zero.
        let length = bits.parse().ok().filter(|it: &u8| it.to_string() == bits)?;
        IpNet::new(parse_ip(address).ok()?, length).ok()
    });
    parsed.ok_or_else(|| Failure::is_not(written, "a CIDR"))
}

fn test<'v>(arguments: &Arguments, holds: fn(&IpAddr) -> bool) -> Answer<'v> {
    boolean(holds(arguments.get(0)?))
}

fn is_global_unicast(address: &IpAddr) -> bool {
    let is_broadcast = matches!(address, IpAddr::V4(it) if it.is_broadcast());
    let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
    !is_broadcast && !is_special && !is_link_local_unicast(address)
}

fn is_link_local_unicast(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_link_local_multicast(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
        // The scope is in the last four bits of the second byte.
        IpAddr::V6(address) => address.is_multicast() && address.octets()[1] % 16 == 2,
    }
}
