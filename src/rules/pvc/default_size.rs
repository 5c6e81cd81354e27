use super::{Case, ClaimRule};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/default-size",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives a new claim a size: its own limit, else the Policy's.",
        why: "The API server refuses a claim without a request, even one with a limit.",
        example: Example::new(
            frames::CLAIM,
            "accessModes: [ReadWriteOnce]\nresources: {limits: {storage: 5Gi}}",
            "accessModes: [ReadWriteOnce]\nresources: {requests: {storage: 5Gi}}",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let limit = case.claim.spec.resources.limits.storage.as_ref();
    if let Some(size) = limit
        .or(case.storage.defaults.size.as_ref())
        .filter(|_| case.claim.size().is_none())
    {
        let violation = report.fill(
            case.size_path(),
            "the claim requests no size",
            size.as_str(),
        );
        violation.setting = limit.is_none().then_some("storage.defaults.size");
    }
}
