//! Distinguishes an object that passed the rules from an object that no rule checked.

use super::ownership::OwnerTrust;
use super::run::Run;
use super::snapshot::{Snapshot, is_excluded};
use super::subject::{MutationSubject, SubjectType};
use crate::model::findings::{Action, RuleRef};
use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::views::Request;
use crate::policy::Settings;
use crate::rules::check::{Logic, NamespaceFilter};
use crate::rules::input::Phase;
use crate::rules::{coredns, table};

/// Says that the object is not checked because its namespace is excluded. `None` if it is checked.
pub fn exclusion(snapshot: &Snapshot, request: &Request) -> Option<String> {
    let namespace = request.home();
    if !is_excluded(snapshot.excluded, namespace) {
        return None;
    }
    let run = Run::new(snapshot, request, Phase::Validate);
    let is_asked_for = is_any_opt_in(request.kind(), &run.settings, |it| it != Action::Skip);
    if *request.kind() == Kind::Namespace && !is_asked_for {
        return None;
    }
    let context = run.context(request.object, None);
    if run.matches.has_built_in() && coredns::concerns(request.object, &context) {
        return None;
    }
    Some(format!("namespace {namespace} is excluded"))
}

/// Whether the object is a workload whose template is checked as part of its owner instead.
pub fn is_left_to_owner(snapshot: &Snapshot, request: &Request) -> bool {
    request.kind().is_workload()
        && request.object.metadata().has_controller()
        && matches!(
            OwnerTrust::of(request, snapshot.fetched),
            OwnerTrust::Trusted
        )
}

/// Whether a built-in rule could deny an object of this kind in a namespace with these settings.
/// The kinds that enforced Rules match are left out, since their webhook fails closed anyway.
pub fn may_deny(kind: &Kind, settings: &Settings) -> bool {
    let has_fixed_rules = table::namespace_filter_of(kind) == Some(NamespaceFilter::AllButExcluded);
    has_fixed_rules && settings.mode() == Action::Enforce
        || is_any_opt_in(kind, settings, |action| action == Action::Enforce)
}

fn is_any_opt_in(kind: &Kind, settings: &Settings, test: fn(Action) -> bool) -> bool {
    table::opt_in_rules().any(|rule| test(rule.action(kind, settings)))
}

/// The Rules and admission policies that apply to the request, and whose result can depend on a
/// field of its object.
pub fn expressions_reading(snapshot: &Snapshot, request: &Request, field: &Path) -> Vec<RuleRef> {
    let run = Run::new(snapshot, request, Phase::Validate);
    let mutating = Run::new(snapshot, request, Phase::Fix);
    let validations = run
        .matches
        .all
        .iter()
        .map(|(it, check)| (*it == SubjectType::Request, check));
    let mutations = mutating.matches.mutations.iter();
    let mutations = mutations.map(|(it, check)| (*it == MutationSubject::Object, check));
    let reading = validations
        .chain(mutations)
        .filter_map(|(is_of_object, check)| {
            let (rule, constraints, programs) = match check.logic {
                Logic::Rule(it) => (&it.rule, &it.constraints, it.programs.as_ref().ok()?),
                Logic::AdmissionPolicy(it) => {
                    let programs = &it.expressions.as_ref().ok()?.programs;
                    (&it.rule, &it.constraints, programs)
                }
                Logic::Pod(..) | Logic::Object(..) => return None,
            };
            let reads = |path: Path| {
                let selects_by = |key: &String| {
                    let label = Path::from("metadata.labels").key(key.clone());
                    label.starts_with(&path)
                };
                let mut selector = constraints.object_selector.0.iter();
                programs.observe(&path) || selector.any(|it| selects_by(&it.key))
            };
            // Any other subject is made from a template, which starts somewhere along the path.
            let segments = field.segments();
            let starts = match is_of_object {
                true => 0..1,
                false => 0..segments.len(),
            };
            let mut paths = starts.map(|start| Path::from(&segments[start..]));
            paths.any(reads).then(|| rule.clone())
        });
    reading.collect()
}
