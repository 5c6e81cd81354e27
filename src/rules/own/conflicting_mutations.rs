use indoc::indoc;

use crate::model::findings::{Action, ActionSource, Example, Rule, RuleType, Violation};
use crate::model::json::Path;

pub static RULE: Rule = Rule {
    id: "plimsoll/conflicting-mutations",
    built_in: Action::Warn,
    rule_type: RuleType::VALIDATING,
    summary: "Two Rules set one field to different values.",
    why: "Mutations run in the order of their Rules' names, so where both Rules match, the names \
          decide which value the object gets.",
    example: Example::new(
        "apiVersion: plimsoll.dev/v1\nkind: Rule\nmetadata: {name: team-user}\nspec:\n  \
         matchConstraints:\n    resourceRules: [{apiGroups: [\"\"], apiVersions: [v1], \
         operations: [CREATE], resources: [pods]}]\n  mutations:\n    - patchType: \
         JSONPatch\n      \
         jsonPatch:\n        expression: >-\n          ",
        "[JSONPatch{op: 'add', path: '/spec/securityContext/runAsUser', value: 2000}]",
        "[JSONPatch{op: 'add', path: '/spec/securityContext/runAsGroup', value: 2000}]",
    )
    .given(indoc! {r#"
        apiVersion: plimsoll.dev/v1
        kind: Rule
        metadata: {name: default-user}
        spec:
          matchConstraints:
            resourceRules:
              - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
          mutations:
            - patchType: ApplyConfiguration
              applyConfiguration:
                expression: "Object{spec: Object.spec{securityContext: {'runAsUser': 1000}}}"
    "#}),
};

/// The notice for the mutation at `path` of one of the two Rules.
pub fn notice(path: Path, message: String) -> Violation {
    let fix = "give the Rules selectors or conditions that exclude each other";
    let mut notice = Violation::new(&RULE, path, message, fix);
    notice.with_action_source(ActionSource::Notice);
    notice
}
