//! Where a pod's images come from, how they are named, and who has signed them.

mod allowed;
mod attestation;
mod case;
mod denied;
mod digest;
mod examples;
mod pin;
pub mod pins;
mod refusals;
mod signature;
mod signed;
mod tag;

use crate::model::findings::{Action, RuleRef};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Origin, Pod};
use crate::policy::Settings;
use crate::rules::built_in;
use crate::rules::check::{Check, NamespaceFilter, PodWrites};
use crate::rules::family::Family;
use crate::rules::input::{CheckInput, CheckOutput, Phase};
use case::{BuiltIn, Case};
use signed::{Rules, Signed, SignedRule};

static ON_NAMES: &[&BuiltIn] = &[&allowed::RULE, &denied::RULE, &tag::RULE, &digest::RULE];
static ON_SIGNATURES: &[&SignedRule] = &[&signature::RULE, &attestation::RULE, &pin::RULE];

/// The `image` rules, which are all opt-in.
pub static FAMILY: Family = Family {
    rules: || {
        [
            built_in::rules_of(ON_NAMES),
            built_in::rules_of(ON_SIGNATURES),
        ]
        .concat()
    },
    namespace_filter: NamespaceFilter::AllButExcluded,
    reads: &[],
    mutate: &[Check::of_pod(PodWrites::Images, mutate)],
    validate: &[
        Check::of_pod(PodWrites::OptIn, check_names),
        Check::of_pod(PodWrites::Images, check_signatures),
    ],
};

/// Whether some rule on the names of images is active for pods.
pub fn checks_names(settings: &Settings) -> bool {
    let action = |it: &&'static BuiltIn| {
        Some(
            it.activation
                .as_ref()?
                .action(&it.rule, &Kind::Pod, settings),
        )
    };
    ON_NAMES
        .iter()
        .filter_map(action)
        .any(|it| it != Action::Skip)
}

/// Whether a list of rule ids and families has a rule on signatures. An empty list has all rules.
pub fn are_signatures_among(selected: &[String]) -> bool {
    let is_named = |name: &String| {
        ON_SIGNATURES
            .iter()
            .any(|it| RuleRef::from(&it.rule).is_named_by(name))
    };
    selected.is_empty() || selected.iter().any(is_named)
}

fn check_names(pod: Pod, input: &CheckInput, output: &mut CheckOutput) -> Result<(), FieldError> {
    let case = Case::of(pod, &input.context.settings.spec, input.pins);
    built_in::run_active(ON_NAMES, &case, input, output);
    Ok(())
}

fn mutate(pod: Pod, input: &CheckInput, output: &mut CheckOutput) -> Result<(), FieldError> {
    let is_stored = input.request.origin == Origin::Stored;
    let is_off = || input.context.settings.action(&pin::RULE.rule) == Action::Skip;
    if input.phase != Phase::Mutate || is_stored || !input.are_pods_patched || is_off() {
        return Ok(());
    }
    check_signatures(pod, input, output)
}

fn check_signatures(
    pod: Pod,
    input: &CheckInput,
    output: &mut CheckOutput,
) -> Result<(), FieldError> {
    let spec = &input.context.settings.spec;
    if spec.images.signers.is_empty() {
        return Ok(());
    }
    let rules = Rules {
        signature: &signature::RULE.rule,
        attestation: &attestation::RULE.rule,
        pin: &pin::RULE.rule,
    };
    let (case, old) = (
        Case::of(pod, spec, input.pins),
        input.old_pod.map(|it| Case::of(it, spec, None)),
    );
    let signed = Signed::of(
        &case,
        old.as_ref(),
        &rules,
        input,
        &mut output.remarks.needs,
    );
    built_in::run_active(ON_SIGNATURES, &signed, input, output);
    Ok(())
}
