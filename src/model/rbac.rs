//! Who may `use` which PodSecurityPolicy.

use std::collections::{BTreeMap, BTreeSet};

use super::labels::{Labels, Selector, SelectorView};
use super::metadata::Metadata;
use super::request::User;
use super::table::{Record, Table, Tag, tag};
use super::view::{List, Text, view};

/// The API groups in which a grant of `use` counts.
pub const POLICY_GROUPS: [&str; 3] = ["policy", "extensions", super::kind::OWN_GROUP];

/// What SubjectAccessReviews said for one request. It overrides what RBAC objects suggest.
#[derive(Debug, Default)]
pub struct Answers {
    pub all_allowed: bool,
    pub by_policy: BTreeMap<String, bool>,
    /// Why the API server gave no answer.
    pub failure: Option<String>,
}

/// Who may use the policies that decide a pod's fate, for a SubjectAccessReview to confirm.
#[derive(Debug)]
pub struct Question {
    pub service_account: Option<String>,
    /// The policy that admits the pod by a grant.
    pub granted: Option<String>,
    /// When none admits it: the policies that would, if they were granted, in order of preference.
    pub wanted: Vec<String>,
}

/// Runs `then` as the plugin saw a service account, which is not in `system:authenticated`.
pub fn as_service_account<T>(
    namespace: &str,
    name: &str,
    more_groups: &[&str],
    then: impl FnOnce(&User) -> T,
) -> T {
    let (user, group) = (
        ["system:serviceaccount", namespace, name].join(":"),
        ["system:serviceaccounts", namespace].join(":"),
    );
    then(&User::new(
        &user,
        ["system:serviceaccounts", &group]
            .into_iter()
            .chain(more_groups.iter().copied()),
    ))
}

view! {
    pub struct RoleObject<'a> {
        metadata: Metadata<'a> = "metadata",
        rules: List<RoleRule<'a>> = "rules",
        aggregation: Aggregation<'a> = "aggregationRule",
    }

    pub struct RoleRule<'a> {
        api_groups: List<Text<'a>> = "apiGroups",
        resources: List<Text<'a>> = "resources",
        verbs: List<Text<'a>> = "verbs",
        names: List<Text<'a>> = "resourceNames",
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

/// One rule that grants `use`.
#[derive(Clone, Debug, PartialEq)]
pub struct Permit {
    pub api_group: &'static str,
    /// Empty for every policy.
    pub policies: Vec<String>,
}

impl Permit {
    pub fn covers(&self, policy: &str) -> bool {
        self.policies.is_empty() || self.policies.iter().any(|name| name == policy)
    }
}

impl RoleRule<'_> {
    pub fn permit(&self) -> Option<Permit> {
        let lists = |list: &List<Text>, item| list.has(item) || list.has("*");
        let api_group = POLICY_GROUPS
            .into_iter()
            .find(|group| lists(&self.api_groups, group))?;
        (lists(&self.verbs, "use") && lists(&self.resources, "podsecuritypolicies")).then(|| {
            Permit {
                api_group,
                policies: self.names.to_strings(),
            }
        })
    }
}

#[derive(Clone)]
pub struct Role {
    labels: Labels,
    permits: Vec<Permit>,
    aggregates: Vec<Selector>,
}

impl Role {
    /// `None` for a role that can grant no policy, which is nearly all of them.
    pub fn of(object: &RoleObject) -> Option<Self> {
        let permits: Vec<_> = object.rules.iter().filter_map(RoleRule::permit).collect();
        let aggregates: Vec<_> = object
            .aggregation
            .selectors
            .iter()
            .map(Selector::from)
            .collect();
        let labels = Labels::from(&object.metadata.labels);
        (!permits.is_empty() || !aggregates.is_empty()).then_some(Self {
            labels,
            permits,
            aggregates,
        })
    }
}

impl Record for Role {}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// A service account is the user `system:serviceaccount:NAMESPACE:NAME`.
    User(Box<str>),
    Group(Box<str>),
}

#[derive(Clone)]
pub struct Binding {
    pub role: Box<str>,
    pub of_cluster_role: bool,
    pub subjects: Box<[Subject]>,
}

impl Binding {
    pub fn of(object: &BindingObject, namespace: &str) -> Self {
        let subjects = object
            .subjects
            .iter()
            .filter_map(|subject| match &*subject.kind {
                "User" => Some(Subject::User((*subject.name).into())),
                "Group" => Some(Subject::Group((*subject.name).into())),
                "ServiceAccount" => {
                    let home = subject.namespace.non_empty().unwrap_or(namespace);
                    Some(Subject::User(
                        format!("system:serviceaccount:{home}:{}", subject.name).into(),
                    ))
                }
                _ => None,
            });
        let of_cluster_role = object.role.kind == "ClusterRole";
        Self {
            role: (*object.role.name).into(),
            of_cluster_role,
            subjects: subjects.collect(),
        }
    }
}

impl Record for Binding {
    fn tags(&self, namespace: &str) -> Vec<Tag> {
        let tag_of = |subject: &Subject| match subject {
            Subject::User(name) => tag(namespace, "User", name),
            Subject::Group(name) => tag(namespace, "Group", name),
        };
        self.subjects.iter().map(tag_of).collect()
    }
}

#[derive(Clone, Default)]
pub struct Rbac {
    pub roles: Table<Role>,
    pub cluster_roles: Table<Role>,
    pub bindings: Table<Binding>,
    pub cluster_bindings: Table<Binding>,
}

/// What Kubernetes' built-in `cluster-admin` role and `system:masters` group have.
static EVERYTHING: Permit = Permit {
    api_group: POLICY_GROUPS[0],
    policies: Vec::new(),
};

impl Rbac {
    /// What `user` is granted in `namespace`.
    pub fn permits<'a>(&'a self, user: &User, namespace: &'a str) -> Vec<&'a Permit> {
        if user.groups.has("system:masters") {
            return vec![&EVERYTHING];
        }
        let names_user = |subject: &Subject| match subject {
            Subject::User(name) => user.name == &**name,
            Subject::Group(name) => user.groups.has(name),
        };
        let mut permits = Vec::new();
        for (table, scope) in [(&self.cluster_bindings, ""), (&self.bindings, namespace)] {
            let groups = user.groups.iter().map(|group| tag(scope, "Group", group));
            for tag in groups.chain([tag(scope, "User", &user.name)]) {
                for (_, binding) in table
                    .tagged(scope, tag)
                    .filter(|(_, found)| found.subjects.iter().any(names_user))
                {
                    permits.extend(self.permits_of(binding, scope));
                }
            }
        }
        permits
    }

    /// What a binding in `namespace` grants, following aggregation to any depth.
    pub fn permits_of(&self, binding: &Binding, namespace: &str) -> Vec<&Permit> {
        if !binding.of_cluster_role {
            return self
                .roles
                .get(namespace, &binding.role)
                .iter()
                .flat_map(|role| &role.permits)
                .collect();
        }
        let Some(role) = self.cluster_roles.get("", &binding.role) else {
            return if &*binding.role == "cluster-admin" {
                vec![&EVERYTHING]
            } else {
                Vec::new()
            };
        };
        let (mut permits, mut pending, mut seen) = (Vec::new(), vec![role], BTreeSet::new());
        while let Some(role) = pending.pop() {
            permits.extend(&role.permits);
            for selector in &role.aggregates {
                let members = self
                    .cluster_roles
                    .within("")
                    .filter(|(_, member)| selector.matches(&member.labels));
                pending.extend(
                    members
                        .filter(|(name, _)| seen.insert(*name))
                        .map(|(_, member)| member),
                );
            }
        }
        permits
    }
}
