use crate::model::findings::{Action, ActionSource, Example, Rule, RuleType, Violation};
use crate::model::json::Path;

pub static RULE: Rule = Rule {
    id: "plimsoll/unknown-value",
    built_in: Action::Warn,
    rule_type: RuleType::VALIDATING,
    summary: "A check of files needs a value that cannot be known before the object is applied.",
    why: "The value is a Flux variable without a default, is encrypted, is in an object that the \
        inputs lack, or is known only after Terraform applies. So the webhook may deny what \
        `check` could not see.",
    example: Example::new(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: web}\n\
         spec:\n  sourceRef: {kind: GitRepository, name: flux-system}\n",
        "  targetNamespace: ${TENANT}",
        "  targetNamespace: shop",
    ),
};

/// The warning for a field that a rule reads. `cause` says why its value is unknown.
pub fn of_field(path: &Path, cause: &str) -> Violation {
    let message = format!("a rule reads this field, but {cause}");
    let fix = "write the value itself, or keep it where check can read it";
    notice(path, message, fix)
}

/// The warning for a deployer that lacks an input. `cause` says which, and what follows from that.
pub fn of_input(path: &Path, cause: &str) -> Violation {
    let fix = "give check the files that hold these values, and keep pods' settings out of Secrets";
    notice(path, cause.to_owned(), fix)
}

fn notice(path: &Path, message: String, fix: &'static str) -> Violation {
    let mut notice = Violation::new(&RULE, path.clone(), message, fix);
    notice.with_action_source(ActionSource::Notice);
    notice
}
