//! One kustomization file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::manifest::tree::{Content, Node};
use crate::manifest::{self, InputError, KUSTOMIZATION_FILES, Source, emit};
use crate::render::checkout::Tree;
use crate::render::files::{Files, folder_of, name_of, source_of_text};
use crate::render::yaml::text_at;

/// A parsed kustomization file, such as `kustomization.yaml`.
#[derive(Clone)]
pub struct Kustomization {
    /// The real path of the kustomization's folder.
    pub folder: PathBuf,
    pub source: Arc<Source>,
    pub trees: Vec<Node>,
}

impl Kustomization {
    /// Parses a file as a kustomization. `None` if the file has another name, or if it holds
    /// Kubernetes objects, such as Flux's Kustomizations.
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

    /// The kustomization in a folder, if there is one. `folder` must be a real path.
    pub fn in_folder(
        folder: &Path,
        tree: &Tree,
        files: &Files,
    ) -> Result<Option<Self>, InputError> {
        let mut paths = KUSTOMIZATION_FILES.iter().map(|name| folder.join(name));
        let Some(path) = paths.find(|path| path.is_file()) else {
            return Ok(None);
        };
        let real = path.canonicalize().unwrap_or_default();
        let confined = tree.confine(&real, "this link");
        confined.map_err(|cause| InputError::in_file(&name_of(&path), cause))?;
        Self::read(folder.to_owned(), files.source(&path)?).map(Some)
    }

    /// A kustomization for `folder` that is in no file.
    pub fn generated(folder: &Path, fields: &Value) -> Result<Self, InputError> {
        Self::read(folder.to_owned(), source_of_text("", &emit::flow(fields))?)
    }

    /// The fields as JSON. kustomize reads only the first document of the file.
    pub fn fields(&self) -> Value {
        let first = self.trees.first().map(Node::to_value);
        first.unwrap_or_else(|| Value::Object(Map::new()))
    }

    fn read(folder: PathBuf, source: Arc<Source>) -> Result<Self, InputError> {
        Ok(Self {
            trees: manifest::parse_unambiguous_trees(&source)?,
            folder,
            source,
        })
    }

    /// Whether the kustomization can be built by itself. A Component only changes the kustomization
    /// that includes it, and an empty file builds nothing.
    pub fn stands_alone(&self) -> bool {
        let is_head = |key: &str| ["apiVersion", "kind", "metadata"].contains(&key);
        let has_content = |tree: &Node| match &tree.content {
            Content::Map(entries) => entries.iter().any(|entry| !is_head(&entry.key)),
            _ => true,
        };
        !self.is_component() && self.trees.iter().any(has_content)
    }

    /// Whether the file has `kind: Component`.
    pub fn is_component(&self) -> bool {
        self.field("kind") == Some("Component")
    }

    fn field(&self, key: &str) -> Option<&str> {
        text_at(self.trees.first()?, key)
    }
}
