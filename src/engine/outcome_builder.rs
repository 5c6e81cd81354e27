//! Builds an outcome from one violation at a time, in memory that does not grow with their number.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::outcome::{Excused, Finding, Outcome};
use crate::model::findings::{Circumstances, Effect, RuleRef, Violation};
use crate::model::json::patch::Edit;
use crate::policy::exception::Exception;
use crate::policy::{Decision, DecisionContext};
use crate::rules::own::exception_expiring;

/// Asks the Policies what becomes of each violation. Every violation is decided and counted, even
/// if it is not listed.
#[derive(Default)]
pub(super) struct OutcomeBuilder {
    most_listed: usize,
    outcome: Outcome,
    /// How many findings of each effect are listed.
    listed: [usize; 4],
    /// How many findings are not listed, by rule, effect and Policy.
    unlisted: HashMap<(RuleRef, Effect, Option<Arc<str>>), usize>,
    /// By the name of each Exception that was used, the rules that it excused.
    uses: HashMap<String, HashSet<RuleRef>>,
}

impl OutcomeBuilder {
    /// An empty builder. See `Snapshot::most_listed` for the limit.
    pub fn new(most_listed: usize) -> Self {
        Self {
            most_listed,
            ..Self::default()
        }
    }

    /// Decides one violation, and records it as a finding or as excused, unless it is skipped.
    pub fn add(
        &mut self,
        context: &DecisionContext,
        violation: Violation,
        circumstances: Circumstances,
    ) {
        match context.decide(&violation, circumstances) {
            Decision::Skipped | Decision::LeftOut => {}
            Decision::Excused(exception) => self.excuse(context, violation, exception),
            Decision::Applies(effect) => self.list(context, violation, circumstances, effect),
        }
    }

    /// The outcome, with the counts of the findings that were not listed.
    pub fn finish(mut self) -> Outcome {
        for ((rule, effect, _), count) in self.unlisted {
            self.outcome.unlisted.push((rule, effect, count));
        }
        self.outcome
    }

    fn list(
        &mut self,
        context: &DecisionContext,
        violation: Violation,
        circumstances: Circumstances,
        effect: Effect,
    ) {
        // No report names the Policy behind a patch, and most pods get a patch, so this is skipped.
        let mut policy = None;
        if effect != Effect::Patch {
            policy = context.policy_behind(&violation);
            self.describe_object(context);
        }
        if self.listed[effect as usize] >= self.most_listed {
            let alike = (violation.rule.clone(), effect, policy.clone());
            if let Some(count) = self.unlisted.get_mut(&alike) {
                *count += 1;
                if effect == Effect::Patch && !violation.rule.rule_type().has_mutations {
                    self.keep_edits(violation.edits);
                }
                return;
            }
            self.unlisted.insert(alike, 0);
        }
        let contact = match effect {
            Effect::Deny => context.settings.contact(policy.as_ref()).cloned(),
            _ => None,
        };
        self.listed[effect as usize] += 1;
        self.outcome.findings.push(Finding {
            violation,
            circumstances,
            effect,
            contact,
            policy,
        });
    }

    /// Records the object's owners and images, which only a report of a violation needs.
    fn describe_object(&mut self, context: &DecisionContext) {
        let outcome = &mut self.outcome;
        if outcome.owner.is_none() {
            outcome.owner = context.top_workload().cloned();
        }
        if outcome.images.is_empty() {
            let images = context.subject.pod.iter().flat_map(|pod| pod.spec.images());
            outcome.images = images.map(str::to_owned).collect();
            outcome.owners = context.top_owners().to_vec();
        }
    }

    fn keep_edits(&mut self, edits: Vec<Edit>) {
        // The edits are cloned and not moved, because a clone has no spare capacity.
        self.outcome.unlisted_edits.extend(edits.iter().cloned());
    }

    fn excuse(
        &mut self,
        context: &DecisionContext,
        violation: Violation,
        exception: &Arc<Exception>,
    ) {
        self.describe_object(context);
        let rules = self.uses.entry(exception.name.clone()).or_default();
        let is_first_use = rules.is_empty();
        let is_first_of_rule = rules.insert(violation.rule.clone());
        if is_first_use
            && let Some(notice) = exception_expiring::notice(exception, &violation, context.now)
        {
            self.add(context, notice, Circumstances::default());
        }
        if is_first_of_rule || self.outcome.excused.len() < self.most_listed {
            self.outcome.excused.push(Excused {
                rule: violation.rule,
                path: violation.path,
                value: violation.value,
                exception: exception.clone(),
            });
        }
    }
}
