use crate::model::findings::{Action, ActionSource, Example, Rule, RuleType, Violation};
use crate::model::json::Path;

pub static RULE: Rule = Rule {
    id: "plimsoll/not-enforced",
    built_in: Action::Warn,
    rule_type: RuleType::VALIDATING,
    summary: "A Policy or Rule applies to requests that the webhook does not receive, or that \
        outage mode admits unchecked.",
    why: "You would otherwise believe that it is enforced. The Ready condition of the Policy or \
        Rule names the requests that are missing. check and audit still apply all of it.",
    example: Example::new(
        "apiVersion: plimsoll.dev/v1\nkind: Policy\nmetadata: {name: teams}\nspec:\n  ",
        "metadata: {labels: {team: {kinds: [Node]}}}",
        "metadata: {labels: {team: {kinds: [Namespace]}}}",
    ),
};

/// The notice for requests that a Policy or Rule needs, and that the webhook does not receive.
pub fn notice(shortfall: String) -> Violation {
    with_fix(
        shortfall,
        "see which resources the webhook receives, in docs/reference/webhook.md",
    )
}

/// The notice for the parts of a Policy or Rule that outage mode does not enforce.
pub fn outage_notice(shortfall: String) -> Violation {
    with_fix(shortfall, "accept that, or change the chart's outageMode")
}

/// The notice for a lookup that Plimsoll cannot read.
pub fn lookup_notice(path: Path, cause: String) -> Violation {
    let mut notice = with_fix(cause, "do that, and the Rule becomes Ready");
    notice.path = path;
    notice
}

fn with_fix(shortfall: String, fix: &str) -> Violation {
    let mut notice = Violation::new(&RULE, "spec".into(), shortfall, fix);
    notice.with_action_source(ActionSource::Notice);
    notice
}
