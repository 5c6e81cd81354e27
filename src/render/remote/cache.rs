//! The folders into which sources are fetched and unpacked.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

use crate::interrupts::{self, Deferral};
use crate::model::digest::Digest;
use crate::render::memo::Memo;

/// Keeps what is fetched for the rest of the run, and what cannot change for later runs too.
#[derive(Default)]
pub struct Cache {
    of_this_run: Memo<Digest, Result<PathBuf, String>>,
    /// The folder is declared before the guard, so that it is removed before a signal takes effect.
    scratch: OnceLock<io::Result<(TempDir, Deferral)>>,
}

/// Writes something into an empty folder.
type Fill<'a> = &'a dyn Fn(&Path) -> Result<(), String>;

impl Cache {
    /// The real path of the folder for `key`, which `find` gives once in a run.
    pub fn once(
        &self,
        key: &[&str],
        find: impl FnOnce() -> Result<PathBuf, String>,
    ) -> Result<PathBuf, String> {
        self.of_this_run.get(Digest::of(key), find)
    }

    /// The real path of a new folder that lasts until the end of the run.
    pub fn temporary(&self, fill: Fill) -> Result<PathBuf, String> {
        let scratch = self.scratch.get_or_init(|| {
            let deferral = interrupts::defer();
            Ok((tempfile::tempdir()?, deferral))
        });
        let refuse = |error: &io::Error| format!("cannot create a temporary folder: {error}");
        let (parent, _) = scratch.as_ref().map_err(refuse)?;
        let folder = tempfile::tempdir_in(parent).and_then(|it| it.keep().canonicalize());
        let folder = folder.map_err(|error| refuse(&error))?;
        fill(&folder).map(|()| folder)
    }

    /// The real path of the folder that an earlier run stored under `key`, if one did.
    pub fn stored(&self, key: &[&str]) -> Option<PathBuf> {
        home()?
            .join(Digest::of(key).to_string())
            .canonicalize()
            .ok()
    }

    /// The real path of the folder that is stored under `key`, which `fill` writes if there is
    /// none. Where the user has no cache folder that can be written, it lasts only for this run.
    pub fn lasting(&self, key: &[&str], fill: Fill) -> Result<PathBuf, String> {
        if let Some(folder) = self.stored(key) {
            return Ok(folder);
        }
        let _deferral = interrupts::defer();
        let draft = home().and_then(|home| {
            std::fs::create_dir_all(&home).ok()?;
            tempfile::tempdir_in(home).ok()
        });
        let Some(draft) = draft else {
            return self.temporary(fill);
        };
        fill(draft.path())?;
        // A folder appears whole or not at all. If another run stored it first, that one is used.
        let path = draft.path().with_file_name(Digest::of(key).to_string());
        let renamed = std::fs::rename(&draft, &path);
        let refuse = |error| format!("cannot write {}: {error}", path.display());
        (path.canonicalize()).map_err(|error| refuse(renamed.err().unwrap_or(error)))
    }
}

fn home() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let named = named.filter(|path| path.is_absolute());
    let caches = named.or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(caches.join("plimsoll"))
}
