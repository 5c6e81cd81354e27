//! What is known of the cluster around a request. Watches, files and scans all fill it the same way.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::swap;

use super::budget::{Budget, BudgetObject};
use super::claim::{ClassObject, PersistentVolume, StorageClass, VolumeObject};
use super::dns_server::{ConfigMapObject, Node};
use super::kind::Kind;
use super::labels::Labels;
use super::metadata::{AnyObject, Metadata, Owner};
use super::rbac::{Binding, Rbac, Role};
use super::table::{Record, Table};
use super::view::{FieldError, decode, view};
use super::workload::{Autoscaler, AutoscalerObject, Workload};

#[derive(Clone, Default)]
pub struct Facts {
    pub namespaces: Table<Labels>,
    pub workloads: BTreeMap<Kind, Table<Workload>>,
    pub budgets: Table<Budget>,
    pub autoscalers: Table<Autoscaler>,
    pub classes: Table<StorageClass>,
    pub volumes: Table<PersistentVolume>,
    pub accounts: Table<Account>,
    pub rbac: Rbac,
    /// By namespace, then by the name of their ConfigMap.
    pub corefiles: BTreeMap<String, BTreeMap<String, String>>,
    /// Never watched: only files and scans have them.
    pub nodes: Table<Node>,
    /// Kinds that a cluster has but that could not be read, or not yet.
    pub unknown: BTreeSet<Kind>,
    /// Whether these are a cluster's facts. Files may leave things out, so absence proves less there.
    pub live: bool,
}

view! {
    #[derive(Clone)]
    pub struct Account {
        automount_token: Option<bool> = "automountServiceAccountToken",
    }
}

impl Record for Account {}
impl Record for Labels {}

/// The slim form of one object.
pub enum Fact {
    Namespace(Labels),
    Workload(Workload),
    Budget(Budget),
    Autoscaler(Autoscaler),
    Class(StorageClass),
    Volume(PersistentVolume),
    Account(Account),
    Role(Role),
    Binding(Binding),
    Corefile(String),
    Node(Node),
}

impl Fact {
    /// `None` if no rule needs to know of this object.
    pub fn read(kind: Kind, namespace: &str, json: &str) -> Result<Option<Fact>, FieldError> {
        Ok(match kind {
            Kind::Namespace => {
                let metadata = decode::<AnyObject>(json)?.metadata;
                Some(Fact::Namespace(Labels::of_namespace(
                    &metadata.name,
                    &metadata.labels,
                )))
            }
            Kind::PodDisruptionBudget => {
                Some(Fact::Budget((&decode::<BudgetObject>(json)?).try_into()?))
            }
            Kind::HorizontalPodAutoscaler => Some(Fact::Autoscaler(
                (&decode::<AutoscalerObject>(json)?).into(),
            )),
            Kind::StorageClass => Some(Fact::Class((&decode::<ClassObject>(json)?).into())),
            Kind::PersistentVolume => Some(Fact::Volume((&decode::<VolumeObject>(json)?).into())),
            Kind::ServiceAccount => Some(Fact::Account(decode(json)?)),
            Kind::Node => Some(Fact::Node(decode(json)?)),
            Kind::ConfigMap => decode::<ConfigMapObject>(json)?
                .data
                .get("Corefile")
                .map(|text| Fact::Corefile(text.to_string())),
            Kind::Role | Kind::ClusterRole => Role::of(&decode(json)?).map(Fact::Role),
            Kind::RoleBinding | Kind::ClusterRoleBinding => {
                Some(Fact::Binding(Binding::of(&decode(json)?, namespace)))
            }
            _ if kind.pod_path().is_some() => {
                Workload::of(kind, &decode(json)?)?.map(Fact::Workload)
            }
            _ => None,
        })
    }
}

impl Facts {
    /// Records an object, or with `None` forgets it.
    pub fn set(&mut self, kind: Kind, namespace: &str, name: &str, fact: Option<Fact>) {
        macro_rules! set {
            ($table:expr, $variant:ident) => {
                $table.set(
                    namespace,
                    name,
                    if let Some(Fact::$variant(record)) = fact {
                        Some(record)
                    } else {
                        None
                    },
                )
            };
        }
        match kind {
            Kind::Namespace => set!(self.namespaces, Namespace),
            Kind::PodDisruptionBudget => set!(self.budgets, Budget),
            Kind::HorizontalPodAutoscaler => set!(self.autoscalers, Autoscaler),
            Kind::StorageClass => set!(self.classes, Class),
            Kind::PersistentVolume => set!(self.volumes, Volume),
            Kind::ServiceAccount => set!(self.accounts, Account),
            Kind::Node => set!(self.nodes, Node),
            Kind::ConfigMap => {
                let stored = self.corefiles.entry(namespace.to_owned()).or_default();
                match fact {
                    Some(Fact::Corefile(text)) => stored.insert(name.to_owned(), text),
                    _ => stored.remove(name),
                };
            }
            Kind::Role => set!(self.rbac.roles, Role),
            Kind::ClusterRole => set!(self.rbac.cluster_roles, Role),
            Kind::RoleBinding => set!(self.rbac.bindings, Binding),
            Kind::ClusterRoleBinding => set!(self.rbac.cluster_bindings, Binding),
            _ if kind.pod_path().is_some() => {
                set!(self.workloads.entry(kind).or_default(), Workload)
            }
            _ => {}
        }
    }

    /// Exchanges all records of one kind with `other`'s, in constant time.
    pub fn exchange(&mut self, kind: Kind, other: &mut Facts) {
        match kind {
            Kind::Namespace => swap(&mut self.namespaces, &mut other.namespaces),
            Kind::PodDisruptionBudget => swap(&mut self.budgets, &mut other.budgets),
            Kind::HorizontalPodAutoscaler => swap(&mut self.autoscalers, &mut other.autoscalers),
            Kind::StorageClass => swap(&mut self.classes, &mut other.classes),
            Kind::PersistentVolume => swap(&mut self.volumes, &mut other.volumes),
            // Each namespace has a watch of its own.
            Kind::ConfigMap => self.corefiles.extend(std::mem::take(&mut other.corefiles)),
            Kind::Role => swap(&mut self.rbac.roles, &mut other.rbac.roles),
            Kind::ClusterRole => swap(&mut self.rbac.cluster_roles, &mut other.rbac.cluster_roles),
            Kind::RoleBinding => swap(&mut self.rbac.bindings, &mut other.rbac.bindings),
            Kind::ClusterRoleBinding => swap(
                &mut self.rbac.cluster_bindings,
                &mut other.rbac.cluster_bindings,
            ),
            _ => swap(
                self.workloads.entry(kind).or_default(),
                other.workloads.entry(kind).or_default(),
            ),
        }
    }

    pub fn knows(&self, kind: Kind) -> bool {
        !self.unknown.contains(&kind)
    }

    pub fn workload(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Workload> {
        self.workloads.get(&kind)?.get(namespace, name)
    }

    /// The class that the API server gives a claim without one: the newest default, then the first by name.
    pub fn default_class(&self) -> Option<&str> {
        let defaults = self
            .classes
            .within("")
            .filter(|(_, class)| class.is_default);
        defaults
            .min_by_key(|(_, class)| std::cmp::Reverse(&class.created))
            .map(|(name, _)| name)
    }

    /// The controllers above an object, nearest first.
    pub fn controller_chain(&self, namespace: &str, metadata: &Metadata) -> Vec<Owner> {
        const LONGEST_CHAIN: usize = 4;
        let owner_of = |owner: &Owner| match self.workload(owner.known?, namespace, &owner.name) {
            Some(workload) => workload
                .owner
                .as_deref()
                .filter(|above| can_own(above, owner))
                .cloned(),
            None => implied_owner(owner, metadata),
        };
        std::iter::successors(metadata.controller(), owner_of)
            .take(LONGEST_CHAIN)
            .collect()
    }
}

/// Among Kubernetes' own kinds only two links are real. Any other was written by hand, to borrow an Exception.
fn can_own(owner: &Owner, owned: &Owner) -> bool {
    matches!(
        (owner.known, owned.known),
        (None, _)
            | (Some(Kind::Deployment), Some(Kind::ReplicaSet))
            | (Some(Kind::CronJob), Some(Kind::Job))
    )
}

/// Deployments' ReplicaSets are not cached, and a Job can be newer than the cache. Their names tell their owners.
fn implied_owner(owner: &Owner, pod: &Metadata) -> Option<Owner> {
    let (name, suffix) = owner.name.rsplit_once('-')?;
    match owner.known? {
        Kind::ReplicaSet if pod.label("pod-template-hash") == Some(suffix) => {
            Some(Owner::new(Kind::Deployment, name))
        }
        Kind::Job if suffix.len() == 8 && suffix.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(Owner::new(Kind::CronJob, name))
        }
        _ => None,
    }
}
