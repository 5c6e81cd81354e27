//! Pods: which writes are judged, and the one way in which hooks are called for a pod or a
//! template.

use super::outcome::Outcome;
use super::run::Run;
use crate::model::findings::{Leniency, Violation};
use crate::model::json::FieldError;
use crate::model::views::{Object, Pod, Target};
use crate::policy::{Inheritance, Scope};
use crate::rules::family::{Context, Found, Hook, Phase};
use crate::rules::own::cannot_judge;

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let request = run.request;
    let whole = pod_of(request.object)?;
    let old = request.old.map(pod_of).transpose()?;
    let Some(pod) = in_question(run, whole, old) else {
        return Ok(Outcome::default());
    };
    pod.refuse_oversized()?;
    old.as_ref().map(Pod::refuse_oversized).transpose()?;

    let mut scope = run.scope(request.object, Some(pod));
    if let Some(violation) = cannot_judge::policy_unavailable(&scope) {
        return Ok(Outcome::decide(Found::only(violation), &scope));
    }
    let admitted = admitted_by_owner(run, &scope)?;
    if let Some(admitted) = &admitted {
        scope.subject.inheritance = Inheritance::Only(admitted);
    }
    let context = run.context(&scope);
    // A new toleration or size starts nothing that pod security has not seen.
    let starts_nothing = pod.is_whole() && old.is_some_and(|old| !has_new_image(pod, old));
    let hooks = run
        .hooks(run.phase)
        .filter(|hook| !starts_nothing || spares_existing(hook));
    let mut found = call_hooks(hooks, pod, &context)?;
    if let Some(old) = old {
        spare_existing(run, &mut found, old, &context)?;
        // Nobody can do anything about those of a running pod.
        found
            .violations
            .retain(|it| it.leniency != Some(Leniency::AlreadyThere));
    }
    run.defer_to_author(&mut found.violations);
    Ok(Outcome::decide(found, &scope))
}

/// Calls those of the hooks that take a pod.
pub(super) fn call_hooks<'h>(
    hooks: impl Iterator<Item = &'h Hook>,
    pod: Pod,
    context: &Context,
) -> Result<Found, FieldError> {
    let is_new = pod.is_template() || context.request.is_create();
    let mut found = Found::default();
    for hook in hooks {
        match hook {
            Hook::PodSecurity(call) => {
                let earlier = found.violations.len();
                call(pod, context, &mut found)?;
                for violation in &mut found.violations[earlier..] {
                    violation.is_foreseen = pod.is_template() && context.phase == Phase::Validate;
                }
            }
            Hook::NewPods(call) if is_new => call(pod, context, &mut found)?,
            Hook::Pods(call) => call(pod, context, &mut found)?,
            _ => {}
        }
    }
    Ok(found)
}

pub(super) fn spares_existing(hook: &Hook) -> bool {
    matches!(hook, Hook::Pods(_))
}

/// Marks what the hooks that spare old faults also find in `old`, the stored pod or template.
pub(super) fn spare_existing(
    run: &Run,
    found: &mut Found,
    old: Pod,
    context: &Context,
) -> Result<(), FieldError> {
    let Some(earlier) = run
        .request
        .earlier()
        .filter(|_| !found.violations.is_empty())
    else {
        return Ok(());
    };
    let stored = Context {
        request: &earlier,
        ..*context
    };
    let hooks = run.hooks(run.phase).filter(|hook| spares_existing(hook));
    let before = call_hooks(hooks, old, &stored)?.violations;
    Violation::spare_existing(&mut found.violations, &before);
    Ok(())
}

fn pod_of<'a>(object: &'a Object<'a>) -> Result<Pod<'a>, FieldError> {
    match object.pod()? {
        Some(pod) if pod.spec.present => Ok(pod),
        _ => Err(FieldError::new("spec", "is missing")),
    }
}

/// What this write puts up for judgment. Labels, finalizers and the like of a running pod never do.
fn in_question<'a>(run: &Run, pod: Pod<'a>, old: Option<Pod<'a>>) -> Option<Pod<'a>> {
    // The kubelet ignores a mirror's spec, so a patch would only show what the pod lacks.
    if run.phase != Phase::Validate && run.request.is_mirror_pod() {
        return None;
    }
    let Some(old) = old else { return Some(pod) };
    if run.request.target == Target::EphemeralContainers {
        // The API server lets none be changed or removed, but does let new ones be put first.
        let added = pod.only_ephemeral_beyond(old);
        return added.containers().next().is_some().then_some(added);
    }
    let is_changed = has_new_image(pod, old)
        || run.hooks(run.phase).any(spares_existing)
            && (run.request.target == Target::Resize || has_new_toleration(pod, old));
    (is_changed && run.phase == Phase::Validate).then_some(pod)
}

fn has_new_toleration(pod: Pod, old: Pod) -> bool {
    match (pod.tolerations(), old.tolerations()) {
        (Ok(now), Ok(before)) => !now.iter().eq(before.iter()),
        _ => true,
    }
}

pub(super) fn has_new_image(pod: Pod, old: Pod) -> bool {
    !pod.spec.images().eq(old.spec.images())
}

/// Owner references can be edited on a running pod, so they count only for the violations that
/// nothing else can have let in. `None` where no Exception could be inherited.
fn admitted_by_owner(run: &Run, current: &Scope) -> Result<Option<Vec<Violation>>, FieldError> {
    let Some(old) = run.request.old else {
        return Ok(None);
    };
    if !old.metadata().has_controller() || current.config.exceptions.is_empty() {
        return Ok(None);
    }
    let pod = pod_of(old)?;
    let mut scope = run.scope(old, Some(pod));
    scope.subject.inheritance = Inheritance::Nothing;
    let mut violations =
        call_hooks(run.hooks(Phase::Validate), pod, &run.context(&scope))?.violations;
    violations.retain(|violation| scope.enforces(violation));
    Ok(Some(violations))
}
