//! URLs, as Go reads them. Crates for URLs normalise case, ports and dots, which would let through
//! what the API server refuses.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::function::{Answer, Arguments, Function, boolean, function, method, text};
use crate::expression::failure::Failure;
use crate::expression::value::{Value, opaque};

/// The limit on a URL's length, because comparing URLs is not charged for.
const LONGEST: usize = 8 << 10;

#[rustfmt::skip]
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'$').remove(b'&').remove(b'+')
    .remove(b',').remove(b'/').remove(b':').remove(b';').remove(b'=').remove(b'@');

/// `url()`, `isURL()` and the methods of a URL.
pub const FUNCTIONS: &[Function] = &[
    function("url", &["string"], "url", url),
    function("isURL", &["string"], "bool", |it| {
        boolean(is_url(it.text(0)?))
    }),
    method("getScheme", &["url"], "string", |it| {
        text(&it.get::<Url>(0)?.scheme)
    }),
    method("getHost", &["url"], "string", |it| {
        text(&it.get::<Url>(0)?.host)
    }),
    method("getHostname", &["url"], "string", |it| {
        let (name, _) = split_port(&it.get::<Url>(0)?.host);
        let bare = name
            .strip_prefix('[')
            .and_then(|name| name.strip_suffix(']'));
        text(bare.unwrap_or(name))
    }),
    method("getPort", &["url"], "string", |it| {
        text(split_port(&it.get::<Url>(0)?.host).1)
    }),
    method("getEscapedPath", &["url"], "string", |it| {
        text(escaped(&it.get::<Url>(0)?.path))
    }),
    method("getQuery", &["url"], "map(list(string))", query),
];

opaque!(Url, "kubernetes.URL");

/// The parts of a URL as they were written, except that the scheme is in lower case.
#[derive(Debug, Default, PartialEq)]
struct Url {
    scheme: String,
    user: String,
    host: String,
    path: String,
    /// What follows the scheme where no slash does, as in `mailto:`.
    opaque: String,
    query: String,
    fragment: String,
}

/// Whether the text is an absolute URL or an absolute path.
pub fn is_url(written: &str) -> bool {
    Url::parse(written, true).is_some()
}

impl Url {
    /// Parses a URL. With `is_of_request`, as for the URL of an HTTP request, `#` does not start a
    /// fragment, and only a URL with a scheme has a host.
    fn parse(written: &str, is_of_request: bool) -> Option<Self> {
        if written.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let fragment = written.split_once('#').filter(|_| !is_of_request);
        let (rest, fragment) = fragment.unwrap_or((written, ""));
        let (scheme, rest) = split_scheme(rest);
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parts = Self {
            scheme: scheme.to_ascii_lowercase(),
            query: query.to_owned(),
            fragment: fragment.to_owned(),
            ..Self::default()
        };
        let may_have_host = !scheme.is_empty() || !is_of_request && !rest.starts_with("///");
        match rest.strip_prefix("//").filter(|_| may_have_host) {
            Some(rest) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
                parts.user = user.to_owned();
                parts.host = host.to_owned();
                parts.path = path.to_owned();
            }
            None if rest.starts_with('/') || written == "*" => parts.path = rest.to_owned(),
            None if scheme.is_empty() => return None,
            None => parts.opaque = rest.to_owned(),
        }
        parts.is_valid().then_some(parts)
    }

    fn is_valid(&self) -> bool {
        let escaped = [&self.user, &self.host, &self.path, &self.fragment];
        escaped.into_iter().all(|part| has_whole_escapes(part))
            && has_only(&self.user, "-._:~!$&'()*+,;=%@")
            && is_host(&self.host)
    }
}

fn split_scheme(written: &str) -> (&str, &str) {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && has_only(scheme, "+-.")
    };
    let split = written.split_once(':').filter(|(it, _)| is_scheme(it));
    split.unwrap_or(("", written))
}

/// Whether the text has only ASCII letters, digits and the characters in `marks`.
fn has_only(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}

fn has_whole_escapes(text: &str) -> bool {
    let is_pair = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    let mut escapes = text.split('%').skip(1);
    escapes.all(|after| after.as_bytes().get(..2).is_some_and(is_pair))
}

fn split_port(host: &str) -> (&str, &str) {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    let split = host.rsplit_once(':').filter(|(_, port)| is_port(port));
    split.unwrap_or((host, ""))
}

fn is_host(host: &str) -> bool {
    let (name, _) = split_port(host);
    if let Some(bracketed) = name.strip_prefix('[') {
        let address = bracketed
            .strip_suffix(']')
            .and_then(|it| it.split("%25").next());
        return address.is_some_and(|address| address.parse::<Ipv6Addr>().is_ok());
    }
    let has_bad_port = name == host && host.contains(':');
    // In a host, only characters outside ASCII may be escaped.
    let mut escapes = name.split('%').skip(1);
    let escapes_ascii = escapes.any(|after| after < "8" && !after.starts_with("25"));
    let ascii: String = name.chars().filter(char::is_ascii).collect();
    !has_bad_port && !escapes_ascii && has_only(&ascii, "-_.~!$&'()*+,;=:[]<>\"%")
}

/// Percent-encodes a path. A path in which nothing needs an escape is returned as it was written.
fn escaped(path: &str) -> String {
    if has_only(path, "-_.~!$&'()*+,/:;=@[]%") {
        return path.to_owned();
    }
    let bytes: Vec<_> = percent_decode_str(path).collect();
    percent_encode(&bytes, ESCAPED_IN_PATH).to_string()
}

fn url<'v>(arguments: &Arguments) -> Answer<'v> {
    let written = arguments.text(0)?;
    let is_fit = written.len() <= LONGEST && is_url(written);
    let parts = is_fit.then(|| Url::parse(written, false)).flatten();
    let parts = parts.ok_or_else(|| Failure::is_not(written, "a URL"))?;
    Ok(Value::opaque(parts))
}

fn query<'v>(arguments: &Arguments) -> Answer<'v> {
    let written = &arguments.get::<Url>(0)?.query;
    arguments.charge(written.len() as u64)?;
    let decoded = |part: &str| {
        let spaced = part.replace('+', " ");
        percent_decode_str(&spaced).decode_utf8_lossy().into_owned()
    };
    let is_pair = |pair: &&str| !pair.is_empty() && !pair.contains(';') && has_whole_escapes(pair);
    let mut by_key: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for pair in written.split('&').filter(is_pair) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        by_key
            .entry(decoded(key))
            .or_default()
            .push(Value::text(decoded(value)));
    }
    let entry = |(key, values)| (Value::text(key), Value::list(values));
    Ok(Value::map(by_key.into_iter().map(entry).collect()))
}
