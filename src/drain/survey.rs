//! Reads the nodes, the budgets and the pods, and keeps what bears on a drain.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use kube::Client;

use super::allowance::{Allowance, BudgetState, Evicted};
use super::forecast::{Blocker, Forecast, Node, Workload};
use super::obstacle::{Cause, Ignored, Obstacle, Outlook};
use super::pod::Health;
use super::{annotations, pod};
use crate::cluster::{self, Error, RawObject};
use crate::model::facts::Facts;
use crate::model::json::decode;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::{AnyObject, PlacedPod};
use crate::model::words::listed;
use crate::rules::pdb::World;

/// A budget's namespace and name.
type Key = (String, String);

#[derive(Default)]
pub struct Survey {
    nodes: BTreeMap<String, Surveyed>,
    facts: Facts,
    allowances: BTreeMap<Key, Allowance>,
}

#[derive(Default)]
struct Surveyed {
    own_obstacles: Vec<Obstacle>,
    has_daemons: bool,
    /// Only those that have a budget or an obstacle.
    pods: Vec<Resident>,
}

struct Resident {
    namespace: String,
    name: String,
    workload: Option<Workload>,
    team: Option<String>,
    health: Health,
    /// Those that its eviction would be held against.
    budgets: Vec<String>,
    obstacles: Vec<Obstacle>,
}

impl Survey {
    /// Of those that a label selector matches, or else of all.
    pub async fn of_nodes(client: &Client, selector: Option<&str>) -> Result<Self, Error> {
        let mut survey = Self::default();
        let add = |node: RawObject| {
            let head: AnyObject = decode(node.json()).unwrap_or_default();
            let surveyed = survey.nodes.entry(node.name().to_owned()).or_default();
            surveyed.own_obstacles = annotations::of_node(&head.metadata).collect();
        };
        cluster::list_selected(client, &Kind::Node, None, selector, add).await?;
        Ok(survey)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.nodes.keys().map(String::as_str)
    }

    pub fn keep_only(&mut self, names: &[&str]) {
        self.nodes.retain(|name, _| names.contains(&name.as_str()));
    }

    /// The pods of other nodes count too, since they share the budgets.
    pub async fn read_pods(
        &mut self,
        client: &Client,
        team_label: Option<&str>,
    ) -> Result<(), Error> {
        if team_label.is_some() {
            cluster::add_namespaces(client, &mut self.facts).await?;
        }
        let budgets = &Kind::PodDisruptionBudget;
        cluster::list(client, budgets, None, |it| self.add_budget(&it)).await?;
        let now = Timestamp::now();
        let add = |object: RawObject| {
            if let Ok(pod) = decode(object.json()) {
                self.add_pod(&pod, team_label, now);
            }
        };
        cluster::list(client, &Kind::Pod, None, add).await
    }

    fn add_budget(&mut self, object: &RawObject) {
        let (kind, namespace, name) = (
            &Kind::PodDisruptionBudget,
            object.namespace(),
            object.name(),
        );
        self.facts.set(kind, namespace, name, object.fact(kind));
        if let Some(budget) = self.facts.budgets().get(namespace, name) {
            let state: BudgetState = decode(object.json()).unwrap_or_default();
            let key = (namespace.to_owned(), name.to_owned());
            self.allowances
                .insert(key, Allowance::new(name, budget, &state));
        }
    }

    fn add_pod(&mut self, pod: &PlacedPod, team_label: Option<&str>, now: Timestamp) {
        let metadata = &pod.metadata;
        let namespace = &*metadata.namespace;
        let health = Health::of(pod);
        let over = World::new(&self.facts, namespace).budgets_over(&Labels::from(&metadata.labels));
        let mut budgets = Vec::from_iter(over.into_iter().map(|(name, _)| name.to_owned()));
        for name in budgets.iter().filter(|_| health != Health::Ended) {
            if let Some(allowance) = self.allowances.get_mut(&(namespace.into(), name.clone())) {
                allowance.live.add(metadata.has_controller());
            }
        }

        let Some(node) = self.nodes.get_mut(&*pod.spec.node) else {
            return;
        };
        node.has_daemons |= pod::is_daemon(pod);
        if pod::stays(pod) {
            budgets.clear();
        }
        let obstacles = pod::obstacles(pod, now);
        if budgets.is_empty() && obstacles.is_empty() {
            return;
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
        });
    }

    /// Nodes that are drained together share each budget's allowance.
    pub fn forecast(&self, is_together: bool, ignored: &[Ignored]) -> Forecast {
        let of_all = is_together.then(|| evicted_from(self.nodes.values()));
        let of_node = |(name, node): (&String, &Surveyed)| {
            let own = evicted_from([node]);
            self.forecast_node(name, node, of_all.as_ref().unwrap_or(&own), ignored)
        };
        Forecast {
            nodes: self.nodes.iter().map(of_node).collect(),
        }
    }

    fn forecast_node(
        &self,
        name: &str,
        node: &Surveyed,
        evicted: &BTreeMap<Key, Evicted>,
        ignored: &[Ignored],
    ) -> Node {
        let mut blockers = Vec::from_iter(node.own_obstacles.iter().cloned().map(Blocker::of_node));
        for pod in &node.pods {
            let by_budgets = self.budgets_against(pod, evicted);
            let obstacles = by_budgets.into_iter().chain(pod.obstacles.iter().cloned());
            blockers.extend(obstacles.map(|obstacle| pod.blocker(obstacle)));
        }
        let mut flags =
            BTreeSet::from_iter(blockers.iter().filter_map(|it| it.obstacle.cause.flag()));
        flags.extend(node.has_daemons.then_some("--ignore-daemonsets"));
        blockers.retain(|blocker| {
            ignored
                .iter()
                .all(|&it| blocker.obstacle.cause != it.into())
        });
        Node::new(name, flags, blockers)
    }

    fn budgets_against(
        &self,
        pod: &Resident,
        evicted: &BTreeMap<Key, Evicted>,
    ) -> Option<Obstacle> {
        if let Some(key) = pod.only_budget() {
            return self
                .allowances
                .get(&key)?
                .obstacle(pod.health, evicted.get(&key)?);
        }
        let is_running = matches!(pod.health, Health::Ready | Health::Unready);
        (is_running && pod.budgets.len() > 1).then(|| {
            let names = listed(pod.budgets.iter().map(|name| format!("{name:?}")));
            let message =
                format!("budgets {names} all select it, and an eviction can use only one");
            let fix = "narrow their selectors, or delete all but one";
            Obstacle::new(Cause::Overlap, Outlook::Never, message, fix)
        })
    }
}

impl Resident {
    fn only_budget(&self) -> Option<Key> {
        match &self.budgets[..] {
            [name] => Some((self.namespace.clone(), name.clone())),
            _ => None,
        }
    }

    fn blocker(&self, obstacle: Obstacle) -> Blocker {
        let is_of_budgets = matches!(obstacle.cause, Cause::Budget | Cause::Overlap);
        Blocker {
            namespace: Some(self.namespace.clone()),
            pod: Some(self.name.clone()),
            workload: self.workload.clone(),
            team: self.team.clone(),
            budgets: if is_of_budgets {
                self.budgets.clone()
            } else {
                Vec::new()
            },
            obstacle,
        }
    }
}

fn evicted_from<'a>(nodes: impl IntoIterator<Item = &'a Surveyed>) -> BTreeMap<Key, Evicted> {
    let mut evicted: BTreeMap<Key, Evicted> = BTreeMap::new();
    for pod in nodes.into_iter().flat_map(|node| &node.pods) {
        // A pending pod goes whatever its budgets, and its replacement counts for each.
        let is_evictable = pod.budgets.len() == 1 || pod.health == Health::Pending;
        for name in pod.budgets.iter().filter(|_| is_evictable) {
            let key = (pod.namespace.clone(), name.clone());
            evicted
                .entry(key)
                .or_default()
                .add(pod.health, pod.workload.is_some());
        }
    }
    evicted
}
