use super::signed::SignedRule;
use super::{examples, refusals};
use crate::model::findings::{Action, Example, Rule, RuleType};
use crate::rules::activation::{Activation, ResourceMatch};

pub(super) static RULE: SignedRule = SignedRule {
    rule: Rule {
        id: "image/attestation",
        built_in: Action::Enforce,
        rule_type: RuleType::VALIDATING,
        summary: "An image lacks an attestation that one of the Policy's images.signers requires.",
        why: "An attestation is a signed statement about an image, such as where it was built. The \
            signer must have signed one of each listed type. Its predicate is not checked.",
        example: Example::new(
            examples::POD,
            "image: registry.example.com/shop/web:signed",
            "image: registry.example.com/shop/web:attested",
        )
        .policy(
            "images: {signers: {release: {images: [\"registry.example.com/shop/*\"], \
             identities: [{issuer: \"https://accounts.example.com\", \
             subject: release@example.com}], \
             attestations: [\"https://slsa.dev/provenance/v1\"]}}}",
        ),
    },
    activation: Some(
        Activation::fail_closed(ResourceMatch::Pods)
            .enabled_if(|spec| spec.images.action_of_signers(true) != Action::Skip)
            .limited_by(|spec| spec.images.action_of_signers(true)),
    ),
    check: |signed, report| refusals::report(signed, true, report),
};
