//! Converts the `match` of a constraint or a mutator.

use serde_json::{Value, json};

use crate::migrate::conversion::{Draft, allow_only, items, selector, texts};
use crate::migrate::formula::{Formula, REQUEST_NAMESPACE};
use crate::migrate::resources::Kinds;
use crate::model::facts::Facts;

/// The kinds that are sent to a subresource, with its group, its resources and its operation.
#[rustfmt::skip]
const OF_SUBRESOURCES: [(&str, &str, &[&str], &str); 5] = [
    ("PodAttachOptions", "", &["pods/attach"], "CONNECT"),
    ("PodExecOptions", "", &["pods/exec"], "CONNECT"),
    ("PodPortForwardOptions", "", &["pods/portforward"], "CONNECT"),
    ("Scale", "", &["replicationcontrollers/scale"], "UPDATE"),
    ("Scale", "apps", &["deployments/scale", "replicasets/scale", "statefulsets/scale"], "UPDATE"),
];

/// The kinds that are sent to a subresource which no Rule checks, each after its group.
const UNCHECKED: [(&str, &str); 6] = [
    ("", "Binding"),
    ("", "NodeProxyOptions"),
    ("", "PodProxyOptions"),
    ("", "ServiceProxyOptions"),
    ("authentication.k8s.io", "TokenRequest"),
    ("policy", "Eviction"),
];

/// What a constraint or a mutator applies to.
pub struct Match<'a> {
    pub written: &'a Value,
    /// The namespaces that Gatekeeper's `Config` exempts.
    pub exempt: Vec<&'a str>,
    /// The CEL for the object.
    pub object: &'a str,
}

impl Match<'_> {
    /// Gives a draft these `resourceRules`, and the selectors and conditions of the match.
    pub fn add_to(&self, draft: &mut Draft, mut rules: Vec<Value>) -> Result<(), String> {
        let written = self.written;
        #[rustfmt::skip]
        allow_only(written, &[
            "excludedNamespaces", "kinds", "labelSelector", "name", "namespaceSelector",
            "namespaces", "scope", "source",
        ])?;
        if written["source"] == "Generated" {
            return Err("it applies only to what an ExpansionTemplate generates".to_owned());
        }
        if matches!(written["scope"].as_str(), Some("Cluster" | "Namespaced")) {
            rules
                .iter_mut()
                .for_each(|rule| rule["scope"] = written["scope"].clone());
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
        let is_listed = |names| Formula::is_like(REQUEST_NAMESPACE, names);
        if let names @ [_, ..] = &texts(&written["namespaces"])[..] {
            if names.contains(&"kube-system") {
                draft
                    .differences
                    .push("it names kube-system, where no Rule runs".to_owned());
            }
            draft.require("namespaces", is_homeless().or(is_listed(names.to_vec())));
        }
        let excluded =
            is_listed([texts(&written["excludedNamespaces"]), self.exempt.clone()].concat());
        draft.require("excluded-namespaces", is_homeless().or(excluded.negated()));
        if let Some(name) = written["name"].as_str().filter(|name| !name.is_empty()) {
            let is_like = |field| {
                Formula::is_like(
                    &format!("{}.metadata.?{field}.orValue('')", self.object),
                    [name],
                )
            };
            let of_prefix = name.ends_with('*').then(|| is_like("generateName"));
            draft.require(
                "name",
                Formula::any([is_like("name")].into_iter().chain(of_prefix)),
            );
        }
        Ok(())
    }
}

/// Whether objects of a kind are sent to a subresource of another.
pub fn has_subresource(kinds: &Kinds) -> bool {
    ["", "*", "autoscaling"].contains(&kinds.group)
        && OF_SUBRESOURCES.iter().any(|it| it.0 == kinds.kind)
}

/// The `resourceRules` for some kinds.
pub fn resource_rules(
    all: &[Kinds],
    operations: &[&str],
    crds: &Facts,
    draft: &mut Draft,
) -> Vec<Value> {
    let mut rules = Vec::new();
    for kinds in all {
        let is_it = |&(group, kind)| kind == kinds.kind && [group, "*"].contains(&kinds.group);
        if UNCHECKED.iter().any(is_it) {
            let kind = kinds.kind;
            let difference = format!("it matches {kind}, whose subresource no Rule checks");
            draft.differences.push(difference);
        }
        let own = OF_SUBRESOURCES
            .iter()
            .filter(|it| has_subresource(kinds) && it.0 == kinds.kind);
        let mut of_kinds = Vec::from_iter(own.map(|(_, group, resources, operation)| {
            json!({
                "apiGroups": [group],
                "apiVersions": ["*"],
                "operations": [operation],
                "resources": resources,
            })
        }));
        if of_kinds.is_empty() {
            of_kinds.push(kinds.rule(operations, crds, draft));
        }
        of_kinds.retain(|it| !rules.contains(it));
        rules.extend(of_kinds);
    }
    rules
}

/// The kinds that a `match` names. A list that is left out means all.
pub fn matched_kinds(written: &Value) -> Vec<Kinds<'_>> {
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
