use std::collections::BTreeSet;

use indoc::indoc;

use super::case::{Case, Check};
use super::examples;
use super::member::Member;
use crate::model::findings::{Action, Example, Leniency, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pdb/overlap",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A pod falls under two budgets, so its eviction fails.",
        why: "The eviction API answers 500 for such a pod, even if both budgets allow everything. \
              Selectors that could intersect but share no pod block nothing.",
        example: Example::new(
            examples::BUDGET,
            "selector: {matchLabels: {app: web}}\nmaxUnavailable: 1",
            "selector: {matchLabels: {app: api}}\nmaxUnavailable: 1",
        )
        .given(examples::web_deployment!(indoc! {"
            replicas: 3
            ---
            apiVersion: policy/v1
            kind: PodDisruptionBudget
            metadata: {name: other}
            spec: {selector: {matchLabels: {app: web}}, maxUnavailable: 1}
        "})),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let mut seen = BTreeSet::new();
    for covered in &case.budgets {
        for member in covered.running().filter(|member| case.concerns(member)) {
            for (other_name, other) in case.world.budgets_over_member(member) {
                // The pair is named in one order, so that either budget finds the same fault.
                let first = covered.name.min(other_name);
                let second = covered.name.max(other_name);
                let shared = other
                    .selector
                    .as_ref()
                    .and_then(|selector| member.under(selector));
                let Some(member) = shared.filter(Member::is_running) else {
                    continue;
                };
                if first == second {
                    continue;
                }
                let identity = format!("{first}/{second}/{}/{}", member.kind, member.name);
                if !seen.insert(identity.clone()) {
                    continue;
                }
                let message = format!(
                    "budgets {first:?} and {second:?} both select {member}, so no eviction can \
                     succeed"
                );
                let fix = "narrow one selector, or delete one budget";
                case.add(report, covered, case.selection_path(), message, fix)
                    .identity(&identity)
                    .lenient_if(other.operator_owned, Leniency::OperatorOwned)
                    .cause = case.cause(&identity);
            }
        }
    }
}
