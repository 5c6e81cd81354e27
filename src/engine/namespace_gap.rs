//! Finds what could not be checked because the files do not hold an object's Namespace.

use super::run::Run;
use crate::expression::Input;
use crate::model::findings::RuleRef;
use crate::model::kind::Kind;
use crate::model::views::Origin;
use crate::policy::custom::{Constraints, Programs};
use crate::rules::check::Logic;
use crate::rules::custom::admission;

/// The Rules and admission policies whose result depends on labels of the request's namespace that
/// are unknown. This happens only for a file whose Namespace is not among the files.
pub(super) fn rules_needing_labels(run: &Run) -> Vec<RuleRef> {
    let request = run.request;
    let (namespace, facts) = (request.namespace, run.snapshot.facts);
    let is_known = namespace.is_empty() || facts.namespace(namespace).is_some();
    if request.origin != Origin::File || is_known || *request.kind() == Kind::Namespace {
        return Vec::new();
    }
    let pod = request.object.pod().ok().flatten();
    let selects_object = |constraints: &Constraints| {
        let of_template = pod.iter().map(|pod| pod.metadata);
        let mut all = of_template.chain([request.object.metadata()]);
        all.any(|it| {
            constraints
                .object_selector
                .matches_with(|key| it.label(key))
        })
    };
    let needs_labels = |constraints: &Constraints, programs: Option<&Programs>| {
        let selected = constraints.namespace_selector.matches_by_name(namespace);
        let reads_namespace = programs.is_some_and(|it| it.inputs.has(Input::NamespaceObject));
        selects_object(constraints) && selected.is_none_or(|selected| selected && reads_namespace)
    };

    let may_select = |it: &Constraints| {
        selects_object(it) && it.namespace_selector.matches_by_name(namespace) != Some(false)
    };
    let needing = run.matches.checks().filter_map(|check| match check.logic {
        Logic::Rule(custom) => {
            needs_labels(&custom.constraints, custom.programs.as_ref().ok()).then_some(&custom.rule)
        }
        Logic::AdmissionPolicy(policy) => {
            let programs = policy.expressions.as_ref().ok().map(|it| &it.programs);
            let is_needed_by_policy = needs_labels(&policy.constraints, programs);
            let bindings = admission::bindings_for(policy, request, facts).into_iter();
            let mut selecting = bindings
                .map(|it| &it.constraints)
                .filter(|it| may_select(it));
            let is_needed = selecting.any(|it| is_needed_by_policy || needs_labels(it, None));
            (is_needed && may_select(&policy.constraints)).then_some(&policy.rule)
        }
        Logic::Pod(..) | Logic::Object(..) => None,
    });
    needing.cloned().collect()
}
