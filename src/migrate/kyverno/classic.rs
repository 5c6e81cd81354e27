//! Converts one rule of a Kyverno ClusterPolicy or Policy.

use serde_json::{Value, json};

use super::matching::Scope;
use super::source::Source;
use super::{actions, native, plain, rewrite, workloads};
use crate::migrate::conversion::{Draft, has_part, is_empty, items};
use crate::model::facts::Facts;
use crate::model::words::one_line;

/// Why a policy that generates objects is not converted.
pub const GENERATION: &str =
    "Plimsoll creates no objects; create them with your GitOps tool, or keep it in Kyverno";
/// Why a policy that changes stored objects is not converted.
pub const STORED_OBJECTS: &str =
    "Plimsoll changes only the object of a request; keep it in Kyverno";

/// The fields that have no form in a Rule, each with what to do about it.
const UNCONVERTED: [(&str, &str); 6] = [
    ("/generate", GENERATION),
    (
        "/imageExtractors",
        "it has imageExtractors; read those fields from the object instead",
    ),
    ("/mutate/targets", STORED_OBJECTS),
    (
        "/validate/assert",
        "it has an assertion tree; write that in CEL",
    ),
    (
        "/validate/manifests",
        "Plimsoll does not verify signed manifests; keep it in Kyverno",
    ),
    (
        "/validate/cel/paramKind",
        "it has a paramKind; read that object by a lookup, or copy it into params",
    ),
];

/// Drafts the Rule for the rule at this index, or returns why it cannot be converted.
pub fn draft(source: &Source, index: usize, crds: &Facts) -> Result<Draft, String> {
    let (spec, rules) = (source.spec(), items(&source.spec()["rules"]));
    let (rule, validate) = (&rules[index], &rules[index]["validate"]);
    let unconverted = UNCONVERTED
        .iter()
        .find(|it| rule.pointer(it.0).is_some_and(|it| !is_empty(it)));
    if let Some((_, reason)) = unconverted {
        return Err((*reason).to_owned());
    }
    if spec["applyRules"] == "One" && rules.len() > 1 {
        return Err(
            "with applyRules: One, it depends on the rules before it; give the rules \
            preconditions that exclude each other"
                .into(),
        );
    }
    let mutates = has_part(rule, "mutate");
    if mutates == has_part(rule, "validate") {
        return Err("it must have either validate or mutate".into());
    }

    let mut draft = source.draft(name(source, index));
    draft.action = match mutates {
        true if spec["admission"] == false => "Skip",
        true => "Enforce",
        false => actions::of_rule(spec, validate),
    };
    let mut body = native::Body::of(rule, &mut draft)?;
    let scope = Scope::of(source, rule, body.operations(), crds, &mut draft)?;
    let pattern = body.lone("pattern").filter(|_| scope.has("CREATE"));
    let merge = body
        .lone("patchStrategicMerge")
        .filter(|_| draft.controllers.is_empty());

    if validate["cel"].is_object() {
        scope.require(&mut draft, false);
        body.require(&mut draft, &scope);
        add_expressions(&mut draft, rule);
    } else if let Some(formula) =
        pattern.and_then(|it| plain::validation(it, scope.schema()?, !draft.controllers.is_empty()))
    {
        scope.require(&mut draft, false);
        let message = validate["message"]
            .as_str()
            .unwrap_or("it does not match the pattern");
        draft
            .validations
            .push(json!({"expression": formula.to_string(), "message": one_line(message)}));
        workloads::declare_templates(&mut draft);
    } else if let Some(mutation) = merge.and_then(|it| plain::mutation(it, scope.schema()?)) {
        scope.require(&mut draft, false);
        draft.mutations.push(mutation);
    } else {
        scope.require(&mut draft, true);
        body.add_to(&mut draft, &scope)?;
    }
    // The webhook's conditions see the request as it is, and never a template.
    draft
        .conditions
        .extend_from_slice(items(&spec["webhookConfiguration"]["matchConditions"]));
    workloads::add_resources(&mut draft);
    Ok(draft)
}

/// The name of a Rule. Mutations run in the order of those names, so they are numbered if their own
/// names are in another order.
pub fn name(source: &Source, index: usize) -> String {
    let (policy, rules) = (source.full_name(), items(&source.spec()["rules"]));
    let own = rules[index]["name"].as_str().unwrap_or_default();
    let mutations = rules.iter().filter(|it| has_part(it, "mutate"));
    match rules.len() {
        1 => policy,
        count if !mutations.is_sorted_by_key(|it| it["name"].as_str()) => {
            format!(
                "{policy}-{:0width$}-{own}",
                index + 1,
                width = count.to_string().len()
            )
        }
        _ => format!("{policy}-{own}"),
    }
}

fn add_expressions(draft: &mut Draft, rule: &Value) {
    let (validate, cel) = (&rule["validate"], &rule["validate"]["cel"]);
    let with_message = |written: &Value| {
        let mut validation = written.clone();
        if let Some(shared) = validate["message"]
            .as_str()
            .filter(|_| written["message"].is_null())
        {
            validation["message"] = one_line(shared).into();
        }
        validation
    };
    draft.validations = items(&cel["expressions"])
        .iter()
        .map(with_message)
        .collect();
    draft.variables = items(&cel["variables"]).to_vec();
    rewrite::add_conditions(draft, &rule["celPreconditions"]);
    rewrite::for_templates(draft);
    if !is_empty(&cel["auditAnnotations"]) {
        draft
            .differences
            .push("its auditAnnotations are left out".to_owned());
    }
    if validate["allowExistingViolations"] == false {
        draft
            .differences
            .push("an update is not denied for an existing violation".to_owned());
    }
}
