//! CoreDNS's ConfigMap, Deployment and Service, in the namespaces that a Policy names for them.

use serde_json::Value;

use super::{Outcome, Phase, Run};
use crate::model::dns_server::ConfigMapObject;
use crate::model::kind::Kind;
use crate::model::metadata::AnyObject;
use crate::model::patch::{self, Edit};
use crate::model::path::Segment;
use crate::model::request::Target;
use crate::model::rule::Nature;
use crate::model::view::{FieldError, decode};
use crate::model::violation::Violation;
use crate::model::workload::Workload;
use crate::policy::Scope;
use crate::rules::coredns::{self, Config, Part, Server};

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let request = run.request;
    let in_scope = matches!(
        request.kind,
        Kind::ConfigMap | Kind::Deployment | Kind::Service
    ) && request.target == Target::Object;
    if !in_scope
        || !run
            .settings
            .spec
            .core_dns
            .namespaces
            .iter()
            .flatten()
            .any(|name| name == request.namespace)
    {
        return Ok(Outcome::default());
    }
    let (json, old) = (request.object.json(), request.old.map(|old| old.json()));
    let metadata = decode::<AnyObject>(json)?.metadata;
    let scope = run.scope(&metadata, None);
    let unchanged =
        |pointer| old.is_some_and(|old| part_of(old, pointer) == part_of(json, pointer));

    let mut found = Vec::new();
    if run.phase != Phase::Validate {
        // Under a policy that is not known, a patch could be one that its author switched off.
        if run.blindness().is_none() && !(request.kind == Kind::ConfigMap && unchanged("/data")) {
            found = violations(Nature::Patch, json, old, &scope)?;
        }
        if let Some(old) = old.filter(|_| request.kind == Kind::Deployment) {
            avoid_rollout(&mut found, decode(json)?, &decode(old)?, &scope);
        }
    } else if !(unchanged("/data") && unchanged("/spec")) {
        found = violations(Nature::Check, json, old, &scope)?;
        if let Some(old) = old {
            found.extend(coredns::lost_corefile(&decode(old)?, &decode(json)?));
            Violation::spare_existing(&mut found, &violations(Nature::Check, old, None, &scope)?);
        }
    }
    for violation in &mut found {
        violation.setting.get_or_insert("coreDNS");
    }
    Ok(run.finish(&scope, found))
}

fn part_of(json: &str, pointer: &str) -> Option<Value> {
    decode::<Value>(json)
        .ok()?
        .pointer_mut(pointer)
        .map(Value::take)
}

fn violations(
    nature: Nature,
    json: &str,
    old: Option<&str>,
    scope: &Scope,
) -> Result<Vec<Violation>, FieldError> {
    Ok(match scope.subject.kind {
        Kind::ConfigMap => {
            let object: ConfigMapObject = decode(json)?;
            Config::of(&object, scope)
                .map(|config| coredns::run(nature, Part::Config(&config)))
                .unwrap_or_default()
        }
        Kind::Deployment => {
            let Some(workload) = Workload::of(Kind::Deployment, &decode(json)?)?
                .filter(|workload| workload.dns_server.is_some())
            else {
                return Ok(Vec::new());
            };
            let (deployment, old) = (decode(json)?, old.map(decode).transpose()?);
            Server::of(&deployment, old.as_ref(), &workload, scope)
                .map(|server| coredns::run(nature, Part::Server(&server)))
                .unwrap_or_default()
        }
        _ => coredns::run(nature, Part::Service(&decode(json)?, scope)),
    })
}

/// Applying a manifest again strips some of our earlier patches. If putting back just those restores the stored
/// template, the user changed nothing in it, and any further patch of it would start a rollout of our own.
fn avoid_rollout(found: &mut Vec<Violation>, mut new: Value, old: &Value, scope: &Scope) {
    let in_template =
        |edit: &Edit| edit.path.segments().get(1) == Some(&Segment::Key("template".into()));
    let was_stored = |edit: &Edit| match edit.path.segments().split_last() {
        Some((Segment::End, list)) => patch::value_at(old, list)
            .and_then(Value::as_array)
            .is_some_and(|items| items.contains(&edit.value)),
        _ => patch::value_at(old, edit.path.segments()).is_some(),
    };
    // The stored value, since the API server has added its own defaults to what we patched in.
    let as_stored = |edit: &Edit| Edit {
        value: patch::value_at(old, edit.path.segments())
            .unwrap_or(&edit.value)
            .clone(),
        path: edit.path.clone(),
    };
    if new["spec"]["template"] == old["spec"]["template"] {
        return found.retain(|violation| !violation.edits.iter().any(in_template));
    }
    let restores = |violation: &Violation| {
        scope.enforces(violation)
            && violation
                .edits
                .iter()
                .all(|edit| in_template(edit) && was_stored(edit))
    };
    let restoring: Vec<_> = found
        .iter()
        .filter(|violation| restores(violation))
        .flat_map(|violation| &violation.edits)
        .map(as_stored)
        .collect();
    patch::apply(&restoring, &mut new);
    if new["spec"]["template"] == old["spec"]["template"] {
        found.retain(|violation| restores(violation) || !violation.edits.iter().any(in_template));
        for edit in found
            .iter_mut()
            .flat_map(|violation| &mut violation.edits)
            .filter(|edit| in_template(edit))
        {
            *edit = as_stored(edit);
        }
    }
}
