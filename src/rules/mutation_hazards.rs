//! Finds the known accidents in a Rule's mutations, without running them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::activation::MatchedOperation;
use super::custom::mutation::assignments::{self, Assignment};
use super::custom::resources;
use super::own::{conflicting_mutations, unsafe_mutation};
use crate::expression::Input;
use crate::model::findings::Violation;
use crate::model::json::{Path, Segment};
use crate::model::kind::Kind;
use crate::model::patching::immutable;
use crate::model::words::clip;
use crate::policy::custom::{CustomRule, RuleIndex};

/// What one Rule sets in one kind.
struct Target<'a> {
    custom: &'a CustomRule,
    kind: Kind,
    is_updated: bool,
    assignments: Vec<Assignment>,
}

/// The notices for a Rule that is applied beside others.
pub fn of_rule(custom: &CustomRule, others: &RuleIndex) -> Vec<Violation> {
    let own = targets(custom);
    let others = others
        .iter()
        .filter(|it| !own.is_empty() && it.name() != custom.name());
    notices(&own, &Vec::from_iter(others.flat_map(targets)))
}

/// A warning for each notice of each Rule. A conflict is listed once.
pub fn warnings(rules: &RuleIndex) -> BTreeSet<String> {
    let (mut warnings, mut earlier) = (BTreeSet::new(), Vec::new());
    for own in rules.iter().map(targets) {
        let describe = |it: Violation| format!("{}; {} [{}]", it.message, it.fix, it.rule);
        warnings.extend(notices(&own, &earlier).into_iter().map(describe));
        earlier.extend(own);
    }
    warnings
}

/// At most one notice of each sort.
fn notices(own: &[Target], others: &[Target]) -> Vec<Violation> {
    let conflict = own
        .iter()
        .find_map(|one| others.iter().find_map(|other| conflict(one, other)));
    let found = [
        own.iter().find_map(of_immutable_field),
        own.iter().find_map(of_replica_set),
        conflict,
    ];
    found.into_iter().flatten().collect()
}

fn targets(custom: &CustomRule) -> Vec<Target<'_>> {
    let mut targets: Vec<Target> = Vec::new();
    for (name, write) in resources::mutated_by(custom)
        .into_iter()
        .map(|it| (it.kind, it.write))
    {
        let unknown = || Kind::new(name.group.as_deref().unwrap_or("*"), "v1", &name.kind);
        let kind = name.built_in().cloned().unwrap_or_else(unknown);
        let is_updated = write == MatchedOperation::Update;
        match targets.iter_mut().find(|it| it.kind == kind) {
            Some(target) => target.is_updated |= is_updated,
            None => {
                let assignments = assignments::of(custom, &kind);
                targets.push(Target {
                    custom,
                    kind,
                    is_updated,
                    assignments,
                });
            }
        }
    }
    targets
}

fn of_immutable_field(target: &Target) -> Option<Violation> {
    let Target {
        custom,
        kind,
        assignments,
        ..
    } = target;
    let mut programs = custom.programs.iter().flat_map(|it| it.programs());
    let tells_updates =
        programs.any(|it| it.selects("operation") || it.inputs().has(Input::OldObject));
    let found = assignments
        .iter()
        .find(|it| immutable::includes(kind, &it.path));
    let found = found.filter(|_| target.is_updated && !tells_updates)?;
    let message = format!(
        "Rule {:?} sets {} on an update too, and that field of a {kind} is immutable, so Plimsoll \
         sets it there only to restore the stored value",
        custom.name(),
        found.path
    );
    let fix = "list only CREATE in operations, or test request.operation in a condition";
    Some(unsafe_mutation::notice(place(found), message, fix))
}

fn of_replica_set(
    Target {
        custom,
        kind,
        assignments,
        ..
    }: &Target,
) -> Option<Violation> {
    let found = assignments
        .iter()
        .find(|it| immutable::identifies_replica_set(kind, &it.path))?;
    let message = format!(
        "Rule {:?} sets {} of a ReplicaSet, which would make its Deployment create one ReplicaSet \
         after another, so Plimsoll leaves a Deployment's ReplicaSets as they are",
        custom.name(),
        found.path
    );
    Some(unsafe_mutation::notice(
        place(found),
        message,
        "mutate the pods instead",
    ))
}

fn conflict(one: &Target, other: &Target) -> Option<Violation> {
    if one.kind != other.kind {
        return None;
    }
    let (own, value, theirs) = one.assignments.iter().find_map(|own| {
        let value = own.value.as_ref()?;
        let alike = other
            .assignments
            .iter()
            .filter(|it| may_be_one_field(&own.path, &it.path));
        let theirs = alike
            .filter_map(|it| it.value.as_ref())
            .find(|it| *it != value)?;
        Some((own, value, theirs))
    })?;
    if !may_match_together(one.custom, other.custom) {
        return None;
    }
    let mut both = [(one.custom.name(), value), (other.custom.name(), theirs)];
    both.sort_by_key(|(name, _)| *name);
    let [earlier, later] = both.map(|(name, value)| match value {
        Value::Null => format!("Rule {name:?} removes it"),
        _ => format!("Rule {name:?} sets it to {}", clip(&value.to_string(), 100)),
    });
    let (kind, path) = (&one.kind, &own.path);
    let message = format!("two Rules change {path} of one {kind}: {earlier}, and then {later}");
    Some(conflicting_mutations::notice(place(own), message))
}

fn may_be_one_field(one: &Path, other: &Path) -> bool {
    let (one, other) = (one.segments(), other.segments());
    let is_alike = |(own, theirs)| own == theirs || [own, theirs].contains(&&Segment::End);
    one.len() == other.len() && one.iter().zip(other).all(is_alike)
}

/// Two different sets of conditions may exclude each other, which cannot be seen.
fn may_match_together(one: &CustomRule, other: &CustomRule) -> bool {
    let [own, theirs] = [one, other].map(|custom| {
        let conditions = custom.programs.iter().flat_map(|it| &it.conditions);
        BTreeSet::from_iter(conditions.map(|it| it.source()))
    });
    (own.is_subset(&theirs) || theirs.is_subset(&own))
        && one.constraints.overlap(&other.constraints)
}

fn place(assignment: &Assignment) -> Path {
    Path::from("spec.mutations").index(assignment.position)
}
