//! Workloads. Their templates are judged as the pods that they would make, and are never patched in a cluster.

use serde_json::{Value, json};

use super::{Effect, Finding, Outcome, Phase, Run, budgets, claims, pods};
use crate::model::patch::{self, Edit};
use crate::model::path::Path;
use crate::model::pod::{Pod, PodObject};
use crate::model::request::Origin;
use crate::model::rule::Action;
use crate::model::view::{FieldError, decode};
use crate::model::violation::Violation;
use crate::model::words::{nearest, unknown};
use crate::model::workload::WorkloadObject;
use crate::policy::Scope;
use crate::rules::dns;

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let kind = run.request.kind;
    if run.phase == Phase::Mutate {
        return Ok(Outcome::default());
    }
    let object: WorkloadObject = decode(run.request.object.json())?;
    // Its owner was judged, or is an operator's to answer for. Refusing it would only stall a controller.
    if object.metadata.controller().is_some() {
        return Ok(Outcome::default());
    }
    let old: Option<WorkloadObject> = run.request.old.map(|old| decode(old.json())).transpose()?;
    let (template, base) = (object.template(kind)?, kind.pod_path().unwrap_or_default());
    if run.request.origin == Origin::File && !template.spec.present {
        refuse_mistyped_template(run.request.object.json(), base)?;
    }
    let pod = Pod::new(&template, base);
    let scope = run.scope(&object.metadata, Some(pod));
    let mut found = Vec::new();
    if run.phase == Phase::Fix {
        dns::fill(&pod, &scope, &mut found);
        pods::fill_security(run, &pod, &scope, &mut found);
        return Ok(run.finish(&scope, found));
    }

    let json = object.template_json(kind);
    if old
        .as_ref()
        .is_none_or(|old| differ(old.template_json(kind), json))
    {
        match run.blindness() {
            Some(violation) => found.push(violation),
            None => judge_template(run, &pod, json, &scope, &mut found)?,
        }
    }
    claims::judge_templates(run, &object, old.as_ref(), &scope, &mut found);
    budgets::workload(run, &object, old.as_ref(), &scope, &mut found)?;
    let mut outcome = run.finish(&scope, found);
    outcome
        .findings
        .extend(requester_only_warning(run, &outcome));
    Ok(outcome)
}

/// A patch for kustomize may well lack a template. One with a slip in its path would pass unjudged.
fn refuse_mistyped_template(json: &str, base: &'static str) -> Result<(), FieldError> {
    let (object, mut path) = (decode::<Value>(json)?, Path::default());
    for field in base.split('.').chain(["spec"]) {
        let keys = patch::value_at(&object, path.segments())
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|map| map.keys());
        if let Some((slip, _)) = nearest(field, keys.map(String::as_str))
            .filter(|(key, distance)| *key != field && *distance <= 2)
        {
            return Err(FieldError::new(
                path.key(slip.to_owned()),
                unknown("field", slip, [field]),
            ));
        }
        path = path.key(field);
    }
    Ok(())
}

fn differ(left: &str, right: &str) -> bool {
    left != right
        && decode::<Value>(left)
            .ok()
            .zip(decode::<Value>(right).ok())
            .is_none_or(|(left, right)| left != right)
}

fn judge_template(
    run: &Run,
    pod: &Pod,
    json: &str,
    scope: &Scope,
    found: &mut Vec<Violation>,
) -> Result<(), FieldError> {
    let base = run.request.kind.pod_path().unwrap_or_default();
    pod.spec.refuse_oversized(base)?;
    let mut defaults = Vec::new();
    pods::fill_security(run, pod, scope, &mut defaults);
    defaults.retain(|default| scope.enforces(default));
    let patched_json = (!defaults.is_empty()).then(|| with_defaults(json, base, &defaults));
    let patched: Option<PodObject> = patched_json.as_deref().map(decode).transpose()?;

    let mut security = Vec::new();
    pods::judge_security(
        run,
        &patched
            .as_ref()
            .map_or(*pod, |patched| Pod::new(patched, base)),
        scope,
        &mut security,
    );
    let cap = scope
        .settings
        .spec
        .pod_security
        .workloads
        .unwrap_or(Action::Enforce);
    for violation in &mut security {
        // Which PodSecurityPolicies count depends on a requester who is not known yet.
        violation.at_most(if violation.rule.family() == "psp" {
            cap.min(Action::Warn)
        } else {
            cap
        });
    }
    found.append(&mut security);
    dns::judge(pod, scope, found);
    claims::judge_ephemeral(run, pod, scope, found);
    Ok(())
}

fn with_defaults(template_json: &str, base: &'static str, defaults: &[Violation]) -> String {
    let depth = Path::from(base).segments().len();
    let relative = |edit: &Edit| Edit {
        path: edit.path.segments()[depth..].into(),
        value: edit.value.clone(),
    };
    let mut template = decode(template_json).unwrap_or(json!({}));
    patch::apply(
        &defaults
            .iter()
            .flat_map(|default| &default.edits)
            .map(relative)
            .collect::<Vec<_>>(),
        &mut template,
    );
    template.to_string()
}

/// An Exception for the requester admits the workload, but not the pods that a controller then makes from it.
fn requester_only_warning(run: &Run, outcome: &Outcome) -> Option<Finding> {
    let excused = outcome.excused.iter().find(|excused| {
        let personal = !excused.exception.users.is_empty() || !excused.exception.groups.is_empty();
        personal && excused.rule.family() == "pss" && run.request.origin != Origin::Stored
    })?;
    let message = format!(
        "Exception {:?} covers the requester, not the controller that will create these pods",
        excused.exception.name
    );
    let violation = Violation::new(
        excused.rule,
        excused.path.clone(),
        message,
        "create the pod directly, or add an Exception that names this workload",
    );
    Some(Finding {
        violation,
        effect: Effect::Warn,
        policy: None,
    })
}
