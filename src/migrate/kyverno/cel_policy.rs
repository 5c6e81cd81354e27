//! Converts a ValidatingPolicy or a MutatingPolicy, which have nearly the same fields as a Rule.

use serde_json::Value;

use super::classic::STORED_OBJECTS;
use super::source::{Converted, Source};
use super::{rewrite, workloads};
use crate::migrate::conversion::{Conversion, Draft, Origin, is_empty, items, texts};
use crate::migrate::formula::Formula;

/// Converts a policy. Its exceptions are written in CEL, so they become match conditions.
pub fn convert(
    source: &Source,
    exceptions: &[&Source],
    conversion: &mut Conversion,
) -> Option<Converted> {
    source.has_shape(source.kind(), conversion).then_some(())?;
    let id = conversion.add(&Origin::of(source.document), draft(source, exceptions));
    Converted::new(source, None, source.spec(), id)
}

/// Says what has become of an exception for such policies.
pub fn report_exception(exception: &Source, converted: &[Converted], conversion: &mut Conversion) {
    if !exception.has_shape("CelPolicyException", conversion) {
        return;
    }
    let is_converted = |name: &Value| {
        converted
            .iter()
            .any(|it| it.rule.is_none() && it.policy.rsplit('/').next() == name.as_str())
    };
    let is_for_images = |it: &Value| {
        it["kind"]
            .as_str()
            .is_some_and(|it| it.ends_with("ImageValidatingPolicy"))
    };
    let references = items(&exception.spec()["policyRefs"]);
    match references.iter().find(|it| !is_converted(&it["name"])) {
        _ if references.iter().any(is_for_images) => conversion.refuse(
            exception.document,
            "a signer has no match conditions; write an Exception for image/signature",
        ),
        _ if has_values(exception) => conversion.refuse(
            exception.document,
            "it has images or allowedValues; put them into the Rule's params",
        ),
        Some(missing) => conversion.refuse(
            exception.document,
            &format!(
                "the policy {} is not among those that are converted",
                missing["name"]
            ),
        ),
        None => conversion.count(exception.document),
    }
}

/// Fails if a policy is not for Kubernetes objects.
pub fn require_kubernetes(spec: &Value) -> Result<(), String> {
    match spec["evaluation"]["mode"].as_str() {
        None | Some("Kubernetes") => Ok(()),
        Some(_) => Err("it checks something other than Kubernetes objects".to_owned()),
    }
}

fn draft(source: &Source, exceptions: &[&Source]) -> Result<Draft, String> {
    let spec = source.spec();
    require_kubernetes(spec)?;
    if !is_empty(&spec["targetMatchConstraints"]) {
        return Err(STORED_OBJECTS.to_owned());
    }
    let mut draft = Draft {
        action: action(source),
        constraints: spec["matchConstraints"].clone(),
        variables: items(&spec["variables"]).to_vec(),
        validations: items(&spec["validations"]).to_vec(),
        mutations: items(&spec["mutations"]).to_vec(),
        controllers: workloads::of_cel_policy(spec),
        ..source.draft(source.full_name())
    };
    if !draft.mutations.is_empty() && !std::mem::take(&mut draft.controllers).is_empty() {
        draft.checks_made_pods = true;
        draft.doubts.push(
            "mutates each new pod, and leaves the templates of workloads as they are".to_owned(),
        );
    }
    if spec["evaluation"]["mutateExisting"]["enabled"] == true {
        draft
            .differences
            .push("it does not change stored objects".to_owned());
    }
    if !is_empty(&spec["auditAnnotations"]) {
        draft
            .differences
            .push("its auditAnnotations are left out".to_owned());
    }
    name_every_operation(&mut draft);
    rewrite::add_conditions(&mut draft, &spec["matchConditions"]);
    rewrite::for_templates(&mut draft);
    for exception in exceptions.iter().filter(|it| !has_values(it)) {
        let is_for_it = |it: &Value| {
            it["name"] == source.document.name() && it["kind"] == source.document.kind.name()
        };
        if items(&exception.spec()["policyRefs"]).iter().any(is_for_it) {
            let conditions = items(&exception.spec()["matchConditions"]).iter();
            let holds = |it: &Value| {
                Formula::Term(format!(
                    "({})",
                    it["expression"].as_str().unwrap_or_default().trim()
                ))
            };
            draft.require(
                &format!("except-{}", exception.document.name()),
                Formula::all(conditions.map(holds)).negated(),
            );
        }
    }
    rewrite::for_lookups(&mut draft)?;
    workloads::add_resources(&mut draft);
    Ok(draft)
}

fn has_values(exception: &Source) -> bool {
    ["images", "allowedValues"]
        .iter()
        .any(|it| !is_empty(&exception.spec()[it]))
}

/// In a Rule, the operation `*` leaves out deletions.
fn name_every_operation(draft: &mut Draft) {
    let rules = draft
        .constraints
        .get_mut("resourceRules")
        .and_then(Value::as_array_mut);
    let is_aware = draft
        .validations
        .iter()
        .any(|it| it["expression"].to_string().contains("DELETE"));
    for rule in rules
        .into_iter()
        .flatten()
        .filter(|it| is_aware && texts(&it["operations"]) == ["*"])
    {
        rule["operations"] = ["CREATE", "UPDATE", "DELETE"].into();
    }
}

/// The action of a policy.
pub fn action(source: &Source) -> &'static str {
    let actions = texts(&source.spec()["validationActions"]);
    let is_off = source.spec()["evaluation"]["admission"]["enabled"] == false;
    match () {
        _ if is_off && source.kind() == "MutatingPolicy" => "Skip",
        _ if is_off => "Audit",
        _ if actions.is_empty() || actions.contains(&"Deny") => "Enforce",
        _ if actions.contains(&"Warn") => "Warn",
        _ => "Audit",
    }
}
