//! Tells a mistyped name from one that a newer or custom build may know.

use super::{Fault, Token, plugins};
use crate::model::words::nearest;

/// The plugins of CoreDNS 1.14.
const PLUGINS: &str = "acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec dnstap erratic \
    errors etcd file forward geoip grpc grpc_server header health hosts https https3 k8s_external kubernetes loadbalance local \
    log loop metadata minimal multisocket nomad nsid on pprof prometheus proxyproto quic ready reload rewrite root route53 \
    secondary shed sign template timeouts tls trace transfer tsig view whoami";

/// Well-known plugins of custom builds that look like slips of the pen.
const LOOK_ALIKES: [&str; 2] = ["kubernetai", "kubenodes"];

/// Words that are known not to be plugins, and what to do instead.
const MISTAKES: [(&str, &str); 10] = [
    ("proxy", "it was removed in 1.5.0; use forward"),
    ("federation", "it was removed in 1.7.0; delete it"),
    ("reverse", "it was removed in 1.2.0; use template"),
    ("startup", "it was removed in 1.1.1; use on"),
    ("shutdown", "it was removed in 1.1.1; use on"),
    ("metrics", "did you mean \"prometheus\"?"),
    ("readiness", "did you mean \"ready\"?"),
    ("liveness", "did you mean \"health\"?"),
    ("healthz", "did you mean \"health\"?"),
    ("upstream", "it was removed; delete it"),
];

pub(super) fn is_plugin(word: &str) -> bool {
    PLUGINS.split_whitespace().any(|plugin| plugin == word)
}

pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub(super) fn near_miss<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let tolerance = if word.len() < 8 { 1 } else { 2 };
    nearest(word, known)
        .filter(|(_, distance)| *distance <= tolerance && !LOOK_ALIKES.contains(&word))
        .map(|(name, _)| name)
}

pub(super) fn check_plugin(token: &Token, extra: &[String]) -> Option<Fault> {
    let word = &*token.text;
    if is_plugin(word) || token.is_placeholder() || extra.iter().any(|plugin| plugin == word) {
        return None;
    }
    let fault = |fix: &str| Fault::at(token, format!("{word:?} is not a plugin"), fix);
    let known = PLUGINS
        .split_whitespace()
        .chain(["import"])
        .chain(extra.iter().map(String::as_str));
    Some(
        if let Some((_, fix)) = MISTAKES.iter().find(|(mistake, _)| *mistake == word) {
            fault(fix)
        } else if word.len() > 1 && word.contains(['{', '}']) {
            fault("put a space on each side of the brace")
        } else if let Some(plugin) = plugins::owner_of_option(word) {
            fault(&format!(
                "it is an option, so move it inside the braces of a plugin such as {plugin}"
            ))
        } else if let Some(name) = near_miss(word, known) {
            fault(&format!("did you mean {name:?}?"))
        } else if is_plugin(word.trim_end_matches(|last: char| last.is_ascii_digit())) {
            fault("put a space before the number")
        } else if word.contains(['.', ':']) {
            fault("if it starts a server block, close the one above with } first")
        } else if !is_name(word) {
            fault("remove it; a comment starts with #")
        } else {
            fault("if your build has it, list it in the Policy's coreDNS.extraPlugins").doubtful()
        },
    )
}
