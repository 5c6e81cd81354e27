//! One evaluation's surroundings: its effective policy, and the hooks that its request is for.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use super::snapshot::{Snapshot, is_excluded};
use crate::model::findings::Violation;
use crate::model::json::Map;
use crate::model::labels::Labels;
use crate::model::views::{Authorship, Object, Origin, Pod, Request, Target};
use crate::policy::{Inheritance, Scope, Settings, Subject};
use crate::rules::family::{Context, Hook, Phase, Reach};
use crate::rules::psp;
use crate::rules::table::{self, CATALOG};

pub(super) struct Run<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub request: &'a Request<'a>,
    pub phase: Phase,
    namespace_labels: Cow<'a, Labels>,
    settings: Arc<Settings>,
    author: Authorship<'a>,
}

impl<'a> Run<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, request: &'a Request<'a>, phase: Phase) -> Self {
        let known = snapshot
            .facts
            .namespace(request.namespace)
            .or(snapshot.fetched_namespace);
        let namespace_labels = match known {
            Some(labels) => Cow::Borrowed(labels),
            None => Cow::Owned(Labels::of_namespace(request.namespace, &Map::default())),
        };
        Self {
            snapshot,
            request,
            phase,
            settings: snapshot.config.settings(&namespace_labels),
            namespace_labels,
            author: request.authorship(),
        }
    }

    /// The hooks of a phase that this request is for, in their turn. To a template that is being
    /// judged, `Phase::Fix` gives those that will fill in its pods.
    pub fn hooks(&self, phase: Phase) -> impl Iterator<Item = &'static Hook> {
        let Request { target, .. } = *self.request;
        let kind = self.request.kind();
        table::hooks(phase)
            .iter()
            .filter_map(move |&(family, hook)| {
                let is_too_late = hook.is_for_creation() && !self.request.is_create();
                let applies = hook.covers(kind, target, phase) && !is_too_late;
                (applies && self.is_within(family.reach)).then_some(hook)
            })
    }

    fn is_within(&self, reach: Reach) -> bool {
        let namespace = self.request.namespace;
        match reach {
            Reach::AllButExcluded => !is_excluded(self.snapshot.excluded, namespace),
            Reach::CoreDnsNamespaces => {
                let listed = self.settings.spec.core_dns.namespaces.items();
                listed.iter().any(|name| name == namespace)
            }
        }
    }

    /// `object` is the request's, or its old one, and `pod` what is judged of it.
    pub fn scope<'s>(&'s self, object: &'s Object<'s>, pod: Option<Pod<'s>>) -> Scope<'s> {
        let Request {
            user,
            origin,
            namespace,
            ..
        } = *self.request;
        // Anyone can write an owner reference, so only a controller's is believed.
        let is_trusted = origin == Origin::Stored || user.is_workload_controller();
        let subject = Subject {
            kind: self.request.kind(),
            metadata: object.metadata(),
            pod,
            user,
            inheritance: if is_trusted {
                Inheritance::Full
            } else {
                Inheritance::Nothing
            },
        };
        Scope {
            config: self.snapshot.config,
            settings: &self.settings,
            policy_unread: self.snapshot.policy_unread,
            facts: self.snapshot.facts,
            namespace,
            namespace_labels: &self.namespace_labels,
            subject,
            now: self.snapshot.now,
            owners: OnceCell::new(),
        }
    }

    /// Drops the defaults that would change what the author wrote.
    pub fn defer_to_author(&self, found: &mut Vec<Violation>) {
        // An ephemeral container is in no file.
        if self.request.target != Target::Object {
            return;
        }
        found.retain(|default| {
            default.may_overwrite || !default.edits.iter().any(|edit| self.author.forbids(edit))
        });
    }

    pub fn context<'s>(&'s self, scope: &'s Scope<'s>) -> Context<'s> {
        Context {
            request: self.request,
            phase: self.phase,
            scope,
            answers: self.snapshot.answers,
            author: &self.author,
            is_psp_enforced: psp::is_enforced(&self.settings),
            catalog: &CATALOG,
        }
    }
}
