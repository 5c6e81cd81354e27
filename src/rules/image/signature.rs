use super::signed::SignedRule;
use super::{examples, refusals};
use crate::model::findings::{Action, Example, Rule, RuleType};
use crate::rules::activation::{Activation, ResourceMatch};

pub(super) static RULE: SignedRule = SignedRule {
    rule: Rule {
        id: "image/signature",
        built_in: Action::Enforce,
        rule_type: RuleType::VALIDATING,
        summary: "An image is not signed by one of the Policy's images.signers that lists it.",
        why: "Anyone who can push to a registry can put an image there. A signature shows that \
            your own pipeline released it. An attestation does not count as a signature. An update \
            is checked only for the images that it adds.",
        example: Example::new(
            examples::POD,
            "image: registry.example.com/shop/web:unsigned",
            "image: registry.example.com/shop/web:signed",
        )
        .policy(examples::SIGNER),
    },
    activation: Some(
        Activation::fail_closed(ResourceMatch::Pods)
            .enabled_if(|spec| spec.images.action_of_signers(false) != Action::Skip)
            .limited_by(|spec| spec.images.action_of_signers(false)),
    ),
    check: |signed, report| refusals::report(signed, false, report),
};
