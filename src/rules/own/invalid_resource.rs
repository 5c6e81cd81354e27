use crate::model::findings::{Action, ActionSource, Example, Reporter, Rule, RuleType, Violation};
use crate::model::json::{FieldError, Path};
use crate::model::views::{LAST_APPLIED_ANNOTATION, Request};
use crate::policy::Resource;
use crate::rules::input::{CheckInput, CheckOutput};

pub static RULE: Rule = Rule {
    id: "plimsoll/invalid-resource",
    built_in: Action::Enforce,
    rule_type: RuleType::VALIDATING,
    summary: "One of Plimsoll's own objects has a wrong field, rule, value or expression.",
    why: "Ignoring a mistyped field would enforce something other than what its author meant.",
    example: Example::new(
        "apiVersion: plimsoll.dev/v1\nkind: Policy\nmetadata: {name: strict}\nspec:\n  ",
        "podSecurity: {enforce: restrictd}",
        "podSecurity: {enforce: restricted}",
    ),
};

/// Refuses an enforced Rule whose lookup cannot be read, since it would deny all that it matches.
pub fn unreadable_lookup(path: Path, cause: String) -> Violation {
    let fix = "do that first, or apply the Rule with action: Warn";
    let mut violation = Violation::new(&RULE, path, cause, fix);
    violation.with_action_source(ActionSource::Binding);
    violation
}

/// Refuses an invalid Policy, Rule, Exception or PodSecurityPolicy before it is stored.
pub(super) fn validate(input: &CheckInput, output: &mut CheckOutput) -> Result<(), FieldError> {
    Reporter::run(&RULE, output, |report| check(input, report));
    Ok(())
}

fn check(input: &CheckInput, report: &mut Reporter) {
    let object = input.request.object;
    let parsed = match blank_in_file(input) {
        Some(error) => Err(error),
        None => Resource::parse(object.kind(), object.json(), input.catalog),
    };
    match parsed {
        Ok(resource) => {
            if let Some(warning) = resource.warning() {
                let fix = match resource {
                    Resource::Rule(_) => "correct its resourceRules",
                    _ => "complete that field",
                };
                report
                    .add("spec".into(), warning, fix)
                    .with_action_source(ActionSource::Notice);
            }
            if let Resource::Policy(policy) = &resource
                && let Some(warning) = input.context.config.idle_family_warning(policy)
            {
                report
                    .add("spec.rules".into(), warning, "name the rules by their ids")
                    .with_action_source(ActionSource::Notice);
            }
        }
        // An invalid object that is already stored must still be able to lose a finalizer or gain a
        // label.
        Err(error) if was_stored_so(input, &error) => {}
        Err(error) => {
            let plural = object.kind().plural();
            let fix = format!("correct it; see kubectl explain {plural}.plimsoll.dev");
            report
                .add(error.path, error.cause, fix)
                .with_action_source(ActionSource::Binding)
                .excerpt = error.excerpt;
        }
    }
}

/// Finds a field that is blank in the applied file. Client-side apply drops a blank value before
/// the webhook sees it, which would widen a selector or an Exception. The last-applied annotation
/// still shows the file.
fn blank_in_file(input: &CheckInput) -> Option<FieldError> {
    let Request { object, old, .. } = input.request;
    let file = object.metadata().annotation(LAST_APPLIED_ANNOTATION)?;
    let earlier_file = old.and_then(|old| old.metadata().annotation(LAST_APPLIED_ANNOTATION));
    if earlier_file == Some(file) {
        return None;
    }
    Resource::blank_field(object.kind(), file, input.catalog)
}

/// Whether this is an update that leaves `spec` unchanged, of an object that already had this
/// error.
fn was_stored_so(input: &CheckInput, error: &FieldError) -> bool {
    let Some(old) = input.request.old else {
        return false;
    };
    let old_error = Resource::parse(old.kind(), old.json(), input.catalog).err();
    old_error.as_ref() == Some(error) && input.request.keeps_spec()
}
