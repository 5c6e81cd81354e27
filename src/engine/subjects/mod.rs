//! The one place that derives what is checked from a request: the object, its pod, the pod of its
//! template, the objects that it leads to, and the old form of each.

mod as_sent;
mod created;
mod json;
mod object;
mod pod;
mod scaled;
mod template;

use super::change::Change;
use super::pipeline::Pipeline;
use crate::model::json::{FieldError, refuse_too_wide};
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Request};

/// Derives each subject that some check matches, and passes it through the pipeline.
pub(super) fn check_all(pipeline: &mut Pipeline) -> Result<(), FieldError> {
    let run = pipeline.run;
    let (request, matches) = (run.request, &run.matches);
    let has_expressions = matches.all.iter().any(|(_, check)| !check.is_built_in());
    let is_checked = matches.checks().next().is_some() || matches.fails_closed;
    if request.is_deletion() {
        if has_expressions {
            refuse_too_wide(request.object.json())?;
        }
        return as_sent::check(pipeline, Vec::new());
    }
    // A live pod is the usual request, and no built-in rule decodes one whole.
    let is_live_pod = *request.object.kind() == Kind::Pod && request.origin == Origin::Admission;
    let objects = std::iter::once(request.object).chain(request.old);
    if has_expressions || !is_live_pod && (is_checked || request.object.kind().is_built_in()) {
        (objects.clone()).try_for_each(|object| refuse_too_wide(object.json()))?;
    }
    if !is_checked {
        return Ok(());
    }
    objects
        .into_iter()
        .try_for_each(|it| it.ensure_readable())?;

    let mutated = template::mutated(pipeline)?;
    let [new, old] = mutated
        .each_ref()
        .map(|it| Some(Object::new(request.kind().clone(), it.as_ref()?)));
    let mutated = Request {
        object: new.as_ref().unwrap_or(request.object),
        old: old.as_ref().or(request.old),
        ..*request
    };
    match request.object.kind() {
        Kind::Pod => pod::check(pipeline)?,
        _ => template::check(pipeline, &mutated)?,
    }
    object::check(pipeline)?;
    object::check_opt_in(pipeline)?;
    if has_expressions && let Change::Content { removed_finalizers } = Change::of(request)? {
        as_sent::check(pipeline, removed_finalizers)?;
        scaled::check_scale(pipeline)?;
        scaled::check_autoscaler_target(pipeline)?;
        created::check_pod(pipeline, &mutated)?;
        created::check_other_objects(pipeline)?;
    }
    Ok(())
}
