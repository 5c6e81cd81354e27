//! Tells a mistyped name from one that a newer or custom build may know.

use crate::model::words::nearest;

/// The plugins of CoreDNS 1.14.
const PLUGINS: &str = "\
    acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec \
    dnstap erratic errors etcd file forward geoip grpc grpc_server header health hosts https \
    https3 k8s_external kubernetes loadbalance local log loop metadata minimal multisocket nomad \
    nsid on pprof prometheus proxyproto quic ready reload rewrite root route53 secondary shed \
    sign template timeouts tls trace transfer tsig view whoami";

/// Well-known plugins of custom builds that look like slips of the pen.
const LOOK_ALIKES: [&str; 2] = ["kubernetai", "kubenodes"];

/// The name of every plugin in a standard build.
pub(super) fn plugins<'a>() -> impl Iterator<Item = &'a str> {
    PLUGINS.split_whitespace()
}

/// Whether a standard build has a plugin of this name.
pub(super) fn is_plugin(word: &str) -> bool {
    plugins().any(|plugin| plugin == word)
}

/// Whether any build could have a plugin or option of this name.
pub(super) fn is_name(word: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    word.starts_with(|first: char| first.is_ascii_alphabetic()) && word.bytes().all(is_allowed)
}

/// The known name that `word` is probably a slip for.
pub(super) fn near_miss<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if LOOK_ALIKES.contains(&word) {
        return None;
    }
    let tolerance = if word.len() < 8 { 1 } else { 2 };
    let (name, distance) = nearest(word, known)?;
    (distance <= tolerance).then_some(name)
}
