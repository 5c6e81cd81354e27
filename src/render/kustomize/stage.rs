//! A temporary copy of the files of one build. Its kustomizations can be edited, and kustomize
//! writes nothing into the user's folders.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::references::References;
use crate::interrupts::{self, Deferral};
use crate::manifest::{KUSTOMIZATION_FILES, emit};

/// A folder in which each file has its real, absolute path below the folder's own.
pub struct Stage {
    real: PathBuf,
    /// The folder is declared before the guard, so that it is removed before a signal takes effect.
    _folder: TempDir,
    _deferral: Deferral,
}

impl Stage {
    /// An empty stage.
    pub fn new() -> io::Result<Self> {
        let deferral = interrupts::defer();
        let folder = tempfile::tempdir()?;
        Ok(Self {
            real: folder.path().canonicalize()?,
            _folder: folder,
            _deferral: deferral,
        })
    }

    /// The place on the stage of an absolute path.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        self.real.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// A message of kustomize's, with the paths of the user's files in place of their copies.
    pub fn unstaged(&self, message: &str) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let below_here = format!("{}/", self.place_of(&here).display());
        (message.replace(&below_here, "")).replace(&*self.real.to_string_lossy(), "")
    }

    /// Copies everything that a build refers to, apart from its kustomizations and remote charts.
    pub fn copy(&self, references: &References) -> io::Result<()> {
        for folder in &references.included {
            fs::create_dir_all(self.place_of(folder))?;
        }
        for folder in &references.charts {
            self.copy_folder(folder, folder)?;
        }
        let patches = references.patches.iter().map(|(file, _)| file);
        let files = references
            .resources
            .iter()
            .chain(patches)
            .chain(&references.others);
        // Reading a pipe or a device might never end.
        for file in files.filter(|it| it.is_file()) {
            self.write(file, &fs::read(file)?)?;
        }
        for (written, real) in &references.links {
            let link = self.place_of(written);
            fs::create_dir_all(link.parent().unwrap_or(&self.real))?;
            // It fails if the path already leads there, through a link to a folder above it.
            let _ = symlink(self.place_of(real), link);
        }
        Ok(())
    }

    /// Copies a chart's folder to the place of the path `to`.
    pub fn copy_folder(&self, from: &Path, to: &Path) -> io::Result<()> {
        let walk = WalkDir::new(from).follow_links(true).into_iter();
        let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
        let walk = walk.filter_entry(|it| {
            it.depth() != 1 || !it.file_type().is_dir() || !is_hidden(it.file_name())
        });
        for entry in walk.flatten().filter(|it| it.file_type().is_file()) {
            let below = entry.path().strip_prefix(from).unwrap_or(entry.path());
            self.write(&to.join(below), &fs::read(entry.path())?)?;
        }
        Ok(())
    }

    /// Writes the kustomization of a folder.
    pub fn write_kustomization(&self, folder: &Path, fields: &Value) -> io::Result<()> {
        self.write(
            &folder.join(KUSTOMIZATION_FILES[0]),
            emit::flow(fields).as_bytes(),
        )
    }

    /// Writes a file at the place of `path`.
    pub fn write(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let path = self.place_of(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.real))?;
        fs::write(path, content)
    }
}
