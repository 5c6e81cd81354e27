//! Roles and their bindings.

use crate::model::json::{List, Text, view};
use crate::model::labels::SelectorView;

view! {
    pub struct RoleObject<'a> {
        rules: List<RoleRule<'a>> = "rules",
        aggregation: Aggregation<'a> = "aggregationRule",
    }

    pub struct RoleRule<'a> {
        api_groups: List<Text<'a>> = "apiGroups",
        resources: List<Text<'a>> = "resources",
        verbs: List<Text<'a>> = "verbs",
        names: List<Text<'a>> = "resourceNames",
        urls: List<Text<'a>> = "nonResourceURLs",
    }

    pub struct Aggregation<'a> {
        selectors: List<SelectorView<'a>> = "clusterRoleSelectors",
    }

    pub struct BindingObject<'a> {
        role: Reference<'a> = "roleRef",
        subjects: List<Reference<'a>> = "subjects",
    }

    pub struct Reference<'a> {
        kind: Text<'a> = "kind",
        name: Text<'a> = "name",
        namespace: Text<'a> = "namespace",
    }
}
