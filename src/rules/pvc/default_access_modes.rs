use serde_json::json;

use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pvc/default-access-modes",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives a new claim access modes.",
        why: "The API server refuses a claim without any. Built in: ReadWriteOnce.",
        example: Example::new(
            examples::CLAIM,
            "resources: {requests: {storage: 1Gi}}",
            "accessModes: [ReadWriteOnce]\nresources: {requests: {storage: 1Gi}}",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let setting = &case.storage.defaults.access_modes;
    let modes = setting.items();
    if case.claim.spec.access_modes.is_empty() && !modes.is_empty() {
        let path = case.path("spec.accessModes");
        let message = "the claim has no access modes";
        report
            .fill(path, message, json!(modes))
            .under(setting.origin());
    }
}
