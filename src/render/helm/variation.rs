//! Finds the parts of a chart's output that are random, or that depend on an unknown value, by
//! comparing that output with another rendering.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use crate::manifest::tree::{Content, Node};
use crate::manifest::{Document, Unknown};
use crate::model::json::Path;
use crate::model::kind::Kind;

/// A shorter word is too likely to occur in other texts by chance.
const SHORTEST_RANDOM: usize = 3;
/// The length of a date such as `270101`.
const SHORTEST_TIME: usize = 6;

/// Records the words of names that differ from one rendering to the next. The chart is rendered
/// again only if a name has a word that none of `texts` has.
pub fn mark_random(
    documents: &mut [Document],
    texts: &[String],
    render_again: impl FnOnce() -> Option<Vec<Document>>,
) {
    let is_written = |word: &str| texts.iter().any(|text| text.contains(word));
    let mut words = words_of(documents);
    words.retain(|word| !is_written(word));
    if words.is_empty() {
        return;
    }
    let Some(others) = render_again() else {
        return;
    };
    let repeated = words_of(&others);
    // Both renderings may fall within the same second, or the same day.
    let reads_clock = [" now ", "{now ", "(now", " now|"]
        .into_iter()
        .any(is_written);
    let is_time = |word: &str| word.len() >= SHORTEST_TIME && word.parse::<u64>().is_ok();
    words.retain(|word| !repeated.contains(word) || reads_clock && is_time(word));
    for document in documents {
        let own = words.iter().filter(|word| document.json.contains(*word));
        document.caveats.random = own.cloned().collect();
    }
}

/// The words in the names of the objects and their containers.
fn words_of(documents: &[Document]) -> BTreeSet<String> {
    let mut names = Vec::new();
    for document in documents {
        names.push(document.name());
        for list in ["spec.containers", "spec.initContainers"] {
            let path = document.kind.pod_path().join(list);
            if let Some(Content::List(items)) = document.root.at(&path).map(|it| &it.content) {
                names.extend(items.iter().filter_map(|it: &Node| it.text_at("name")));
            }
        }
    }
    let words = names
        .iter()
        .flat_map(|it| it.split(|it: char| !it.is_alphanumeric()));
    let words = words.filter(|word| word.len() >= SHORTEST_RANDOM);
    words.map(str::to_owned).collect()
}

/// Marks the fields that differ in `others`, which were rendered with other stand-ins for the
/// unknown values. Returns a gap if `others` has a workload that `documents` lacks.
pub fn mark_dependent(
    documents: &mut [Document],
    others: &[Document],
    cause: &str,
) -> Option<Unknown> {
    let mut by_kind: BTreeMap<Kind, (Vec<&mut Document>, Vec<&Document>)> = BTreeMap::new();
    for document in documents {
        by_kind
            .entry(document.kind.clone())
            .or_default()
            .0
            .push(document);
    }
    for other in others {
        by_kind.entry(other.kind.clone()).or_default().1.push(other);
    }
    let mut gap = None;
    for (kind, (own, others)) in by_kind {
        if others.len() > own.len() && kind.pods().is_some() {
            gap = Some(unknown(
                "spec".into(),
                format!("it may also deploy a {kind}, since {cause}"),
            ));
        }
        // Names may depend on the unknown values too, so the order is the better guide.
        let is_in_step = own.len() == others.len();
        let by_name = HashMap::<_, _>::from_iter(others.iter().map(|it| (it.name(), *it)));
        for (position, document) in own.into_iter().enumerate() {
            let named = by_name.get(document.name()).copied();
            if let Some(other) = named.or(is_in_step.then(|| others[position])) {
                mark_differences(document, other, cause);
            }
        }
    }
    gap
}

fn mark_differences(document: &mut Document, other: &Document, cause: &str) {
    let mut paths = Vec::new();
    differences(
        Path::default(),
        &document.to_value(),
        &other.to_value(),
        &mut paths,
    );
    let marked = &mut document.caveats.unknown;
    // A placeholder says more exactly what is unknown than the field around it does.
    paths.retain(|path| !marked.iter().any(|it| it.path.starts_with(path)));
    let cause = format!("it depends on the release's values, and {cause}");
    marked.extend(paths.into_iter().map(|path| unknown(path, cause.clone())));
}

fn differences(path: Path, own: &Value, other: &Value, found: &mut Vec<Path>) {
    match (own, other) {
        _ if own == other => {}
        (Value::Object(map), Value::Object(others)) => {
            let further = others.keys().filter(|key| !map.contains_key(*key));
            for key in map.keys().chain(further) {
                differences(path.clone().key(key.clone()), &own[key], &other[key], found);
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() >= others.len() => {
            for (index, item) in items.iter().enumerate() {
                let is_same = |it: &&Value| {
                    *it == item || it.get("name").is_some_and(|it| *it == item["name"])
                };
                let counterpart = match items.len() == others.len() {
                    true => &others[index],
                    false => others.iter().find(is_same).unwrap_or(&Value::Null),
                };
                differences(path.clone().index(index), item, counterpart, found);
            }
        }
        _ => found.push(path),
    }
}

fn unknown(path: Path, cause: String) -> Unknown {
    Unknown {
        path,
        cause,
        placeholder: String::new(),
    }
}
