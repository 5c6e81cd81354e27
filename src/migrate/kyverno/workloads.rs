//! Kyverno extends a rule for pods to the pod templates of workloads, as they are written. A Rule
//! would by default check the pods that a workload creates, which have more labels, an owner and
//! more defaults. So a converted Rule matches the workloads, and its expressions find the template.

use serde_json::{Value, json};

use super::block::Block;
use super::kinds::{self, Selected};
use super::source::Source;
use crate::migrate::conversion::{Draft, is_empty, items, texts};
use crate::model::kind::Kind;

/// The annotation that lists the workload kinds to which a policy is extended.
pub const AUTOGEN: &str = "pod-policies.kyverno.io/autogen-controllers";

/// The workload kinds to which Kyverno can extend a rule for pods.
pub static CONTROLLERS: [Kind; 7] = [
    Kind::ReplicationController,
    Kind::DaemonSet,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::CronJob,
    Kind::Job,
];

/// Each input that may be a workload, and the CEL for the variable that holds its pod or template.
pub const TEMPLATES: [(&str, &str); 2] = [
    ("object", "variables.podOrTemplate"),
    ("oldObject", "variables.oldPodOrTemplate"),
];

/// The workload kinds to which Kyverno extends a rule for pods that has this `exclude`.
pub fn of_rule(
    source: &Source,
    excluded: &Block,
    draft: &mut Draft,
) -> Result<Vec<&'static Kind>, String> {
    let spared = excluded
        .filters
        .iter()
        .map(|it| kinds::of(&it["resources"]));
    let spared = spared.collect::<Result<Vec<_>, _>>()?.concat();
    let spares_only_others = !spared.is_empty() && !spared.iter().any(Selected::is_pod);
    if spares_only_others
        || !items(&source.spec()["rules"])
            .iter()
            .all(lets_policy_extend)
    {
        return Ok(Vec::new());
    }
    let annotations = &source.whole["metadata"]["annotations"];
    let listed = annotations[AUTOGEN].as_str().unwrap_or("all");
    let is_known = |name: &&str| {
        ["all", "none"].contains(name) || CONTROLLERS.iter().any(|it| it.name() == *name)
    };
    for name in listed.split(',').filter(|it| !is_known(it)) {
        draft.doubts.push(format!(
            "is not extended to {name:?}, which is not the exact name of a built-in workload kind"
        ));
    }
    let is_listed = |kind: &&Kind| match kind {
        Kind::CronJob => listed.contains("CronJob") || listed.contains("all"),
        _ => listed == "all" || listed.split(',').any(|it| it == kind.name()),
    };
    Ok(CONTROLLERS.iter().filter(is_listed).collect())
}

/// The workload kinds to which Kyverno extends a ValidatingPolicy or a MutatingPolicy.
pub fn of_cel_policy(spec: &Value) -> Vec<&'static Kind> {
    let constraints = &spec["matchConstraints"];
    let [rule] = items(&constraints["resourceRules"]) else {
        return Vec::new();
    };
    let is_only_for_pods = [
        ("apiGroups", ""),
        ("apiVersions", "v1"),
        ("resources", "pods"),
    ]
    .iter()
    .all(|(name, it)| rule[name] == json!([it]))
        && is_empty(&rule["resourceNames"])
        && [
            "excludeResourceRules",
            "namespaceSelector",
            "objectSelector",
        ]
        .iter()
        .all(|it| is_empty(&constraints[it]));
    let listed = spec["autogen"]["podControllers"]
        .get("controllers")
        .map(texts);
    let is_listed = |kind: &&Kind| {
        is_only_for_pods && listed.as_ref().is_none_or(|it| it.contains(&kind.plural()))
    };
    CONTROLLERS[1..].iter().filter(is_listed).collect()
}

/// Makes a draft for pods also match the workloads in its `controllers`.
pub fn add_resources(draft: &mut Draft) {
    let Some(Value::Array(rules)) = draft.constraints.get_mut("resourceRules") else {
        return;
    };
    for kinds in draft
        .controllers
        .chunk_by(|left, right| left.group() == right.group())
    {
        let mut rule = rules[0].clone();
        rule["apiGroups"] = json!([kinds[0].group()]);
        rule["resources"] = kinds.iter().map(|kind| kind.plural()).collect();
        rules.push(rule);
    }
}

/// The CEL for an input's pod template, or for the input itself if it has none.
pub fn template_of(input: &str) -> String {
    format!("{input}.?spec.?jobTemplate.orValue({input}).?spec.?template.orValue({input})")
}

/// Declares those variables of `TEMPLATES` that the draft's expressions read.
pub fn declare_templates(draft: &mut Draft) {
    for (input, variable) in TEMPLATES {
        if draft
            .variables
            .iter()
            .chain(&draft.validations)
            .any(|it| it.to_string().contains(variable))
        {
            let name = variable.trim_start_matches("variables.");
            draft
                .variables
                .insert(0, json!({"name": name, "expression": template_of(input)}));
        }
    }
}

/// Whether this rule lets Kyverno extend a policy for pods to workloads. Kyverno extends the policy
/// only if every rule does.
fn lets_policy_extend(rule: &Value) -> bool {
    let mut patches = items(&rule["mutate"]["foreach"])
        .iter()
        .chain([&rule["mutate"]]);
    let mut filters = ["match", "exclude"]
        .into_iter()
        .flat_map(|it| Block::of(&rule[it]).filters);
    let is_general = |filter: &Value| {
        let resources = &filter["resources"];
        let kinds = texts(&resources["kinds"]);
        let is_mixed =
            kinds.len() > 1 && kinds.iter().any(|it| it.rsplit('/').next() == Some("Pod"));
        !is_mixed
            && ["name", "names", "selector", "annotations"]
                .iter()
                .all(|it| resources[it].is_null())
    };
    is_empty(&rule["generate"])
        && patches.all(|it| it["patchesJson6902"].is_null())
        && filters.all(is_general)
}
