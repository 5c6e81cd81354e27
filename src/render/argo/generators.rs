//! The list, Git, matrix and merge generators of an ApplicationSet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::functions::normalize;
use super::source::{glob, paths_below, repository};
use super::template::{Language, Parameters, flattened};
use crate::model::json::try_decode;
use crate::model::labels::{Selector, SelectorView};
use crate::render::checkout::Tree;
use crate::render::context::Context;
use crate::render::field::Field;
use crate::render::files::{first_tree, source_of_text};
use crate::render::output::Obstacle;

/// The most Applications that one generator may give.
const MOST_APPLICATIONS: usize = 10_000;

/// The generators that ask a cluster or a service.
const OUT_OF_REACH: [&str; 5] = [
    "clusterDecisionResource",
    "clusters",
    "plugin",
    "pullRequest",
    "scmProvider",
];

/// Runs the generators of one ApplicationSet.
pub struct Generators<'a> {
    pub context: &'a Context<'a>,
    pub language: Language,
}

impl Generators<'_> {
    /// The parameters of each Application that an item of `generators` gives.
    pub fn run(&self, generator: &Field) -> Result<Vec<Parameters>, Obstacle> {
        let (name, settings) = settings_of(generator)?;
        let mut all = match name {
            "list" => self.list(&settings)?,
            "git" => self.git(&settings)?,
            "matrix" => self.matrix(&settings)?,
            "merge" => self.merge(&settings)?,
            _ if OUT_OF_REACH.contains(&name) => {
                let cause = format!("its {name} generator needs data that only Argo CD has");
                return Err(settings.out_of_reach(cause));
            }
            _ => return Err(settings.error("Argo CD has no such generator")),
        };
        let field = generator.get("selector");
        if field.is_set() {
            let json = field.value.to_string();
            let view = try_decode::<SelectorView>(&json)
                .map_err(|_| field.error("expected a label selector"))?;
            let selector = Selector::from(&view);
            all.retain(|parameters| {
                let flat = flattened(parameters);
                selector.matches_with(|key| flat.get(key)?.as_str())
            });
        }
        refuse_too_many(all.len(), generator).map(|()| all)
    }

    fn list(&self, settings: &Field) -> Result<Vec<Parameters>, Obstacle> {
        let mut all = Vec::new();
        for element in settings.get("elements").items()? {
            let map = element
                .value
                .as_object()
                .ok_or_else(|| element.error("expected a map"))?;
            all.push(self.in_language(map));
        }
        let more = settings.get("elementsYaml");
        if let Some(text) = more.text()? {
            let parsed = source_of_text("", text).and_then(|it| first_tree(&it));
            let parsed = parsed.map_err(|error| more.error(error.cause))?;
            let maps = maps_in(parsed.map(|it| it.root.to_value()).unwrap_or(json!([])));
            all.extend(maps.ok_or_else(|| more.error("expected a list of maps"))?);
        }
        Ok(all)
    }

    fn matrix(&self, settings: &Field) -> Result<Vec<Parameters>, Obstacle> {
        let field = settings.get("generators");
        let [first, second] = &field.items()?[..] else {
            return Err(field.error("a matrix takes exactly two generators"));
        };
        let mut all = Vec::new();
        for outer in self.run(first)? {
            let filled = self.language.fill_generator(second.value, &outer);
            let filled = filled.map_err(|it| second.error_below(it))?;
            for inner in self.run(&Field {
                value: &filled,
                ..second.clone()
            })? {
                let mut both = Value::Object(inner);
                json_patch::merge(&mut both, &outer.clone().into());
                all.extend(maps_in(both).into_iter().flatten());
            }
            refuse_too_many(all.len(), settings)?;
        }
        Ok(all)
    }

    /// The parameters of the first generator, overridden by those of the later ones whose merge
    /// keys have the same values.
    fn merge(&self, settings: &Field) -> Result<Vec<Parameters>, Obstacle> {
        let keys = settings.get("mergeKeys").items()?;
        let keys: Vec<_> = keys.iter().map(Field::required).collect::<Result<_, _>>()?;
        let identity = |parameters: &Parameters| {
            let flat = flattened(parameters);
            Value::from_iter(keys.iter().map(|key| flat.get(*key).cloned())).to_string()
        };
        let mut merged: Vec<(String, Value)> = Vec::new();
        for (position, generator) in settings.get("generators").items()?.iter().enumerate() {
            let own = self.run(generator)?.into_iter();
            let own = own.map(|it| (identity(&it), Value::Object(it)));
            if position == 0 {
                merged.extend(own);
                continue;
            }
            let overrides = HashMap::<_, _>::from_iter(own);
            for (identity, parameters) in &mut merged {
                json_patch::merge(parameters, overrides.get(identity).unwrap_or(&json!({})));
            }
        }
        Ok(merged
            .into_iter()
            .filter_map(|it| maps_in(it.1))
            .flatten()
            .collect())
    }

    fn git(&self, settings: &Field) -> Result<Vec<Parameters>, Obstacle> {
        let wants_folders = !settings.get("directories").items()?.is_empty();
        let patterns = settings.get(if wants_folders {
            "directories"
        } else {
            "files"
        });
        let is_here = |tree: &Tree| {
            !self
                .matching(tree, &patterns, wants_folders)
                .is_ok_and(|it| it.is_empty())
        };
        let tree = repository(self.context, settings, &settings.get("revision"), is_here)?;
        let mut all = Vec::new();
        for path in self.matching(&tree, &patterns, wants_folders)? {
            let contents = match wants_folders {
                true => vec![Map::new()],
                false => self.read(&tree, &path, &patterns)?,
            };
            for content in contents {
                let mut parameters = self.in_language(&content);
                parameters.extend(self.describe(&path, wants_folders, settings)?);
                let values = settings.get("values");
                if values.is_set() {
                    let filled = self.language.fill_all(values.value, &parameters);
                    let filled = filled.map_err(|it| values.error_below(it))?;
                    parameters
                        .extend(self.in_language(&Map::from_iter([("values".into(), filled)])));
                }
                all.push(parameters);
            }
        }
        Ok(all)
    }

    /// The paths that some pattern includes and none excludes.
    fn matching(
        &self,
        tree: &Tree,
        patterns: &Field,
        wants_folders: bool,
    ) -> Result<Vec<PathBuf>, Obstacle> {
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for item in patterns.items()? {
            let field = item.get("path");
            // For folders `**` means no more than `*`. For files, even `*` crosses folders.
            let pattern = glob(
                &field
                    .required()?
                    .replace("**", if wants_folders { "*" } else { "**" }),
                wants_folders,
                &field,
            )?;
            let list = if item.get("exclude").is_true() {
                &mut excluded
            } else {
                &mut included
            };
            list.push(pattern);
        }
        let is_hidden = |path: &Path| {
            path.iter()
                .any(|it| it.as_encoded_bytes().starts_with(b"."))
        };
        let all = (self.context.renderer.listings).get(tree.root.clone(), || {
            paths_below(&tree.root, usize::MAX).into()
        });
        let is_wanted = |path: &&PathBuf| {
            included.iter().any(|it| it.is_match(path))
                && !excluded.iter().any(|it| it.is_match(path))
                && tree.root.join(path).is_dir() == wants_folders
                && !(wants_folders && is_hidden(path))
        };
        Ok(all.iter().filter(is_wanted).cloned().collect())
    }

    fn read(
        &self,
        tree: &Tree,
        path: &Path,
        patterns: &Field,
    ) -> Result<Vec<Parameters>, Obstacle> {
        let name = path.display().to_string();
        let real = tree
            .resolve(&tree.root, &name)
            .map_err(|it| patterns.error(it))?;
        let parsed = first_tree(&self.context.renderer.files.source(&real)?)?;
        let maps = maps_in(parsed.map(|it| it.root.to_value()).unwrap_or(json!({})));
        maps.ok_or_else(|| patterns.error(format!("{name} is neither a map nor a list of maps")))
    }

    /// The parameters that say where a folder or a file is.
    fn describe(
        &self,
        path: &Path,
        is_folder: bool,
        settings: &Field,
    ) -> Result<Parameters, Obstacle> {
        let text = |path: Option<&Path>| {
            path.map(|it| it.display().to_string())
                .filter(|it| !it.is_empty())
        };
        let folder =
            text(if is_folder { Some(path) } else { path.parent() }).unwrap_or(".".to_owned());
        let segments = Vec::from_iter(folder.split('/'));
        let mut names = vec![("basename", segments.last().copied().unwrap_or_default())];
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        names.extend((!is_folder).then_some(("filename", &*file)));
        let mut about = Map::new();
        for (key, name) in names {
            about.insert(key.to_owned(), name.into());
            about.insert(format!("{key}Normalized"), normalize(name).into());
        }

        let prefix = settings.get("pathParamPrefix").text()?;
        if self.language.is_go {
            about.extend([
                ("path".into(), json!(folder)),
                ("segments".into(), json!(segments)),
            ]);
            let entry = match prefix {
                Some(prefix) => (prefix.to_owned(), json!({"path": about})),
                None => ("path".to_owned(), about.into()),
            };
            return Ok(Map::from_iter([entry]));
        }
        let name = prefix.map_or("path".to_owned(), |prefix| format!("{prefix}.path"));
        let mut flat = Map::from_iter(
            about
                .into_iter()
                .map(|(key, it)| (format!("{name}.{key}"), it)),
        );
        flat.extend(
            segments
                .iter()
                .enumerate()
                .map(|(at, it)| (format!("{name}[{at}]"), json!(it))),
        );
        flat.insert(name, json!(folder));
        Ok(flat)
    }

    fn in_language(&self, parameters: &Parameters) -> Parameters {
        match self.language.is_go {
            true => parameters.clone(),
            false => flattened(parameters),
        }
    }
}

/// The name of a generator, such as `list`, and its settings.
pub fn settings_of<'a>(generator: &Field<'a>) -> Result<(&'a str, Field<'a>), Obstacle> {
    let mut entries = generator.entries()?.into_iter();
    let named = entries.find(|(key, _)| *key != "selector");
    named.ok_or_else(|| generator.error("it names no generator"))
}

fn refuse_too_many(count: usize, generator: &Field) -> Result<(), Obstacle> {
    match count > MOST_APPLICATIONS {
        true => Err(generator.error(format!(
            "it gives more than {MOST_APPLICATIONS} Applications"
        ))),
        false => Ok(()),
    }
}

/// A map by itself, or the maps of a list.
fn maps_in(value: Value) -> Option<Vec<Parameters>> {
    let map_of = |item| match item {
        Value::Object(map) => Some(map),
        _ => None,
    };
    match value {
        Value::Array(items) => items.into_iter().map(map_of).collect(),
        other => Some(vec![map_of(other)?]),
    }
}
