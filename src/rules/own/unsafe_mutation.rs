use crate::model::findings::{Action, ActionSource, Example, Rule, RuleType, Violation};
use crate::model::json::Path;

pub static RULE: Rule = Rule {
    id: "plimsoll/unsafe-mutation",
    built_in: Action::Warn,
    rule_type: RuleType::VALIDATING,
    summary: "A Rule mutates an immutable field on an update, or the template of a ReplicaSet.",
    why: "Kubernetes would refuse every update of an object that was created before the Rule, or \
          a Deployment would create ReplicaSets without end. Plimsoll leaves such a change out.",
    example: Example::new(
        "apiVersion: plimsoll.dev/v1\nkind: Rule\nmetadata: {name: no-links}\nspec:\n  \
         mutations:\n    - patchType: ApplyConfiguration\n      applyConfiguration: \
         {expression: \"Object{spec: Object.spec{enableServiceLinks: false}}\"}\n  \
         matchConstraints:\n    resourceRules:\n      - apiGroups: [\"\"]\n        \
         apiVersions: [v1]\n        resources: [pods]\n        ",
        "operations: [CREATE, UPDATE]",
        "operations: [CREATE]",
    ),
};

/// The notice for the mutation at `path` of a Rule.
pub fn notice(path: Path, message: String, fix: &str) -> Violation {
    let mut notice = Violation::new(&RULE, path, message, fix);
    notice.with_action_source(ActionSource::Notice);
    notice
}
