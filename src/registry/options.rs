//! The flags for registries and trusted roots.

use std::path::PathBuf;

use hyper::Uri;

use crate::model::signing::is_host;
use crate::model::views::Image;
use crate::model::words::is_dns_label;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Image signatures")]
#[group(skip)]
pub struct Options {
    /// Use plain HTTP for this registry, such as localhost:5000 (repeatable)
    #[arg(long, value_name = "HOST", value_parser = host)]
    pub(super) insecure_registry: Vec<String>,
    /// Ask a mirror in place of a registry, as in docker.io=https://mirror.example.com/hub
    /// (repeatable)
    #[arg(long, value_name = "HOST=URL", value_parser = mirror)]
    pub(super) registry_mirror: Vec<(String, Endpoint)>,
    /// Let registries refer to this host for tokens or blobs, although its address is private
    /// (repeatable)
    #[arg(long, value_name = "HOST", value_parser = host)]
    pub(super) registry_private_host: Vec<String>,
    /// A file of CA certificates to trust for registries, in addition to the system's
    #[arg(long, value_name = "FILE")]
    pub(super) registry_ca: Option<PathBuf>,
    /// A trusted_root.json, which a signer can name in `trust`. It is read again when it changes
    /// (repeatable)
    #[arg(long, value_name = "NAME=FILE", value_parser = trusted_root)]
    pub(super) trusted_root: Vec<(String, PathBuf)>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Image signatures")]
#[group(skip)]
pub struct CommandOptions {
    /// Contact no registry, and show the images that need a signer as not checked
    #[arg(long)]
    pub(super) offline: bool,
    #[command(flatten)]
    pub(super) registries: Options,
}

/// Where the requests for one registry go.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Endpoint {
    pub scheme: &'static str,
    /// With its port, if it has one.
    pub host: String,
    /// What a mirror puts before the name of each repository. It is empty, or ends in a slash.
    pub prefix: String,
}

impl Options {
    /// The mirror of a registry, or else the registry itself.
    pub(super) fn endpoint_of(&self, registry: &str) -> Endpoint {
        let is_insecure = self.insecure_registry.iter().any(|it| it == registry);
        let own = || Endpoint {
            scheme: if is_insecure { "http" } else { "https" },
            host: match registry {
                "docker.io" => "registry-1.docker.io".to_owned(),
                _ => registry.to_owned(),
            },
            prefix: String::new(),
        };
        self.mirror_of(registry).cloned().unwrap_or_else(own)
    }

    /// The mirror of a registry, if it has one.
    pub(super) fn mirror_of(&self, registry: &str) -> Option<&Endpoint> {
        let found = self
            .registry_mirror
            .iter()
            .rfind(|(host, _)| host == registry);
        found.map(|(_, mirror)| mirror)
    }
}

/// A host as `Image` has it, so that every spelling of one host compares as equal.
pub(super) fn normalised(host: &str) -> String {
    let has_mark = host.contains(['.', ':']) || host == "localhost";
    match has_mark {
        true => Image::parse(&format!("{host}/a")).registry.into_owned(),
        false => host.to_ascii_lowercase(),
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let host = Some(normalised(text)).filter(|it| is_host(it) && !text.contains(['/', '@']));
    host.ok_or("write a host without a scheme or a path, such as registry.example.com:5000")
}

fn mirror(text: &str) -> Result<(String, Endpoint), &'static str> {
    const ADVICE: &str = "write it like docker.io=https://mirror.example.com";
    let (registry, url) = text.split_once('=').ok_or(ADVICE)?;
    let url: Uri = url.parse().map_err(|_| ADVICE)?;
    let scheme = ["https", "http"]
        .into_iter()
        .find(|it| url.scheme_str() == Some(it));
    let authority = url
        .authority()
        .filter(|it| is_host(it.as_str()) && url.query().is_none());
    // containerd's mirrors are written with the /v2 of the API.
    let parts = url.path().split('/').filter(|it| !it.is_empty());
    let parts = parts.enumerate().filter(|it| *it != (0, "v2"));
    let mirror = Endpoint {
        scheme: scheme.ok_or(ADVICE)?,
        host: authority.ok_or(ADVICE)?.as_str().to_ascii_lowercase(),
        prefix: parts.flat_map(|(_, part)| [part, "/"]).collect(),
    };
    Ok((host(registry)?, mirror))
}

fn trusted_root(text: &str) -> Result<(String, PathBuf), &'static str> {
    match text.split_once('=') {
        Some((name, file)) if is_dns_label(name) => Ok((name.to_owned(), file.into())),
        _ => Err("write it like corporate=trusted_root.json, with a name in lower case"),
    }
}
