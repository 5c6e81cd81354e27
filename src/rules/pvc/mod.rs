//! Storage: defaults for claims, and whether they will bind to what the Policy allows.

mod allowed_access_modes;
mod allowed_classes;
mod case;
mod default_access_modes;
mod default_class;
mod default_size;
mod examples;
mod size_range;
mod size_unit;
mod unbindable_volume;
mod unknown_class;

use crate::model::facts::{PersistentVolume, StorageClass};
use crate::model::json::{FieldError, Path, peek};
use crate::model::kind::Kind;
use crate::model::views::{Claim, EphemeralSource, Object, Origin, Pod, Request};
use crate::rules::check;
use crate::rules::family::{Context, Family, Found, Hook, Reach};
use crate::rules::need::Need;
use crate::rules::own::cannot_judge;
use case::{Case, Check};

static CHECKS: &[&Check] = &[
    &default_class::RULE,
    &default_access_modes::RULE,
    &default_size::RULE,
    &allowed_classes::RULE,
    &allowed_access_modes::RULE,
    &size_range::RULE,
    &size_unit::RULE,
    &unknown_class::RULE,
    &unbindable_volume::RULE,
];

pub static FAMILY: Family = Family {
    rules: || check::rules_of(CHECKS),
    reach: Reach::AllButExcluded,
    needs: &[Need::of::<StorageClass>(), Need::of::<PersistentVolume>()],
    // A claim's spec is all but frozen once it exists.
    fill: &[Hook::NewObjects(Kind::PersistentVolumeClaim, fill)],
    judge: &[
        Hook::Objects(Kind::PersistentVolumeClaim, judge_claim),
        Hook::NewPods(judge_ephemeral_volumes),
        Hook::Workloads(judge_claim_templates),
    ],
};

fn fill(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let claim: Claim = context.request.object.decode()?;
    if !claim.is_tied() {
        check::fill(
            CHECKS,
            &Case::of_claim(&claim, None, context),
            &mut found.violations,
        );
    }
    // Without the built-in defaults the API server might refuse the claim, so it gets those.
    found
        .violations
        .extend(cannot_judge::policy_unavailable(context.scope));
    Ok(())
}

fn judge_claim(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let claim: Claim = context.request.object.decode()?;
    let old: Option<Claim> = context.request.old.map(Object::decode).transpose()?;
    if !was_judged_with_pod(context.request) {
        let case = Case::of_claim(&claim, old.as_ref(), context);
        check::judge(CHECKS, &case, &mut found.violations);
    }
    Ok(())
}

/// An ephemeral volume was judged with its pod, whose Exceptions its claim could not show.
fn was_judged_with_pod(request: &Request) -> bool {
    let is_made_by_controller = request.is_create() && request.user.is_workload_controller();
    let is_trusted = is_made_by_controller || request.origin == Origin::Stored;
    let owner = request.object.metadata().controller();
    is_trusted && owner.is_some_and(|owner| owner.kind == Kind::Pod)
}

fn judge_ephemeral_volumes(
    pod: Pod,
    context: &Context,
    found: &mut Found,
) -> Result<(), FieldError> {
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        let Some(source) = volume.field("ephemeral") else {
            continue;
        };
        let template = peek::<EphemeralSource>(Some(source)).template;
        let place = pod
            .path("spec.volumes")
            .index(index)
            .join("ephemeral.volumeClaimTemplate");
        judge_template(Case::of_claim(&template, None, context), place, found);
    }
    Ok(())
}

fn judge_claim_templates(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let old_templates = context.request.old.map(claim_templates).unwrap_or_default();
    for (index, template) in claim_templates(context.request.object).iter().enumerate() {
        let case = Case::of_claim(template, old_templates.get(index), context);
        judge_template(
            case,
            Path::from("spec.volumeClaimTemplates").index(index),
            found,
        );
    }
    Ok(())
}

fn claim_templates<'a>(object: &'a Object<'a>) -> &'a [Claim<'a>] {
    object
        .workload()
        .map_or(&[], |workload| &workload.spec.claim_templates)
}

fn judge_template(case: Case, place: Path, found: &mut Found) {
    let later_class = default_class::for_template(&case);
    let case = Case {
        place,
        later_class,
        ..case
    };
    check::judge(CHECKS, &case, &mut found.violations);
}
