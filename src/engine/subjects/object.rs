//! The request's object, for the built-in checks that read the object's own fields and not its
//! pods.

use crate::engine::pipeline::Pipeline;
use crate::engine::subject::{Attribution, Relation, Subject, SubjectType};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Object, Request};
use crate::rules::check::Form;
use crate::rules::input::Phase;
use crate::rules::own::cannot_judge;
use crate::rules::shortfalls;

/// Runs the built-in checks that need no Policy on the request's object. For a Policy or a Rule,
/// also warns about the parts of it that will not be enforced.
pub(super) fn check(pipeline: &mut Pipeline) -> Result<(), FieldError> {
    let (run, object) = (pipeline.run, pipeline.run.request.object);
    let checks = run.matches.for_subject(SubjectType::Object);
    if checks.is_empty() {
        return Ok(());
    }
    let context = run.context(object, None);
    let attribution = Attribution::new(&context, Relation::Written);
    pipeline.check(&subject(run.request, &attribution), &checks)?;
    if matches!(object.kind(), Kind::Policy | Kind::Rule) {
        let (level, fetched) = (run.snapshot.outage_level, run.snapshot.fetched);
        let needs = &mut pipeline.remarks().needs;
        for notice in shortfalls::notices(run.request, &context, level, fetched, needs) {
            pipeline.report(&context, notice);
        }
    }
    Ok(())
}

/// Runs the opt-in checks on the request's object, unless the control plane makes the request. If
/// the object fails closed and its policy could not be read, reports that instead.
pub(super) fn check_opt_in(pipeline: &mut Pipeline) -> Result<(), FieldError> {
    let (run, request) = (pipeline.run, pipeline.run.request);
    let checks = run.matches.for_subject(SubjectType::OptInObject);
    let fails_closed = run.phase == Phase::Validate && run.matches.fails_closed;
    if checks.is_empty() && !fails_closed || request.user.is_control_plane() {
        return Ok(());
    }
    // An Exception matches the fields of a workload by its name, and not by its pods.
    let pod = request.object.pod().ok().flatten();
    let context = run.context(request.object, pod.filter(|pod| !pod.is_template()));
    if fails_closed
        && let Some(violation) = cannot_judge::policy_unavailable(&context)
        && !changes_only_metadata(request)
    {
        pipeline.report(&context, violation);
        return Ok(());
    }
    let attribution = Attribution::new(&context, Relation::Written);
    (pipeline.check(&subject(request, &attribution), &checks)).map(drop)
}

fn subject<'a>(request: &Request, attribution: &'a Attribution<'a>) -> Subject<'a> {
    Subject {
        new: Form::Object,
        old: request.old.map(|_| Form::Object),
        attribution,
    }
}

fn changes_only_metadata(request: &Request) -> bool {
    let body_of = |object: &Object| {
        let mut whole = object.to_value().ok()?;
        whole.as_object_mut()?.remove("metadata");
        Some(whole)
    };
    (request.old).is_some_and(|old| body_of(old) == body_of(request.object))
}
