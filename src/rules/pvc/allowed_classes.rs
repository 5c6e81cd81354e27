use super::{Case, ClaimRule};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::model::words::listed;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/allowed-classes",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The class is not among the Policy's allowedClasses.",
        why: "An absent class passes, and an empty one must be listed. The beta annotation counts, and so does \
              setting a class on an update.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: premium",
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: standard",
        )
        .policy("storage: {allowedClasses: [fast, standard]}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let (Some(allowed), Some(class)) = (&case.storage.allowed_classes, case.new_class()) else {
        return;
    };
    if allowed.iter().all(|name| name != class) {
        let fix = format!(
            "set storageClassName to one of: {}",
            listed(allowed.iter().map(|name| format!("{name:?}")))
        );
        report
            .add(
                case.class_path(),
                format!("the class {class:?} is not allowed here"),
                fix,
            )
            .under("storage.allowedClasses");
    }
}
