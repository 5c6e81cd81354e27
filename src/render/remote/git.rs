//! Fetches one revision of a Git repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use semver::{Version, VersionReq};

use super::cache::Cache;
use crate::render::tool;

const TAGS: &str = "refs/tags/";

/// One revision of a Git repository.
pub struct RemoteRepository {
    pub url: String,
    pub revision: Revision,
}

/// Which commit of a repository is wanted.
pub enum Revision {
    /// A commit, a full reference, a tag, a branch, or else a range of versions, as in Argo CD.
    Any(String),
    /// The newest tag whose version is within this range.
    Range(String),
}

impl Revision {
    /// The revision or the range as it is written.
    pub fn text(&self) -> &str {
        let (Self::Any(text) | Self::Range(text)) = self;
        text
    }

    /// Whether it is the branch into which a checkout is presumably merged.
    pub fn is_main_line(&self) -> bool {
        ["HEAD", "main", "master"].contains(&self.text().trim_start_matches("refs/heads/"))
    }
}

impl RemoteRepository {
    /// The real path of a folder that holds the revision's files.
    pub fn fetch(&self, cache: &Cache) -> Result<PathBuf, String> {
        let revision = self.revision.text();
        let fetched = cache.once(&["git", &self.url, revision], || self.find(revision, cache));
        fetched.map_err(|cause| format!("cannot fetch {}: {cause}", self.url))
    }

    fn find(&self, revision: &str, cache: &Cache) -> Result<PathBuf, String> {
        if !is_network_url(&self.url) {
            return Err("only http, https, ssh and git URLs are fetched".to_owned());
        }
        let tag = format!("{TAGS}{}", revision.trim_start_matches(TAGS));
        let earlier = [revision, &tag].map(|it| cache.stored(&["git", &self.url, it]));
        if let Some(folder) = earlier.into_iter().flatten().next() {
            return Ok(folder);
        }
        let (commit, reference) = self.resolve(revision)?;
        // A tag is taken to stay where it is, as the version of a chart is.
        let version = Some(&reference).filter(|it| it.starts_with(TAGS));
        let key = ["git", &self.url, version.unwrap_or(&commit)];
        cache.lasting(&key, &|folder| self.check_out(&commit, &reference, folder))
    }

    /// The commit of a revision, and the name by which the server can be asked for it.
    fn resolve(&self, revision: &str) -> Result<(String, String), String> {
        let mut git = Command::new("git");
        let listed = tool::run_online(git.args(["ls-remote", "--", &self.url]));
        let listed = listed.map_err(|error| format!("git ls-remote {error}"))?;
        let references = Vec::from_iter(listed.lines().filter_map(|it| it.split_once('\t')));
        let named = |prefix: &str| {
            let mut all = references.iter();
            all.find(|(_, name)| name.strip_prefix(prefix) == Some(revision))
        };
        let newest = || {
            let versioned = references.iter().filter_map(|reference| {
                let number = reference.1.strip_prefix(TAGS)?.trim_start_matches('v');
                Some((Version::parse(number).ok()?, reference))
            });
            let within = versioned.filter(|(version, _)| is_within(version, revision));
            within.max().map(|(_, reference)| reference)
        };
        let is_commit = revision.len() >= 7 && revision.bytes().all(|it| it.is_ascii_hexdigit());
        let found = match self.revision {
            Revision::Range(_) => newest(),
            Revision::Any(_) => ["", TAGS, "refs/heads/"].into_iter().find_map(named),
        };
        match found.or_else(newest) {
            Some((commit, name)) => Ok(((*commit).to_owned(), (*name).to_owned())),
            None if is_commit => Ok((revision.to_owned(), revision.to_owned())),
            None => Err(format!("it has no revision {revision}")),
        }
    }

    fn check_out(&self, commit: &str, reference: &str, folder: &Path) -> Result<(), String> {
        let private = tempfile::tempdir_in(folder).map_err(|error| error.to_string())?;
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.args(["-c", "core.hooksPath=/dev/null", "--git-dir"]);
            git.arg(private.path()).arg("--work-tree").arg(folder);
            let ran = tool::run_online(git.args(arguments));
            ran.map_err(|error| format!("git {} {error}", arguments[0]))
        };
        git(&["init", "--quiet"])?;
        // The repository's own attributes could otherwise choose a filter program to run.
        let info = private.path().join("info");
        std::fs::create_dir_all(&info)
            .and_then(|()| std::fs::write(info.join("attributes"), "* -filter\n"))
            .map_err(|error| error.to_string())?;
        // Not every server gives out a single commit, and none does by an abbreviated name.
        let fetch = ["fetch", "--quiet", "--no-recurse-submodules"];
        git(&[&fetch[..], &["--depth=1", "--", &self.url, reference]].concat())
            .or_else(|_| git(&[&fetch[..], &["--", &self.url, "+refs/*:refs/all/*"]].concat()))?;
        git(&["read-tree", "--reset", "-u", "--end-of-options", commit]).map(drop)
    }
}

/// Whether git would reach a URL over the network, and not through a file or a helper program.
fn is_network_url(url: &str) -> bool {
    if let Some((scheme, _)) = url.split_once("://") {
        return ["https", "http", "ssh", "git"].contains(&scheme);
    }
    let is_in_host = |it: char| it.is_ascii_alphanumeric() || "@._-".contains(it);
    url.split_once(':').is_some_and(|(host, path)| {
        let is_host = host.starts_with(char::is_alphanumeric) && host.chars().all(is_in_host);
        is_host && !path.starts_with(':')
    })
}

/// Whether a version is within a range as Go's tools write it, such as `>=1.2 <2 || 3.x`.
fn is_within(version: &Version, range: &str) -> bool {
    range.split("||").any(|alternative| {
        let mut comparisons = Vec::new();
        let mut operator = "";
        for word in alternative.split([' ', ',']).filter(|it| !it.is_empty()) {
            let number = word.trim_start_matches(['<', '>', '=', '~', '^']);
            if number.len() < word.len() {
                operator = &word[..word.len() - number.len()];
            }
            if !number.is_empty() {
                // Without an operator Cargo's syntax would mean `^`.
                let is_exact = operator.is_empty() && !number.contains(['*', 'x', 'X']);
                let sign = if is_exact { "=" } else { operator };
                comparisons.push(format!("{sign}{}", number.trim_start_matches('v')));
                operator = "";
            }
        }
        VersionReq::parse(&comparisons.join(",")).is_ok_and(|it| it.matches(version))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_of_the_network_is_fetched() {
        for url in [
            "https://example.com/a",
            "git@example.com:a/b.git",
            "git://example.com/a",
        ] {
            assert!(is_network_url(url), "{url}");
        }
        for url in [
            "file:///a",
            "/a:b",
            "../a",
            "ext::sh",
            "ext::sh a://b",
            "-oProxy=a:b",
            "a",
        ] {
            assert!(!is_network_url(url), "{url}");
        }
    }

    #[test]
    fn a_range_is_read_as_go_tools_read_it() {
        let version = Version::new(1, 4, 2);
        for range in [
            "*",
            "1.x",
            "1.4.*",
            ">= 1.2 < 2",
            ">=v1.0.0, <1.5",
            "2.x || ~1.4",
            "1.4",
        ] {
            assert!(is_within(&version, range), "{range}");
        }
        for range in ["1.3", "1.4.1", ">1.4.2", "main", "2.x || <1"] {
            assert!(!is_within(&version, range), "{range}");
        }
    }
}
