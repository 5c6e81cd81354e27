//! Functions on addresses and ranges. None of them reaches the network.

use std::net::IpAddr;

use ipnet::IpNet;
use regorus::Value;

use super::function::{Function, text};

pub const FUNCTIONS: &[Function] = &[
    ("net.cidr_contains", 2, contains),
    ("net.cidr_intersects", 2, intersects),
    ("net.cidr_is_valid", 1, |it| {
        Some(range(&it[0]).is_some().into())
    }),
    ("net.cidr_overlap", 2, contains),
];

/// Go takes an IPv4 address within IPv6 for the IPv4 address, and refuses leading zeros.
fn range(value: &Value) -> Option<IpNet> {
    let (address, length) = text(value)?.split_once('/')?;
    let is_plain = length.bytes().all(|it| it.is_ascii_digit());
    let range = IpNet::new(
        address.parse().ok()?,
        length.parse().ok().filter(|_| is_plain)?,
    )
    .ok()?;
    match range.network().to_canonical() {
        within if within == range.network() => Some(range.trunc()),
        within => IpNet::new(within, range.prefix_len() - 96).ok(),
    }
}

fn contains(arguments: &[Value]) -> Option<Value> {
    let address = text(&arguments[1])?.parse::<IpAddr>().ok();
    let inner = address
        .map(|it| it.to_canonical().into())
        .or_else(|| range(&arguments[1]));
    Some(range(&arguments[0])?.contains(&inner?).into())
}

fn intersects(arguments: &[Value]) -> Option<Value> {
    let (first, second) = (range(&arguments[0])?, range(&arguments[1])?);
    Some((first.contains(&second) || second.contains(&first)).into())
}
