//! What one evaluation knows about its request: the effective Policy, and the checks that match.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use super::matching::Matches;
use super::ownership::OwnerTrust;
use super::snapshot::{Snapshot, is_excluded};
use super::subject::SubjectType;
use crate::model::facts::Fetch;
use crate::model::json::Map;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::{Authorship, Object, Origin, Pod, Request};
use crate::policy::{DecisionContext, ExceptionSubject, Inheritance, Settings};
use crate::rules::check::Check;
use crate::rules::input::{CheckInput, ExpressionBudgets, Phase, Pins};
use crate::rules::psp;
use crate::rules::table::CATALOG;

/// The state of one evaluation, which is one phase of one request.
pub(super) struct Run<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub request: &'a Request<'a>,
    pub phase: Phase,
    pub settings: Arc<Settings>,
    pub matches: Matches<'a>,
    pub author: Authorship<'a>,
    namespace_labels: Cow<'a, Labels>,
    pub owner_trust: OwnerTrust,
    /// The pins that were left out of the request's pod.
    pub pins: Option<&'a Pins>,
    budgets: ExpressionBudgets,
}

impl<'a> Run<'a> {
    /// Looks up the effective policy of the request's namespace, and the checks that match.
    pub fn new(snapshot: &'a Snapshot<'a>, request: &'a Request<'a>, phase: Phase) -> Self {
        let namespace_labels = namespace_labels(snapshot, request);
        let settings = match request.home() {
            "" => snapshot.config.cluster_settings(),
            _ => snapshot.config.settings(&namespace_labels),
        };
        Self {
            matches: Matches::of(snapshot, request, &settings, phase),
            snapshot,
            request,
            phase,
            settings,
            author: request.authorship(),
            namespace_labels,
            owner_trust: OwnerTrust::of(request, snapshot.fetched),
            pins: None,
            budgets: ExpressionBudgets::default(),
        }
    }

    /// Whether the object names a controller, and the requester could really be that controller.
    pub fn has_trusted_controller(&self) -> bool {
        matches!(self.owner_trust, OwnerTrust::Trusted)
            && self.request.object.metadata().has_controller()
    }

    /// The checks that the request's pod or template gets in `phase`, which need not be this run's.
    pub fn pod_checks_of(&self, phase: Phase) -> Vec<Check<'a>> {
        let matches = Matches::of(self.snapshot, self.request, &self.settings, phase);
        matches.for_subject(SubjectType::Pod)
    }

    /// The outside data that the engine itself still needs: an unknown namespace, and the
    /// SubjectAccessReview that would confirm the owner of a denied object.
    pub fn needs(&self, is_denied: bool) -> impl Iterator<Item = Fetch> + use<> {
        let (snapshot, namespace) = (self.snapshot, self.request.namespace);
        let is_namespace_unknown = self.request.origin == Origin::Admission
            && snapshot.facts.live
            && snapshot.policy_unread.is_none()
            && !namespace.is_empty()
            && snapshot.namespace(namespace).is_none();
        // Believing an owner can only lift a denial.
        let owner_review = match &self.owner_trust {
            OwnerTrust::Unconfirmed(review) if is_denied => Some(review.clone()),
            _ => None,
        };
        let namespace = is_namespace_unknown.then_some(Fetch::Namespace);
        namespace.into_iter().chain(owner_review)
    }

    /// The context for the violations of `object`. Exceptions also match against `pod`, which is
    /// the object itself or its template.
    pub fn context<'s>(
        &'s self,
        object: &'s Object<'s>,
        pod: Option<Pod<'s>>,
    ) -> DecisionContext<'s> {
        let request = self.request;
        // Anyone can write an owner reference, so only a controller's is believed.
        let is_trusted = request.origin == Origin::Stored || request.user.is_workload_controller();
        let subject = ExceptionSubject {
            kind: request.kind(),
            metadata: object.metadata(),
            pod,
            user: request.user,
            inheritance: match is_trusted {
                true => Inheritance::Full,
                false => Inheritance::Nothing,
            },
        };
        DecisionContext {
            config: self.snapshot.config,
            settings: &self.settings,
            policy_unread: self.snapshot.policy_unread,
            fails_closed: self.matches.fails_closed,
            facts: self.snapshot.facts,
            namespace: request.namespace,
            namespace_labels: &self.namespace_labels,
            subject,
            now: self.snapshot.now,
            owners: OnceCell::new(),
            lists_all_images: RefCell::default(),
        }
    }

    /// What the checks of one phase may read.
    pub fn input<'s>(&'s self, context: &'s DecisionContext<'s>, phase: Phase) -> CheckInput<'s> {
        CheckInput {
            request: self.request,
            phase,
            context,
            is_before_request: false,
            access_reviews: &self.snapshot.fetched.access_reviews,
            images: self.snapshot.image_answers(),
            pins: self.pins,
            old_pod: None,
            are_pods_patched: self.snapshot.are_pods_patched,
            author: &self.author,
            is_excluded: is_excluded(self.snapshot.excluded, self.request.home()),
            has_trusted_owner: matches!(self.owner_trust, OwnerTrust::Trusted),
            is_psp_enforced: psp::is_enforced(&self.settings),
            catalog: &CATALOG,
            budgets: &self.budgets,
            traced: self.snapshot.traced,
            tests_mutations: self.snapshot.tests_mutations,
        }
    }
}

/// The labels that select the Policies. A Namespace object is selected by its own new labels.
fn namespace_labels<'a>(snapshot: &Snapshot<'a>, request: &Request) -> Cow<'a, Labels> {
    if *request.kind() == Kind::Namespace {
        let labels = &request.object.metadata().labels;
        return Cow::Owned(Labels::of_namespace(request.home(), labels));
    }
    match snapshot.namespace(request.namespace) {
        Some(namespace) => Cow::Borrowed(&namespace.labels),
        None => Cow::Owned(Labels::of_namespace(request.namespace, &Map::default())),
    }
}
