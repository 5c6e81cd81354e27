use super::{Case, ClaimRule};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/size-unit",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The size is in the wrong unit.",
        why: "500m is half a byte, and a bare 10 is ten bytes. The rule finds requests under 1,000 bytes.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 500m}}",
            "resources: {requests: {storage: 500Mi}}",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    // Not by the suffix: the API server writes 1.1Gi as 1181116006400m, and 5000m as 5.
    let Some(size) = case
        .claim
        .size()
        .filter(|size| case.old.is_none() && size.millis() < 1_000_000)
    else {
        return;
    };
    let meant = if size.is_whole() && !size.as_str().ends_with('m') {
        format!("{}Gi", size.millis() / 1000)
    } else {
        format!("{}Mi", size.millis())
    };
    let message = format!(
        "the size {size} means {} bytes",
        size.millis() as f64 / 1000.0
    );
    report.add(
        case.size_path(),
        message,
        format!("write it with a unit of bytes, such as {meant}"),
    );
}
