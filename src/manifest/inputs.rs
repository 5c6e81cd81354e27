//! Turns a file's text into documents and errors, unless it is no manifest at all.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::builder::Builder;
use super::caveats::Unrendered;
use super::document::{self, Document};
use super::source::{InputError, Location, Source};
use super::split;
use super::template::{self, Leftover, UNRENDERED};
use super::tree::{Fault, Node};
use crate::model::apis;

/// The names that kustomize looks for in a folder.
pub const KUSTOMIZATION_FILES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The file that makes a folder a Helm chart.
pub const CHART_FILE: &str = "Chart.yaml";

/// What files are read for.
#[derive(Clone, Copy, PartialEq)]
pub enum InputRole {
    /// Objects to check. In a folder, a YAML file that is not a manifest is skipped.
    Manifests,
    /// Plimsoll's configuration. Nothing is skipped, because a Policy that lost its first line must
    /// not be ignored silently.
    Configuration,
    /// Another product's policies. They are found as manifests are, but `{{ }}` is a part of their
    /// syntax and not an unrendered template.
    Foreign,
}

/// Everything that was read. One bad document hides none of the others.
#[derive(Default)]
pub struct Inputs {
    pub documents: Vec<Document>,
    pub errors: Vec<InputError>,
    /// The number of files in folders that were skipped because they are not manifests.
    pub skipped: usize,
    pub builds: Vec<Build>,
    /// The manifests that are checked only through the output of `builds`. `--fix` edits them too.
    pub built_from: Vec<Document>,
    /// The names of the files that a failed build uses.
    pub unbuilt: HashSet<String>,
    /// Warnings about input that was skipped or looks wrong. They are not errors.
    pub notices: Vec<InputError>,
    pub unrendered: Vec<Unrendered>,
}

/// The output of one kustomization, chart, deployer or plan. Its objects are context only for each
/// other.
#[derive(Default)]
pub struct Build {
    /// The folder of the kustomization or chart, the deployer's title, or the plan's file.
    pub name: String,
    pub documents: Vec<Document>,
    /// The namespace of the objects that name none, if a deployer chooses that.
    pub namespace: Option<String>,
    /// Whether a Flux or Argo CD object deploys it.
    pub is_deployed: bool,
    /// The Namespaces of its objects, where another build for the same cluster holds them.
    pub namespaces: Vec<Document>,
}

/// Adds the documents and errors of one file to `inputs`.
pub fn parse(source: &Arc<Source>, role: InputRole, inputs: &mut Inputs) {
    let parsed = parse_documents(source, role);
    let may_be_skipped = source.walked && role != InputRole::Configuration;
    let is_other_file = may_be_skipped && !is_manifest(&source.text, &parsed);
    if is_other_file || describes_a_build(source, &parsed) {
        inputs.skipped += 1;
        return;
    }
    for result in parsed.results {
        match result {
            Ok(document) if is_kustomization(&document) => {}
            Ok(document) if role == InputRole::Manifests => add_if_rendered(document, inputs),
            Ok(document) => inputs.documents.push(document),
            Err(error) => inputs.errors.push(error),
        }
    }
}

/// The YAML documents of a file that need not be a manifest.
pub fn parse_trees(source: &Arc<Source>) -> Result<Vec<Node>, InputError> {
    let mut builder = Builder::new(source.text.len());
    let mut trees = Vec::new();
    for range in split::documents(&source.text) {
        let parsed = builder.parse(&source.text, range.clone());
        trees.extend(parsed.map_err(|fault| syntax_error(source, range, fault))?);
    }
    Ok(trees)
}

/// Like `parse_trees`, but also fails for text that kustomize would read differently.
pub fn parse_unambiguous_trees(source: &Arc<Source>) -> Result<Vec<Node>, InputError> {
    let mut builder = Builder::new(source.text.len());
    let mut trees = Vec::new();
    for range in split::documents(&source.text) {
        let parsed = builder.parse(&source.text, range.clone()).and_then(|tree| {
            let ambiguity = builder.dialect.ambiguity(&source.text, range.clone());
            ambiguity.map_or(Ok(tree), Err)
        });
        trees.extend(parsed.map_err(|fault| syntax_error(source, range, fault))?);
    }
    Ok(trees)
}

/// Whether the file is a `Chart.yaml` or a kustomization. Such a file is skipped even if the user
/// named it, as a shell pattern may do. Flux's Kustomizations are ordinary objects, whatever their
/// file is called.
fn describes_a_build(source: &Source, parsed: &Parsed) -> bool {
    let name = source.file_name();
    let has_such_a_name = name == CHART_FILE || KUSTOMIZATION_FILES.contains(&name);
    let is_object = |result: &Result<Document, InputError>| match result {
        Ok(document) => !is_kustomization(document),
        Err(_) => looks_like_a_manifest(&source.text),
    };
    has_such_a_name && !parsed.results.iter().any(is_object)
}

fn add_if_rendered(document: Document, inputs: &mut Inputs) {
    if !template::may_hold_leftover(&document.json) {
        return inputs.documents.push(document);
    }
    let report = |at, cause| InputError::at(Location::at(&document.source, at), cause);
    let is_built_in = apis::is_built_in(&document.api_version);
    match template::find_leftover(&document.root, is_built_in) {
        Some(Leftover::Certain(at)) => return inputs.errors.push(report(at, UNRENDERED)),
        Some(Leftover::Likely(at)) => {
            let notice = report(at, "this value looks like an unrendered template");
            inputs.notices.push(notice);
        }
        None => {}
    }
    inputs.documents.push(document);
}

/// The documents of one file.
#[derive(Default)]
struct Parsed {
    results: Vec<Result<Document, InputError>>,
    /// Whether a document that could not be read may be a Kubernetes object.
    has_broken_object: bool,
}

fn parse_documents(source: &Arc<Source>, role: InputRole) -> Parsed {
    let text = &source.text;
    let mut builder = Builder::new(text.len());
    let mut parsed = Parsed::default();
    for range in split::documents(text) {
        let mut tree = builder.parse(text, range.clone());
        // Only manifests are sent to kubectl.
        if role == InputRole::Manifests
            && tree.is_ok()
            && let Some(fault) = builder.dialect.ambiguity(text, range.clone())
        {
            tree = Err(fault);
        }
        match tree {
            Ok(Some(root)) => {
                let is_typed = root.entry("apiVersion").is_some() && root.entry("kind").is_some();
                let repeated_key = builder.repeated_key.as_ref();
                let results = document::unpack(source, root, repeated_key);
                parsed.has_broken_object |= is_typed && results.iter().any(Result::is_err);
                parsed.results.extend(results);
            }
            Ok(None) => {}
            Err(fault) => {
                parsed.has_broken_object |= may_be_object(&text[range.clone()]);
                parsed.results.push(Err(syntax_error(source, range, fault)));
            }
        }
    }
    parsed
}

/// Whether a document with a syntax error looks like a Kubernetes object. Only words are searched
/// for, since the text may be in any style and may have lost a colon.
fn may_be_object(text: &str) -> bool {
    let has = |key: &str| {
        let mut words = text.split(|it: char| !it.is_ascii_alphanumeric());
        words.any(|word| word == key)
    };
    let keys = ["apiVersion", "kind", "metadata"];
    keys.into_iter().filter(|key| has(key)).count() >= 2
}

/// A kustomization has a version and a kind, but is never sent to a cluster.
fn is_kustomization(document: &Document) -> bool {
    document.api_version.starts_with("kustomize.config.k8s.io/")
}

fn is_manifest(text: &str, parsed: &Parsed) -> bool {
    if parsed.has_broken_object {
        return true;
    }
    if !parsed.results.iter().any(Result::is_ok) {
        return looks_like_a_manifest(text);
    }
    let mut documents = parsed.results.iter().flatten();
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
    let start = text.trim_start();
    let is_json = start.starts_with('{') && !start[1..].starts_with(['{', '%']);
    match (declares("apiVersion"), declares("kind")) {
        (true, true) if !is_json => true,
        // A template may leave the whole object to a helper.
        (false, false) => text.lines().any(is_helm_include),
        _ => declares("metadata") && declares("spec"),
    }
}

fn is_helm_include(line: &str) -> bool {
    let Some(action) = line.strip_prefix("{{") else {
        return false;
    };
    let action = action.trim_start_matches(['-', ' ']);
    action.starts_with("include \"") || action.starts_with("toYaml .Values")
}

/// Explains why the document in `range` did not parse.
fn syntax_error(source: &Arc<Source>, range: Range<usize>, fault: Fault) -> InputError {
    let place = |at| Location::at(source, at);
    if let Some(action) = template::find_bare_action(&source.text[range.clone()]) {
        return InputError::at(place(range.start + action), UNRENDERED);
    }
    InputError::at(place(fault.at), format!("invalid YAML: {}", fault.cause))
}
