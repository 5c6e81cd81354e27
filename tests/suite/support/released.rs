//! The frozen records of the last release. A record is a list of facts that must all still hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{BINARY, Ran, repository, run};

pub type Facts = BTreeSet<String>;

pub fn path(name: &str) -> PathBuf {
    repository("tests/released/0.1.0").join(name)
}

pub fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

pub fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

pub fn document(yaml: &str) -> Value {
    serde_saphyr::from_str(yaml).unwrap()
}

/// Runs the binary in the release's folder. No argument may hold a space.
pub fn plimsoll(arguments: &str) -> Ran {
    let mut command = Command::new(BINARY);
    command.current_dir(path(""));
    run(command.args(arguments.split_whitespace()), "")
}

pub fn record(name: &str) -> Facts {
    let text = read(&format!("records/{name}.txt"));
    text.lines().map(str::to_owned).collect()
}

/// Fails if a fact of the record is not among the `present` ones, which may be more.
#[track_caller]
pub fn assert_kept(name: &str, present: &Facts) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("records");
    let file = folder.join(format!("{name}.txt"));
    let text: String = present.iter().flat_map(|fact| [fact, "\n"]).collect();
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(&file, text).unwrap();

    let released = record(name);
    assert!(!released.is_empty(), "the record {name} is empty");
    let lost: Vec<_> = released.difference(present).collect();
    assert!(
        lost.is_empty(),
        "these were released, and are not in {}: {lost:#?}",
        file.display()
    );
}

/// Every value that is not a map, by its dotted path. A list counts as one value.
pub fn leaves(value: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    for (key, child) in value.as_object().into_iter().flatten() {
        if child.is_object() {
            let below = leaves(child).into_iter();
            found.extend(below.map(|(path, leaf)| (format!("{key}.{path}"), leaf)));
        } else {
            found.push((key.clone(), child));
        }
    }
    found
}

/// A value's text, whatever the order of its keys and whether or not its numbers are quoted.
pub fn canonical(value: &Value) -> String {
    match value {
        Value::Object(map) => {
            let entry = |(key, child)| format!("{key}: {}", canonical(child));
            let mut entries: Vec<_> = map.iter().map(entry).collect();
            entries.sort();
            format!("{{{}}}", entries.join(", "))
        }
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(canonical).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Number(number) => format!("\"{number}\""),
        other => other.to_string(),
    }
}

pub fn namespaces() -> Vec<Value> {
    documents(&read("inputs/namespaces.yaml"))
}

/// What `plimsoll policy` prints with these flags, for each namespace of the release's inputs.
pub fn effective_values(flags: &str) -> Facts {
    let mut facts = Facts::new();
    for namespace in namespaces() {
        let name = namespace["metadata"]["name"].as_str().unwrap();
        let printed = plimsoll(&format!("policy --namespace {name} {flags}")).ok();
        for (path, value) in leaves(&document(&printed)) {
            facts.insert(format!("{name}: {path} is {}", canonical(value)));
        }
    }
    facts
}

/// How the record of verdicts names an object.
pub fn subject(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap();
    let namespace = object["metadata"]["namespace"].as_str().unwrap();
    let name = object["metadata"]["name"].as_str().unwrap();
    format!("{kind} {namespace}/{name}")
}

pub fn verdict(object: &Value, is_allowed: bool) -> String {
    let verdict = if is_allowed { "allowed" } else { "denied" };
    format!("{}: is {verdict}", subject(object))
}
