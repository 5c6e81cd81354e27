use std::collections::BTreeSet;

use super::signed::{Covered, Signed, SignedRule};
use super::{examples, pins};
use crate::model::findings::{Action, Example, Reporter, Rule, RuleType};
use crate::rules::activation::{Activation, MatchedOperation, ResourceMatch};

pub(super) static RULE: SignedRule = SignedRule {
    rule: Rule {
        id: "image/pin",
        built_in: Action::Enforce,
        rule_type: RuleType::MUTATING,
        summary: "Adds the verified digest to a pod's image.",
        why: "A tag can be moved after it was verified. So where a signer is enforced, a pod must \
            start by the digest, and is denied if it has none. Templates are never changed, not \
            even by --fix. Other rules check the image as it was written.",
        example: Example::new(
            examples::POD,
            "image: registry.example.com/shop/web:signed",
            "image: registry.example.com/shop/web:signed@\
             sha256:5fe4c117a9b5bdffff530f5c05cd93cd54199c7f56ded5984360e7bc31459523",
        )
        .policy(examples::SIGNER),
    },
    activation: Some(
        Activation::fail_closed(ResourceMatch::PodsAnd(MatchedOperation::PodSpec)).enabled_if(
            |spec| {
                spec.images
                    .signers()
                    .any(|(_, it)| it.action() == Action::Enforce)
            },
        ),
    ),
    check,
};

fn check(signed: &Signed, report: &mut Reporter) {
    let (case, pod) = (signed.case, signed.case.pod);
    let digest_of = |it: &'_ Covered<'_>| {
        it.dropped_digest
            .or(it.verified_digest())
            .map(str::to_owned)
    };
    let found = Vec::from_iter(
        signed
            .images
            .iter()
            .filter_map(|it| Some((it, digest_of(it)?))),
    );
    if found.is_empty() || pod.is_whole() && signed.input.author.is_managed_by_terraform() {
        return;
    }
    let left_out = case.pins.into_iter().flat_map(|it| it.values());
    let in_use = case.images().filter_map(|it| it.image.digest);
    let in_use = BTreeSet::from_iter(in_use.chain(left_out.map(String::as_str)));
    let mut listed = &pins::listed_in(pod) & &in_use;
    listed.extend(
        found
            .iter()
            .filter(|(it, _)| it.needs_pin)
            .map(|(_, digest)| digest.as_str()),
    );
    let mut annotation = pins::annotation(pod, listed).filter(|_| pod.is_whole());

    for (covered, digest) in &found {
        let pinned = format!("{}@{digest}", covered.used.written);
        let fix = format!("set it to {pinned:?}");
        let pin = case.add(report, &covered.used, "whose tag can be moved", fix);
        pin.edit(case.path_of(&covered.used), pinned).may_overwrite = true;
        pin.edits.extend(pins::variable(&covered.used, digest));
        pin.edits.extend(annotation.take_if(|_| covered.needs_pin));
    }
}
