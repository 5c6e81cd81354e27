//! Pulls a chart from a Helm repository or an OCI registry.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::cache::Cache;
use crate::model::json::decode_value;
use crate::render::{archive, tool};

/// A chart in a Helm repository or an OCI registry.
#[derive(Clone)]
pub struct RemoteChart {
    /// A URL, or `@NAME` or `alias:NAME` for one of the user's Helm repositories.
    pub repository: String,
    /// Empty if the URL of an OCI repository already ends in the chart's name.
    pub name: String,
    pub version: ChartVersion,
    /// Whether the registry speaks HTTP and not HTTPS.
    pub is_plain_http: bool,
}

/// Which version of a chart is wanted.
#[derive(Clone)]
pub enum ChartVersion {
    /// A version or a range of versions. Empty for the newest.
    Range(String),
    Digest(String),
}

impl RemoteChart {
    /// The newest chart of this name whose version is within `range`.
    pub fn new(repository: &str, name: &str, range: &str) -> Self {
        Self {
            repository: repository.trim_end_matches('/').to_owned(),
            name: name.to_owned(),
            version: ChartVersion::Range(range.to_owned()),
            is_plain_http: false,
        }
    }

    /// The real path of a folder that holds the unpacked chart.
    pub fn fetch(&self, cache: &Cache) -> Result<PathBuf, String> {
        let (version, is_fixed) = match &self.version {
            ChartVersion::Digest(digest) => (digest, true),
            // The user may point a repository's name elsewhere.
            ChartVersion::Range(text) => (text, self.alias().is_none() && is_exact(text)),
        };
        let key = ["chart", &self.repository, &self.name, version];
        let fill = |folder: &Path| self.pull_into(folder);
        let fetched = cache.once(&key, || match is_fixed {
            true => cache.lasting(&key, &fill),
            false => cache.temporary(&fill),
        });
        fetched.map_err(|cause| format!("cannot fetch {self}: {cause}"))
    }

    fn alias(&self) -> Option<&str> {
        let repository = &self.repository;
        (repository.strip_prefix('@')).or(repository.strip_prefix("alias:"))
    }

    fn pull_into(&self, folder: &Path) -> Result<(), String> {
        let download = tempfile::tempdir_in(folder).map_err(|error| error.to_string())?;
        let pull = |flags: &[&str], reference: &str| {
            let mut helm = Command::new("helm");
            helm.args(["pull", "--destination"]).arg(download.path());
            if let ChartVersion::Range(range) = &self.version {
                helm.arg(format!("--version={range}"));
            }
            let pulled = tool::run_online(helm.args(flags).args(["--", reference]));
            pulled.map_err(|error| format!("helm pull {error}"))
        };
        let (url, name) = (&self.repository, &self.name);
        if let Some(alias) = self.alias() {
            pull(&[], &format!("{alias}/{name}"))?;
        } else if url.starts_with("oci://") {
            let reference = self.oci_reference();
            // As with Docker, a registry on this machine may speak plain HTTP.
            let is_plain = |error: &String| is_on_loopback(url) && error.contains("HTTP response");
            let flags: &[&str] = if self.is_plain_http {
                &["--plain-http"]
            } else {
                &[]
            };
            pull(flags, &reference).or_else(|error| match is_plain(&error) {
                true => pull(&["--plain-http"], &reference),
                false => Err(error),
            })?;
        } else if url.starts_with("https://") || url.starts_with("http://") {
            // helm sends the user's credentials only to a repository that is called by its name.
            pull(&[&format!("--repo={url}")], name).or_else(|error| match known_name(url) {
                Some(known) => pull(&[], &format!("{known}/{name}")),
                None => Err(error),
            })?;
        } else {
            return Err("only http, https and oci repositories are fetched".to_owned());
        }
        let mut archives = download.path().read_dir().into_iter().flatten().flatten();
        let packed = archives.next().ok_or("helm pull wrote no file")?;
        archive::unpack(&packed.path(), folder)
    }

    fn oci_reference(&self) -> String {
        let path = format!("{}/{}", self.repository, self.name);
        let path = path.trim_end_matches('/');
        match &self.version {
            ChartVersion::Range(_) => path.to_owned(),
            ChartVersion::Digest(digest) => format!("{path}@{digest}"),
        }
    }
}

/// `the chart web of https://charts.example.com`
impl fmt::Display for RemoteChart {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &*self.name {
            "" => write!(formatter, "the chart {}", self.repository),
            name => write!(formatter, "the chart {name} of {}", self.repository),
        }
    }
}

/// Whether a range is one version.
pub fn is_exact(range: &str) -> bool {
    semver::Version::parse(range.trim_start_matches('v')).is_ok()
}

fn is_on_loopback(url: &str) -> bool {
    let uri = url.parse::<hyper::Uri>().unwrap_or_default();
    matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// The name under which the user added a repository with `helm repo add`.
fn known_name(url: &str) -> Option<String> {
    let mut helm = Command::new("helm");
    let listed = tool::run_offline(helm.args(["repo", "list", "--output=json"])).ok()?;
    let listed = decode_value(&listed).ok()?;
    let has_url = |text: &str| text.trim_end_matches('/') == url;
    let mut repositories = listed.as_array()?.iter();
    let known = repositories.find(|it| it["url"].as_str().is_some_and(has_url))?;
    known["name"].as_str().map(str::to_owned)
}
