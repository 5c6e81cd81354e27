//! A source that is a folder of plain manifests.

use super::source::{Source, glob, paths_below};
use crate::manifest::origin::{BuildOrigin, Patched};
use crate::manifest::{self, Document, InputRole, Inputs};
use crate::render::context::Located;
use crate::render::output::{Obstacle, Output};

/// The comment by which a file tells Argo CD that it is no manifest.
const SKIP_MARK: &str = "+argocd:skip-file-rendering";

/// Reads the folder's files, as the source's `directory` settings select them.
pub fn render(
    source: &Source,
    folder: &Located,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let (settings, renderer) = (source.field.get("directory"), source.context.renderer);
    let pattern = |key| {
        let field = settings.get(key);
        field.text()?.map(|it| glob(it, false, &field)).transpose()
    };
    let (include, exclude) = (pattern("include")?, pattern("exclude")?);
    let depth = if settings.get("recurse").is_true() {
        usize::MAX
    } else {
        1
    };
    let mut inputs = Inputs::default();
    let mut jsonnet = None;
    for relative in paths_below(&folder.path, depth) {
        let ending = relative
            .extension()
            .and_then(|it| it.to_str())
            .unwrap_or_default();
        let path = folder.path.join(&relative);
        let is_selected = ["yaml", "yml", "json", "jsonnet"].contains(&ending)
            && include.as_ref().is_none_or(|it| it.is_match(&relative))
            && !exclude.as_ref().is_some_and(|it| it.is_match(&relative))
            && path.is_file()
            && !renderer.exclusions.covers(&path);
        if !is_selected {
            continue;
        }
        let relative = relative.display().to_string();
        let real = folder.tree.resolve(&folder.path, &relative);
        let real = real.map_err(|cause| source.field.get("path").error(cause))?;
        if ending == "jsonnet" {
            jsonnet.get_or_insert(relative);
            continue;
        }
        match renderer.files.source(&real) {
            Ok(file) if file.text.contains(SKIP_MARK) => continue,
            Ok(_) if renderer.is_dry => {}
            Ok(file) => manifest::parse(&file, InputRole::Manifests, &mut inputs),
            Err(error) => inputs.errors.push(error),
        }
        output.uses.resources.insert(real);
    }
    let cause = jsonnet.map(|file| format!("{file} is Jsonnet, which check does not render"));
    (output.obstacles).extend(cause.map(|it| source.field.get("path").error(it)));
    output.errors.append(&mut inputs.errors);
    for document in &mut inputs.documents {
        document.origin = Some(BuildOrigin::Patched(Patched::by_nothing(
            document.written(),
        )));
    }
    source.context.adopt(&mut inputs.documents, &folder.tree);
    Ok(inputs.documents)
}
