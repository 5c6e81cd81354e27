//! The namespaces in which RBAC lets some pod use some policy.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::rbac::{Rbac, Subject};
use crate::model::request::User;

#[derive(Default)]
pub struct Coverage {
    pub namespaces: BTreeSet<String>,
    /// The subjects whose grants reach every namespace.
    pub everywhere: BTreeSet<String>,
    /// By policy.
    pub grantees: BTreeMap<String, BTreeSet<String>>,
}

impl Coverage {
    pub fn of<'a>(rbac: &Rbac, policies: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut coverage = Self::default();
        for (namespace, _, binding) in rbac.bindings.iter().chain(rbac.cluster_bindings.iter()) {
            let permits = rbac.permits_of(binding, namespace);
            let granted = policies
                .clone()
                .filter(|policy| permits.iter().any(|permit| permit.covers(policy)));
            for (policy, subject) in granted.flat_map(|policy| {
                binding
                    .subjects
                    .iter()
                    .map(move |subject| (policy, subject))
            }) {
                let (Subject::User(name) | Subject::Group(name)) = subject;
                let place = if namespace.is_empty() {
                    String::new()
                } else {
                    format!(" in {namespace}")
                };
                coverage
                    .grantees
                    .entry(policy.to_owned())
                    .or_default()
                    .insert(format!("{name}{place}"));
                match Some(namespace)
                    .filter(|namespace| !namespace.is_empty())
                    .or_else(|| home_of(subject))
                {
                    Some(namespace) => coverage.namespaces.insert(namespace.to_owned()),
                    None => coverage.everywhere.insert(name.to_string()),
                };
            }
        }
        coverage
    }
}

/// A service account's pods are all in its own namespace. People and Kubernetes' controllers create pods anywhere.
fn home_of(subject: &Subject) -> Option<&str> {
    match subject {
        Subject::User(name) if User::new(name, []).is_workload_controller() => None,
        Subject::User(name) => Some(
            name.strip_prefix("system:serviceaccount:")?
                .split_once(':')?
                .0,
        ),
        Subject::Group(name) => name
            .strip_prefix("system:serviceaccounts:")
            .filter(|namespace| *namespace != "kube-system"),
    }
}
