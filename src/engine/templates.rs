//! Workloads. Their templates are judged as the pods that they would make, and are never patched
//! in a cluster.

use serde_json::Value;

use super::outcome::Outcome;
use super::pods;
use super::run::Run;
use crate::model::findings::{Grounds, Violation};
use crate::model::json::patch::{Edit, value_at};
use crate::model::json::{FieldError, Path, Segment, decode, patch};
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Pod, PodObject, Request};
use crate::model::words::{nearest, unknown};
use crate::policy::Verdict;
use crate::policy::exception::Exception;
use crate::rules::family::{Context, Found, Hook, Phase};
use crate::rules::own::cannot_judge;

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let object = run.request.object;
    // Its owner was judged, or is an operator's to answer for. Refusing it would only stall a
    // controller.
    if object.metadata().has_controller() || !run.hooks(run.phase).any(Hook::is_for_pods) {
        return Ok(Outcome::default());
    }
    let Some(template) = object.pod()? else {
        return Ok(Outcome::default());
    };
    let scope = run.scope(object, Some(template));
    if !object.kind().is_built_in() && template.containers().next().is_none() {
        if run.phase == Phase::Validate
            && let Some(notice) = cannot_judge::misplaced_template(object)
        {
            return Ok(Outcome::decide(Found::only(notice), &scope));
        }
    } else if run.request.origin == Origin::File && !template.spec.present {
        refuse_mistyped_path(object)?;
    }
    let context = run.context(&scope);
    let mut found = judge_template(run, template, &context)?;
    for hook in run.hooks(run.phase) {
        if let Hook::Workloads(call) = hook {
            call(&context, &mut found)?;
        }
    }
    found
        .violations
        .extend(short_exception_notice(&found.violations, &context));
    Ok(Outcome::decide(found, &scope))
}

fn judge_template(run: &Run, template: Pod, context: &Context) -> Result<Found, FieldError> {
    // A Rollout may use another workload's template, which is judged there.
    let is_borrowed = !template.spec.present && !run.request.kind().is_of_kubernetes();
    if is_borrowed || is_unchanged(run.request) {
        return Ok(Found::default());
    }
    if let Some(violation) = cannot_judge::policy_unavailable(context.scope) {
        return Ok(Found::only(violation));
    }
    if run.phase != Phase::Validate {
        template.refuse_oversized()?;
        return pods::call_hooks(run.hooks(run.phase), template, context);
    }
    let judge = |pod: Pod| pods::call_hooks(run.hooks(run.phase), pod, context);
    let mut found = as_its_pods(run, run.request.object, context, judge)?.unwrap_or_default();
    if let Some(old) = run.request.old
        && !found.violations.is_empty()
        && run.hooks(run.phase).any(pods::spares_existing)
    {
        // An old template that cannot be read spares nothing, and must not block its repair.
        let spare = |old: Pod| pods::spare_existing(run, &mut found, old, context);
        let _ = as_its_pods(run, old, context, spare);
    }
    Ok(found)
}

/// Visits a workload's template as the pod that it would make. `None` if it has no template.
fn as_its_pods<T>(
    run: &Run,
    workload: &Object,
    context: &Context,
    visit: impl FnOnce(Pod) -> Result<T, FieldError>,
) -> Result<Option<T>, FieldError> {
    let Some(template) = workload.pod()? else {
        return Ok(None);
    };
    template.refuse_oversized()?;
    // A verdict of the built-in rules rests on no other defaults.
    let matters = |hook: &Hook| matches!(hook, Hook::PodSecurity(_) | Hook::Pods(_));
    let Some(whole) = with_defaults(run, workload, template, context, matters)? else {
        return visit(template).map(Some);
    };
    let json = whole.to_string();
    let defaulted: PodObject = decode(&json)?;
    visit(Pod::new(&defaulted, workload.kind())).map(Some)
}

pub(super) fn is_unchanged(request: &Request) -> bool {
    let Some(old) = request.old else { return false };
    let (Ok(before), Ok(after)) = (old.template_json(), request.object.template_json()) else {
        return false;
    };
    // Another client may have written the same template with its keys in another order.
    let as_value = |json| decode::<Value>(json).ok();
    before == after || as_value(before).is_some_and(|before| Some(before) == as_value(after))
}

/// A workload's template, with all that Plimsoll would fill into its pods.
pub(super) fn as_patched(
    run: &Run,
    workload: &Object,
    context: &Context,
) -> Result<Value, FieldError> {
    let patched = match workload.pod()? {
        Some(template) => {
            template.refuse_oversized()?;
            with_defaults(run, workload, template, context, |_| true)?
        }
        None => None,
    };
    patched.map_or_else(|| decode(workload.template_json()?), Ok)
}

/// The template with the defaults that some hooks give its pods. `None` if there are none.
fn with_defaults(
    run: &Run,
    workload: &Object,
    template: Pod,
    context: &Context,
    is_wanted: fn(&Hook) -> bool,
) -> Result<Option<Value>, FieldError> {
    let hooks = run.hooks(Phase::Fix).filter(|hook| is_wanted(hook));
    let filling = Context {
        phase: Phase::Fix,
        ..*context
    };
    let mut defaults = pods::call_hooks(hooks, template, &filling)?.violations;
    defaults.retain(|default| context.scope.enforces(default));
    if defaults.is_empty() {
        return Ok(None);
    }
    // Only the template is decoded whole, so the edits' paths must start there.
    let depth = run.request.kind().pod_path().segments().len();
    let within_template = |edit: Edit| Edit {
        path: edit.path.segments()[depth..].into(),
        ..edit
    };
    let edits = defaults.into_iter().flat_map(|default| default.edits);
    let mut whole: Value = decode(workload.template_json()?)?;
    patch::apply(&edits.map(within_template).collect::<Vec<_>>(), &mut whole);
    Ok(Some(whole))
}

/// A patch for kustomize may well lack a template. One with a slip in its path would pass unjudged.
fn refuse_mistyped_path(object: &Object) -> Result<(), FieldError> {
    let whole: Value = object.decode()?;
    let path = object.kind().pod_path().key("spec");
    for (depth, segment) in path.segments().iter().enumerate() {
        let parent = &path.segments()[..depth];
        let (Segment::Key(field), Some(Value::Object(map))) = (segment, value_at(&whole, parent))
        else {
            break;
        };
        if let Some((slip, distance)) = nearest(field, map.keys().map(String::as_str))
            && slip != field
            && distance <= 2
        {
            let cause = unknown("field", slip, [&**field]);
            return Err(FieldError::new(
                Path::from(parent).key(slip.to_owned()),
                cause,
            ));
        }
    }
    Ok(())
}

/// An Exception can admit a workload, but not the pods that are then made from it.
fn short_exception_notice(violations: &[Violation], context: &Context) -> Option<Violation> {
    if context.request.origin == Origin::Stored {
        return None;
    }
    let would_deny_pods =
        |violation: &&Violation| violation.is_foreseen && violation.leniency.is_none();
    violations
        .iter()
        .filter(would_deny_pods)
        .find_map(|violation| {
            let Verdict::Excused(exception) = context.scope.decide(violation) else {
                return None;
            };
            let (shortfall, fix) = shortfall(exception, context.request.kind())?;
            let message = format!("Exception {:?} {shortfall}", exception.name);
            let mut notice = Violation::new(&violation.rule, violation.path.clone(), message, fix);
            notice.on_grounds(Grounds::Notice);
            Some(notice)
        })
}

/// Why it will not cover the pods of a workload of this kind, and the fix.
fn shortfall(exception: &Exception, kind: &Kind) -> Option<(&'static str, &'static str)> {
    if exception.is_personal() {
        return Some((
            "covers the requester, not the controller that will create these pods",
            "create the pod directly, or add an Exception that names this workload",
        ));
    }
    // Anyone can write an owner reference, and only Kubernetes' own controllers are believed.
    let is_made_by_operator = kind.pods()?.controller.is_none();
    (is_made_by_operator && exception.names_a_workload()).then_some((
        "names this workload, but pods that an operator creates do not inherit that",
        "match the pods instead, by images, serviceAccounts or selector",
    ))
}
