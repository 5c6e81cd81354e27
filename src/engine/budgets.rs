//! The writes that can make a budget block a drain: of the budget, a workload, its scale or its autoscaler.

use super::{Outcome, Phase, Run};
use crate::model::budget::{Budget, BudgetObject};
use crate::model::request::Target;
use crate::model::rule::Action;
use crate::model::view::{FieldError, decode};
use crate::model::violation::Violation;
use crate::model::workload::{Autoscaler, AutoscalerObject, PodCount, Workload, WorkloadObject};
use crate::policy::Scope;
use crate::rules::pdb::{self, Change};

pub(super) fn budget(run: &Run) -> Result<Outcome, FieldError> {
    let object: BudgetObject = decode(run.request.object.json())?;
    let (scope, mut found) = (run.scope(&object.metadata, None), Vec::new());
    if run.phase == Phase::Validate {
        let old = run
            .request
            .old
            .map(|old| Budget::try_from(&decode::<BudgetObject>(old.json())?))
            .transpose()?;
        let (name, new) = (object.metadata.display_name(), Budget::try_from(&object)?);
        pdb::judge(
            Change::Budget(name, old.as_ref()),
            Change::Budget(name, Some(&new)),
            &scope,
            &mut found,
        );
    } else if run.is_create() && run.snapshot.blind.is_none() {
        pdb::fill(&object, &scope, &mut found);
    }
    Ok(run.finish(&scope, found))
}

pub(super) fn workload(
    run: &Run,
    object: &WorkloadObject,
    old: Option<&WorkloadObject>,
    scope: &Scope,
    found: &mut Vec<Violation>,
) -> Result<(), FieldError> {
    let (kind, name) = (run.request.kind, object.metadata.display_name());
    let (before, after) = (
        old.map(|old| Workload::of(kind, old))
            .transpose()?
            .flatten(),
        Workload::of(kind, object)?,
    );
    pdb::judge(
        Change::Workload(kind, name, before.as_ref()),
        Change::Workload(kind, name, after.as_ref()),
        scope,
        found,
    );
    Ok(())
}

pub(super) fn autoscaler(run: &Run) -> Result<Outcome, FieldError> {
    let object: AutoscalerObject = decode(run.request.object.json())?;
    let (scope, mut found) = (run.scope(&object.metadata, None), Vec::new());
    if run.phase == Phase::Validate {
        let old = run
            .request
            .old
            .map(|old| decode::<AutoscalerObject>(old.json()))
            .transpose()?;
        let (name, before, after) = (
            object.metadata.display_name(),
            old.as_ref().map(Autoscaler::from),
            Autoscaler::from(&object),
        );
        pdb::judge(
            Change::Autoscaler(name, before.as_ref()),
            Change::Autoscaler(name, Some(&after)),
            &scope,
            &mut found,
        );
    }
    Ok(run.finish(&scope, found))
}

/// A Scale carries no pod labels, so the cached workload lends them. Scaling always works: it only ever warns.
pub(super) fn scale(run: &Run) -> Result<Outcome, FieldError> {
    let object: WorkloadObject = decode(run.request.object.json())?;
    let (scope, mut found) = (run.scope(&object.metadata, None), Vec::new());
    let name = &*object.metadata.name;
    if let (Target::Scale(kind), Some(old), Phase::Validate) =
        (run.request.target, run.request.old, run.phase)
        && let Some(cached) = scope.facts.workload(kind, scope.namespace, name)
    {
        // Zero replicas arrive as `spec: {}`.
        let at = |scale: &WorkloadObject| Workload {
            pods: PodCount::Exactly(scale.spec.replicas.unwrap_or(0).unsigned_abs()),
            ..cached.clone()
        };
        let (before, after) = (at(&decode(old.json())?), at(&object));
        pdb::judge(
            Change::Workload(kind, name, Some(&before)),
            Change::Workload(kind, name, Some(&after)),
            &scope,
            &mut found,
        );
    }
    found
        .iter_mut()
        .for_each(|violation| violation.cap = violation.cap.min(Action::Warn));
    Ok(run.finish(&scope, found))
}
