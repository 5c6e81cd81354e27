use super::{Case, ClaimRule};
use crate::model::claim::{BETA_CLASS_ANNOTATION, client_sent_class};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/default-class",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives a new claim the Policy's class.",
        why: "It replaces a class that the cluster's default filled in, never one that the user typed, be it in \
              the field or in the beta annotation.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 1Gi}}",
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: standard",
        )
        .policy("storage: {defaults: {storageClassName: fast}}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(class) = case.storage.defaults.storage_class_name.as_deref() else {
        return;
    };
    let annotated = case
        .claim
        .metadata
        .annotation(BETA_CLASS_ANNOTATION)
        .is_some();
    let replaceable =
        |present: &str| present != class && case.json.is_some_and(|json| !client_sent_class(json));
    if !annotated && case.claim.spec.class.as_deref().is_none_or(replaceable) {
        report
            .fill(
                case.path("spec.storageClassName"),
                "the claim names no class",
                class,
            )
            .under("storage.defaults.storageClassName");
    }
}
