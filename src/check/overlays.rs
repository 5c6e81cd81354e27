//! Stops `--fix` from writing a default into a kustomize base if it would be wrong in an overlay.

use std::collections::{BTreeMap, HashSet};

use super::checker::Checker;
use crate::manifest::{Document, Inputs};
use crate::model::findings::{RuleRef, Violation};
use crate::model::kind::Kind;

/// A manifest's file, kind and name, none of which a fix changes.
type Key = (String, Kind, String);

/// Which defaults are safe to write into the manifests that kustomize builds use.
#[derive(Default)]
pub struct Overlays {
    /// For each manifest, the defaults that every build of it would get. A default is identified by
    /// its message, which names the container, because a patch may change the container's index.
    common: BTreeMap<Key, HashSet<(RuleRef, String)>>,
    /// For each manifest, its namespace in the first build. A default that is safe for all builds
    /// is one of those that it gets there.
    namespaces: BTreeMap<Key, String>,
    /// The files of the builds that failed.
    unbuilt: HashSet<String>,
}

impl Overlays {
    /// Works out the defaults that each build among the inputs would get.
    pub fn of(inputs: &Inputs, checker: &Checker) -> Self {
        let mut overlays = Self {
            unbuilt: inputs.unbuilt.clone(),
            ..Self::default()
        };
        for build in &inputs.builds {
            let documents: Vec<_> = build.documents.iter().collect();
            if !documents.iter().any(|built| key_of_base(built).is_some()) {
                continue;
            }
            let checker = checker.within(build);
            for (built, defaults) in checker.defaults(&documents, &build.namespaces) {
                if let Some(key) = key_of_base(built) {
                    let namespace = built.namespace(&built.kind, checker.namespace);
                    overlays
                        .namespaces
                        .entry(key)
                        .or_insert(namespace.to_owned());
                }
                overlays.narrow(built, defaults);
            }
        }
        overlays
    }

    fn narrow(&mut self, built: &Document, defaults: Vec<Violation>) {
        let Some(key) = key_of_base(built) else {
            return;
        };
        let wanted: HashSet<_> = defaults
            .into_iter()
            .map(|it| (it.rule, it.message))
            .collect();
        self.common
            .entry(key)
            .and_modify(|common| common.retain(|default| wanted.contains(default)))
            .or_insert(wanted);
    }

    /// Gives each manifest the namespace that a build puts it in, whose Policies choose its
    /// defaults.
    pub(super) fn place(&self, manifests: &mut [Document]) {
        for manifest in manifests {
            manifest.deployed_to = self.namespaces.get(&key_of(manifest)).cloned();
        }
    }

    /// Whether a build that uses the manifest failed, so that its output is unknown.
    pub(super) fn lack(&self, manifest: &Document) -> bool {
        self.unbuilt.contains(&manifest.source.name)
    }

    /// Whether some build of the manifest would not get this default.
    pub(super) fn rule_out(&self, manifest: &Document, default: &Violation) -> bool {
        let Some(common) = self.common.get(&key_of(manifest)) else {
            return false;
        };
        !common.contains(&(default.rule.clone(), default.message.clone()))
    }
}

fn key_of(manifest: &Document) -> Key {
    let file = manifest.source.name.clone();
    (file, manifest.kind.clone(), manifest.name().to_owned())
}

fn key_of_base(built: &Document) -> Option<Key> {
    let base = built.origin.as_ref()?.base()?;
    let name = base.root.entry("metadata")?.value.text_at("name")?;
    Some((
        base.source.name.clone(),
        built.kind.clone(),
        name.to_owned(),
    ))
}
