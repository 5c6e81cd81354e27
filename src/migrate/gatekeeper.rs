//! Converts Gatekeeper's constraints to Rules, if their templates have a CEL form.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::conversion::{Conversion, Draft, Origin, allow_only, items, selector, texts};
use super::formula::{Formula, REQUEST_NAMESPACE};
use super::gatekeeper_library::advice;
use super::resources::{Kinds, ONLY_WRITES, OPERATIONS};
use crate::manifest::Document;
use crate::model::defaults::default_by_schema;
use crate::model::facts::Facts;
use crate::model::json::decode_value;

const TEMPLATES: &str = "templates.gatekeeper.sh";
const CONSTRAINTS: &str = "constraints.gatekeeper.sh";

/// Converts each constraint among the documents to a Rule. `crds` has the CRDs among them.
pub fn convert(documents: &[Document], crds: &Facts) -> Conversion {
    let whole = |document: &Document| decode_value(&document.json).unwrap_or_default();
    let templates = documents
        .iter()
        .filter(|it| it.kind.group() == TEMPLATES)
        .map(whole);
    let kind_of = |template: &Value| {
        Some(
            template
                .pointer("/spec/crd/spec/names/kind")?
                .as_str()?
                .to_owned(),
        )
    };
    let templates: BTreeMap<_, _> = templates
        .filter_map(|it| Some((kind_of(&it)?, it)))
        .collect();

    let mut conversion = Conversion::default();
    for document in documents {
        match document.kind.group() {
            TEMPLATES => {}
            CONSTRAINTS => {
                let template = templates.get(document.kind.name());
                let template =
                    template.ok_or("its ConstraintTemplate is not among the input".to_owned());
                let draft = template.and_then(|it| draft(&whole(document), it, crds));
                conversion.add(&Origin::of(document), draft);
            }
            "config.gatekeeper.sh" => {
                conversion.refuse(
                    document,
                    "list the namespaces that it excludes in the chart's excludeNamespaces",
                );
            }
            "expansion.gatekeeper.sh" => {
                conversion.refuse(
                    document,
                    "to have workloads checked, remove workloads: false from the Rules",
                );
            }
            "mutations.gatekeeper.sh" => conversion.refuse(document, "a Rule changes no object"),
            _ => {}
        }
    }
    conversion
}

fn draft(constraint: &Value, template: &Value, crds: &Facts) -> Result<Draft, String> {
    let targets = items(&template["spec"]["targets"]);
    let mut forms = targets.iter().flat_map(|target| items(&target["code"]));
    let Some(Value::Object(form)) = forms.find(|it| it["engine"] == "K8sNativeValidation") else {
        let kind = constraint["kind"].as_str().unwrap_or_default();
        return Err(format!("its template has only Rego; {}", advice(kind)));
    };
    let source = form.get("source").unwrap_or(&Value::Null);
    let spec = &constraint["spec"];
    allow_only(
        source,
        &[
            "failurePolicy",
            "generateVAP",
            "matchConditions",
            "validations",
            "variables",
        ],
    )?;
    allow_only(
        spec,
        &[
            "enforcementAction",
            "match",
            "parameters",
            "scopedEnforcementActions",
        ],
    )?;

    let mut draft = Draft {
        name: constraint["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        description: template["metadata"]["annotations"]["description"]
            .as_str()
            .map(str::to_owned),
        action: action(spec)?,
        validations: items(&source["validations"]).to_vec(),
        ..Draft::default()
    };
    let operations = operations(targets, &mut draft)?;
    add_match(&mut draft, &spec["match"], &operations, crds)?;
    add_inputs(&mut draft, constraint, template, source);
    if source["failurePolicy"] == "Ignore" {
        draft
            .differences
            .push("an expression that fails is a finding, and is not ignored".to_owned());
    }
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

/// The operations that the template applies to and that a Rule can check.
fn operations(targets: &[Value], draft: &mut Draft) -> Result<Vec<&'static str>, String> {
    let listed = Vec::from_iter(targets.iter().flat_map(|it| texts(&it["operations"])));
    let is_listed = |it: &&str| listed.is_empty() || listed.contains(it) || listed.contains(&"*");
    let checked = Vec::from_iter(OPERATIONS.into_iter().filter(is_listed));
    if checked.is_empty() {
        return Err(format!("its template is only for {}", listed.join(" and ")));
    }
    if listed.iter().any(|it| !OPERATIONS.contains(it)) {
        draft.differences.push(ONLY_WRITES.to_owned());
    }
    Ok(checked)
}

fn add_match(
    draft: &mut Draft,
    written: &Value,
    operations: &[&str],
    crds: &Facts,
) -> Result<(), String> {
    #[rustfmt::skip]
    allow_only(written, &[
        "excludedNamespaces", "kinds", "labelSelector", "name", "namespaceSelector", "namespaces",
        "scope", "source",
    ])?;
    if written["source"] == "Generated" {
        return Err("it checks only what an ExpansionTemplate generates".to_owned());
    }
    let mut rules = Vec::new();
    for kinds in matched_kinds(written) {
        let mut rule = kinds.rule(operations, crds, draft);
        if matches!(written["scope"].as_str(), Some("Cluster" | "Namespaced")) {
            rule["scope"] = written["scope"].clone();
        }
        rules.push(rule);
    }
    draft.constraints = json!({"resourceRules": rules});
    for (theirs, ours) in [
        ("namespaceSelector", "namespaceSelector"),
        ("labelSelector", "objectSelector"),
    ] {
        if !selector(&written[theirs])?.is_empty() {
            draft.constraints[ours] = written[theirs].clone();
        }
    }

    // In Gatekeeper, neither list of namespaces excludes a cluster-scoped object.
    let is_homeless = || Formula::is_one_of(REQUEST_NAMESPACE, [""]);
    let is_listed = |list: &str| Formula::is_like(REQUEST_NAMESPACE, texts(&written[list]));
    if !items(&written["namespaces"]).is_empty() {
        draft.require("namespaces", is_homeless().or(is_listed("namespaces")));
    }
    if !items(&written["excludedNamespaces"]).is_empty() {
        draft.require(
            "excluded-namespaces",
            is_homeless().or(is_listed("excludedNamespaces").negated()),
        );
    }
    if let Some(name) = written["name"].as_str().filter(|name| !name.is_empty()) {
        draft.require("name", Formula::is_like("object.metadata.name", [name]));
    }
    Ok(())
}

/// The kinds that a constraint's `match` names. A list that is left out means all.
fn matched_kinds(written: &Value) -> Vec<Kinds<'_>> {
    fn or_any(list: &Value) -> Vec<&str> {
        Some(texts(list))
            .filter(|it| !it.is_empty())
            .unwrap_or(vec!["*"])
    }
    let entries = match items(&written["kinds"]) {
        [] => &[Value::Null],
        some => some,
    };
    let mut all = Vec::new();
    for entry in entries {
        for group in or_any(&entry["apiGroups"]) {
            let kinds = or_any(&entry["kinds"]).into_iter();
            all.extend(kinds.map(|kind| Kinds {
                group,
                version: "*",
                kind,
            }));
        }
    }
    // Two groups and two kinds are usually meant as two pairs, and not as four.
    let is_meant = |kinds: &Kinds| {
        let has_home = |other: &Kinds| other.kind == kinds.kind && other.may_exist();
        kinds.may_exist() || !all.iter().any(has_home)
    };
    all.iter().copied().filter(is_meant).collect()
}

/// Gatekeeper gives every template two variables, and the whole constraint as `params`.
fn add_inputs(draft: &mut Draft, constraint: &Value, template: &Value, source: &Value) {
    let mut parameters = constraint["spec"]["parameters"].clone();
    default_by_schema(
        &mut parameters,
        &template["spec"]["crd"]["spec"]["validation"]["openAPIV3Schema"],
    );
    let of_parameters = if reads_whole_constraint(source) {
        let name = &constraint["metadata"]["name"];
        draft.params = json!({
            "kind": constraint["kind"],
            "metadata": {"name": name},
            "spec": constraint["spec"],
        });
        draft.params["spec"]["parameters"] = parameters;
        "params.spec.parameters"
    } else {
        draft.params = parameters;
        "params"
    };
    let given = [("anyObject", "object"), ("params", of_parameters)];
    draft.variables = given
        .map(|(name, it)| json!({"name": name, "expression": it}))
        .to_vec();
    draft
        .variables
        .extend_from_slice(items(&source["variables"]));

    // Match conditions cannot read variables, so Gatekeeper's two variables are inlined.
    for condition in items(&source["matchConditions"]) {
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
}

fn reads_whole_constraint(source: &Value) -> bool {
    let text = source.to_string().replace("\\n", " ");
    let is_in_name = |letter: char| letter == '.' || letter.is_alphanumeric();
    let mut uses = text.match_indices("params.");
    uses.any(|(at, _)| !text[..at].ends_with(is_in_name))
}
