//! Converts one constraint, with the CEL of its template or else with its Rego.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::matching::{Match, has_subresource, matched_kinds, resource_rules};
use super::setup::Setup;
use super::{inventory, library};
use crate::migrate::conversion::{Draft, allow_only, items, texts};
use crate::migrate::resources::Kinds;
use crate::model::apis;
use crate::model::defaults::default_by_schema;
use crate::model::words::listed;
use crate::rego::{Mistake, Place, Program, Reads};

/// The operations that Gatekeeper's webhook receives as it is installed.
const USUAL_OPERATIONS: [&str; 2] = ["CREATE", "UPDATE"];

/// Drafts the Rule for a constraint.
pub fn draft(constraint: &Value, setup: &Setup) -> Result<Draft, String> {
    let (spec, template) = (&constraint["spec"], setup.template(&constraint["kind"])?);
    allow_only(
        spec,
        &[
            "enforcementAction",
            "match",
            "parameters",
            "scopedEnforcementActions",
        ],
    )?;
    let [target] = items(&template["spec"]["targets"]) else {
        return Err("its template must have exactly one target".to_owned());
    };
    allow_only(target, &["code", "libs", "operations", "rego", "target"])?;
    let mut draft = Draft {
        name: constraint["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        description: template["metadata"]["annotations"]["description"]
            .as_str()
            .map(str::to_owned),
        action: action(spec)?,
        params: spec["parameters"].clone(),
        comments: library::advice(constraint["kind"].as_str().unwrap_or_default())
            .into_iter()
            .collect(),
        ..Draft::default()
    };
    let schema = &template["spec"]["crd"]["spec"]["validation"]["openAPIV3Schema"];
    default_by_schema(&mut draft.params, schema);

    let operations = operations(target, &mut draft)?;
    let object = match operations.contains(&"DELETE") {
        true => "(object == null ? oldObject : object)",
        false => "object",
    };
    // Gatekeeper prefers CEL too, and the field `rego` to an item of `code`.
    let form = |engine| {
        items(&target["code"])
            .iter()
            .find(|it| it["engine"] == engine)
            .map(|it| &it["source"])
    };
    let has_rego = |it: &&Value| it["rego"].as_str().is_some_and(|text| !text.is_empty());
    let reads = match (
        form("K8sNativeValidation"),
        Some(target).filter(has_rego).or(form("Rego")),
    ) {
        (Some(source), _) => add_cel(&mut draft, constraint, source, object).map(|()| None)?,
        (None, Some(source)) => Some(add_rego(&mut draft, source)?),
        (None, None) => return Err("its template has neither Rego nor CEL".to_owned()),
    };
    let (written, exempt) = (&spec["match"], setup.exempt_namespaces("webhook"));
    let mut kinds = matched_kinds(written);
    if let Some(reads) = &reads {
        inventory::add_lookups(&mut draft, reads, template, setup)?;
        kinds = narrowed(kinds, reads);
        note_idle_kinds(&mut draft, &kinds, reads);
    }
    let rules = resource_rules(&kinds, &operations, setup.crds, &mut draft);
    Match {
        written,
        exempt,
        object,
    }
    .add_to(&mut draft, rules)?;
    Ok(draft)
}

fn action(spec: &Value) -> Result<&'static str, String> {
    let is_at_admission = |scoped: &&Value| {
        let mut points = items(&scoped["enforcementPoints"]).iter();
        points.any(|it| {
            matches!(
                it["name"].as_str(),
                Some("*" | "validation.gatekeeper.sh" | "vap.k8s.io")
            )
        })
    };
    let actions: Vec<_> = match spec["enforcementAction"].as_str().unwrap_or("deny") {
        "scoped" => {
            let scoped = items(&spec["scopedEnforcementActions"])
                .iter()
                .filter(is_at_admission);
            scoped.filter_map(|it| it["action"].as_str()).collect()
        }
        one => vec![one],
    };
    match actions
        .iter()
        .find(|it| !["deny", "warn", "dryrun"].contains(it))
    {
        Some(other) => Err(format!("its enforcementAction {other:?} is unknown")),
        None if actions.contains(&"deny") => Ok("Enforce"),
        None if actions.contains(&"warn") => Ok("Warn"),
        None => Ok("Audit"),
    }
}

/// The operations that the template names, or else the usual ones.
fn operations<'a>(target: &'a Value, draft: &mut Draft) -> Result<Vec<&'a str>, String> {
    let mut listed = texts(&target["operations"]);
    if listed.is_empty() || listed.contains(&"*") {
        if listed.contains(&"*") || target.to_string().contains("DELETE") {
            let doubt = "does not check deletions; if Gatekeeper's webhook receives them, \
                add DELETE to the Rule's operations";
            draft.doubts.push(doubt.to_owned());
        }
        return Ok(USUAL_OPERATIONS.into());
    }
    if let Some(other) = listed
        .iter()
        .find(|it| !["CREATE", "UPDATE", "DELETE", "CONNECT"].contains(it))
    {
        return Err(format!("its template has the unknown operation {other:?}"));
    }
    // The kinds that are sent with CONNECT bring that operation with them.
    if listed != ["CONNECT"] {
        listed.retain(|it| *it != "CONNECT");
    }
    Ok(listed)
}

/// Returns what the Rego reads. Fails if it cannot be run.
fn add_rego(draft: &mut Draft, source: &Value) -> Result<Reads, String> {
    let modules = [source["rego"].as_str().unwrap_or_default()]
        .into_iter()
        .chain(texts(&source["libs"]));
    let program = Program::compile(modules.map(str::to_owned).collect(), &draft.params);
    let program = program.map_err(|Mistake { place, cause }| match place {
        Some(Place {
            module: 0, line, ..
        }) => format!("on line {line} of its template's Rego, {cause}"),
        Some(Place { module, line, .. }) => format!(
            "on line {line} of its template's libs[{}], {cause}",
            module - 1
        ),
        None => format!("its template's Rego {cause}"),
    })?;
    draft.rego = json!({"source": source["rego"]});
    if !items(&source["libs"]).is_empty() {
        draft.rego["libs"] = source["libs"].clone();
    }
    Ok(program.reads)
}

/// A constraint often matches every kind, and leaves the choice to its Rego.
fn narrowed<'a>(all: Vec<Kinds<'a>>, reads: &'a Reads) -> Vec<Kinds<'a>> {
    let Some(checked) = reads.checked_kinds().filter(|it| !it.is_empty()) else {
        return all;
    };
    let narrow = |kinds: Kinds<'a>| match kinds.kind {
        "*" => Vec::from_iter(
            checked
                .iter()
                .map(|kind| Kinds { kind, ..kinds })
                .filter(Kinds::may_exist),
        ),
        _ => vec![kinds],
    };
    Some(Vec::from_iter(all.iter().copied().flat_map(narrow)))
        .filter(|it| !it.is_empty())
        .unwrap_or(all)
}

/// Notes the built-in kinds in which the Rego finds nothing in any version that a cluster serves,
/// as that of a check for removed APIs does. The webhook need not receive those.
fn note_idle_kinds(draft: &mut Draft, all: &[Kinds], reads: &Reads) {
    let can_check = |kinds: &Kinds| {
        let mut versions =
            apis::served_by_any_release(kinds.kind).filter(|it| apis::group_of(it) == kinds.group);
        versions.any(|it| reads.can_check(it, kinds.kind))
    };
    let is_idle = |it: &&Kinds| {
        it.is_of_built_in_group() && it.kind != "*" && !has_subresource(it) && !can_check(it)
    };
    let idle = Vec::from_iter(all.iter().filter(is_idle));
    if !idle.is_empty() {
        let names = listed(BTreeSet::from_iter(idle.iter().map(|it| it.kind)));
        draft.doubts.push(format!(
            "can find nothing in the versions of {names} that a cluster \
            serves, so for those it is of use only in plimsoll check"
        ));
    }
    draft.idle_resources = idle
        .iter()
        .map(|it| (it.group.to_owned(), apis::plural_of(it.kind)))
        .collect();
}

/// Gatekeeper gives every template two variables, and the whole constraint as `params`.
fn add_cel(
    draft: &mut Draft,
    constraint: &Value,
    source: &Value,
    object: &str,
) -> Result<(), String> {
    #[rustfmt::skip]
    allow_only(source, &[
        "failurePolicy", "generateVAP", "matchCondition", "matchConditions", "validations",
        "variables",
    ])?;
    if !items(&source["matchConditions"]).is_empty() {
        let difference = "its template has matchConditions, which Gatekeeper ignores, \
            since its key is matchCondition; the Rule ignores them too";
        draft.differences.push(difference.to_owned());
    }
    draft.ignores_errors = source["failurePolicy"] == "Ignore";
    draft.validations = items(&source["validations"]).to_vec();
    let of_parameters = if reads_whole_constraint(source) {
        let (name, mut spec) = (&constraint["metadata"]["name"], constraint["spec"].clone());
        spec["parameters"] = draft.params.take();
        draft.params =
            json!({"kind": constraint["kind"], "metadata": {"name": name}, "spec": spec});
        "params.spec.parameters"
    } else {
        "params"
    };
    let given = [("anyObject", object), ("params", of_parameters)];
    draft.variables = given
        .map(|(name, it)| json!({"name": name, "expression": it}))
        .to_vec();
    draft
        .variables
        .extend_from_slice(items(&source["variables"]));

    // Match conditions cannot read variables, so Gatekeeper's two variables are inlined.
    for condition in items(&source["matchCondition"]) {
        let written = condition["expression"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let inline = |text: String, (name, value): &(&str, &str)| {
            text.replace(&format!("variables.{name}"), value)
        };
        let expression = given.iter().fold(written, inline);
        draft
            .conditions
            .push(json!({"name": condition["name"], "expression": expression}));
    }
    Ok(())
}

fn reads_whole_constraint(source: &Value) -> bool {
    let text = source.to_string().replace("\\n", " ");
    let is_in_name = |letter: char| letter == '.' || letter.is_alphanumeric();
    let mut uses = text.match_indices("params.");
    uses.any(|(at, _)| !text[..at].ends_with(is_in_name))
}
