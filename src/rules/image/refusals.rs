//! The findings of `image/signature` and `image/attestation`.

use super::signed::{Covered, Demand, Signed};
use crate::model::findings::{ActionSource, Identity, Reporter, WarnOnly};
use crate::model::signing::{Reference, Refusal, Verdict, Version};
use crate::model::views::Origin;
use crate::model::words::clip;

/// Reports each image that does not satisfy a signer of attestations, or else of signatures.
pub fn report(signed: &Signed, is_of_attestations: bool, report: &mut Reporter) {
    let is_live = signed.input.request.origin == Origin::Admission;
    for covered in &signed.images {
        let first_enforced = covered.demands.iter().position(|it| it.is_enforced);
        for (position, demand) in covered.demands.iter().enumerate() {
            if demand.signer.wants_attestations() != is_of_attestations {
                continue;
            }
            let found = match (&covered.reference, &demand.verdict) {
                _ if demand.is_excused => {
                    Some(("which is not verified".to_owned(), "sign it".to_owned()))
                }
                (Err(cause), _) => Some((
                    format!("which cannot be verified, since {cause}"),
                    "correct the name".to_owned(),
                )),
                (_, Some(Verdict::Passed)) if first_enforced == Some(position) => {
                    unpinned(signed, covered)
                }
                (Ok(image), Some(verdict)) => of_verdict(image, covered, demand, verdict),
                // The driver fetches the answer, or else says that the object was not checked.
                (Ok(_), None) => None,
            };
            let Some((fault, fix)) = found else {
                continue;
            };
            // The registry may answer, or have the image, by the time that the pods are created.
            let may_pass = matches!(
                demand.verdict,
                Some(Verdict::Unknown(_) | Verdict::NoSuchImage)
            );
            let setting = signed.case.spec.images.signers.setting(demand.name);
            let violation = signed.case.add(report, &covered.used, &fault, fix);
            violation.identity = Identity::New;
            violation.is_error = matches!(demand.verdict, Some(Verdict::Unknown(_)));
            violation
                .with_action_source(ActionSource::Signer(demand.signer.action()))
                .value(covered.used.written)
                .under(setting.and_then(|it| it.origin()));
            violation.only_warn_if(
                may_pass && is_live && signed.case.pod.is_template(),
                WarnOnly::Uncertain,
            );
        }
    }
}

/// The fault and the fix if a verified image would start by its tag, which can still be moved.
fn unpinned(signed: &Signed, covered: &Covered) -> Option<(String, String)> {
    let (input, request) = (signed.input, signed.input.request);
    let is_pinned_later = signed.case.pod.is_template() && input.are_pods_patched;
    let is_running = request.origin == Origin::Stored && !signed.case.pod.is_template();
    if !covered.needs_pin || is_pinned_later || is_running || request.is_mirror_pod() {
        return None;
    }
    let pinned = format!("{}@{}", covered.used.written, covered.verified_digest()?);
    let (why, retry) = match () {
        _ if !input.are_pods_patched => (", and Plimsoll is set not to patch pods", ""),
        _ if input.author.is_managed_by_terraform() => {
            (", and Terraform would replace a pod that Plimsoll pins", "")
        }
        _ => (
            ", as happens if its registry answers too late",
            "try again, ",
        ),
    };
    Some((
        format!("which is verified but has no digest{why}"),
        format!("{retry}write the image as {pinned}, or ask for an Exception to image/pin"),
    ))
}

/// The fault and the fix for a verdict. `None` for a pass.
fn of_verdict(
    image: &Reference,
    covered: &Covered,
    demand: &Demand,
    verdict: &Verdict,
) -> Option<(String, String)> {
    let answer = covered.answer.as_ref()?;
    let host = match &answer.mirror {
        Some(mirror) => format!("the mirror {mirror}"),
        None => image.registry.clone(),
    };
    let name = format!("{}/{}", image.registry, image.repository);
    let exact = match (&answer.digest, &image.version) {
        (Some(digest), _) | (None, Version::Digest(digest) | Version::Running { digest, .. }) => {
            format!("{name}@{digest}")
        }
        (None, Version::Tag(tag)) => format!("{name}:{tag}"),
    };
    let (refusal, predicate_type) = match verdict {
        Verdict::Passed => return None,
        Verdict::NoSuchImage => {
            return Some((
                format!("which {host} does not have"),
                "correct the name, or push the image and sign it".to_owned(),
            ));
        }
        Verdict::Unknown(cause) => {
            let fix =
                format!("try again; to see what the registry answers, run: cosign tree {exact}");
            return Some((
                format!("which cannot be verified, since {host} could not be asked: {cause}"),
                fix,
            ));
        }
        Verdict::Refused(refusal, predicate_type) => (refusal, predicate_type),
    };
    let (thing, verb) = match predicate_type {
        Some(it) => (format!("attestation of the type {it}"), "attested"),
        None => ("signature".to_owned(), "signed"),
    };
    let of_type = predicate_type
        .as_ref()
        .map(|it| format!(" with the type {it}"));
    let of_type = of_type.unwrap_or_default();
    let fault = match refusal {
        Refusal::Unsigned if predicate_type.is_none() => "which is unsigned".to_owned(),
        Refusal::Unsigned => format!("which has no {thing}"),
        Refusal::OtherSigner(who) => format!("which is {verb}{of_type} by {who}"),
        Refusal::Invalid(cause) => format!("whose {thing} does not hold: {cause}"),
        Refusal::Unreadable(cause) => format!("whose {thing} cannot be read: {cause}"),
        Refusal::NoTrustedRoot(cause) => {
            let fix = "correct the signer's trust, or give Plimsoll that root".to_owned();
            return Some((format!("which cannot be verified, since {cause}"), fix));
        }
        Refusal::OnlyChildren => {
            format!("which is an index of which only a platform's image is {verb}{of_type}")
        }
    };
    let signer = clip(demand.name, 100);
    let running = match &image.version {
        Version::Running { digest, .. } => format!("and runs it as {digest}, "),
        _ => String::new(),
    };
    let fault =
        format!("{running}{fault}; {host} was asked, and the signer {signer:?} is required");
    Some((fault, fix_of(demand, predicate_type.as_deref(), &exact)))
}

/// The command that satisfies a signer. Its parts have been validated, and need no quotes.
fn fix_of(demand: &Demand, predicate_type: Option<&str>, image: &str) -> String {
    let signer = demand.signer.signer();
    let (who, key) = match signer.identities.first() {
        Some(it) if signer.keys.is_empty() => {
            (format!("as {} of the issuer {}", it.subject, it.issuer), "")
        }
        _ => ("with the signer's private key".to_owned(), " --key KEY"),
    };
    match predicate_type {
        Some(it) => format!("{who}, run: cosign attest{key} --type {it} --predicate FILE {image}"),
        None => format!("{who}, run: cosign sign{key} {image}"),
    }
}
