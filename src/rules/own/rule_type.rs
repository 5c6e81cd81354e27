use crate::model::findings::{Action, ActionSource, Example, Rule, RuleType, Violation};
use crate::model::json::FieldError;

pub static RULE: Rule = Rule {
    id: "plimsoll/rule-type",
    built_in: Action::Warn,
    rule_type: RuleType::VALIDATING,
    summary: "An expression of a Rule reads a field that the schema lacks, or combines types that \
        do not fit.",
    why: "Such an expression passes every object, or fails on every object. The Rule stays in \
        force, but it is not Ready, and plimsoll test fails.",
    example: Example::new(
        "apiVersion: plimsoll.dev/v1\nkind: Rule\nmetadata: {name: no-host-network}\nspec:\n  \
         matchConstraints:\n    resourceRules: [{apiGroups: [\"\"], apiVersions: [v1], \
         operations: [CREATE], resources: [pods]}]\n  ",
        "validations: [{expression: \"!has(object.spec.hostNetwrok)\"}]",
        "validations: [{expression: \"!has(object.spec.hostNetwork)\"}]",
    ),
};

/// The notice for a mistake in a Rule that is being applied.
pub fn notice(mistake: FieldError) -> Violation {
    let fix = "correct the expression, or wrap the value in dyn() if the schema is wrong";
    let mut notice = Violation::new(&RULE, mistake.path, mistake.cause, fix);
    notice.with_action_source(ActionSource::Notice).excerpt = mistake.excerpt;
    notice
}

/// The text for a log or a status. `place` says which mistake it is, and the lines below it point
/// into the expression.
pub fn warning(place: impl std::fmt::Display, excerpt: Option<&[String; 2]>) -> String {
    let excerpt = excerpt
        .into_iter()
        .flatten()
        .map(|line| format!("\n  {line}"));
    format!("{place} [{}]{}", RULE.id, String::from_iter(excerpt))
}
