use super::{Case, ClaimRule};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::model::words::listed;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/allowed-access-modes",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "An access mode is not allowed for the class.",
        why: "Block storage cannot serve ReadWriteMany, so such a claim would stay Pending. Follows \
              allowedAccessModes.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: fast\naccessModes: [ReadWriteMany]",
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: fast\naccessModes: [ReadWriteOnce]",
        )
        .policy("storage: {allowedAccessModes: {fast: [ReadWriteOnce]}}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(class) = case.new_class() else {
        return;
    };
    let Some(allowed) = case
        .storage
        .allowed_access_modes
        .as_ref()
        .and_then(|by_class| by_class.get(class))
    else {
        return;
    };
    for (index, mode) in case.claim.spec.access_modes.iter().enumerate() {
        if allowed.iter().all(|listed| listed.to_string() != **mode) {
            let message = format!("the class {class:?} does not allow {mode:?}");
            let fix = format!("use another class, or one of: {}", listed(allowed));
            report
                .add(case.path("spec.accessModes").index(index), message, fix)
                .under("storage.allowedAccessModes");
        }
    }
}
