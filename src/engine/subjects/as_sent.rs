//! The request's own object, for expressions.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::json::{Write, remove_broken};
use super::{pod, scaled};
use crate::engine::change;
use crate::engine::pipeline::Pipeline;
use crate::engine::run::Run;
use crate::engine::subject::{Attribution, Relation, SubjectType};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Target};
use crate::policy::custom::Operation;
use crate::rules::check::Check;
use crate::rules::custom::presentation;

/// Runs the Rules and admission policies on the request's object. Also runs the Rules for new pods
/// on a changed running pod, and checks a workload at the bounds of its HPAs. `removed_finalizers`
/// are put back into the object first.
pub(super) fn check(
    pipeline: &mut Pipeline,
    removed_finalizers: Vec<Value>,
) -> Result<(), FieldError> {
    let (run, request) = (pipeline.run, pipeline.run.request);
    let direct = run.matches.for_subject(SubjectType::Request);
    let for_changed_pod = checks_for_changed_pod(run)?;
    let mut for_autoscaled = run.matches.for_subject(SubjectType::Autoscaled);
    if direct.is_empty() && for_changed_pod.is_empty() && for_autoscaled.is_empty() {
        return Ok(());
    }
    let mut json = presentation::object(request, run.snapshot.facts, run.snapshot.now)?;
    if !removed_finalizers.is_empty() {
        json = change::with_finalizers(&json, removed_finalizers)?.into();
    } else if let Some(shorter) = without_unread_managers(run) {
        json = Cow::Owned(shorter);
    }

    // A CONNECT request does not carry its pod, so Exceptions can match only the pod's name.
    let connection = request.call.filter(|_| request.is_connection());
    let connected = connection.map(|call| json!({"metadata": {"name": &*call.name}}).to_string());
    let connected = (connected.as_deref()).map(|json| Object::new(Kind::Pod, json));
    let object = connected.as_ref().unwrap_or(request.object);
    let mut context = run.context(object, request.object.pod().ok().flatten());
    if connected.is_some() {
        context.subject.kind = &Kind::Pod;
    }
    let attribution = Attribution::new(&context, Relation::Written);
    let as_sent = Write {
        old_json: request.old.map(Object::json),
        shows_old: true,
        call: request.call,
        ..Write::new(
            request.object.kind(),
            presentation::attributes(request),
            &json,
        )
    };
    let broken = as_sent.check(pipeline, &attribution, &direct)?;

    if !for_changed_pod.is_empty() {
        let creation =
            presentation::supposed(Operation::Create, &Kind::Pod, as_sent.attributes.name);
        let as_created = Write {
            old_json: as_sent.old_json,
            ..Write::new(&Kind::Pod, creation, &json)
        };
        as_created.check(pipeline, &attribution, &for_changed_pod)?;
    }
    remove_broken(&mut for_autoscaled, &broken);
    scaled::check_autoscaled(pipeline, &attribution, &as_sent, for_autoscaled)
}

/// The object without `managedFields`, which is quicker to decode, if no Rule reads them.
fn without_unread_managers(run: &Run) -> Option<String> {
    let (request, referenced) = (
        run.request,
        &run.snapshot.config.custom_rules.referenced_fields,
    );
    let is_read = (referenced.of_object(request.kind())).includes(&"metadata.managedFields".into());
    if is_read || request.origin != Origin::Admission {
        return None;
    }
    request.object.json_without_managers()
}

/// The Rules for new pods that must see this update of a running pod: all of them if it starts a
/// container, and those that read requests and limits if it resizes one.
fn checks_for_changed_pod<'a>(run: &Run<'a>) -> Result<Vec<Check<'a>>, FieldError> {
    let request = run.request;
    let mut checks = run.matches.for_subject(SubjectType::ChangedPod);
    let Some(old) = request.old.filter(|_| !checks.is_empty()) else {
        return Ok(Vec::new());
    };
    let both = request.object.pod()?.zip(old.pod()?);
    let starts_a_container = request.target == Target::EphemeralContainers
        || both.is_some_and(|(pod, old)| pod::has_new_image(pod, old));
    checks.retain(|check| {
        let reads_resources = || {
            check
                .custom_rule()
                .is_some_and(|it| it.reads_pod_resources())
        };
        starts_a_container || request.target == Target::Resize && reads_resources()
    });
    Ok(checks)
}
