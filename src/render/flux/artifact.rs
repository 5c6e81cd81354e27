//! Finds the folder from which an ArtifactGenerator copies a path of an ExternalArtifact.

use crate::render::field::Field;

/// The reference to the source that holds a path of the artifact `name`, and the path within that
/// source. `None` unless the path is a plain copy of one folder.
pub fn origin_of<'a>(generator: &Field<'a>, name: &str, path: &str) -> Option<(Field<'a>, String)> {
    let artifacts = generator.get("artifacts").items().ok()?;
    let artifact = artifacts.iter().find(|it| *it.get("name").value == name)?;
    let wanted = parts_of(path);
    let mut overlapping = Vec::new();
    for copy in artifact.get("copy").items().ok()? {
        let from = parts_of(copy.value["from"].as_str()?.strip_prefix('@')?);
        let mut to = parts_of(copy.value["to"].as_str()?.strip_prefix("@artifact")?);
        // As with `cp -r`, a folder that is named without `**` keeps its name.
        let (alias, folder) = match from.split_first()? {
            (alias, [folder @ .., "**"]) => (*alias, folder.to_vec()),
            (alias, folder) => {
                to.extend(folder.last());
                (*alias, folder.to_vec())
            }
        };
        if wanted.starts_with(&to) || to.starts_with(&wanted) {
            let below = wanted.get(to.len()..).unwrap_or_default();
            overlapping.push((copy, alias, [&folder, below].concat().join("/")));
        }
    }
    // The files of several copies would have to be merged.
    let [(copy, alias, path)] = &overlapping[..] else {
        return None;
    };
    if path.contains(['*', '?', '['])
        || copy.get("exclude").is_set()
        || copy.get("strategy").is_set()
    {
        return None;
    }
    let mut sources = generator.get("sources").items().ok()?.into_iter();
    let source =
        sources.find(|it| it.value["alias"] == *alias && it.value["kind"] != "ExternalArtifact")?;
    Some((source, path.clone()))
}

fn parts_of(path: &str) -> Vec<&str> {
    path.split('/')
        .filter(|part| !["", "."].contains(part))
        .collect()
}
