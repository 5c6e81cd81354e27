//! Plimsoll's own kinds: an invalid one is refused before it is stored.

use serde_json::Value;

use super::{Outcome, Phase, Run};
use crate::model::metadata::AnyObject;
use crate::model::rule::Action;
use crate::model::view::{FieldError, decode};
use crate::model::violation::Violation;
use crate::policy::Resource;
use crate::rules::{CATALOG, own};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    if run.phase != Phase::Validate {
        return Ok(Outcome::default());
    }
    let (kind, json) = (run.request.kind, run.request.object.json());
    let object: AnyObject = decode(json)?;
    let fault = |json| {
        Resource::parse(kind, json, &CATALOG)
            .err()
            .map(|error| error.to_string())
    };
    let spec = |json| {
        decode::<Value>(json)
            .ok()
            .map(|mut object| object["spec"].take())
    };
    // Client-side apply drops a blank value before we see it, which would widen a selector or an Exception.
    let applied = |json| {
        decode::<AnyObject>(json)
            .ok()?
            .metadata
            .annotation(LAST_APPLIED)
            .map(str::to_owned)
    };
    let newly_applied = applied(json)
        .filter(|text| run.request.old.and_then(|old| applied(old.json())).as_ref() != Some(text));
    let blank = newly_applied
        .and_then(|text| Resource::parse(kind, &text, &CATALOG).err())
        .filter(|error| error.cause.contains("empty") || error.cause.contains("null"));
    let violation = match blank.map_or_else(|| Resource::parse(kind, json, &CATALOG), Err) {
        Ok(resource) => resource.warning().map(|warning| Violation {
            cap: Action::Warn,
            ..Violation::new(
                &own::INVALID_RESOURCE,
                "spec".into(),
                warning,
                "complete that field",
            )
        }),
        // One that got in anyway must still be able to lose a finalizer or gain a label.
        Err(error)
            if run.request.old.is_some_and(|old| {
                spec(old.json()) == spec(json) && fault(old.json()) == Some(error.to_string())
            }) =>
        {
            None
        }
        Err(FieldError { path, cause }) => Some(Violation::new(
            &own::INVALID_RESOURCE,
            path,
            cause,
            format!(
                "correct it; see kubectl explain {}.plimsoll.dev",
                kind.plural()
            ),
        )),
    };
    let violations = violation
        .map(|violation| Violation {
            binding: true,
            ..violation
        })
        .into_iter()
        .collect();
    Ok(run.finish(&run.scope(&object.metadata, None), violations))
}
