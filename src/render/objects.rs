//! Finds the objects that a deployer refers to, such as its source or a ConfigMap.
//!
//! A repository may hold several clusters, each with objects of the same names. So the object that
//! lies nearest to the deployer is chosen, and never one that plainly belongs to another cluster.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::manifest::Document;
use crate::model::kind::Kind;

/// The kind, namespace and name of a deployer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

/// A cluster as an Application names it.
#[derive(Clone, PartialEq)]
pub enum Destination {
    /// The cluster in which Argo CD runs.
    Own,
    Server(String),
    Name(String),
}

/// Where an object comes from.
#[derive(Clone, Default)]
pub struct Position {
    /// The real folder of the file or kustomization from which the chain of deployers starts.
    pub home: PathBuf,
    /// The numbers of that starting point, and of the build. `None` for an object in a plain file.
    pub root: Option<usize>,
    pub build: Option<usize>,
    /// The cluster that an Application names as its destination.
    pub destination: Option<Destination>,
    /// Whether a build will replace the object, which is still as it is written in its file.
    pub is_unbuilt: bool,
}

/// One object that a deployer may refer to.
pub struct Entry {
    pub document: Arc<Document>,
    pub namespace: Option<String>,
    pub position: Position,
}

/// The objects that deployers may refer to.
#[derive(Default)]
pub struct Objects {
    /// By kind and name, and then by namespace.
    entries: HashMap<(String, String), HashMap<Option<String>, Vec<Entry>>>,
    /// The deployers that each home leads to.
    deployers: HashMap<PathBuf, HashSet<Identity>>,
}

/// The deployer from which objects are looked up.
#[derive(Clone, Default)]
pub struct Viewpoint {
    pub position: Position,
    /// The deployers that lead to this one, followed by itself.
    pub lineage: Vec<Identity>,
}

impl Objects {
    /// Adds those of the documents that a deployer could refer to. `namespace` is for a document
    /// that names none.
    pub fn add(&mut self, documents: &[Document], namespace: Option<&str>, position: &Position) {
        for document in documents {
            let namespace = match document.kind {
                Kind::Namespace => None,
                _ => document
                    .metadata("namespace")
                    .or(namespace)
                    .map(str::to_owned),
            };
            for key in keys_of(document) {
                let alike = self.entries.entry(key).or_default();
                alike.entry(namespace.clone()).or_default().push(Entry {
                    document: Arc::new(document.clone()),
                    namespace: namespace.clone(),
                    position: position.clone(),
                });
            }
        }
    }

    /// Records that a home leads to a deployer.
    pub fn add_deployer(&mut self, home: &Path, identity: Identity) {
        self.deployers
            .entry(home.to_owned())
            .or_default()
            .insert(identity);
    }

    /// The nearest object of a kind and name. A namespace that is not known matches any other.
    pub fn find(
        &self,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
        from: &Viewpoint,
    ) -> Option<&Entry> {
        let by_namespace = self.entries.get(&(kind.to_owned(), name.to_owned()))?;
        let alike: Vec<_> = match namespace {
            Some(namespace) => {
                let keys = [None, Some(namespace.to_owned())];
                keys.iter()
                    .filter_map(|key| by_namespace.get(key))
                    .collect()
            }
            None => by_namespace.values().collect(),
        };
        let own = &from.position;
        // A source says the same in every cluster, as a rule. Values and labels do not.
        let is_source = !["ConfigMap", "Secret", "Namespace"].contains(&kind);
        let may_use_unbuilt = own.is_unbuilt || from.lineage.len() == 1 && kind != "Namespace";
        let is_eligible = |entry: &&Entry| {
            let position = &entry.position;
            is_source
                || !self.is_of_another_cluster(position, from)
                    && (may_use_unbuilt || !position.is_unbuilt)
        };
        alike
            .into_iter()
            .flatten()
            .filter(is_eligible)
            .max_by_key(|entry| {
                let Position {
                    home, root, build, ..
                } = &entry.position;
                let shared = home
                    .iter()
                    .zip(&own.home)
                    .take_while(|(left, right)| left == right);
                let is_same =
                    |number: &Option<usize>, own: Option<usize>| number.is_some() && *number == own;
                let nearness = (
                    is_same(build, own.build),
                    is_same(root, own.root),
                    shared.count(),
                );
                // The last part only makes the choice the same in every run.
                (
                    !entry.position.is_unbuilt,
                    nearness,
                    entry.namespace.is_some(),
                    &entry.namespace,
                )
            })
    }

    /// Two homes are different clusters if both have a deployer of the same name.
    fn is_of_another_cluster(&self, position: &Position, from: &Viewpoint) -> bool {
        let own = &from.position;
        match (&position.destination, &own.destination) {
            // Only Argo CD knows which name belongs to which server.
            (Some(Destination::Server(_)), Some(Destination::Name(_)))
            | (Some(Destination::Name(_)), Some(Destination::Server(_))) => {}
            (Some(left), Some(right)) => return left != right,
            _ => {}
        }
        let mut homes = position.home.ancestors();
        let nearest = homes.find_map(|home| self.deployers.get_key_value(home));
        nearest.is_some_and(|(home, deployers)| {
            *home != own.home && from.lineage.iter().any(|it| deployers.contains(it))
        })
    }
}

impl Entry {
    /// Whether no later build is likely to give a nearer object than this one.
    pub fn is_settled(&self, from: &Viewpoint) -> bool {
        !self.position.is_unbuilt && self.position.home == from.position.home
    }
}

/// The kinds and names under which a deployer would look for an object.
fn keys_of(document: &Document) -> Vec<(String, String)> {
    let kind = &document.kind;
    if kind.group() == "source.extensions.fluxcd.io" && kind.name() == "ArtifactGenerator" {
        let value = document.to_value();
        let artifacts = value["spec"]["artifacts"].as_array().into_iter().flatten();
        let names = artifacts.filter_map(|it| it["name"].as_str());
        return names
            .map(|name| ("ExternalArtifact".to_owned(), name.to_owned()))
            .collect();
    }
    let is_wanted = kind.group() == "source.toolkit.fluxcd.io"
        || matches!(kind, Kind::ConfigMap | Kind::Secret | Kind::Namespace);
    Vec::from_iter(is_wanted.then(|| (kind.name().to_owned(), document.name().to_owned())))
}
