//! One kustomization file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::manifest::tree::{Content, Node};
use crate::manifest::{self, InputError, KUSTOMIZATION_FILES, Source};
use crate::render::files::{Files, folder_of};
use crate::render::yaml::text_at;

pub struct Kustomization {
    /// Its real path.
    pub folder: PathBuf,
    pub source: Arc<Source>,
    pub trees: Vec<Node>,
}

impl Kustomization {
    /// `None` for any other file, be it one of these names that holds Flux's objects.
    pub fn of(source: &Arc<Source>) -> Result<Option<Self>, InputError> {
        if !KUSTOMIZATION_FILES.contains(&source.file_name()) {
            return Ok(None);
        }
        let folder = folder_of(source).canonicalize();
        let folder = folder.map_err(|error| InputError::in_file(&source.name, error))?;
        let found = Self::read(folder, source.clone())?;
        let version = found.field("apiVersion");
        let is_object = version.is_some_and(|it| !it.starts_with("kustomize.config.k8s.io/"));
        Ok((!is_object).then_some(found))
    }

    /// The one in a real folder, if it has one.
    pub fn in_folder(folder: &Path, files: &mut Files) -> Result<Option<Self>, InputError> {
        let mut paths = KUSTOMIZATION_FILES.iter().map(|name| folder.join(name));
        let Some(path) = paths.find(|path| path.is_file()) else {
            return Ok(None);
        };
        Self::read(folder.to_owned(), files.source(&path)?).map(Some)
    }

    fn read(folder: PathBuf, source: Arc<Source>) -> Result<Self, InputError> {
        Ok(Self {
            trees: manifest::parse_trees(&source)?,
            folder,
            source,
        })
    }

    /// A component changes what includes it, and an empty file does nothing at all.
    pub fn stands_alone(&self) -> bool {
        let is_head = |key: &str| ["apiVersion", "kind", "metadata"].contains(&key);
        let has_content = |tree: &Node| match &tree.content {
            Content::Map(entries) => entries.iter().any(|entry| !is_head(&entry.key)),
            _ => true,
        };
        !self.is_component() && self.trees.iter().any(has_content)
    }

    pub fn is_component(&self) -> bool {
        self.field("kind") == Some("Component")
    }

    fn field(&self, key: &str) -> Option<&str> {
        text_at(self.trees.first()?, key)
    }
}
