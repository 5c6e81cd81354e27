//! The `pdb` rules that foretell a blocked drain, against the eviction API.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::budget_cases::Case;
use super::evictions::{self, Eviction, Observed};
use crate::support::api::Api;
use crate::support::check;
use crate::support::cluster::Cluster;
use crate::support::dice::Dice;

const CASES: usize = 150;

const ZERO_BUDGET: &str = "pdb/zero-budget";
const NO_DISRUPTIONS: &str = "pdb/no-disruptions";
const OVERLAP: &str = "pdb/overlap";
const UNSCALABLE_OWNER: &str = "pdb/unscalable-owner";
const BLOCKING: [&str; 4] = [ZERO_BUDGET, NO_DISRUPTIONS, OVERLAP, UNSCALABLE_OWNER];

type Flagged = BTreeSet<&'static str>;

/// The blocking rules that each budget breaks.
fn ask_plimsoll(case: &Case) -> Vec<Flagged> {
    let flagged = |result: &Value| {
        let findings = result["findings"].as_array().unwrap();
        let is_found = |rule: &&str| findings.iter().any(|finding| finding["rule"] == *rule);
        BLOCKING.into_iter().filter(is_found).collect()
    };
    let results = check(&[], &case.objects(), "");
    let of_budgets = &results[case.workloads.len()..];
    assert_eq!(of_budgets.len(), case.budgets.len());
    of_budgets.iter().map(flagged).collect()
}

fn agree(flagged: &Flagged, observed: &Observed) -> bool {
    let saw = |eviction| observed.evictions.contains(&eviction);
    if observed.evictions.is_empty() {
        // A zero budget is wrong before it has any pod to block.
        return flagged.iter().all(|rule| *rule == ZERO_BUDGET);
    }
    let is_blocked = if saw(Eviction::Allowed) || saw(Eviction::Refused) {
        saw(Eviction::Refused)
    } else {
        // Every pod is under a second budget, so only the status shows what this one would say.
        observed.disruptions_allowed == 0
    };
    let is_called_blocked = flagged.iter().any(|rule| *rule != OVERLAP);
    is_called_blocked == is_blocked
        && flagged.contains(OVERLAP) == saw(Eviction::UnderTwoBudgets)
        && (flagged.contains(UNSCALABLE_OWNER) || !observed.lacks_a_scale)
}

/// How many budgets with pods break each rule, and how many break none.
fn tally(budgets: &[(Flagged, Observed)]) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    for (flagged, observed) in budgets {
        if observed.evictions.is_empty() {
            continue;
        }
        if flagged.is_empty() {
            *counts.entry("none").or_default() += 1;
        }
        for rule in flagged {
            *counts.entry(*rule).or_default() += 1;
        }
    }
    counts
}

#[test]
fn generated_budgets_are_flagged_where_evictions_fail() {
    let cluster = Cluster::take("generated-budgets");
    let mut api = Api::connect(&cluster);
    let mut dice = Dice::new();
    let cases: Vec<_> = (0..CASES)
        .map(|number| Case::generate(&mut dice, format!("generated-budgets-{number}")))
        .collect();
    // One step for all cases before the next, so that the controllers work meanwhile.
    for step in [
        evictions::create_workloads,
        evictions::mark_pods_ready,
        evictions::create_budgets,
    ] {
        cases.iter().for_each(|case| step(&mut api, case));
    }

    let mut budgets = Vec::new();
    let mut disagreements = Vec::new();
    for case in &cases {
        for (budget, flagged) in case.budgets.iter().zip(ask_plimsoll(case)) {
            let observed = evictions::observe(&mut api, case, budget);
            if !agree(&flagged, &observed) {
                let name = &budget.object["metadata"]["name"];
                let objects = Value::from(case.objects());
                disagreements.push(format!(
                    "{name} has {flagged:?}, but {observed:?}: {objects}"
                ));
            }
            budgets.push((flagged, observed));
        }
    }
    for step in [evictions::remove, evictions::await_removal] {
        cases.iter().for_each(|case| step(&mut api, case));
    }

    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
    let counts = tally(&budgets);
    for outcome in BLOCKING.into_iter().chain(["none"]) {
        assert!(
            counts.get(outcome) >= Some(&10),
            "too few of {outcome}: {counts:?}"
        );
    }
}
