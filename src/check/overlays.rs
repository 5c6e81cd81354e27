//! Keeps `--fix` from writing into a base what would be wrong in something built from it.

use std::collections::{BTreeMap, HashSet};

use super::checker::Checker;
use crate::manifest::{Build, Document, Origin};
use crate::model::findings::{RuleRef, Violation};
use crate::model::kind::Kind;

/// A manifest's file, kind and name, none of which a fix changes.
type Key = (String, Kind, String);

/// For each manifest that builds use, the defaults that all of them would get. A default is known
/// by its message, which names the container, since a patch may move that in its list.
#[derive(Default)]
pub struct Overlays(BTreeMap<Key, HashSet<(RuleRef, String)>>);

impl Overlays {
    pub fn of(builds: &[Build], checker: &Checker) -> Self {
        let mut overlays = Self::default();
        for build in builds {
            let documents: Vec<_> = build.documents.iter().collect();
            if !documents.iter().any(|built| key_of_base(built).is_some()) {
                continue;
            }
            for (built, defaults) in checker.defaults(&documents) {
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
        self.0
            .entry(key)
            .and_modify(|common| common.retain(|default| wanted.contains(default)))
            .or_insert(wanted);
    }

    /// Whether some build of the manifest would not get this default.
    pub(super) fn rule_out(&self, manifest: &Document, default: &Violation) -> bool {
        let file = manifest.source.name.clone();
        let key = (file, manifest.kind.clone(), manifest.name().to_owned());
        let Some(common) = self.0.get(&key) else {
            return false;
        };
        !common.contains(&(default.rule.clone(), default.message.clone()))
    }
}

fn key_of_base(built: &Document) -> Option<Key> {
    let Some(Origin::Patched { base, .. }) = &built.origin else {
        return None;
    };
    let name = base.root.entry("metadata")?.value.text_at("name")?;
    Some((
        base.source.name.clone(),
        built.kind.clone(),
        name.to_owned(),
    ))
}
