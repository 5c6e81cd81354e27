//! The objects that controllers would create from a request's templates. A Rule then denies the
//! template at `kubectl apply`, and not only the controller's request later.

use std::collections::HashMap;

use serde_json::Value;

use super::json::Write;
use super::template;
use crate::engine::pipeline::Pipeline;
use crate::engine::snapshot::Snapshot;
use crate::engine::subject::{Attribution, Relation, SubjectType};
use crate::model::defaults;
use crate::model::json::{FieldError, Path, decode_value, patch};
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Request};
use crate::policy::custom::{CustomRule, Operation};
use crate::rules::custom::made_objects::{self, MadeObject};
use crate::rules::custom::{made_pod, presentation};
use crate::rules::input::Phase;

/// Checks the pod that a workload would create. The templates in `request` are mutated already.
pub(super) fn check_pod(pipeline: &mut Pipeline, request: &Request) -> Result<(), FieldError> {
    let run = pipeline.run;
    let checks = run.matches.for_subject(SubjectType::CreatedPod);
    if checks.is_empty() || run.has_trusted_controller() || template::is_unchanged(run.request) {
        return Ok(());
    }
    let Some(written) = request.object.pod()?.filter(|pod| pod.spec.present) else {
        return Ok(());
    };
    let context = run.context(request.object, Some(written));
    let mutating = run.pod_checks_of(Phase::Fix);
    let pod_of = |workload: &Object| {
        let patched = template::with_defaults(run, workload, &context, &mutating)?;
        let template = patched.map_or_else(|| decode_value(workload.template_json()?), Ok)?;
        Ok::<_, FieldError>(made_pod::of(
            workload,
            &template,
            request.namespace,
            context.now,
        ))
    };
    let pod = pod_of(request.object)?;
    let (name, json) = (made_objects::name_of(&pod).to_owned(), pod.to_string());
    drop(pod);
    // An old template that cannot be read excuses nothing, and must not block its own repair.
    let old_json = (request.old).and_then(|old| Some(pod_of(old).ok()?.to_string()));

    let creation = presentation::supposed(Operation::Create, &Kind::Pod, &name);
    let write = Write {
        old_json: old_json.as_deref(),
        place: request.kind().pod_path(),
        ..Write::new(&Kind::Pod, creation, &json)
    };
    let attribution = Attribution::new(&context, Relation::Template);
    write.check(pipeline, &attribution, &checks).map(drop)
}

/// Checks the PVCs, the ReplicaSet or the Job that the request's object would lead to.
pub(super) fn check_other_objects(pipeline: &mut Pipeline) -> Result<(), FieldError> {
    let (run, request) = (pipeline.run, pipeline.run.request);
    let is_checked_elsewhere = match request.kind() {
        // The volumes of a running pod cannot change, and the PVCs of a stored pod already exist.
        Kind::Pod => !request.is_create() || request.origin == Origin::Stored,
        _ => run.has_trusted_controller(),
    };
    for kind in made_objects::kinds_made_by(request) {
        let checks = run.matches.for_subject(SubjectType::Created(kind));
        if checks.is_empty() || is_checked_elsewhere {
            continue;
        }
        let context = run.context(request.object, None);
        let made_by = |parent: Value| made_objects::of(&parent, request.kind(), kind);
        let old_parent = request.old.and_then(|old| old.to_value().ok());
        let old_objects = old_parent.into_iter().flat_map(made_by);
        let mut old_by_name =
            HashMap::<_, _>::from_iter(old_objects.map(|it| (it.name().to_owned(), it)));
        for made in made_by(request.object.to_value()?) {
            let old = old_by_name.remove(made.name());
            if old.as_ref().is_some_and(|old| old.object == made.object) {
                continue;
            }
            let (name, place) = (made.name().to_owned(), made.place.clone());
            let json = as_admitted(pipeline, made);
            let old_json = old.map(|old| as_admitted(pipeline, old));
            let creation = presentation::supposed(Operation::Create, kind, &name);
            let is_for_it = |custom: &CustomRule| {
                custom.constraints.matches(&creation, |_| false)
                    || *kind == Kind::ReplicaSet && made_objects::limits_replica_sets(custom)
            };
            let mut checks = checks.clone();
            checks.retain(|check| check.custom_rule().is_some_and(is_for_it));

            let object = Object::new(kind.clone(), &json);
            let mut own_context = run.context(&object, None);
            own_context.subject.kind = kind;
            let attribution = Attribution::new(&context, Relation::Created(&own_context))
                .because(format_args!("{kind} {name:?}, which it would create"));
            let write = Write {
                old_json: old_json.as_deref(),
                place,
                ..Write::new(kind, creation, &json)
            };
            write.check(pipeline, &attribution, &checks)?;
        }
    }
    Ok(())
}

/// The object's JSON as it would reach the validating webhook: with the API server's defaults, and
/// with Plimsoll's.
fn as_admitted(pipeline: &Pipeline, made: MadeObject) -> String {
    let (snapshot, request) = (pipeline.run.snapshot, pipeline.run.request);
    let (kind, mut object) = (made.kind, made.object);
    presentation::name_kind(&mut object, kind);
    let is_pvc = *kind == Kind::PersistentVolumeClaim;
    if is_pvc || snapshot.config.has_mutations() {
        let json = object.to_string();
        let made = Object::new(kind.clone(), &json);
        let creation = Request::create(&made, request.namespace, request.user, Origin::File);
        let snapshot = Snapshot {
            selected: &[],
            ..*snapshot
        };
        let mutated = (pipeline.evaluate)(&snapshot, &creation, Phase::Mutate);
        patch::apply(mutated.edits(), &mut object);
    }
    if is_pvc {
        let class = Path::from("spec.storageClassName");
        if patch::value_at(&object, class.segments()).is_none()
            && let Some(default) = snapshot.facts.default_class()
        {
            patch::set(&mut object, class.segments(), &default.into());
        }
    }
    defaults::present(&mut object, kind, request.namespace, snapshot.now);
    object.to_string()
}
