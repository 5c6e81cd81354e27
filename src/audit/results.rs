//! Judges stored objects, and reports each pod under its workload.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::drains::Drains;
use crate::cluster::RawObject;
use crate::engine::{self, Effect, Outcome, Phase, Snapshot};
use crate::model::kind::Kind;
use crate::model::metadata::Owner;
use crate::model::request::{Object, Origin, Request, Target, User};
use crate::model::view::decode;
use crate::model::workload::WorkloadObject;
use crate::report::{Blocker, Judged, Placed};

pub(super) struct Results<'a> {
    snapshot: Snapshot<'a>,
    select: &'a [String],
    team_label: Option<&'a str>,
    /// By namespace and object.
    objects: BTreeMap<(String, Owner), Judged>,
    used_exceptions: BTreeSet<String>,
    drains: Drains,
}

impl<'a> Results<'a> {
    pub fn new(snapshot: Snapshot<'a>, select: &'a [String], team_label: Option<&'a str>) -> Self {
        Self {
            snapshot,
            select,
            team_label,
            objects: BTreeMap::new(),
            used_exceptions: BTreeSet::new(),
            drains: Drains::default(),
        }
    }

    pub fn has_used(&self, exception: &str) -> bool {
        self.used_exceptions.contains(exception)
    }

    pub fn finish(self) -> (Vec<Judged>, Vec<Blocker>) {
        (
            self.objects.into_values().collect(),
            self.drains.into_blockers(),
        )
    }

    pub fn judge(&mut self, kind: Kind, object: &RawObject) {
        let (json, namespace, facts) = (object.json(), object.namespace(), self.snapshot.facts);
        let view: WorkloadObject = if kind.pod_path().is_some() {
            decode(json).unwrap_or_default()
        } else {
            WorkloadObject::default()
        };
        let chain = facts.controller_chain(namespace, &view.metadata);
        // A static pod's owner is its node, and an operator's resource is a workload only where it has no other.
        let workload = chain
            .iter()
            .rfind(|owner| owner.known.is_some_and(|kind| kind.pod_path().is_some()));
        let owner = workload.or(chain
            .first()
            .filter(|owner| kind == Kind::Pod && owner.known.is_none()));
        if kind == Kind::Pod && view.is_finished() || kind != Kind::Pod && owner.is_some() {
            return;
        }
        let subject = owner
            .cloned()
            .unwrap_or_else(|| Owner::new(kind, object.name()));

        let (user, stored) = (User::default(), Object::Json(json));
        let request = Request {
            kind,
            target: Target::Object,
            namespace,
            user: &user,
            object: stored,
            old: None,
            origin: Origin::Stored,
        };
        let mut outcome = engine::admit(&self.snapshot, &request, Phase::Mutate);
        self.used_exceptions.extend(
            outcome
                .excused
                .iter()
                .map(|excused| excused.exception.name.clone()),
        );
        self.drains.observe(kind, object, &subject, &outcome, facts);
        outcome.select(self.select);
        if owner.is_some() {
            // Its successors will get them, and the workload has nothing to change.
            outcome
                .findings
                .retain(|finding| finding.effect != Effect::Patch);
        }
        if matches!(kind, Kind::ConfigMap | Kind::Service) && outcome.findings.is_empty() {
            return;
        }

        let team = self
            .team_label
            .and_then(|key| facts.namespaces.get("", namespace)?.get(key))
            .map(str::to_owned);
        let judged = self
            .objects
            .entry((namespace.to_owned(), subject.clone()))
            .or_insert_with(|| Judged {
                api_version: subject.known.map_or_else(
                    || {
                        view.metadata
                            .owners
                            .first()
                            .map(|owner| owner.api_version.to_string())
                            .unwrap_or_default()
                    },
                    Kind::api_version,
                ),
                kind: subject.kind.to_string(),
                namespace: namespace.to_owned(),
                name: subject.name.to_string(),
                team,
                ..Judged::default()
            });
        if outcome.has(Effect::Patch) {
            judged.patch = outcome.patch(&decode::<Value>(json).unwrap_or_default());
        }
        merge(judged, outcome, owner.is_some());
    }
}

/// A pod adds only what its template and its siblings did not show, such as an injected sidecar or an old revision.
fn merge(judged: &mut Judged, outcome: Outcome, is_member: bool) {
    judged.images.extend(outcome.images);
    let earlier = if is_member { judged.findings.len() } else { 0 };
    for finding in outcome.findings {
        let same = |placed: &&mut Placed| {
            placed.finding.violation.rule == finding.violation.rule
                && placed.finding.violation.message == finding.violation.message
        };
        match judged.findings[..earlier].iter_mut().find(same) {
            Some(placed) => placed.finding.effect = placed.finding.effect.min(finding.effect),
            None => judged.findings.push(Placed {
                finding,
                location: None,
            }),
        }
    }
    for excused in outcome.excused {
        if judged.excused.iter().all(|other| {
            other.rule != excused.rule || other.exception.name != excused.exception.name
        }) {
            judged.excused.push(excused);
        }
    }
}
