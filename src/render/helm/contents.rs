//! The files in a chart's folder.

use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::chart::Chart;
use crate::manifest::InputError;
use crate::render::checkout::Tree;
use crate::render::files::name_of;

/// The files of a chart and its subcharts, by their real paths.
#[derive(Default)]
pub struct Contents {
    /// The files from which helm makes objects: those in `templates/` and `crds/`.
    pub rendered: Vec<PathBuf>,
    /// Values, examples and the like.
    pub others: Vec<PathBuf>,
    /// A `values.schema.json` that refers to other schemas, which helm would fetch.
    pub remote_schema: Option<PathBuf>,
    /// Whether there is a packed subchart, whose schema we cannot see.
    pub has_archive: bool,
    /// A link that leads outside the tree, or to a folder above itself. helm would follow either.
    pub bad_link: Option<InputError>,
}

impl Contents {
    /// Lists the files of a chart and of its subcharts.
    pub fn of(chart: &Chart, tree: &Tree) -> Self {
        let mut contents = Self::default();
        for member in chart.family() {
            contents.add_folder(&member.folder, tree);
        }
        contents
    }

    /// Lists the files in a folder, for a chart whose `Chart.yaml` cannot be read.
    pub fn in_folder(folder: &Path, tree: &Tree) -> Self {
        let mut contents = Self::default();
        contents.add_folder(folder, tree);
        contents
    }

    /// Also takes note of the schemas and archives of the dependencies that are linked into
    /// `stage`.
    pub fn with_schemas_in(self, stage: &Path) -> Self {
        let staged = Self::in_folder(stage, &Tree::of_copy("/".into()));
        Self {
            remote_schema: staged.remote_schema,
            has_archive: staged.has_archive,
            ..self
        }
    }

    fn add_folder(&mut self, folder: &Path, tree: &Tree) {
        let ignored = ignored_names(folder);
        let is_loaded = |entry: &DirEntry| {
            entry.depth() != 1 || ignored.iter().all(|name| entry.file_name() != &**name)
        };
        let walk = WalkDir::new(folder).follow_links(true).into_iter();
        let mut walk = walk.filter_entry(is_loaded);
        while let Some(found) = walk.next() {
            let (link, cause) = match &found {
                Ok(entry) => match leaves(entry, tree) {
                    Some(cause) => (entry.path(), cause),
                    None if entry.file_type().is_file() => {
                        self.add_file(folder, entry.path());
                        continue;
                    }
                    None => continue,
                },
                Err(error) if error.loop_ancestor().is_some() => {
                    let cause = "this link leads to a folder above it, so the chart has no end";
                    (error.path().unwrap_or(folder), cause.to_owned())
                }
                Err(_) => continue,
            };
            self.bad_link = Some(InputError::in_file(&name_of(link), cause));
            if found.is_ok_and(|entry| entry.file_type().is_dir()) {
                walk.skip_current_dir();
            }
        }
    }

    fn add_file(&mut self, folder: &Path, path: &Path) {
        let Ok(real) = path.canonicalize() else {
            return;
        };
        let lies_in = |name| path.starts_with(folder.join(name));
        self.has_archive |= lies_in("charts") && path.extension().is_some_and(|it| it == "tgz");
        if path.ends_with("values.schema.json") && is_remote_schema(path) {
            self.remote_schema = Some(real.clone());
        }
        if lies_in("templates") || lies_in("crds") {
            self.rendered.push(real);
        } else {
            self.others.push(real);
        }
    }
}

/// The hidden folders of a chart that cannot give helm anything of a repository's content: `.git`,
/// and those that `.helmignore` names literally, such as `.venv`.
fn ignored_names(folder: &Path) -> Vec<String> {
    let path = folder.join(".helmignore");
    let is_file = path.symlink_metadata().is_ok_and(|it| it.is_file());
    let text = is_file
        .then(|| std::fs::read_to_string(path).ok())
        .flatten();
    let text = text.filter(|it| !it.contains('!')).unwrap_or_default();
    let names = text.lines().map(|line| line.trim().trim_end_matches('/'));
    let hidden = names.filter(|name| name.starts_with('.') && folder.join(name).is_dir());
    hidden.chain([".git"]).map(str::to_owned).collect()
}

/// Says that an entry is a link that leads outside the tree, if it is one.
fn leaves(entry: &DirEntry, tree: &Tree) -> Option<String> {
    let real = entry.path_is_symlink().then(|| entry.path().canonicalize());
    tree.confine(&real?.ok()?, "this link").err()
}

fn is_remote_schema(path: &Path) -> bool {
    let bytes = std::fs::read(path).unwrap_or_default();
    // helm may be able to read a schema that cannot be parsed here, so it counts as remote.
    serde_json::from_slice(&bytes).map_or(true, |schema| refers_elsewhere(&schema))
}

fn refers_elsewhere(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(refers_elsewhere),
        Value::Object(map) => map.iter().any(|(key, value)| match (&**key, value) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(to)) => !to.starts_with('#'),
            ("$schema", Value::String(dialect)) => !is_standard_dialect(dialect),
            _ => refers_elsewhere(value),
        }),
        _ => false,
    }
}

/// Whether helm has this JSON Schema dialect built in, and so does not fetch it.
fn is_standard_dialect(address: &str) -> bool {
    let Some((_, name)) = address.split_once("://json-schema.org/") else {
        return false;
    };
    let drafts = [
        "draft-04/",
        "draft-06/",
        "draft-07/",
        "draft/2019-09/",
        "draft/2020-12/",
        "",
    ];
    let draft = name.trim_end_matches('#').strip_suffix("schema");
    draft.is_some_and(|draft| drafts.contains(&draft))
}
