//! Converts one rule of a Kyverno ClusterPolicy or Policy.

use serde_json::{Value, json};

use super::{matching, message, pattern};
use crate::migrate::conversion::{Draft, allow_only, items, texts};
use crate::migrate::formula::{Formula, REQUEST_NAMESPACE};
use crate::model::facts::Facts;

/// Drafts the Rule for one Kyverno rule, or returns why it cannot be converted. `home` is the
/// namespace that the policy is confined to.
pub fn draft(
    policy: &Value,
    rule: &Value,
    home: Option<&str>,
    crds: &Facts,
) -> Result<Draft, String> {
    let (spec, validate) = (&policy["spec"], &rule["validate"]);
    refuse_what_has_no_form(spec, rule)?;
    let has_siblings = items(&spec["rules"]).len() > 1;
    let names = [
        home,
        policy["metadata"]["name"].as_str(),
        rule["name"].as_str().filter(|_| has_siblings),
    ];
    let mut draft = Draft {
        name: Vec::from_iter(names.into_iter().flatten()).join("-"),
        description: message::description(policy),
        action: action(spec, validate),
        ..Draft::default()
    };
    if let Some(home) = home {
        draft.require("namespace", Formula::is_one_of(REQUEST_NAMESPACE, [home]));
    }
    matching::add(&mut draft, policy, rule, crds)?;
    draft.require("preconditions", preconditions(&rule["preconditions"])?);

    match validate.get("cel") {
        Some(cel) => add_expressions(&mut draft, cel, rule, spec)?,
        None => add_pattern(&mut draft, validate)?,
    }
    let overrides = [
        &spec["validationFailureActionOverrides"],
        &validate["failureActionOverrides"],
    ];
    if overrides.iter().any(|it| !items(it).is_empty()) {
        let advice =
            "its action is the same in all namespaces; override it by a Policy with a selector";
        draft.differences.push(advice.to_owned());
    }
    if validate["allowExistingViolations"] == false {
        draft
            .differences
            .push("an update is not denied for an existing violation".to_owned());
    }
    Ok(draft)
}

fn refuse_what_has_no_form(spec: &Value, rule: &Value) -> Result<(), String> {
    if rule["validate"].get("podSecurity").is_some() {
        return Err(
            "the built-in pss rules do that job, with podSecurity.enforce in a Policy".into(),
        );
    }
    if spec["applyRules"] == "One" && items(&spec["rules"]).len() > 1 {
        return Err("with applyRules: One, it depends on the rules before it".into());
    }
    #[rustfmt::skip]
    allow_only(rule, &[
        "celPreconditions", "exclude", "match", "name", "preconditions", "reportProperties",
        "skipBackgroundRequests", "validate",
    ])?;
    // Even an empty `deny` denies, and `allow_only` would accept an empty field.
    if rule["validate"].get("deny").is_some() {
        return Err("a Rule has nothing like deny; write its conditions in CEL".into());
    }
    #[rustfmt::skip]
    allow_only(&rule["validate"], &[
        "allowExistingViolations", "anyPattern", "cel", "failureAction", "failureActionOverrides",
        "message", "pattern",
    ])?;
    Ok(())
}

fn action(spec: &Value, validate: &Value) -> &'static str {
    let written = validate["failureAction"]
        .as_str()
        .or(spec["validationFailureAction"].as_str());
    match written {
        _ if spec["admission"] == false => "Audit",
        Some("Enforce" | "enforce") => "Enforce",
        _ if spec["emitWarning"] == true => "Warn",
        _ => "Audit",
    }
}

/// Converts a rule's preconditions. Only preconditions on `request.operation` are supported.
fn preconditions(written: &Value) -> Result<Formula, String> {
    let each = |list: &Value| {
        items(list)
            .iter()
            .map(precondition)
            .collect::<Result<Vec<_>, _>>()
    };
    let (all, any) = match written {
        Value::Array(_) => (each(written)?, Vec::new()),
        _ => (each(&written["all"])?, each(&written["any"])?),
    };
    let has_any = !any.is_empty();
    Ok(Formula::all(
        all.into_iter().chain(has_any.then(|| Formula::any(any))),
    ))
}

fn precondition(written: &Value) -> Result<Formula, String> {
    let key = written["key"].as_str().unwrap_or_default().replace(' ', "");
    let is_operation = [
        "{{request.operation}}",
        "{{request.operation||'BACKGROUND'}}",
    ]
    .contains(&&*key);
    let values = written["value"]
        .as_str()
        .map_or(texts(&written["value"]), |one| vec![one]);
    let names_deletion = values.contains(&"DELETE");
    let is_listed = Formula::is_like("request.operation", values);
    match written["operator"].as_str().filter(|_| is_operation) {
        Some("Equals" | "In" | "AnyIn" | "AllIn") if names_deletion => {
            Err("its preconditions ask for a deletion, which migrate does not convert".to_owned())
        }
        Some("Equals" | "In" | "AnyIn" | "AllIn") => Ok(is_listed),
        Some("NotEquals" | "NotIn" | "AnyNotIn" | "AllNotIn") => Ok(is_listed.negated()),
        _ => Err("its preconditions are in JMESPath; write them as matchConditions".to_owned()),
    }
}

fn add_expressions(
    draft: &mut Draft,
    cel: &Value,
    rule: &Value,
    spec: &Value,
) -> Result<(), String> {
    allow_only(
        cel,
        &["auditAnnotations", "expressions", "generate", "variables"],
    )?;
    draft
        .conditions
        .extend_from_slice(items(&rule["celPreconditions"]));
    draft.variables = items(&cel["variables"]).to_vec();
    for written in items(&cel["expressions"]) {
        let mut validation = written.clone();
        let lacks_message = written.is_object() && written["message"].is_null();
        if let Some(shared) = rule["validate"]["message"]
            .as_str()
            .filter(|_| lacks_message)
        {
            validation["message"] = json!(shared);
        }
        draft.validations.push(validation);
    }
    if [spec, &spec["webhookConfiguration"]]
        .iter()
        .any(|it| it["failurePolicy"] == "Ignore")
    {
        draft
            .differences
            .push("an expression that fails is a finding, and is not ignored".to_owned());
    }
    if !items(&cel["auditAnnotations"]).is_empty() {
        draft
            .differences
            .push("its auditAnnotations are left out".to_owned());
    }
    Ok(())
}

fn add_pattern(draft: &mut Draft, validate: &Value) -> Result<(), String> {
    let patterns = match validate.get("pattern") {
        Some(one) => vec![one.clone()],
        None => Vec::from_iter(items(&validate["anyPattern"]).iter().map(with_floats)),
    };
    if patterns.is_empty() {
        return Err("it has no cel, pattern or anyPattern".to_owned());
    }
    let mut validation = json!({"expression": pattern::allows(&patterns)?.to_string()});
    let written = validate["message"].as_str();
    message::set(
        &mut validation,
        written.unwrap_or("it does not match the pattern"),
        draft,
    );
    draft.validations.push(validation);
    Ok(())
}

/// Kyverno reads the numbers in `anyPattern` as floats, so they also match strings such as `"1.0"`.
fn with_floats(pattern: &Value) -> Value {
    match pattern {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(with_floats).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, it)| (key.clone(), with_floats(it)))
            .collect(),
        other => other.clone(),
    }
}
