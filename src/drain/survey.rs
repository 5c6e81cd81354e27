//! Reads the nodes, PDBs, pods and volumes of a cluster, and keeps what matters for a drain.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use kube::Client;

use super::allowance::{Allowance, PdbState};
use super::denial::Admission;
use super::forecast::Workload;
use super::obstacle::Obstacle;
use super::pod::Health;
use super::scheduling::{Cluster, Replacement, Volumes};
use super::{annotations, denial, pod};
use crate::cluster::{self, Error, RawObject};
use crate::model::facts::Facts;
use crate::model::json::decode;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::{AnyObject, PlacedPod};
use crate::rules::pdb::World;

/// A PDB's namespace and name.
pub(super) type Key = (String, String);

/// Everything that is read from a cluster in order to forecast a drain.
#[derive(Default)]
pub struct Survey {
    /// The nodes to drain.
    pub(super) nodes: BTreeMap<String, Surveyed>,
    pub(super) allowances: BTreeMap<Key, Allowance>,
    pub(super) cluster: Cluster,
    facts: Facts,
    /// What the API server would not show, and what the result therefore leaves out.
    pub gaps: Vec<String>,
}

/// A node to drain, with its pods.
#[derive(Default)]
pub(super) struct Surveyed {
    pub own_obstacles: Vec<Obstacle>,
    pub has_daemons: bool,
    pub pods: Vec<Resident>,
}

/// A pod on a node to drain.
pub(super) struct Resident {
    pub namespace: String,
    pub name: String,
    pub workload: Option<Workload>,
    pub team: Option<String>,
    pub health: Health,
    /// The names of the PDBs that apply to the pod's eviction. Empty if the pod is not evicted.
    pub budgets: Vec<String>,
    pub obstacles: Vec<Obstacle>,
    /// `None` if the pod stays on its node, or has ended.
    pub replacement: Option<Replacement>,
}

impl Survey {
    /// Lists the cluster's nodes. The nodes to drain are those that `selector` matches, or all
    /// nodes if there is no selector.
    pub async fn of_nodes(client: &Client, selector: Option<&str>) -> Result<Self, Error> {
        let mut survey = Self::default();
        let add = |node: RawObject| {
            let head: AnyObject = decode(node.json()).unwrap_or_default();
            let surveyed = survey.nodes.entry(node.name().to_owned()).or_default();
            surveyed.own_obstacles = annotations::of_node(&head.metadata).collect();
            survey.cluster.add_node(node.json());
        };
        cluster::list(client, &Kind::Node, None, add).await?;
        if selector.is_some() {
            let mut selected = BTreeSet::new();
            let add = |node: RawObject| selected.extend([node.name().to_owned()]);
            cluster::list_selected(client, &Kind::Node, None, selector, add).await?;
            survey.nodes.retain(|name, _| selected.contains(name));
        }
        Ok(survey)
    }

    /// The names of the nodes to drain.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.nodes.keys().map(String::as_str)
    }

    /// Narrows the nodes to drain to these names. Other nodes can still receive replacement pods.
    pub fn keep_only(&mut self, names: &[&str]) {
        self.nodes.retain(|name, _| names.contains(&name.as_str()));
    }

    /// Reads the namespaces, PDBs, pods and volumes. The pods of other nodes are read too, since
    /// they share the PDBs and take up room. `admission` is what Plimsoll would check replacements
    /// against, if it is installed.
    pub async fn read_pods(
        &mut self,
        client: &Client,
        team_label: Option<&str>,
        admission: Option<&Admission<'_>>,
    ) -> Result<(), Error> {
        match cluster::add_namespaces(client, &mut self.facts).await {
            Err(error) if team_label.is_some() => return Err(error),
            read => self.note_refusal(read, "what depends on the labels of namespaces")?,
        }
        let budgets = &Kind::PodDisruptionBudget;
        cluster::list(client, budgets, None, |it| self.add_pdb(&it)).await?;
        let now = Timestamp::now();
        let add = |object: RawObject| self.add_pod(object.json(), team_label, admission, now);
        cluster::list(client, &Kind::Pod, None, add).await?;

        let pods = self.nodes.values().flat_map(|node| &node.pods);
        let mut replacements = pods.filter_map(|pod| pod.replacement.as_ref());
        if replacements.any(Replacement::has_pvcs) {
            let read = read_volumes(client, &mut self.cluster.volumes).await;
            self.note_refusal(read, "the node affinity of volumes")?;
        }
        Ok(())
    }

    fn note_refusal(&mut self, read: Result<(), Error>, left_out: &str) -> Result<(), Error> {
        match read {
            Err(error) if error.is_refusal() => {
                (self.gaps).push(format!("the result leaves out {left_out}: {error}"));
                Ok(())
            }
            other => other,
        }
    }

    fn add_pdb(&mut self, object: &RawObject) {
        let (kind, namespace, name) = (
            &Kind::PodDisruptionBudget,
            object.namespace(),
            object.name(),
        );
        self.facts.set(kind, namespace, name, object.fact(kind));
        if let Some(pdb) = self.facts.pdbs().get(namespace, name) {
            let state: PdbState = decode(object.json()).unwrap_or_default();
            let key = (namespace.to_owned(), name.to_owned());
            self.allowances
                .insert(key, Allowance::new(name, pdb, &state));
        }
    }

    fn add_pod(
        &mut self,
        json: &str,
        team_label: Option<&str>,
        admission: Option<&Admission>,
        now: Timestamp,
    ) {
        let Ok(pod) = &decode::<PlacedPod>(json) else {
            return;
        };
        let metadata = &pod.metadata;
        let namespace = &*metadata.namespace;
        let health = Health::of(pod);
        let is_live = health != Health::Ended;
        let over = World::new(&self.facts, namespace).pdbs_over(&Labels::from(&metadata.labels));
        let mut budgets = Vec::from_iter(over.into_iter().map(|(name, _)| name.to_owned()));
        for name in budgets.iter().filter(|_| is_live) {
            if let Some(allowance) = self.allowances.get_mut(&(namespace.into(), name.clone())) {
                allowance.live.add(metadata.has_controller());
            }
        }

        let node = self.nodes.get_mut(&*pod.spec.node);
        let is_evicted = node.is_some() && !pod::stays(pod);
        let replacement = is_live.then(|| self.cluster.add_pod(json, &self.facts, is_evicted));
        let Some(node) = node else {
            return;
        };
        node.has_daemons |= pod::is_daemon(pod);
        if !is_evicted {
            budgets.clear();
        }
        let mut obstacles = pod::obstacles(pod, now);
        if is_evicted && is_live {
            let labels = self.facts.namespace(namespace);
            obstacles.extend(denial::obstacle(json, metadata, labels, admission));
        }
        let top = self.facts.controller_chain(namespace, metadata).pop();
        node.pods.push(Resident {
            namespace: namespace.to_owned(),
            name: metadata.name.to_string(),
            workload: top.map(|owner| Workload {
                kind: owner.kind.to_string(),
                name: owner.name.into(),
            }),
            team: self.facts.team_of(namespace, team_label).map(str::to_owned),
            health,
            budgets,
            obstacles,
            replacement: replacement.flatten(),
        });
    }
}

async fn read_volumes(client: &Client, volumes: &mut Volumes) -> Result<(), Error> {
    let add = |volume: RawObject| volumes.add_volume(volume.json());
    cluster::list(client, &Kind::PersistentVolume, None, add).await?;
    let add = |pvc: RawObject| volumes.add_pvc(pvc.json());
    cluster::list(client, &Kind::PersistentVolumeClaim, None, add).await
}
