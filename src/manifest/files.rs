//! Finds files, and splits them into documents.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;
use walkdir::WalkDir;

use super::document::Document;
use super::source::{InputError, Location, Source};
use super::tree::Builder;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// In a folder, YAML that is no manifest is skipped.
    Manifests,
    /// Nothing is skipped: a Policy that lost its first line must not vanish silently.
    Configuration,
}

/// One bad document hides none of the others.
#[derive(Default)]
pub struct Inputs {
    pub documents: Vec<Document>,
    pub errors: Vec<InputError>,
    /// Files in folders that are not manifests.
    pub skipped: usize,
}

pub fn read(paths: &[PathBuf], role: Role) -> Inputs {
    let mut inputs = Inputs::default();
    for source in read_sources(paths, &mut inputs) {
        parse(&source, role, &mut inputs);
    }
    inputs
}

/// Files, folders at any depth and `-`. Hidden entries, such as a mounted ConfigMap's `..data`, are passed over.
pub fn read_sources(paths: &[PathBuf], inputs: &mut Inputs) -> Vec<Arc<Source>> {
    let (mut sources, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for path in paths {
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            let outcome = std::io::stdin()
                .read_to_end(&mut bytes)
                .map_err(|error| InputError::in_file("-", error));
            sources.push(outcome.and_then(|_| Source::new("-".to_owned(), None, false, &bytes)));
            continue;
        }
        let walk = WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        for found in walk.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        }) {
            match found {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry)
                    if entry.depth() > 0
                        && !(entry.file_type().is_file() && has_manifest_ending(entry.path())) =>
                {
                    inputs.skipped += 1
                }
                Ok(entry)
                    if !seen.insert(
                        entry
                            .path()
                            .canonicalize()
                            .unwrap_or(entry.path().to_owned()),
                    ) => {}
                Ok(entry) => sources.push(read_file(entry.path(), entry.depth() > 0)),
                Err(error)
                    if error.depth() > 0
                        && !error.path().is_some_and(has_manifest_ending)
                        && error
                            .io_error()
                            .is_none_or(|io| io.kind() == std::io::ErrorKind::NotFound) =>
                {
                    inputs.skipped += 1
                }
                Err(error) => {
                    let file = error.path().unwrap_or(path).display().to_string();
                    inputs.errors.push(InputError::in_file(
                        &file,
                        error
                            .io_error()
                            .map_or(error.to_string(), ToString::to_string),
                    ));
                }
            }
        }
    }
    sources
        .into_iter()
        .filter_map(|source| {
            source
                .map(Arc::new)
                .map_err(|error| inputs.errors.push(error))
                .ok()
        })
        .collect()
}

fn has_manifest_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    })
}

fn read_file(path: &Path, walked: bool) -> Result<Source, InputError> {
    let name = path.display().to_string();
    let bytes = std::fs::read(path).map_err(|error| InputError::in_file(&name, error))?;
    Source::new(name, Some(path.to_owned()), walked, &bytes)
}

pub fn parse(source: &Arc<Source>, role: Role, inputs: &mut Inputs) {
    let (text, mut results) = (&*source.text, Vec::new());
    let mut builder = Builder::new(text.len());
    for range in split(text) {
        match builder.parse(text, range.clone()) {
            Ok(Some(root)) => Document::unpack(
                source,
                root,
                None,
                builder.repeated_key.as_ref(),
                &mut results,
            ),
            Ok(None) => {}
            Err((at, cause)) => {
                // The parser blames the value before a tab, which is on an earlier line.
                let tab = text
                    .get(at..range.end)
                    .and_then(|rest| rest.find('\t'))
                    .filter(|_| cause.contains("tab"))
                    .unwrap_or(0);
                let (at, cause) =
                    unrendered(text, range).unwrap_or((at + tab, format!("invalid YAML: {cause}")));
                results.push(Err(InputError::at(
                    Location {
                        source: source.clone(),
                        span: at..at,
                    },
                    cause,
                )));
            }
        }
    }
    // A kustomization has a version and a kind, but is never sent to a cluster.
    let is_object =
        |document: &Document| !document.api_version.starts_with("kustomize.config.k8s.io/");
    let declares = |key: &str| {
        text.lines()
            .any(|line| line.starts_with(key) || line.contains(&format!("\"{key}\"")))
    };
    let is_manifest = || match results.iter().any(Result::is_ok) {
        true => results.iter().flatten().any(is_object),
        false => match (declares("apiVersion"), declares("kind")) {
            (true, true) if !text.trim_start().starts_with('{') => true,
            (false, false) => false,
            _ => declares("metadata") && declares("spec"),
        },
    };
    if source.walked && role == Role::Manifests && !is_manifest() {
        inputs.skipped += 1;
        return;
    }
    for result in results {
        match result {
            Ok(document) => inputs.documents.extend(Some(document).filter(is_object)),
            Err(error) => inputs.errors.push(error),
        }
    }
}

fn unrendered(text: &str, range: Range<usize>) -> Option<(usize, String)> {
    let document = &text[range.clone()];
    let is_bare = |at: &usize| {
        let before = document[..*at].rsplit('\n').next().unwrap_or_default();
        !before.contains('#') && before.matches(['"', '\'']).count().is_multiple_of(2)
    };
    let at = document
        .match_indices("{{")
        .map(|(at, _)| at)
        .take(100)
        .find(is_bare)?;
    Some((
        range.start + at,
        "this is an unrendered template; render it first, as in: helm template CHART | plimsoll check -".to_owned(),
    ))
}

/// Splits at `---` lines before any parsing, as kubectl does, and between the objects of a JSON stream.
fn split(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut start, mut offset) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let rest = line.strip_prefix("---").map(str::trim);
        if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#')) {
            ranges.extend(split_json(text, start..offset));
            start = offset + line.len();
        }
        offset += line.len();
    }
    ranges.extend(split_json(text, start..offset));
    ranges
}

fn split_json(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let mut values =
        serde_json::Deserializer::from_str(&text[range.clone()]).into_iter::<IgnoredAny>();
    let (mut ranges, mut start) = (Vec::new(), range.start);
    while text[start..range.end].trim_start().starts_with('{')
        && matches!(values.next(), Some(Ok(_)))
    {
        let end = range.start + values.byte_offset();
        ranges.push(start..end);
        start = end;
    }
    ranges.push(start..range.end);
    ranges
}
