//! The files that builds are made of, each read and parsed once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::memo::Memo;
use crate::manifest::{self, Document, InputError, InputRole, Inputs, Source, SourceObject, emit};

/// A cache of files, keyed by their real paths, in which links are resolved. A file that is among
/// the user's inputs keeps the name that it has there.
#[derive(Default)]
pub struct Files {
    inputs: HashMap<PathBuf, Arc<Source>>,
    others: Memo<PathBuf, Result<Arc<Source>, InputError>>,
    documents: Memo<PathBuf, Arc<[Document]>>,
}

impl Files {
    /// A cache that starts with the user's input files.
    pub fn of(inputs: &[Arc<Source>]) -> Self {
        let by_path = |source: &Arc<Source>| Some((real_path(source)?, source.clone()));
        Self {
            inputs: inputs.iter().filter_map(by_path).collect(),
            ..Self::default()
        }
    }

    /// A file that is among the user's inputs.
    pub fn input(&self, real: &Path) -> Option<&Arc<Source>> {
        self.inputs.get(real)
    }

    /// The text of a file, which is read on first use. Fails for anything but a regular file.
    pub fn source(&self, path: &Path) -> Result<Arc<Source>, InputError> {
        let refuse = |cause: &dyn ToString| InputError::in_file(&name_of(path), cause.to_string());
        let real = path.canonicalize().map_err(|error| refuse(&error))?;
        if let Some(source) = self.input(&real) {
            return Ok(source.clone());
        }
        // Reading a pipe or a device might never end.
        if !real.is_file() {
            return Err(refuse(&"not a regular file"));
        }
        let read = || manifest::read_source(shortened(&real), true).map(Arc::new);
        self.others.get(real.clone(), read)
    }

    /// The objects in a file. Errors are ignored here, since kustomize or helm will report them.
    pub fn documents(&self, real: &Path) -> Arc<[Document]> {
        self.documents.get(real.to_owned(), || {
            let mut inputs = Inputs::default();
            if let Ok(source) = self.source(real) {
                manifest::parse(&source, InputRole::Configuration, &mut inputs);
            }
            inputs.documents.into()
        })
    }
}

/// The first YAML document of a file that need not be a manifest. `None` if the file is empty.
pub fn first_tree(source: &Arc<Source>) -> Result<Option<SourceObject>, InputError> {
    let root = manifest::parse_trees(source)?.into_iter().next();
    Ok(root.map(|root| SourceObject {
        source: source.clone(),
        root: Arc::new(root),
    }))
}

/// A text that is no file by itself, such as an inline patch. `name` stands for it in messages.
pub fn source_of_text(name: &str, text: &str) -> Result<Arc<Source>, InputError> {
    Source::new(name.to_owned(), None, false, text.as_bytes()).map(Arc::new)
}

/// The object that a value is. `name` stands for it in messages.
pub fn document_of(name: &str, value: &Value) -> Result<Document, InputError> {
    let mut parsed = Inputs::default();
    let source = source_of_text(name, &emit::flow(value))?;
    manifest::parse(&source, InputRole::Foreign, &mut parsed);
    let error = parsed.errors.pop();
    let error = || error.unwrap_or_else(|| InputError::in_file(name, "not a Kubernetes object"));
    parsed.documents.pop().ok_or_else(error)
}

/// The absolute path of a file, with links resolved. `None` for standard input.
pub fn real_path(source: &Source) -> Option<PathBuf> {
    source.path.as_ref()?.canonicalize().ok()
}

/// The folder of a file, as its own path spells it.
pub fn folder_of(source: &Source) -> &Path {
    let parent = source.path.as_deref().and_then(Path::parent);
    let parent = parent.filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// The name for a real path in a message. It is relative if the path is below the current folder.
pub fn name_of(path: &Path) -> String {
    shortened(path).display().to_string()
}

fn shortened(path: &Path) -> &Path {
    let here = std::env::current_dir().unwrap_or_default();
    match path.strip_prefix(here) {
        Ok(rest) if rest == Path::new("") => Path::new("."),
        rest => rest.unwrap_or(path),
    }
}

/// Parses the objects in the output of kustomize or helm. Errors are added to `errors`, under the
/// name `name`.
pub fn parse_output(name: &str, output: &str, errors: &mut Vec<InputError>) -> Vec<Document> {
    let mut parsed = Inputs::default();
    match source_of_text(&format!("{name} (rendered)"), output) {
        Ok(source) => manifest::parse(&source, InputRole::Manifests, &mut parsed),
        Err(error) => parsed.errors.push(error),
    }
    errors.append(&mut parsed.errors);
    parsed.documents
}
