//! The checkout that holds the inputs, and the boundary that nothing in it may lead beyond.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::files::name_of;
use super::tool;

/// A folder outside which a build may read nothing.
#[derive(Clone)]
pub struct Tree {
    /// The real path of the folder.
    pub root: PathBuf,
    /// Whether its files were fetched or unpacked, so that the user cannot edit them.
    pub is_copy: bool,
}

/// The Git checkout of an input or, outside a checkout, the folder that the user gave.
pub struct Checkout {
    pub tree: Tree,
    pub is_git: bool,
    remotes: OnceLock<Vec<String>>,
}

impl Tree {
    /// The tree of a folder that was fetched or unpacked. `root` must be a real path.
    pub fn of_copy(root: PathBuf) -> Self {
        Self {
            root,
            is_copy: true,
        }
    }

    /// The real path of `reference`, which is relative to `base`, or to the root if it starts with
    /// a slash. The error is a clause about the path.
    pub fn resolve(&self, base: &Path, reference: &str) -> Result<PathBuf, String> {
        let path = match reference.strip_prefix('/') {
            Some(_) => self.root.join(reference.trim_start_matches('/')),
            None => base.join(reference),
        };
        let path = cleaned(&path);
        self.confine(&path, reference)?;
        let Ok(real) = path.canonicalize() else {
            return Err(match self.is_copy {
                true => format!("{reference} does not exist in the fetched source"),
                false => format!("{} does not exist", name_of(&path)),
            });
        };
        self.confine(&real, reference).map(|()| real)
    }

    /// Whether a path from the root exists. One that leads outside counts, so that it is refused as
    /// such and is not taken for a path in another repository.
    pub fn has(&self, reference: &str) -> bool {
        let path = cleaned(&self.root.join(reference.trim_start_matches('/')));
        !path.starts_with(&self.root) || path.exists()
    }

    /// Fails if a real path lies outside the tree. The error calls the path `written`.
    pub fn confine(&self, real: &Path, written: &str) -> Result<(), String> {
        match real.starts_with(&self.root) {
            true => Ok(()),
            false if self.is_copy => Err(format!("{written} leads outside the fetched source")),
            false => Err(format!("{written} leads outside the checkout")),
        }
    }
}

impl Checkout {
    /// The checkout of a path that the user gave. Outside a checkout, a file belongs to the current
    /// folder if it lies below that, and else to its own folder.
    pub fn of(given: &Path) -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let folder = match given.canonicalize() {
            Ok(real) if real.is_dir() => real,
            Ok(real) if real.is_file() => real.parent().unwrap_or(&real).to_owned(),
            _ => here.clone(),
        };
        let git = folder.ancestors().find(|it| it.join(".git").exists());
        let root = match git {
            Some(root) => root,
            None if !given.is_dir() && folder.starts_with(&here) => &here,
            None => &folder,
        };
        Self {
            tree: Tree {
                root: root.to_owned(),
                is_copy: false,
            },
            is_git: git.is_some(),
            remotes: OnceLock::new(),
        }
    }

    /// The boundary for a kustomization or chart that nothing deploys. Outside a checkout there is
    /// none, since the folder given may be an overlay whose base lies beside it.
    pub fn boundary(&self) -> Tree {
        Tree {
            root: match self.is_git {
                true => self.tree.root.clone(),
                false => "/".into(),
            },
            is_copy: false,
        }
    }

    /// Whether a Git URL names this repository. `None` if the checkout has no remote to tell by.
    pub fn has_remote(&self, url: &str) -> Option<bool> {
        (self.has_remotes()).then(|| self.remotes().contains(&repository_of(url)))
    }

    /// Whether this is a Git checkout with a remote.
    pub fn has_remotes(&self) -> bool {
        !self.remotes().is_empty()
    }

    fn remotes(&self) -> &[String] {
        self.remotes.get_or_init(|| self.read_remotes())
    }

    fn read_remotes(&self) -> Vec<String> {
        if !self.is_git {
            return Vec::new();
        }
        let mut git = Command::new("git");
        // In a container the checkout often has another owner. Reading its settings runs nothing.
        git.args(["-c", "safe.directory=*", "-C"])
            .arg(&self.tree.root);
        git.args(["config", "--local", "--get-regexp", r"^remote\..*\.url$"]);
        let lines = tool::run_offline(&mut git).unwrap_or_default();
        let urls = lines.lines().filter_map(|line| line.split_once(' '));
        urls.map(|(_, url)| repository_of(url)).collect()
    }
}

/// The host and the path of a Git URL, which are the same over HTTPS and SSH.
fn repository_of(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", &url)),
    };
    let host = authority.rsplit('@').next().unwrap_or_default();
    let without_port = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.ends_with(']'));
    let host = without_port.map_or(host, |(host, _)| host);
    let path = path.trim_matches('/').trim_end_matches(".git");
    format!("{host}/{path}")
}

/// A path without `.` and `..`, which are resolved without regard to links, as Go resolves them.
pub fn cleaned(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(cleaned.pop()),
            Component::CurDir => {}
            other => cleaned.push(other),
        }
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::repository_of;

    #[test]
    fn a_repository_is_the_same_over_each_transport() {
        for url in [
            "https://git.example.com/Shop/fleet",
            "https://ci:token@git.example.com/shop/fleet.git/",
            "ssh://git@git.example.com:2222/shop/fleet.git",
            "git@git.example.com:shop/fleet.git",
        ] {
            assert_eq!(repository_of(url), "git.example.com/shop/fleet", "{url}");
        }
        assert_eq!(repository_of("http://[::1]/fleet"), "[::1]/fleet");
    }
}
