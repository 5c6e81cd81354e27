//! Pods: which writes are judged, and by which rules.

use super::{Outcome, Phase, Run, budgets, claims};
use crate::model::pod::{Pod, PodObject};
use crate::model::request::{Object, Origin, Target};

use crate::model::view::{FieldError, decode};
use crate::model::violation::Violation;
use crate::policy::{Inheritance, Scope};
use crate::rules::{dns, harden, psp, pss};

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let (mut decoded, mut decoded_old) = (None, None);
    let object = view(run.request.object, &mut decoded)?;
    let old = run
        .request
        .old
        .map(|old| view(old, &mut decoded_old))
        .transpose()?;
    let Some(pod) = in_question(run, object, old) else {
        return Ok(Outcome::default());
    };
    [Some(object), old]
        .into_iter()
        .flatten()
        .try_for_each(|pod| pod.spec.refuse_oversized(""))?;
    let mut scope = run.scope(&object.metadata, Some(pod));
    if let Some(violation) = run.blindness() {
        return Ok(run.finish(&scope, vec![violation]));
    }
    let held;
    if let Some(old) =
        old.filter(|old| old.metadata.controller().is_some() && !scope.config.exceptions.is_empty())
    {
        held = admitted_by_owner(run, old);
        scope.subject.inheritance = Inheritance::Only(&held);
    }

    let mut found = Vec::new();
    let decision = if run.phase == Phase::Validate {
        let decision = judge_security(run, &pod, &scope, &mut found);
        if run.is_create() {
            dns::judge(&pod, &scope, &mut found);
            claims::judge_ephemeral(run, &pod, &scope, &mut found);
        }
        // A cluster's pods are never cached, so only files and scans can count the bare ones.
        if run.request.origin != Origin::Admission {
            budgets::workload(
                run,
                &decode(run.request.object.json())?,
                None,
                &scope,
                &mut found,
            )?;
        }
        decision
    } else {
        if run.is_create() {
            dns::fill(&pod, &scope, &mut found);
        }
        fill_security(run, &pod, &scope, &mut found)
    };
    // The annotation records one admission, and has no place in a file.
    found.retain(|violation| run.phase != Phase::Fix || violation.rule.id != "psp/annotation");
    Ok(Outcome {
        chosen: decision.chosen,
        question: decision.question,
        ..run.finish(&scope, found)
    })
}

fn view<'a, 's>(
    object: Object<'a>,
    slot: &'s mut Option<PodObject<'a>>,
) -> Result<&'s PodObject<'a>, FieldError> {
    let pod = match object {
        Object::Pod(pod) => pod,
        Object::Json(json) => slot.insert(decode(json)?),
    };
    if pod.spec.present {
        Ok(pod)
    } else {
        Err(FieldError::new("spec", "is missing"))
    }
}

/// What this write puts up for judgment. Labels, finalizers and the like of a running pod never do.
fn in_question<'a>(
    run: &Run,
    object: &'a PodObject<'a>,
    old: Option<&'a PodObject<'a>>,
) -> Option<Pod<'a>> {
    let pod = Pod::new(object, "");
    let Some(old) = old else { return Some(pod) };
    if run.request.target == Target::EphemeralContainers {
        // The API server lets none be changed or removed, but does let new ones be put first.
        let existing = &old.spec.ephemeral_containers;
        let added = pod.only_ephemeral_beyond(existing);
        return added.containers().next().map(|_| added);
    }
    (run.phase == Phase::Validate && !object.spec.images().eq(old.spec.images())).then_some(pod)
}

pub(super) fn fill_security(
    run: &Run,
    pod: &Pod,
    scope: &Scope,
    found: &mut Vec<Violation>,
) -> psp::Decision {
    harden::fill(pod, scope, found);
    with_security_policies(run, pod, scope, found, |admission| admission.fill())
}

pub(super) fn judge_security(
    run: &Run,
    pod: &Pod,
    scope: &Scope,
    found: &mut Vec<Violation>,
) -> psp::Decision {
    pss::levels::judge(pod, scope, found);
    with_security_policies(run, pod, scope, found, |admission| admission.judge())
}

fn with_security_policies(
    run: &Run,
    pod: &Pod,
    scope: &Scope,
    found: &mut Vec<Violation>,
    decide: fn(&psp::Admission) -> psp::Decision,
) -> psp::Decision {
    if !psp::is_enabled(scope.settings) {
        return psp::Decision::default();
    }
    let running = !run.is_create() && pod.is_whole() && !pod.is_template();
    let mut decision = decide(&psp::Admission {
        pod: *pod,
        scope,
        origin: run.request.origin,
        answers: run.snapshot.answers,
        running,
    });
    for mut violation in decision.violations.drain(..) {
        violation.under("podSecurityPolicy.enabled");
        found.push(violation);
    }
    decision
}

/// Owner references can be edited on a running pod, so they count only for what nothing else can have let in.
fn admitted_by_owner(run: &Run, old: &PodObject) -> Vec<Violation> {
    let (pod, mut found) = (Pod::new(old, ""), Vec::new());
    let mut scope = run.scope(&old.metadata, Some(pod));
    scope.subject.inheritance = Inheritance::Nothing;
    judge_security(run, &pod, &scope, &mut found);
    found.retain(|violation| scope.enforces(violation));
    found
}
