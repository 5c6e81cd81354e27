//! Turns a file's text into documents and errors, unless it is no manifest at all.

use std::ops::Range;
use std::sync::Arc;

use super::builder::Builder;
use super::document::{self, Document};
use super::source::{InputError, Location, Source};
use super::split;
use super::tree::Fault;

const UNRENDERED: &str = "this is an unrendered template; render it first, as in: \
    helm template CHART | plimsoll check -";

/// What files are read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// In a folder, YAML that is no manifest is skipped.
    Manifests,
    /// Nothing is skipped: a Policy that lost its first line must not vanish silently.
    Configuration,
}

/// Everything that was read. One bad document hides none of the others.
#[derive(Default)]
pub struct Inputs {
    pub documents: Vec<Document>,
    pub errors: Vec<InputError>,
    /// Files in folders that are not manifests.
    pub skipped: usize,
}

/// Adds the documents and errors of one file to `inputs`.
pub fn parse(source: &Arc<Source>, role: Role, inputs: &mut Inputs) {
    let results = parse_documents(source);
    let may_be_skipped = source.walked && role == Role::Manifests;
    if may_be_skipped && !is_manifest(&source.text, &results) {
        inputs.skipped += 1;
        return;
    }
    for result in results {
        match result {
            Ok(document) if is_kustomization(&document) => {}
            Ok(document) => inputs.documents.push(document),
            Err(error) => inputs.errors.push(error),
        }
    }
}

fn parse_documents(source: &Arc<Source>) -> Vec<Result<Document, InputError>> {
    let mut builder = Builder::new(source.text.len());
    let mut results = Vec::new();
    for range in split::documents(&source.text) {
        match builder.parse(&source.text, range.clone()) {
            Ok(Some(root)) => {
                let repeated_key = builder.repeated_key.as_ref();
                results.extend(document::unpack(source, root, repeated_key));
            }
            Ok(None) => {}
            Err(fault) => results.push(Err(syntax_error(source, range, fault))),
        }
    }
    results
}

/// A kustomization has a version and a kind, but is never sent to a cluster.
fn is_kustomization(document: &Document) -> bool {
    document.api_version.starts_with("kustomize.config.k8s.io/")
}

fn is_manifest(text: &str, results: &[Result<Document, InputError>]) -> bool {
    if !results.iter().any(Result::is_ok) {
        return looks_like_a_manifest(text);
    }
    let mut documents = results.iter().flatten();
    documents.any(|document| !is_kustomization(document))
}

/// Tells a broken manifest, which must be reported, from other YAML or JSON.
fn looks_like_a_manifest(text: &str) -> bool {
    let declares = |key: &str| {
        let quoted = format!("\"{key}\"");
        text.lines()
            .any(|line| line.starts_with(key) || line.contains(&quoted))
    };
    // In JSON a key is found at any depth, so it proves less.
    let is_json = text.trim_start().starts_with('{');
    match (declares("apiVersion"), declares("kind")) {
        (true, true) if !is_json => true,
        (false, false) => false,
        _ => declares("metadata") && declares("spec"),
    }
}

/// Explains why the document in `range` did not parse.
fn syntax_error(source: &Arc<Source>, range: Range<usize>, fault: Fault) -> InputError {
    let place = |at: usize| Location {
        source: source.clone(),
        span: at..at,
    };
    if let Some(action) = find_template_action(&source.text[range.clone()]) {
        return InputError::at(place(range.start + action), UNRENDERED);
    }
    InputError::at(place(fault.at), format!("invalid YAML: {}", fault.cause))
}

/// The offset of a `{{` that is neither in a comment nor in quotes.
fn find_template_action(document: &str) -> Option<usize> {
    let is_bare = |at: &usize| {
        let line_so_far = document[..*at].rsplit('\n').next().unwrap_or_default();
        let quotes = line_so_far.matches(['"', '\'']).count();
        !line_so_far.contains('#') && quotes.is_multiple_of(2)
    };
    let candidates = document.match_indices("{{").map(|(at, _)| at);
    // Each look reads its line again, which on one long line would take quadratic time.
    candidates.take(100).find(is_bare)
}
