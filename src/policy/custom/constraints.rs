//! Which requests a Rule or an admission policy is for.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::json::{FieldError, Path};
use crate::model::labels::Selector;
use crate::model::words::listed;
use crate::policy::fields::{Checked, require};
use crate::policy::selector::LabelSelector;

/// The subresources of a pod that have the operation CONNECT.
pub const CONNECTIONS: [&str; 3] = ["attach", "exec", "portforward"];

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct MatchResources {
    /// A request must match one of these.
    #[serde(default)]
    resource_rules: Vec<ResourceRule>,
    /// A request that matches one of these is left out.
    #[serde(default)]
    exclude_resource_rules: Vec<ResourceRule>,
    /// Matches the labels of the object's namespace. For a Namespace, it matches its own labels.
    namespace_selector: Option<LabelSelector>,
    /// Matches the labels of the object. An update matches if the old or the new object does.
    object_selector: Option<LabelSelector>,
    /// Whether other versions of a resource match too. Default: Equivalent.
    match_policy: Option<MatchPolicy>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct ResourceRule {
    /// API groups, where "" is the core one and "*" any.
    pub api_groups: Vec<String>,
    /// Versions, such as v1, or "*".
    pub api_versions: Vec<String>,
    /// The operations to match. In a Rule, "*" does not include DELETE.
    pub operations: Vec<Operation>,
    /// Resource names in the plural, such as deployments or pods/exec.
    pub resources: Vec<String>,
    /// The names of the objects. Default: any.
    #[serde(default)]
    resource_names: Vec<String>,
    /// Whether to match cluster-scoped or namespaced resources. Default: "*".
    scope: Option<RuleScope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Connect,
    #[serde(rename = "*")]
    Any,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
enum RuleScope {
    Cluster,
    Namespaced,
    #[serde(rename = "*")]
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
enum MatchPolicy {
    Exact,
    Equivalent,
}

/// The attributes of a request that a `ResourceRule` is matched against.
#[derive(Clone)]
pub struct AdmissionAttributes<'a> {
    pub group: &'a str,
    /// The version in which the object was sent.
    pub version: Cow<'a, str>,
    /// The version that the client used, if the API server converted the object from it.
    pub requested_version: Option<String>,
    /// The plural name of the resource. There are several only if the plural has to be guessed.
    pub plurals: Vec<Cow<'a, str>>,
    pub subresource: &'a str,
    pub operation: Operation,
    pub name: &'a str,
    pub is_namespaced: bool,
}

/// The compiled `matchConstraints` of a Rule or an admission policy, or the `matchResources` of a
/// binding.
#[derive(Debug, Default)]
pub struct Constraints {
    /// An empty list matches any resource, as in a binding.
    pub rules: Vec<ResourceRule>,
    exclusions: Vec<ResourceRule>,
    pub namespace_selector: Selector,
    pub object_selector: Selector,
    is_exact: bool,
}

impl<'a> AdmissionAttributes<'a> {
    /// Records that the request's object was converted to another API version.
    pub fn convert_to(&mut self, version: &'a str) {
        let before = std::mem::replace(&mut self.version, version.into());
        self.requested_version.get_or_insert(before.into_owned());
    }
}

impl MatchResources {
    /// Validates the resource rules and compiles the selectors. An error's path is relative to the
    /// `matchConstraints` or `matchResources` field.
    pub fn compile(self) -> Result<Constraints, FieldError> {
        let lists = [
            ("resourceRules", &self.resource_rules),
            ("excludeResourceRules", &self.exclude_resource_rules),
        ];
        for (field, rules) in lists {
            for (index, rule) in rules.iter().enumerate() {
                let place = Path::from(field).index(index);
                rule.validate().map_err(|error| error.below(&place))?;
            }
        }
        let namespace_selector = self.namespace_selector.unwrap_or_default();
        let object_selector = self.object_selector.unwrap_or_default();
        Ok(Constraints {
            rules: self.resource_rules,
            exclusions: self.exclude_resource_rules,
            namespace_selector: namespace_selector.compile("namespaceSelector")?,
            object_selector: object_selector.compile("objectSelector")?,
            is_exact: self.match_policy == Some(MatchPolicy::Exact),
        })
    }
}

impl Constraints {
    /// Whether some resource rule lists this API group by name, and not only through `*`.
    pub fn name_group(&self, group: &str) -> bool {
        let mut groups = self.rules.iter().flat_map(|rule| &rule.api_groups);
        groups.any(|own| own == group)
    }

    /// Whether every resource that is listed is one of these.
    pub fn match_only(&self, plurals: &[&str]) -> bool {
        let mut listed = self.rules.iter().flat_map(ResourceRule::split_resources);
        listed.all(|(plural, _)| plurals.contains(&plural))
    }

    /// Whether some resource rule matches the request's resource, for any operation or subresource.
    pub fn name_resource(&self, attributes: &AdmissionAttributes) -> bool {
        self.rules
            .iter()
            .any(|rule| rule.names_resource(attributes))
    }

    /// Whether the selectors and the `resourceNames` of both could match one object.
    pub fn overlap(&self, other: &Self) -> bool {
        let share_a_name = |own: &ResourceRule, theirs: &ResourceRule| {
            let (own, theirs) = (&own.resource_names, &theirs.resource_names);
            own.is_empty() || theirs.is_empty() || own.iter().any(|it| theirs.contains(it))
        };
        self.namespace_selector.overlaps(&other.namespace_selector)
            && self.object_selector.overlaps(&other.object_selector)
            && self
                .rules
                .iter()
                .any(|own| other.rules.iter().any(|it| share_a_name(own, it)))
    }

    /// Whether some resource rule lists this subresource, such as `scale`, by name.
    pub fn name_subresource(&self, subresource: &str) -> bool {
        let mut resources = self.rules.iter().flat_map(ResourceRule::split_resources);
        resources.any(|(_, own)| own == subresource)
    }

    /// Whether the resource rules match the request. The label selectors are not considered.
    /// `is_served` says whether the request's resource is also served in a given version.
    pub fn matches(
        &self,
        attributes: &AdmissionAttributes,
        is_served: impl Fn(&str) -> bool,
    ) -> bool {
        let is_included = self.rules.is_empty() || self.any_of(&self.rules, attributes, &is_served);
        is_included && !self.exclude(attributes, is_served)
    }

    /// Whether some resource rule matches such a request for an object of some name.
    pub fn may_match(&self, attributes: &AdmissionAttributes) -> bool {
        self.rules.iter().any(|rule| {
            let name = rule.resource_names.first().map_or("", String::as_str);
            rule.covers(&AdmissionAttributes {
                name,
                ..attributes.clone()
            })
        })
    }

    /// Like `matches`, for a deletion. Only the resource rules that list DELETE by name count.
    pub fn match_deletion(
        &self,
        attributes: &AdmissionAttributes,
        is_served: impl Fn(&str) -> bool,
    ) -> bool {
        let mut naming = self.rules.iter().filter(|rule| rule.names_deletion());
        naming.any(|rule| self.any_of(std::slice::from_ref(rule), attributes, &is_served))
            && !self.exclude(attributes, is_served)
    }

    /// Whether some resource rule matches an object itself, and not only a subresource.
    pub fn match_whole_objects(&self) -> bool {
        let mut resources = self.rules.iter().flat_map(ResourceRule::split_resources);
        resources.any(|(_, subresource)| ["", "*"].contains(&subresource))
    }

    /// Why the resource rules do not match the request. `None` if they do.
    pub fn mismatch(
        &self,
        attributes: &AdmissionAttributes,
        is_served: impl Fn(&str) -> bool,
    ) -> Option<String> {
        if self.matches(attributes, &is_served) {
            return None;
        }
        if self.exclude(attributes, is_served) {
            return Some("excludeResourceRules leaves it out".to_owned());
        }
        let naming = self.rules.iter().filter(|it| it.names_resource(attributes));
        let operation = attributes.operation;
        let operating = naming.clone().filter(|it| it.has_operation(operation));
        let (group, plural) = (attributes.group, listed(&attributes.plurals));
        Some(if naming.clone().next().is_none() {
            format!("resourceRules does not list {plural} in the API group {group:?}")
        } else if operating.clone().next().is_none() {
            let own = listed(naming.flat_map(|it| &it.operations).map(|it| it.name()));
            format!(
                "resourceRules lists {own} for {plural}, and this is {}",
                operation.name()
            )
        } else if operating.clone().any(|it| it.covers(attributes)) {
            format!(
                "resourceRules does not list the version {}",
                attributes.version
            )
        } else {
            "resourceRules lists only other names, another scope or subresources".to_owned()
        })
    }

    /// Whether `excludeResourceRules` leaves the request out.
    pub fn exclude(
        &self,
        attributes: &AdmissionAttributes,
        is_served: impl Fn(&str) -> bool,
    ) -> bool {
        self.any_of(&self.exclusions, attributes, &is_served)
    }

    fn any_of(
        &self,
        rules: &[ResourceRule],
        attributes: &AdmissionAttributes,
        is_served: &impl Fn(&str) -> bool,
    ) -> bool {
        let requested = (attributes.requested_version.as_deref()).unwrap_or(&attributes.version);
        let is_equivalent = |version: &str| version == attributes.version || is_served(version);
        let is_meant = |version: &String| {
            version == "*" || version == requested || !self.is_exact && is_equivalent(version)
        };
        let mut covering = rules.iter().filter(|rule| rule.covers(attributes));
        covering.any(|rule| rule.api_versions.iter().any(is_meant))
    }

    /// The versions that the resource rules list for the request's resource, unless they include
    /// the version in which the object was sent. The expressions then expect a listed version.
    pub fn other_versions(&self, attributes: &AdmissionAttributes) -> Vec<&str> {
        let naming = self.rules.iter().filter(|it| it.names_resource(attributes));
        let listed = naming.flat_map(|rule| &rule.api_versions);
        if (listed.clone()).any(|version| version == "*" || *version == attributes.version) {
            return Vec::new();
        }
        listed.map(String::as_str).collect()
    }
}

impl ResourceRule {
    fn validate(&self) -> Checked {
        let lists = [
            ("apiGroups", self.api_groups.len()),
            ("apiVersions", self.api_versions.len()),
            ("operations", self.operations.len()),
            ("resources", self.resources.len()),
        ];
        for (field, length) in lists {
            require(length > 0, field, "is empty, and so matches nothing")?;
        }
        Ok(())
    }

    /// Whether the rule matches the request's resource, whatever the subresource and the operation.
    fn names_resource(&self, attributes: &AdmissionAttributes) -> bool {
        let is_named = |plural| plural == "*" || attributes.plurals.iter().any(|own| own == plural);
        self.has_group(attributes.group) && self.split_resources().any(|(it, _)| is_named(it))
    }

    /// Whether the rule matches the request in everything but the API version.
    fn covers(&self, attributes: &AdmissionAttributes) -> bool {
        let is_named = |(plural, subresource): (&str, &str)| {
            (plural == "*" || attributes.plurals.iter().any(|own| own == plural))
                && (subresource == "*" || subresource == attributes.subresource)
        };
        let is_in_scope = match self.scope {
            Some(RuleScope::Cluster) => !attributes.is_namespaced,
            Some(RuleScope::Namespaced) => attributes.is_namespaced,
            Some(RuleScope::Any) | None => true,
        };
        let names = &self.resource_names;
        self.has_group(attributes.group)
            && self.has_operation(attributes.operation)
            && self.split_resources().any(is_named)
            && is_in_scope
            && (names.is_empty() || names.iter().any(|name| name == attributes.name))
    }

    /// Whether `apiGroups` has this group or `*`.
    pub fn has_group(&self, group: &str) -> bool {
        self.api_groups.iter().any(|own| own == "*" || own == group)
    }

    /// Whether `operations` has this operation or `*`.
    pub fn has_operation(&self, operation: Operation) -> bool {
        self.operations.contains(&operation) || self.operations.contains(&Operation::Any)
    }

    /// Whether `operations` lists DELETE by name.
    pub fn names_deletion(&self) -> bool {
        self.operations.contains(&Operation::Delete)
    }

    /// Splits each item of `resources` into its plural and its subresource, which may be empty.
    pub fn split_resources(&self) -> impl Iterator<Item = (&str, &str)> {
        let resources = self.resources.iter();
        resources.map(|resource| resource.split_once('/').unwrap_or((resource, "")))
    }
}

impl Operation {
    /// The operation as an AdmissionReview spells it, such as `CREATE`.
    pub fn name(self) -> &'static str {
        match self {
            Operation::Create => "CREATE",
            Operation::Update => "UPDATE",
            Operation::Delete => "DELETE",
            Operation::Connect => "CONNECT",
            Operation::Any => "*",
        }
    }

    /// Whether a request with this operation carries an object that is to be stored.
    pub fn is_write(self) -> bool {
        matches!(self, Operation::Create | Operation::Update)
    }
}
