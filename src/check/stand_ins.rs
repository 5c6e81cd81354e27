//! Checks objects that have unknown values, such as a Flux variable without a default.
//!
//! The objects are checked twice, with different stand-ins for those values. Only a finding that
//! both checks give is certain. An object is not checked if some rule reads an unknown value of it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::manifest::{Document, Unknown};
use crate::model::findings::{Effect, RuleRef};
use crate::model::json::{Path, Segment, patch};
use crate::report::{CheckedObject, Placed};
use crate::rules::own::unknown_value;

/// The most stand-ins that are tried for one variant of an object, each of which costs a check.
const MOST_TRIES: usize = 200;

/// Every object with pods is decoded this far, although few rules read these texts. Whether one
/// does is told from the findings alone.
const ALWAYS_DECODED: [&str; 5] = [
    "containerPort",
    "generateName",
    "image",
    "name",
    "serviceAccountName",
];
const ALWAYS_DECODED_MAPS: [&str; 5] = [
    "annotations",
    "labels",
    "matchLabels",
    "nodeSelector",
    "selector",
];

/// Asks the engine about a variant of a document.
pub(super) trait Probe {
    /// The first field that a rule cannot decode.
    fn undecodable(&self, document: &Document) -> Option<Path>;
    /// The first field that cannot be decoded to make the document context for others.
    fn unrecordable(&self, document: &Document) -> Option<Path>;
    /// For each unknown value, the Rules and admission policies whose result can depend on it.
    fn expressions_reading(&self, document: &Document) -> Vec<Vec<RuleRef>>;
}

/// Two forms of one document, and what is known to read its unknown values.
pub(super) struct Trial {
    /// With stand-ins such as false and 0, and then with others such as true and 3.
    pub variants: [Document; 2],
    read: HashSet<Path>,
    /// The Rules and admission policies that read an unknown value.
    undecided: Vec<RuleRef>,
}

impl Trial {
    /// Chooses stand-ins of the right types, and finds out which rules read them.
    pub fn of(document: &Document, probe: &impl Probe) -> Self {
        let unknown = &document.caveats.unknown;
        let low = |_: &Unknown, written: &Value| match written {
            Value::Null => vec![json!("(unknown)"), json!(false), json!(0)],
            _ => vec![written.clone(), json!(false), json!(0)],
        };
        let high = |it: &Unknown, written: &Value| {
            let first = match written {
                Value::Array(_) | Value::Object(_) => written.clone(),
                Value::String(text) if !it.placeholder.is_empty() => {
                    text.replace(&it.placeholder, "latest").into()
                }
                _ => json!("latest"),
            };
            vec![first, json!(true), json!(3)]
        };
        // No field has this type, so a rule that decodes the field fails on it.
        let poison = |it: &Unknown, written: &Value| {
            let first = (!is_always_decoded(&it.path)).then(|| json!([[[]]]));
            first.into_iter().chain(low(it, written)).collect()
        };
        let refusal = |it: &Document| probe.undecodable(it).or_else(|| probe.unrecordable(it));
        let variants = [
            settle(document, low, refusal).0,
            settle(document, high, refusal).0,
        ];

        let (_, mut read) = settle(document, poison, |it| probe.undecodable(it));
        read.retain(|path| !is_always_decoded(path));
        let mut undecided = Vec::new();
        let readers = probe.expressions_reading(&variants[0]);
        for (Unknown { path, .. }, reading) in unknown.iter().zip(readers) {
            read.extend((!reading.is_empty()).then(|| path.clone()));
            undecided.extend(reading);
        }
        Self {
            variants,
            read,
            undecided,
        }
    }

    /// Combines the results of the two variants. `low` has a warning for each unknown value, and
    /// `high` is `None` if its variant could not be checked.
    pub fn conclude(&self, mut low: CheckedObject, high: Option<CheckedObject>) -> CheckedObject {
        let CheckedObject {
            findings: high,
            images,
            ..
        } = high.unwrap_or_default();
        let values =
            |all: &[Placed]| HashSet::<_>::from_iter(all.iter().map(|it| it.value.clone()));
        low.has_stand_ins = images != low.images
            || values(&high) != values(&low.findings)
            || low.name.contains("${");
        let is_warning = |placed: &Placed| placed.rule == unknown_value::RULE;
        let key = |it: &Placed| (it.rule.clone(), it.field.clone(), it.effect);
        let keys = |all: &[Placed]| HashSet::<_>::from_iter(all.iter().map(key));
        let (of_low, of_high) = (keys(&low.findings), keys(&high));

        let unknown = &self.variants[0].caveats.unknown;
        let by_field = unknown.iter().map(|it| (it.path.to_string(), &it.path));
        let by_field = HashMap::<_, _>::from_iter(by_field);
        let unknown_at = |placed: &Placed| {
            let field = &*placed.field;
            let parents = field
                .match_indices(['.', '['])
                .map(|(end, _)| &field[..end]);
            parents
                .chain([field])
                .find_map(|it| by_field.get(it).copied())
        };
        let findings = low
            .findings
            .iter()
            .chain(&high)
            .filter(|it| !is_warning(it));
        let mut read = self.read.clone();
        read.extend(findings.filter_map(unknown_at).cloned());
        let differs = of_low != of_high;
        if differs && read.is_empty() {
            read.extend(unknown.iter().map(|it| it.path.clone()));
        }

        let is_kept = |placed: &Placed| match unknown_at(placed) {
            Some(path) => is_warning(placed) && read.contains(path),
            None => of_high.contains(&key(placed)) && !self.undecided.contains(&placed.rule),
        };
        let is_dropped_patch = |it: &Placed| it.effect == Effect::Patch && !is_kept(it);
        if low.findings.iter().any(is_dropped_patch) {
            low.patch = Default::default();
        }
        low.findings.retain(is_kept);
        let cause = match unknown.iter().find(|it| read.contains(&it.path)) {
            Some(first) => Some(&*first.cause),
            None => differs.then_some("its result depends on an unknown value of another object"),
        };
        if let Some(cause) = cause.filter(|_| low.unchecked.is_none()) {
            low.unchecked = Some(cause.to_owned());
            low.is_named_as_unchecked = true;
            low.has_stand_ins = true;
        }
        low
    }
}

/// The document with the first stand-in that `refusal` accepts for each unknown value, and the
/// fields whose first stand-in it refused. A field for which no stand-in fits is left out.
fn settle(
    document: &Document,
    stand_ins: impl Fn(&Unknown, &Value) -> Vec<Value>,
    refusal: impl Fn(&Document) -> Option<Path>,
) -> (Document, HashSet<Path>) {
    let unknown = &document.caveats.unknown;
    let mut variant = document.clone();
    let mut refused = HashSet::new();
    if unknown.is_empty() {
        return (variant, refused);
    }
    let mut value = document.to_value();
    let mut untried = Vec::new();
    for it in unknown {
        let written = patch::value_at(&value, it.path.segments()).unwrap_or(&Value::Null);
        let mut own = stand_ins(it, written).into_iter().chain([Value::Null]);
        let first = own.next().unwrap_or_default();
        patch::set(&mut value, it.path.segments(), &first);
        untried.push((&it.path, own));
    }
    for _ in 0..MOST_TRIES {
        variant.json = value.to_string();
        let fault = refusal(&variant);
        let is_at_fault = |path: &Path| fault.as_ref().is_some_and(|it| it.starts_with(path));
        let mut near = untried.iter_mut().filter(|(path, _)| is_at_fault(path));
        let Some((path, next)) = near.find_map(|(path, own)| Some((*path, own.next()?))) else {
            return (variant, refused);
        };
        patch::set(&mut value, path.segments(), &next);
        refused.insert(path.clone());
    }
    for (path, _) in untried {
        patch::set(&mut value, path.segments(), &Value::Null);
        refused.insert(path.clone());
    }
    variant.json = value.to_string();
    (variant, refused)
}

fn is_always_decoded(path: &Path) -> bool {
    let is_among = |segment: &Segment, names: &[&str]| match segment {
        Segment::Key(key) => names.contains(&&**key),
        Segment::Index(_) | Segment::End => false,
    };
    match path.segments() {
        [.., map] if is_among(map, &["labels"]) => true,
        [.., map, _] if is_among(map, &ALWAYS_DECODED_MAPS) => true,
        [.., list, Segment::Index(_), last] => {
            let lists = ["containers", "initContainers", "ports"];
            is_among(list, &lists) && is_among(last, &ALWAYS_DECODED)
        }
        [.., parent, last] => {
            is_among(parent, &["metadata", "spec"]) && is_among(last, &ALWAYS_DECODED)
        }
        _ => false,
    }
}
