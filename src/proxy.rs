//! Chooses the proxy for an API server or a registry, as programs in Go do.

use std::net::IpAddr;

use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;

/// The proxy to use for a server, if any. `stated` is the kubeconfig's `proxy-url`, which
/// takes precedence over the environment.
pub fn for_server(server: &Uri, stated: Option<&str>) -> Result<Option<Uri>, String> {
    let variable = |name: &str| {
        let values = [name, &name.to_lowercase()].map(std::env::var);
        values.into_iter().flatten().find(|it| !it.is_empty())
    };
    choose(server, stated, variable)
}

fn choose(
    server: &Uri,
    stated: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    let name = match server.scheme_str() {
        Some("http") => "HTTP_PROXY",
        _ => "HTTPS_PROXY",
    };
    let (source, proxy) = match (stated.filter(|it| !it.is_empty()), variable(name)) {
        (Some(stated), _) => ("proxy-url", stated.to_owned()),
        (None, Some(proxy)) if !is_direct(server, &variable("NO_PROXY").unwrap_or_default()) => {
            (name, proxy)
        }
        _ => return Ok(None),
    };
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    // The message leaves out the value, which may hold a password.
    let known = ["http://", "https://", "socks5://", "socks5h://"];
    if scheme.is_empty() && !known.iter().any(|it| proxy.starts_with(it)) {
        return Err(format!(
            "{source} must start with one of {}",
            known.join(", ")
        ));
    }
    let parsed = format!("{scheme}{proxy}").parse();
    parsed
        .map(Some)
        .map_err(|error| format!("{source} is not a URL: {error}"))
}

/// Whether the server is on loopback, or listed in `NO_PROXY`.
fn is_direct(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback()) {
        return true;
    }
    // Go also accepts a port after an entry, and `*.` before it.
    let usual_port = if server.scheme_str() == Some("http") {
        80
    } else {
        443
    };
    let port = format!(":{}", server.port_u16().unwrap_or(usual_port));
    let entries = Vec::from_iter(no_proxy.split(',').map(|entry| {
        let entry = entry
            .trim()
            .trim_end_matches(&port)
            .trim_matches(['[', ']']);
        entry.strip_prefix("*.").unwrap_or(entry)
    }));
    let matcher = Matcher::builder()
        .all("proxy")
        .no(entries.join(",").to_lowercase());
    entries.contains(&"*") || matcher.build().intercept(server).is_none()
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    #[rustfmt::skip]
    fn the_proxy_is_the_one_that_kubectl_would_use() {
        let named = "https://api.example.com:6443";
        for (server, stated, no_proxy, expected) in [
            (named, None, "", Some("http://proxy.example.com:3128/")),
            (named, None, "example.org,,", Some("http://proxy.example.com:3128/")),
            (named, None, "example.org, .example.com,", None),
            (named, None, "*.example.com", None),
            (named, None, "API.example.com:6443", None),
            (named, None, "api.example.com:443", Some("http://proxy.example.com:3128/")),
            (named, Some("socks5://192.0.2.9:1080"), "*", Some("socks5://192.0.2.9:1080/")),
            ("https://192.0.2.1", None, "*", None),
            ("https://192.0.2.1", None, "192.0.2.0/24", None),
            ("https://192.0.2.1", None, "192.0.2.1:443", None),
            ("https://[2001:db8::1]:6443", None, "2001:db8::/32", None),
            ("https://127.0.0.1:6443", None, "", None),
            ("https://localhost:6443", None, "", None),
            ("http://api.example.com", None, "", None),
        ] {
            let variable = |name: &str| match name {
                "HTTPS_PROXY" => Some("proxy.example.com:3128".to_owned()),
                "NO_PROXY" => Some(no_proxy.to_owned()),
                _ => None,
            };
            let chosen = choose(&server.parse().unwrap(), stated, variable).unwrap();
            assert_eq!(chosen.map(|it| it.to_string()).as_deref(), expected, "{server} {no_proxy}");
        }
    }
}
