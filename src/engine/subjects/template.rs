//! A workload, and its template as the pod that it would create. A template is never patched in a
//! cluster.

use serde_json::Value;

use crate::engine::mutation;
use crate::engine::pipeline::{self, Pipeline};
use crate::engine::run::Run;
use crate::engine::subject::{Attribution, Relation, Subject, SubjectType};
use crate::model::findings::Violation;
use crate::model::json::{FieldError, decode, decode_value, patch};
use crate::model::views::{Object, Origin, Pod, PodObject, Request};
use crate::policy::DecisionContext;
use crate::rules::check::{Check, Form, Logic, PodWrites};
use crate::rules::input::{Phase, Remarks};
use crate::rules::own::cannot_judge;

/// Runs the built-in pod checks on a workload's new or changed template, and the built-in workload
/// checks on the workload. A workload with a trusted controller is skipped. `mutated` is the
/// request with the templates that `mutated` gives.
pub(super) fn check(pipeline: &mut Pipeline, mutated: &Request) -> Result<(), FieldError> {
    let (run, object) = (pipeline.run, pipeline.run.request.object);
    let pod_checks = run.matches.for_subject(SubjectType::Pod);
    let workload_checks = run.matches.for_subject(SubjectType::Workload);
    // The owner of such a workload was validated, or belongs to an operator. A denial would only
    // stall its controller.
    if run.has_trusted_controller() || pod_checks.is_empty() && workload_checks.is_empty() {
        return Ok(());
    }
    let Some(template) = object.pod()? else {
        return Ok(());
    };
    let context = run.context(object, Some(template));
    if !object.kind().is_built_in() && template.containers().next().is_none() {
        if run.phase == Phase::Validate
            && let Some(notice) = cannot_judge::misplaced_template(object)
        {
            pipeline.report(&context, notice);
            return Ok(());
        }
    } else if run.request.origin == Origin::File && !template.spec.present {
        cannot_judge::refuse_mistyped_path(object)?;
    }

    // A Rollout may use the template of another workload, which is validated there.
    let is_borrowed = !template.spec.present && !object.kind().is_of_kubernetes();
    if !is_borrowed && !is_unchanged(run.request) {
        match cannot_judge::policy_unavailable(&context) {
            Some(violation) => pipeline.report(&context, violation),
            None => check_template(pipeline, mutated, &pod_checks)?,
        }
    }
    let workload = Subject {
        new: Form::Object,
        old: None,
        attribution: &Attribution::new(&context, Relation::Written),
    };
    pipeline.check(&workload, &workload_checks).map(drop)
}

/// The JSON of the request's workload and of its old form, each with the template that its pods
/// would have after the mutations of Rules. Each is `None` if no Rule changes it.
pub(super) fn mutated(pipeline: &mut Pipeline) -> Result<[Option<String>; 2], FieldError> {
    let run = pipeline.run;
    let is_needed = run.phase == Phase::Validate && !run.matches.mutations.is_empty();
    if !is_needed || run.has_trusted_controller() || is_unchanged(run.request) {
        return Ok([None, None]);
    }
    mutation::workloads(pipeline)
}

fn check_template(
    pipeline: &mut Pipeline,
    request: &Request,
    checks: &[Check],
) -> Result<(), FieldError> {
    let run = pipeline.run;
    let Some(template) = request.object.pod()? else {
        return Ok(());
    };
    let context = &run.context(request.object, Some(template));
    template.refuse_oversized()?;
    let mut mutating = Vec::new();
    if run.phase == Phase::Validate {
        mutating = run.pod_checks_of(Phase::Fix);
        // No built-in rule denies a pod for the lack of a DNS default, and no template is pinned.
        mutating
            .retain(|it| !matches!(it.logic, Logic::Pod(PodWrites::New | PodWrites::Images, _)));
    }
    let defaulted = |workload| {
        let whole = with_defaults(run, workload, context, &mutating)?;
        Ok::<_, FieldError>(whole.map(|whole| whole.to_string()))
    };
    let json = defaulted(request.object)?;
    let view = json.as_deref().map(decode::<PodObject>).transpose()?;
    // An old template that cannot be read excuses nothing, and must not block its own repair.
    let old = (request.old).filter(|_| checks.iter().any(Check::is_opt_in));
    let old = old.and_then(|old| Some((old.pod().ok()??, defaulted(old).ok()?)));
    let old_json = old.as_ref().and_then(|(_, json)| json.as_deref());
    let old_view = old_json.and_then(|json| decode::<PodObject>(json).ok());

    let as_pod = |view| Pod::new(view, request.kind());
    let old_template = old.as_ref().map(|(written, _)| *written);
    let subject = Subject {
        new: Form::Pod(view.as_ref().map_or(template, as_pod)),
        old: old_view
            .as_ref()
            .map(as_pod)
            .or(old_template)
            .map(Form::Pod),
        attribution: &Attribution::new(context, Relation::Template),
    };
    pipeline.check(&subject, checks).map(drop)
}

/// Whether the request is an update that leaves the pod template as it is.
pub(super) fn is_unchanged(request: &Request) -> bool {
    let Some(old) = request.old else { return false };
    let (Ok(before), Ok(after)) = (old.template_json(), request.object.template_json()) else {
        return false;
    };
    // Another client may have written the same template with its keys in another order.
    let as_value = |json| decode_value(json).ok();
    before == after || as_value(before).is_some_and(|before| Some(before) == as_value(after))
}

/// A workload's template, with the defaults that `checks` would give its pods. `None` if they would
/// give no defaults.
pub(super) fn with_defaults(
    run: &Run,
    workload: &Object,
    context: &DecisionContext,
    checks: &[Check],
) -> Result<Option<Value>, FieldError> {
    let Some(template) = workload.pod()? else {
        return Ok(None);
    };
    template.refuse_oversized()?;
    if !run.snapshot.are_pods_patched {
        return Ok(None);
    }
    // Only the template is decoded whole, so the paths of the edits must start there.
    let depth = run.request.kind().pod_path().segments().len();
    let mut whole: Option<Result<Value, FieldError>> = None;
    let mut apply = |default: Violation, circumstances| {
        let read = || decode_value(workload.template_json()?);
        if context.decide(&default, circumstances).is_enforced()
            && let Ok(whole) = whole.get_or_insert_with(read)
        {
            for edit in &default.edits {
                patch::set(whole, &edit.path.segments()[depth..], &edit.value);
            }
        }
    };
    let subject = Subject {
        new: Form::Pod(template),
        old: None,
        attribution: &Attribution::new(context, Relation::Template),
    };
    pipeline::find(
        run,
        Phase::Fix,
        &subject,
        checks,
        &mut Remarks::default(),
        &mut apply,
    )?;
    whole.transpose()
}
