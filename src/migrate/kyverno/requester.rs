//! Converts the `subjects`, `roles` and `clusterRoles` of a filter.

use serde_json::{Value, json};

use crate::migrate::conversion::{Draft, items, texts};
use crate::migrate::formula::Formula;

const USER: &str = "request.userInfo.username";
const GROUPS: &str = "request.userInfo.groups";

/// A formula for each of those fields that the filter has. Roles are found through lookups.
pub fn of(filter: &Value, draft: &mut Draft) -> Vec<Formula> {
    let subjects = items(&filter["subjects"]);
    let mut parts = Vec::from_iter(
        (!subjects.is_empty()).then(|| Formula::any(subjects.iter().map(is_subject))),
    );
    let mut bindings = |name: &str| {
        let lookup = json!({
            "apiGroup": "rbac.authorization.k8s.io",
            "resource": name.to_lowercase(),
            "allNamespaces": true,
        });
        draft.lookups.insert(name.to_owned(), lookup);
        format!("lookups.{name}")
    };
    let roles = texts(&filter["roles"]);
    if !roles.is_empty() {
        let is_named = Formula::is_one_of(
            "binding.metadata.namespace + ':' + binding.roleRef.name",
            roles,
        );
        parts.push(is_bound(&bindings("roleBindings"), "Role", is_named));
    }
    let roles = texts(&filter["clusterRoles"]);
    if !roles.is_empty() {
        // Kyverno counts a ClusterRole even if it is bound only in some other namespace.
        let all = format!(
            "({} + {})",
            bindings("clusterRoleBindings"),
            bindings("roleBindings")
        );
        parts.push(is_bound(
            &all,
            "ClusterRole",
            Formula::is_one_of("binding.roleRef.name", roles),
        ));
    }
    parts
}

/// The name of the user that a subject means. `None` for a group.
pub fn user_name(subject: &Value) -> Option<String> {
    let text = |field: &str| subject[field].as_str().unwrap_or_default();
    match text("kind") {
        "Group" => None,
        "ServiceAccount" => Some(format!(
            "system:serviceaccount:{}:{}",
            text("namespace"),
            text("name")
        )),
        _ => Some(text("name").to_owned()),
    }
}

fn is_subject(subject: &Value) -> Formula {
    match user_name(subject) {
        Some(name) => Formula::is_like(USER, [&*name]),
        None => Formula::for_some(
            GROUPS,
            "group",
            Formula::is_like("group", subject["name"].as_str()),
        ),
    }
}

fn is_bound(bindings: &str, kind: &str, is_named: Formula) -> Formula {
    let namespace = "subject.?namespace.orValue(binding.metadata.?namespace.orValue(''))";
    let is_requester = Formula::Term(format!(
        "subject.kind == 'Group' ? subject.name in {GROUPS} : {USER} == \
         (subject.kind == 'User' ? '' : 'system:serviceaccount:' + {namespace} + ':') + \
         subject.name"
    ));
    let has_requester = Formula::for_some("binding.?subjects.orValue([])", "subject", is_requester);
    let is_it = Formula::all([
        Formula::is_one_of("binding.roleRef.kind", [kind]),
        is_named,
        has_requester,
    ]);
    Formula::for_some(bindings, "binding", is_it)
}
