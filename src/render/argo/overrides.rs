//! The `.argocd-source` files of a folder, which override the source that names that folder.

use std::sync::Arc;

use serde_json::json;

use super::source::Source;
use crate::manifest::origin::BuildOrigin;
use crate::manifest::{Locate, Location, Place, SourceObject};
use crate::model::json::Path;
use crate::render::context::Located;
use crate::render::field::Decoded;
use crate::render::files::{document_of, first_tree};
use crate::render::output::Obstacle;

/// A source, and the files that override it, of which the last has the highest precedence.
#[derive(Debug)]
struct Layers {
    source: Place,
    files: Vec<SourceObject>,
}

/// The source as the `spec` of an object, after the files are merged into it. `None` if the folder
/// has none.
pub fn apply(source: &Source, folder: &Located) -> Result<Option<Decoded>, Obstacle> {
    let own = format!(".argocd-source-{}.yaml", source.application.document.name());
    let mut files = Vec::new();
    for name in [".argocd-source.yaml", &own] {
        if let Ok(path) = folder.tree.resolve(&folder.path, name) {
            files.extend(first_tree(&source.context.renderer.files.source(&path)?)?);
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    let mut merged = source.field.value.clone();
    for file in &files {
        json_patch::merge(&mut merged, &file.root.to_value());
    }
    let object = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Source", "spec": merged});
    let mut document = document_of("", &object)?;
    files.retain(|_| !folder.tree.is_copy);
    let source = source.field.place();
    document.origin = Some(BuildOrigin::Within(Arc::new(Layers { source, files })));
    Ok(Some(Decoded::new(&Arc::new(document))))
}

impl Locate for Layers {
    fn locate_line(&self, path: &Path, line: Option<usize>) -> Location {
        let within_spec = Path::from(path.segments().get(1..).unwrap_or_default());
        match self
            .files
            .iter()
            .rfind(|it| it.root.at(&within_spec).is_some())
        {
            Some(file) => file.locate_line(&within_spec, line),
            None => self.source.locate_line(&within_spec, line),
        }
    }
}
