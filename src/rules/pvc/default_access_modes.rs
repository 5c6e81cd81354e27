use super::{Case, ClaimRule};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/default-access-modes",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives a new claim access modes.",
        why: "The API server refuses a claim without any. Built in: ReadWriteOnce.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 1Gi}}",
            "accessModes: [ReadWriteOnce]\nresources: {requests: {storage: 1Gi}}",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let modes: Vec<_> = case
        .storage
        .defaults
        .access_modes
        .iter()
        .flatten()
        .map(ToString::to_string)
        .collect();
    if case.claim.spec.access_modes.is_empty() && !modes.is_empty() {
        report
            .fill(
                case.path("spec.accessModes"),
                "the claim has no access modes",
                modes,
            )
            .under("storage.defaults.accessModes");
    }
}
