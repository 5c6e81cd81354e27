//! The addresses that plugins listen on and forward to.

use std::net::{IpAddr, SocketAddr};

use super::fault::Fault;
use super::lexer::Token;
use super::names;
use crate::model::words::{is_dns_subdomain, nearest};

const RESOLV_CONF: &str = "/etc/resolv.conf";

/// The host and the port. An IPv6 host must be in brackets, which are removed.
pub(super) fn split_port(address: &str) -> Option<(&str, &str)> {
    let (host, port) = address.rsplit_once(':')?;
    match host.strip_prefix('[') {
        Some(bracketed) => Some((bracketed.strip_suffix(']')?, port)),
        None if host.contains(':') => None,
        None => Some((host, port)),
    }
}

/// The port of an address such as `:8080`.
pub fn port_of(address: &str) -> Option<u16> {
    let (_, port) = split_port(address)?;
    port.parse().ok()
}

/// Where `forward` sends queries, if this word is an IP address.
pub fn upstream_address(word: &str) -> Option<SocketAddr> {
    let (scheme, address) = split_scheme(word);
    if let Some((host, port)) = split_port(address)
        && let Some(ip) = parse_ip(host)
        && let Ok(port) = port.parse()
    {
        return Some(SocketAddr::new(ip, port));
    }
    let default_port = if scheme == "dns" { 53 } else { 853 };
    Some(SocketAddr::new(parse_ip(address)?, default_port))
}

fn split_scheme(word: &str) -> (&str, &str) {
    word.split_once("://").unwrap_or(("dns", word))
}

/// Ignores an IPv6 zone, as in `fe80::1%eth0`.
fn parse_ip(host: &str) -> Option<IpAddr> {
    host.split('%').next()?.parse().ok()
}

/// Checks a word that tells `forward` where to send queries.
pub(super) fn check_upstream(token: &Token) -> Result<(), Fault> {
    let text = &*token.text;
    let (scheme, address) = split_scheme(text);
    let is_address = matches!(scheme, "dns" | "tls") && upstream_address(text).is_some();
    let is_usual_file = text == RESOLV_CONF || text == "/run/systemd/resolve/resolv.conf";
    if is_address || is_usual_file {
        return Ok(());
    }

    let message = format!("forward cannot use the upstream {text:?}");
    let fault = |fix: &str| Fault::at(token, message, fix);
    let host = split_port(address).map_or(address, |(host, _)| host);
    let host = host.trim_end_matches('.').to_lowercase();
    Err(match scheme {
        "https" => fault("https:// needs CoreDNS 1.14.5 or later").doubtful(),
        "dns" if resembles_resolv_conf(text) => fault("did you mean \"/etc/resolv.conf\"?"),
        "dns" | "tls" if host.parse::<IpAddr>().is_ok() => {
            fault("write a port number from 1 to 65535").doubtful()
        }
        "dns" if names::is_plugin(text) => fault("put that plugin on a line of its own"),
        "dns" if text.starts_with('/') => {
            fault("make sure that the pod mounts that file").doubtful()
        }
        "dns" | "tls" if is_host_name(&host) => {
            fault("use an IP address; host names need CoreDNS 1.14.4 or later").doubtful()
        }
        "dns" | "tls" => {
            fault("write IP addresses, each with an optional :port, separated by spaces")
        }
        _ => fault("use dns://, tls:// or no scheme"),
    })
}

fn resembles_resolv_conf(text: &str) -> bool {
    nearest(text, [RESOLV_CONF]).is_some_and(|(_, distance)| distance <= 2)
}

/// A last label that starts with a digit marks a mistyped IP address.
fn is_host_name(host: &str) -> bool {
    let last_label = host.rsplit('.').next().unwrap_or_default();
    is_dns_subdomain(host) && !last_label.starts_with(|first: char| first.is_ascii_digit())
}
