//! A pod, or the part of a running pod that an update changes.

use crate::engine::pipeline::{self, Pipeline};
use crate::engine::run::Run;
use crate::engine::subject::{Attribution, Relation, Subject, SubjectType};
use crate::model::json::FieldError;
use crate::model::views::{Object, Pod, Target};
use crate::policy::{Admitted, Inheritance};
use crate::rules::check::{Check, Form, Logic, PodWrites};
use crate::rules::input::{Phase, Remarks};
use crate::rules::own::cannot_judge;

/// Runs the built-in pod checks on a new pod, or on what an update changes in a running pod.
pub(super) fn check(pipeline: &mut Pipeline) -> Result<(), FieldError> {
    let (run, request) = (pipeline.run, pipeline.run.request);
    let mut checks = run.matches.for_subject(SubjectType::Pod);
    if checks.is_empty() {
        return Ok(());
    }
    let whole = pod_of(request.object)?;
    let old = request.old.map(pod_of).transpose()?;
    let Some(pod) = part_to_check(run, &checks, whole, old) else {
        return Ok(());
    };
    pod.refuse_oversized()?;
    old.as_ref().map(Pod::refuse_oversized).transpose()?;

    let mut context = run.context(request.object, Some(pod));
    if let Some(violation) = cannot_judge::policy_unavailable(&context) {
        pipeline.report(&context, violation);
        return Ok(());
    }
    let admitted = admitted_by_owner(run)?;
    if let Some(admitted) = &admitted {
        context.subject.inheritance = Inheritance::Only(admitted);
    }
    // A new toleration or size starts no container that pod security has not seen.
    if pod.is_whole() && old.is_some_and(|old| !has_new_image(pod, old)) {
        checks.retain(Check::is_opt_in);
    }
    // It is too late to set defaults in a running pod.
    if pod.is_whole() && old.is_some() && run.phase != Phase::Validate {
        checks.retain(is_for_images);
    }
    let subject = Subject {
        new: Form::Pod(pod),
        old: old.map(Form::Pod),
        attribution: &Attribution::new(&context, Relation::Written),
    };
    pipeline.check(&subject, &checks).map(drop)
}

fn pod_of<'a>(object: &'a Object<'a>) -> Result<Pod<'a>, FieldError> {
    match object.pod()? {
        Some(pod) if pod.spec.present => Ok(pod),
        _ => Err(FieldError::new("spec", "is missing")),
    }
}

/// The pod, or only its new ephemeral containers. `None` if the write needs no check, as when it
/// changes the labels or finalizers of a running pod.
fn part_to_check<'a>(
    run: &Run,
    checks: &[Check],
    pod: Pod<'a>,
    old: Option<Pod<'a>>,
) -> Option<Pod<'a>> {
    // The kubelet ignores the spec of a mirror pod, so a patch would show settings that the running
    // pod does not have.
    if run.phase != Phase::Validate && run.request.is_mirror_pod() {
        return None;
    }
    let Some(old) = old else { return Some(pod) };
    if run.request.target == Target::EphemeralContainers {
        // Ephemeral containers cannot be changed or removed, but new ones can be put first.
        let added = pod.only_ephemeral_beyond(old);
        return added.containers().next().is_some().then_some(added);
    }
    if run.phase != Phase::Validate {
        return (checks.iter().any(is_for_images) && has_new_image(pod, old)).then_some(pod);
    }
    let is_changed = has_new_image(pod, old)
        || checks.iter().any(Check::is_opt_in)
            && (run.request.target == Target::Resize || has_new_toleration(pod, old));
    is_changed.then_some(pod)
}

fn is_for_images(check: &Check) -> bool {
    matches!(check.logic, Logic::Pod(PodWrites::Images, _))
}

fn has_new_toleration(pod: Pod, old: Pod) -> bool {
    match (pod.tolerations(), old.tolerations()) {
        (Ok(now), Ok(before)) => !now.iter().eq(before.iter()),
        _ => true,
    }
}

/// Whether an update changes the image of a regular or an init container.
pub(super) fn has_new_image(pod: Pod, old: Pod) -> bool {
    !pod.spec.images().eq(old.spec.images())
}

/// The violations of a running pod that only an Exception of its owner can have excused. Owner
/// references can be edited on a running pod, so the pod inherits Exceptions for these violations
/// only. `None` if no Exception could be inherited.
fn admitted_by_owner(run: &Run) -> Result<Option<Admitted>, FieldError> {
    let has_exceptions = !run.snapshot.config.exceptions.is_empty();
    let old = (run.request.old).filter(|old| has_exceptions && old.metadata().has_controller());
    let Some(old) = old else { return Ok(None) };
    let pod = pod_of(old)?;
    let mut context = run.context(old, Some(pod));
    context.subject.inheritance = Inheritance::Nothing;
    let subject = Subject {
        new: Form::Pod(pod),
        old: None,
        attribution: &Attribution::new(&context, Relation::Written),
    };
    let mut admitted = Admitted::default();
    let mut note = |violation, circumstances| {
        if context.decide(&violation, circumstances).is_enforced() {
            admitted.insert(&violation);
        }
    };
    let checks = run.pod_checks_of(Phase::Validate);
    pipeline::find(
        run,
        run.phase,
        &subject,
        &checks,
        &mut Remarks::default(),
        &mut note,
    )?;
    Ok(Some(admitted))
}
