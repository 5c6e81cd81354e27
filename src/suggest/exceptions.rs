//! Builds the narrowest Exceptions that excuse some denials.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::objects::{PREFIX, object};
use super::subject::ExceptionTarget;
use crate::model::findings::ExceptionValues;
use crate::model::kind::Kind;
use crate::model::words::{clip, printable};
use crate::policy::exception::{PLACEHOLDER_REASON, READ_ONLY};
use crate::policy::image;
use crate::report::{CheckedObject, Placed};
use crate::rules::image::are_signatures_among;

/// Collects the suggested Exceptions, without duplicates and with unique names.
#[derive(Default)]
pub struct Exceptions {
    objects: Vec<Value>,
    names: BTreeSet<String>,
    /// For each stem of a name, the last numeric suffix that was tried.
    last_numbers: BTreeMap<String, usize>,
    specs: BTreeSet<String>,
}

/// What the denials that one Exception excuses have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    /// The container's image, or all of the pod's images for a violation by the whole pod. Empty if
    /// any of the images cannot be written as a pattern.
    images: BTreeSet<String>,
    /// Whether the denials have no value, although their rule takes `values`. An Exception with
    /// `values` would not cover them.
    lacks_value: bool,
    /// Whether the denials are about the object's own fields and not about its pods. The Exception
    /// then names the object itself.
    is_apart_from_pods: bool,
}

impl Exceptions {
    /// Adds the Exceptions that excuse these denials of one object.
    pub fn add(&mut self, denied: &CheckedObject, denials: &[&Placed]) {
        // All of a pod's images are gathered and compared once, however many denials the pod has.
        let mut by_cause: BTreeMap<_, Vec<&Placed>> = BTreeMap::new();
        for denial in denials {
            let cause = (
                &denial.image,
                lacks_value(denial),
                denial.is_apart_from_pods,
                is_of_signatures(denial),
            );
            by_cause.entry(cause).or_default().push(denial);
        }
        let mut groups: BTreeMap<Group, Vec<&Placed>> = BTreeMap::new();
        for alike in by_cause.into_values() {
            let group = Group::of(alike[0], denied);
            groups.entry(group).or_default().extend(alike);
        }
        let itself = ExceptionTarget::itself(denied);
        let by_pods = ExceptionTarget::all_of(denied);
        let subjects = by_pods
            .iter()
            .map(|it| (it, false))
            .chain([(&itself, true)]);
        for (subject, is_itself) in subjects {
            let own = groups
                .iter()
                .filter(|(group, _)| group.is_apart_from_pods == is_itself);
            for (group, denials) in own {
                let spec = spec(&denied.namespace, subject, &group.images, denials);
                // Every pod or revision of one workload gives the same spec, which is added only
                // once.
                if self.specs.insert(spec.to_string()) {
                    let name = self.take_name(&denied.namespace, subject);
                    self.objects.push(object(&Kind::Exception, &name, spec));
                }
            }
        }
    }

    /// The Exceptions as Kubernetes objects, in the order in which they were added.
    pub fn into_objects(self) -> Vec<Value> {
        self.objects
    }

    fn take_name(&mut self, namespace: &str, subject: &ExceptionTarget) -> String {
        let subject = clip(&format!("{}-{}", subject.kind, subject.name), 150);
        // A dot ends the namespace, so that no two namespaces can make the same name.
        let stem = match namespace {
            "" => format!("{PREFIX}{}", slug(&subject)),
            _ => format!("{PREFIX}{namespace}.{}", slug(&subject)),
        };
        let number = self.last_numbers.entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let name = match *number {
                1 => stem.clone(),
                _ => format!("{stem}-{number}"),
            };
            if self.names.insert(name.clone()) {
                return name;
            }
        }
    }
}

impl Group {
    fn of(denial: &Placed, denied: &CheckedObject) -> Self {
        let images = match &denial.image {
            Some(own) => vec![&**own],
            None if denial.is_apart_from_pods => Vec::new(),
            None => denied.images.iter().map(String::as_str).collect(),
        };
        let pattern_of = |it: &str| {
            let any_version = image::any_version(it)?;
            Some(if is_of_signatures(denial) {
                it.to_owned()
            } else {
                any_version
            })
        };
        let patterns: Option<_> = images.into_iter().map(pattern_of).collect();
        Self {
            images: patterns.unwrap_or_default(),
            lacks_value: lacks_value(denial),
            is_apart_from_pods: denial.is_apart_from_pods,
        }
    }
}

/// Such a denial is excused only for its own version of the image, since the next can be signed.
fn is_of_signatures(denial: &Placed) -> bool {
    are_signatures_among(&[denial.rule.id().to_owned()])
}

fn lacks_value(denial: &Placed) -> bool {
    denial.rule.rule_type().exception_values == ExceptionValues::Any && denial.value.is_none()
}

fn spec(
    namespace: &str,
    subject: &ExceptionTarget,
    images: &BTreeSet<String>,
    denials: &[&Placed],
) -> Value {
    let rules: BTreeSet<_> = denials.iter().map(|denial| denial.rule.id()).collect();
    let values: BTreeSet<_> = denials
        .iter()
        .filter(|denial| !is_of_signatures(denial))
        .filter_map(|denial| narrowest_value(denial))
        .collect();
    let (mut spec, place) = match namespace {
        "" => (json!({"cluster": true}), String::new()),
        _ => (json!({"namespaces": [namespace]}), format!("{namespace}/")),
    };
    spec["rules"] = json!(rules);
    if subject.can_be_named {
        spec["kinds"] = json!([subject.kind.name()]);
        // A role's name may hold a space, and a pattern may not.
        spec["names"] = json!([subject.name.replace(' ', "?")]);
    }
    if !images.is_empty() {
        spec["images"] = json!(images);
    }
    if !values.is_empty() {
        spec["values"] = json!(values);
    }
    let title = printable(format!("{} {place}{}", subject.kind, subject.name));
    spec["reason"] = format!("Suggested for {title}. {PLACEHOLDER_REASON}").into();
    spec
}

fn narrowest_value(denial: &Placed) -> Option<String> {
    let ending = if denial.is_read_only { READ_ONLY } else { "" };
    Some(format!("{}{ending}", denial.value.as_ref()?))
}

fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|character: char| !character.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}
