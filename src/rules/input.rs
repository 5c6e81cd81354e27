//! What the engine gives to a check, and what the check gives back.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::expression::SharedBudget;
use crate::model::facts::{AccessReviewResults, Fetch, Fetched, LookupSource};
use crate::model::findings::{Action, RuleRef, Sink, Violation};
use crate::model::signing::{ImageQuery, KnownImages, Verification};
use crate::model::views::{Authorship, Pod, Request};
use crate::policy::DecisionContext;

/// The phase of admission in which the rules run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// Sets defaults. It never validates, because other webhooks may still inject sidecars.
    Mutate,
    /// Like `Mutate`, but for `check --fix`, which also writes defaults into pod templates.
    Fix,
    Validate,
}

/// What a check may read.
#[derive(Clone, Copy)]
pub struct CheckInput<'a> {
    pub request: &'a Request<'a>,
    pub phase: Phase,
    pub context: &'a DecisionContext<'a>,
    /// Whether the engine wants the violations that existed before the request. It is set only for
    /// a check with `Ratchet::StateBefore`.
    pub is_before_request: bool,
    pub access_reviews: &'a AccessReviewResults,
    pub images: ImageAnswers<'a>,
    /// The pins that were left out of the request's pod.
    pub pins: Option<&'a Pins>,
    /// For a check of a pod or a template, that pod or template before the update.
    pub old_pod: Option<Pod<'a>>,
    /// Whether new pods are sent to the mutating webhook.
    pub are_pods_patched: bool,
    pub author: &'a Authorship<'a>,
    /// Whether the namespace is excluded, so that of the built-in rules only `coredns` runs.
    pub is_excluded: bool,
    /// Whether the object has an owner reference that the requester cannot have forged.
    pub has_trusted_owner: bool,
    /// Whether PodSecurityPolicies are enforced here. If so, they replace the built-in Pod Security
    /// level and the `harden` rules.
    pub is_psp_enforced: bool,
    /// The rules that configuration may name.
    pub catalog: &'a [RuleRef],
    pub budgets: &'a ExpressionBudgets,
    /// The Rules and admission policies that are to leave a `Trace`.
    pub traced: &'a [RuleRef],
    /// Whether each Rule's mutations also run on their own result, to find any that change it.
    pub tests_mutations: bool,
}

/// The digests that Plimsoll has written into a pod, by the title of the container or the volume,
/// and the image as its author wrote it.
pub type Pins = BTreeMap<(String, String), String>;

/// What registries have answered, for this request or for earlier ones.
#[derive(Clone, Copy)]
pub struct ImageAnswers<'a> {
    pub fetched: &'a Fetched,
    pub known: KnownImages<'a>,
}

impl ImageAnswers<'_> {
    /// The answer to a query. If there is none yet, the query is added to `needs`.
    pub fn get(&self, query: ImageQuery, needs: &mut Vec<Fetch>) -> Option<Arc<Verification>> {
        let fetched = self.fetched.images.get(&query).cloned();
        let answer = fetched.or_else(|| (self.known)(&query));
        if answer.is_none() {
            needs.push(Fetch::Image(query));
        }
        answer
    }
}

impl CheckInput<'_> {
    /// Whether the object names a controller, and the requester could really be that controller.
    pub fn has_trusted_controller(&self) -> bool {
        self.has_trusted_owner && self.request.object.metadata().has_controller()
    }
}

/// The CEL cost budgets that all Rules share for one request. Enforced Rules have a budget of their
/// own, so that another Rule cannot cause a denial by using it up.
pub struct ExpressionBudgets {
    of_enforced_rules: SharedBudget,
    of_other_rules: SharedBudget,
}

impl Default for ExpressionBudgets {
    fn default() -> Self {
        Self {
            of_enforced_rules: SharedBudget::for_evaluations(2),
            of_other_rules: SharedBudget::for_evaluations(1),
        }
    }
}

impl ExpressionBudgets {
    /// The cost budget that Rules with this action share.
    pub fn for_action(&self, action: Action) -> &SharedBudget {
        match action {
            Action::Enforce => &self.of_enforced_rules,
            _ => &self.of_other_rules,
        }
    }
}

/// Receives the violations and the remarks of a check.
pub struct CheckOutput<'a> {
    pub sink: &'a mut dyn Sink,
    pub remarks: &'a mut Remarks,
}

/// What checks say about a request, apart from violations.
#[derive(Debug, Default)]
pub struct Remarks {
    /// The outside data on which the result depends.
    pub needs: Vec<Fetch>,
    /// The PodSecurityPolicy that admits the pod.
    pub security_policy: Option<String>,
    /// Why an admission policy that matches the object could not be run, or its images verified.
    pub unchecked: Option<String>,
    /// The Rules that looked something up of which the files hold no object.
    pub empty_lookups: Vec<(RuleRef, LookupSource)>,
    pub traces: Vec<Trace>,
    /// For each Rule whose mutations change their own result, the first such change.
    pub not_idempotent: Vec<Violation>,
    /// The same for the Rules that change what a later Rule has set.
    pub out_of_order: Vec<Violation>,
}

impl Remarks {
    /// Adds the remarks of another evaluation of the same object.
    pub fn extend(&mut self, other: Remarks) {
        self.needs.extend(other.needs);
        self.security_policy = self.security_policy.take().or(other.security_policy);
        self.unchecked = self.unchecked.take().or(other.unchecked);
        self.empty_lookups.extend(other.empty_lookups);
        self.traces.extend(other.traces);
        self.not_idempotent.extend(other.not_idempotent);
        self.out_of_order.extend(other.out_of_order);
    }
}

/// What a Rule or an admission policy made of one subject.
#[derive(Debug)]
pub struct Trace {
    pub rule: RuleRef,
    /// Whether no selector and no condition left the subject out.
    pub is_matched: bool,
    pub lines: Vec<String>,
}

impl CheckOutput<'_> {
    /// Reports each of these violations.
    pub fn extend(&mut self, violations: impl IntoIterator<Item = Violation>) {
        for violation in violations {
            self.add(violation);
        }
    }
}

impl Sink for CheckOutput<'_> {
    fn add(&mut self, violation: Violation) {
        self.sink.add(violation);
    }
}
