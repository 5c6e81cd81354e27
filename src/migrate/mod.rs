//! `plimsoll migrate`: legacy PodSecurityPolicies and their RBAC in, Plimsoll's objects out.

mod coverage;
mod nearest;

use serde_json::{Value, json};

use crate::load::Loaded;
use crate::manifest::{Document, emit};
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;
use crate::model::words::listed;
use crate::policy::{API_VERSION, Resource};

pub struct Migration {
    pub yaml: String,
    pub warnings: Vec<String>,
}

pub fn migrate(documents: &[Document], loaded: &Loaded, excluded: &[String]) -> Migration {
    let mut yaml =
        "# RBAC is not repeated here. Roles and bindings that grant `use` keep working as they are.\n".to_owned();
    let (mut warnings, mut policies) = (Vec::new(), Vec::new());
    let coverage = coverage::Coverage::of(
        &loaded.facts.rbac,
        loaded
            .resources
            .keys()
            .filter(|key| key.0 == Kind::PodSecurityPolicy)
            .map(|key| &*key.1),
    );
    for document in documents
        .iter()
        .filter(|document| document.kind == Some(Kind::PodSecurityPolicy))
    {
        let name = document.name();
        let Some(Resource::SecurityPolicy(policy)) = loaded
            .resources
            .get(&(Kind::PodSecurityPolicy, name.to_owned()))
        else {
            continue;
        };
        if policies.contains(&name) {
            continue;
        }
        policies.push(name);
        let mut comments = nearest::describe(policy);
        comments.push(format!(
            "Granted to: {}.",
            listed(coverage.grantees.get(name).into_iter().flatten())
        ));
        yaml += &emit::document(&comments, &converted(document));
    }

    if policies.is_empty() {
        warnings.push(
            "the input holds no PodSecurityPolicy; pass the policies together with their roles and bindings".to_owned(),
        );
    } else if coverage.grantees.is_empty() {
        warnings.push("no binding in the input grants these policies, so no Policy enables them; pass their roles and bindings too".to_owned());
    } else {
        let mut spec = json!({});
        let mut comments = vec![
            "Where this applies, a pod that may use no policy is denied. To try it first, add `rules: {psp: Warn}`."
                .to_owned(),
        ];
        if coverage.everywhere.is_empty() {
            spec["namespaceSelector"] = json!({"matchExpressions": [{"key": NAMESPACE_NAME, "operator": "In", "values": coverage.namespaces}]});
        } else {
            comments.push(format!(
                "It selects every namespace, because of the cluster-wide grants to: {}.",
                listed(&coverage.everywhere)
            ));
        }
        let left_out: Vec<_> = coverage
            .namespaces
            .iter()
            .filter(|name| crate::engine::Snapshot::is_excluded(excluded, name))
            .collect();
        if !left_out.is_empty() {
            comments.push(format!(
                "Plimsoll judges no pod in {}, whatever a Policy says.",
                listed(left_out)
            ));
        }
        spec["podSecurityPolicy"] = json!({"enabled": true});
        yaml += &emit::document(
            &comments,
            &json!({"apiVersion": API_VERSION, "kind": "Policy", "metadata": {"name": "pod-security-policies"}, "spec": spec}),
        );
    }
    Migration { yaml, warnings }
}

/// The same spec and annotations, without what the old API server and its clients had added.
fn converted(document: &Document) -> Value {
    let old = document.root.to_value();
    let mut metadata = json!({"name": document.name()});
    // An add-on manager or Helm would take an object with these for its own.
    let is_foreign = |key: &str| {
        [
            "kubectl.kubernetes.io/",
            "meta.helm.sh/",
            "helm.sh/",
            "addonmanager.kubernetes.io/",
        ]
        .iter()
        .any(|prefix| key.starts_with(prefix))
    };
    for field in ["labels", "annotations"] {
        for (key, value) in old["metadata"][field]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !is_foreign(key))
        {
            metadata[field][key] = if value.is_null() {
                "".into()
            } else {
                value.clone()
            };
        }
    }
    json!({"apiVersion": API_VERSION, "kind": "PodSecurityPolicy", "metadata": metadata, "spec": old["spec"]})
}
