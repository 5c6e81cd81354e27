use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pvc/default-size",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives a new claim a size: its own limit, else the Policy's.",
        why: "The API server refuses a claim without a request, even one with a limit.",
        example: Example::new(
            examples::CLAIM,
            "accessModes: [ReadWriteOnce]\nresources: {limits: {storage: 5Gi}}",
            "accessModes: [ReadWriteOnce]\nresources: {requests: {storage: 5Gi}}",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    if case.claim.size().is_some() {
        return;
    }
    let setting = &case.storage.defaults.size;
    let message = "the claim requests no size";
    if let Some(limit) = &case.claim.spec.resources.limits.storage {
        report.fill(case.size_path(), message, limit.as_str());
    } else if let Some(size) = setting.get() {
        report
            .fill(case.size_path(), message, size.as_str())
            .under(setting.origin());
    }
}
