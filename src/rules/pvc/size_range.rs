use super::{Case, ClaimRule};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/size-range",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The size is outside the Policy's minSize and maxSize.",
        why: "New claims are held to both, and growing ones to the maximum. Quantities compare exactly across \
              units.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 1Ti}}",
            "resources: {requests: {storage: 512000Mi}}",
        )
        .policy("storage: {maxSize: 500Gi}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(size) = case.claim.size() else {
        return;
    };
    if let Some(min) = case
        .storage
        .min_size
        .as_ref()
        .filter(|min| case.old.is_none() && size < min)
    {
        let message = format!("{size} is less than the minimum here, {min}");
        report
            .add(case.size_path(), message, format!("request at least {min}"))
            .under("storage.minSize");
    }
    let grows = case
        .old
        .and_then(|old| old.size())
        .is_none_or(|before| size > before);
    if let Some(max) = case
        .storage
        .max_size
        .as_ref()
        .filter(|max| grows && size > max)
    {
        let message = format!("{size} is more than the maximum here, {max}");
        report
            .add(case.size_path(), message, format!("request at most {max}"))
            .under("storage.maxSize");
    }
}
