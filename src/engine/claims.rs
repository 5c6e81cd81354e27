//! Claims, and the claim templates of StatefulSets and ephemeral volumes.

use super::{Outcome, Phase, Run};
use crate::model::claim::{Claim, EphemeralSource};
use crate::model::kind::Kind;
use crate::model::path::Path;
use crate::model::pod::Pod;
use crate::model::request::Origin;
use crate::model::view::{FieldError, decode, peek};
use crate::model::violation::Violation;
use crate::model::workload::WorkloadObject;
use crate::policy::Scope;
use crate::rules::pvc::Case;

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let (json, origin) = (run.request.object.json(), run.request.origin);
    let claim: Claim = decode(json)?;
    let old: Option<Claim> = run.request.old.map(|old| decode(old.json())).transpose()?;
    let (scope, mut found) = (run.scope(&claim.metadata, None), Vec::new());
    let case = Case::new(&claim, old.as_ref(), Path::default(), origin, &scope);
    // An ephemeral volume was judged with its pod, whose Exceptions this claim could not show.
    let judged_with_pod = (origin == Origin::Stored
        || run.is_create() && run.request.user.is_workload_controller())
        && claim
            .metadata
            .controller()
            .is_some_and(|owner| owner.known == Some(Kind::Pod));
    match run.phase {
        Phase::Validate if judged_with_pod => {}
        Phase::Validate => case.judge(&mut found),
        // A claim's spec is all but frozen once it exists.
        _ if run.is_create() => {
            case.fill(json, &mut found);
            found.extend(run.blindness());
        }
        _ => {}
    }
    Ok(run.finish(&scope, found))
}

pub(super) fn judge_templates(
    run: &Run,
    object: &WorkloadObject,
    old: Option<&WorkloadObject>,
    scope: &Scope,
    found: &mut Vec<Violation>,
) {
    for (index, template) in object.spec.claim_templates.iter().enumerate() {
        let before = old.and_then(|old| old.spec.claim_templates.get(index));
        let base = Path::from("spec.volumeClaimTemplates").index(index);
        Case::new(template, before, base, run.request.origin, scope).judge(found);
    }
}

pub(super) fn judge_ephemeral(run: &Run, pod: &Pod, scope: &Scope, found: &mut Vec<Violation>) {
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        if let Some(source) = volume.field("ephemeral") {
            let base = pod
                .path("spec.volumes")
                .index(index)
                .join("ephemeral.volumeClaimTemplate");
            Case::new(
                &peek::<EphemeralSource>(Some(source)).template,
                None,
                base,
                run.request.origin,
                scope,
            )
            .judge(found);
        }
    }
}
