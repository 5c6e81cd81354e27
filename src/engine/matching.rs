//! The one place that decides which checks apply to a request, and to which of its subjects.

use super::snapshot::{Snapshot, is_excluded};
use super::subject::{MutationSubject, SubjectType};
use super::writes::Writes;
use crate::model::findings::Action;
use crate::model::kind::Kind;
use crate::model::views::Request;
use crate::policy::Settings;
use crate::rules::activation::FailureMode;
use crate::rules::check::{Check, Logic, NamespaceFilter, ObjectWrites};
use crate::rules::custom::presentation;
use crate::rules::input::Phase;
use crate::rules::requirements::WebhookRequirements;
use crate::rules::table;

/// The checks that apply to a request, in the order in which they run.
pub(super) struct Matches<'a> {
    pub all: Vec<(SubjectType, Check<'a>)>,
    /// The Rules whose mutations apply, by name, and then the admission policies.
    pub mutations: Vec<(MutationSubject, Check<'a>)>,
    /// Whether the object is denied if it cannot be checked, as a pod is.
    pub fails_closed: bool,
}

impl<'a> Matches<'a> {
    /// Finds the checks that apply to a request in one phase, each with the subject that it reads.
    pub fn of(
        snapshot: &Snapshot<'a>,
        request: &Request,
        settings: &Settings,
        phase: Phase,
    ) -> Self {
        let (kind, namespace) = (request.kind(), request.home());
        let is_excluded = is_excluded(snapshot.excluded, namespace);
        let coredns_namespaces = settings.spec.core_dns.namespaces.items();
        let is_in_scope = |check: &Check| match check.namespaces {
            NamespaceFilter::CoreDnsNamespaces => {
                coredns_namespaces.iter().any(|it| it == namespace)
            }
            NamespaceFilter::AllButExcluded => !is_excluded,
            NamespaceFilter::All => true,
        };
        let has_expressions = table::has_expressions(snapshot.config, phase);
        let writes = has_expressions.then(|| Writes::of(snapshot, request));
        let resources = writes.iter().flat_map(Writes::resources);

        let (mut all, mut mutations) = (Vec::new(), Vec::new());
        for check in table::checks_near(snapshot.config, phase, resources) {
            let applies = || is_in_scope(&check) && check.is_active(kind, settings);
            let mut add = |subject_type| all.push((subject_type, check));
            match (check.logic, &writes) {
                (Logic::Rule(custom), Some(writes)) if applies() => {
                    mutations.extend(writes.match_mutations(custom, phase).map(|it| (it, check)));
                    if phase == Phase::Validate && custom.validates() {
                        writes.match_rule(custom, add);
                    }
                }
                (Logic::AdmissionPolicy(policy), Some(writes)) => {
                    // The API server does not apply admission policies to admission policies or
                    // their bindings, so that a policy cannot block its own repair.
                    let is_beyond_admission = kind.group() == "admissionregistration.k8s.io"
                        && kind.name().contains("AdmissionPolicy");
                    let (constraints, facts) = (&policy.constraints, snapshot.facts);
                    let is_matched = !is_beyond_admission
                        && presentation::admits(constraints, kind, &writes.own, facts);
                    match (policy.rule.rule_type().is_mutating, phase) {
                        _ if !is_matched => {}
                        (false, Phase::Validate) => add(SubjectType::Request),
                        (true, Phase::Mutate | Phase::Fix) if writes.own.operation.is_write() => {
                            mutations.push((MutationSubject::Object, check));
                        }
                        _ => {}
                    }
                }
                (logic, _) => {
                    if check.is_for(kind, request.target, request.is_create(), phase) && applies() {
                        add(built_in_subject(logic));
                    }
                }
            }
        }
        let fails_closed = match phase {
            _ if is_excluded => false,
            Phase::Validate => {
                has_enforced_rule(&all, settings)
                    || !request.is_deletion() && has_security_rule(snapshot, kind, settings)
            }
            Phase::Mutate | Phase::Fix => {
                let mut rules = mutations
                    .iter()
                    .filter_map(|(_, check)| check.custom_rule());
                rules.any(|custom| settings.action(&custom.rule) == Action::Enforce)
            }
        };
        Self {
            all,
            mutations,
            fails_closed,
        }
    }

    /// Every check that applies, whether it validates or mutates.
    pub fn checks(&self) -> impl Iterator<Item = &Check<'a>> {
        let mutating = self.mutations.iter().map(|(_, check)| check);
        self.all.iter().map(|(_, check)| check).chain(mutating)
    }

    /// The checks for one type of subject.
    pub fn for_subject(&self, wanted: SubjectType) -> Vec<Check<'a>> {
        let own = self.all.iter().filter(|(own, _)| *own == wanted);
        own.map(|(_, check)| *check).collect()
    }

    /// Whether any of the checks is built in.
    pub fn has_built_in(&self) -> bool {
        self.all.iter().any(|(_, check)| check.is_built_in())
    }
}

fn built_in_subject(logic: Logic) -> SubjectType {
    match logic {
        Logic::Object(ObjectWrites::Workload, _) => SubjectType::Workload,
        Logic::Object(ObjectWrites::OptIn, _) => SubjectType::OptInObject,
        Logic::Object(..) => SubjectType::Object,
        _ => SubjectType::Pod,
    }
}

/// Whether an enforced Rule matches what the request itself writes.
fn has_enforced_rule(matches: &[(SubjectType, Check)], settings: &Settings) -> bool {
    use SubjectType::{AutoscalerTarget, Request, Scaled};
    let direct = (matches.iter()).filter(|it| matches!(it.0, Request | Scaled | AutoscalerTarget));
    let mut rules = direct.filter_map(|(_, check)| check.custom_rule());
    rules.any(|custom| settings.action(&custom.rule) == Action::Enforce)
}

/// Whether a built-in security rule is enforced on the object itself, and not on its pods.
fn has_security_rule(snapshot: &Snapshot, kind: &Kind, settings: &Settings) -> bool {
    if kind.pods().is_some() {
        return false;
    }
    // The Policy that could not be read may enforce such a rule, so every Policy is considered.
    if snapshot.policy_unread.is_some() {
        return WebhookRequirements::of(snapshot.config).fails_closed_for(kind);
    }
    table::opt_in_rules().any(|it| {
        it.activation
            .failure_mode_for(kind, it.action(kind, settings))
            == FailureMode::Closed
    })
}
