//! Checks candidates against signers, and keeps the best result for each thing that is required.

use std::sync::Arc;

use sigstore_verify::crypto::{CertificateInfo, parse_certificate_info};
use sigstore_verify::types::VerificationMaterialContent;

use super::candidate::Candidate;
use super::failure::Failure;
use super::manifest::SIGNATURE_TYPE;
use super::trust::TrustedRoots;
use crate::model::signing::{Identity, Refusal, Signer, Verdict};
use crate::model::words::clip;

/// In characters, for a text that comes from a registry.
const LONGEST_DETAIL: usize = 300;

/// How far one image has satisfied some signers.
#[derive(Clone)]
pub struct Tally {
    pub digest: String,
    signers: Vec<Arc<Signer>>,
    requirements: Vec<Requirement>,
    /// The first reason why a candidate may have been missed.
    failure: Option<Failure>,
}

/// One signer's need for a signature, or for one type of attestation.
#[derive(Clone)]
struct Requirement {
    signer: Arc<Signer>,
    predicate_type: String,
    /// The most telling reason so far why it is not met. `None` once it is met.
    refusal: Option<Refusal>,
}

impl Tally {
    /// A tally in which nothing is met.
    pub fn new(digest: &str, signers: &[Arc<Signer>]) -> Self {
        let mut requirements = Vec::new();
        for signer in signers {
            let signature = signer.attestations.is_empty().then_some(SIGNATURE_TYPE);
            let types = signer
                .attestations
                .iter()
                .map(String::as_str)
                .chain(signature);
            requirements.extend(types.map(|it| Requirement {
                signer: signer.clone(),
                predicate_type: it.to_owned(),
                refusal: Some(Refusal::Unsigned),
            }));
        }
        Self {
            digest: digest.to_owned(),
            signers: signers.to_vec(),
            requirements,
            failure: None,
        }
    }

    /// The predicate types that some signer still lacks.
    pub fn lacking(&self) -> impl Iterator<Item = &str> {
        let unmet = self.requirements.iter().filter(|it| it.refusal.is_some());
        unmet.map(|it| it.predicate_type.as_str())
    }

    /// Whether every signer is satisfied.
    pub fn is_met(&self) -> bool {
        self.lacking().next().is_none()
    }

    /// Records that some candidates could not be fetched.
    pub fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    /// Why a signer that is not satisfied might be, if everything could have been fetched.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref().filter(|_| !self.is_met())
    }

    /// Records a candidate that could not be read, and that is said to have this type.
    pub fn add_unreadable(&mut self, cause: &str, predicate_type: Option<&str>) {
        let concerned = self.requirements.iter_mut();
        for requirement in
            concerned.filter(|it| predicate_type.is_none_or(|own| own == it.predicate_type))
        {
            requirement.note(Err(Refusal::Unreadable(clip(cause, LONGEST_DETAIL))));
        }
    }

    /// Checks one candidate. It meets a requirement only if it passes every check by itself.
    pub fn add(&mut self, candidate: &Candidate, roots: &TrustedRoots) {
        for requirement in &mut self.requirements {
            if requirement.refusal.is_some()
                && requirement.predicate_type == candidate.predicate_type
            {
                requirement.note(check(candidate, &self.digest, &requirement.signer, roots));
            }
        }
    }

    /// Records what is met by an image within this one, which is an index.
    pub fn add_child(&mut self, child: &Self) {
        for (own, of_child) in self.requirements.iter_mut().zip(&child.requirements) {
            if of_child.refusal.is_none() {
                own.note(Err(Refusal::OnlyChildren));
            }
        }
    }

    /// A tally of the same signers for another image.
    pub fn of_child(&self, digest: &str) -> Self {
        Self::new(digest, &self.signers)
    }

    /// The verdict for one of the signers. A failure is never taken for a missing signature.
    pub fn verdict(&self, signer: &Signer) -> Verdict {
        let mut own = self.requirements.iter().filter(|it| *it.signer == *signer);
        let unmet = own.find_map(|it| Some((it.refusal.clone()?, &it.predicate_type)));
        match (unmet, &self.failure) {
            (None, _) => Verdict::Passed,
            (Some(_), Some(failure)) => Verdict::Unknown(failure.to_string()),
            (Some((refusal, predicate_type)), None) => {
                let is_attestation = !signer.attestations.is_empty();
                Verdict::Refused(refusal, is_attestation.then(|| predicate_type.clone()))
            }
        }
    }
}

impl Requirement {
    fn note(&mut self, result: Result<(), Refusal>) {
        self.refusal = (self.refusal.take())
            .zip(result.err())
            .map(|(old, new)| old.max(new));
    }
}

fn check(
    candidate: &Candidate,
    digest: &str,
    signer: &Signer,
    roots: &TrustedRoots,
) -> Result<(), Refusal> {
    let invalid = |cause: &str| Refusal::Invalid(clip(cause, LONGEST_DETAIL));
    let require_subject = || match candidate.subjects.iter().any(|it| it == digest) {
        true => Ok(()),
        false => Err(invalid("it was made for another image")),
    };
    let (signed, signature) = (&candidate.signed, &candidate.signature);
    if signer
        .keys
        .iter()
        .any(|key| key.has_signed(signed, signature))
    {
        return require_subject();
    }
    let Some(certificate) = candidate.bundle.signing_certificate() else {
        return Err(match &candidate.bundle.verification_material.content {
            VerificationMaterialContent::PublicKey(key) if !key.hint.is_empty() => {
                match signer.keys.iter().any(|own| own.hint == key.hint) {
                    true => invalid("what it signs has been changed"),
                    false => Refusal::OtherSigner(format!("the key {:?}", clip(&key.hint, 64))),
                }
            }
            _ => Refusal::OtherSigner("another key".to_owned()),
        });
    };
    let claims = parse_certificate_info(certificate);
    let claims =
        claims.map_err(|error| Refusal::Unreadable(clip(&error.to_string(), LONGEST_DETAIL)))?;
    let [issuer, subject, source] = claims_of(&claims);
    let is_wanted = |it: &Identity| {
        it.matches(
            issuer.unwrap_or_default(),
            subject.unwrap_or_default(),
            source,
        )
    };
    if subject.is_none() || !signer.identities.iter().any(is_wanted) {
        let shown =
            |it: Option<&str>| format!("{:?}", clip(it.unwrap_or_default(), LONGEST_DETAIL));
        let source = source.map(|it| format!(", for the source {}", shown(Some(it))));
        let (subject, issuer) = (shown(subject), shown(issuer));
        return Err(Refusal::OtherSigner(format!(
            "{subject} of the issuer {issuer}{}",
            source.unwrap_or_default()
        )));
    }
    require_subject()?;
    let root = roots.get(&signer.trust).map_err(Refusal::NoTrustedRoot)?;
    let artifact = candidate
        .artifact(digest)
        .map_err(|cause| invalid(&cause))?;
    let verified = root
        .verifier
        .verify(artifact, &candidate.bundle, &root.policy);
    verified
        .map(drop)
        .map_err(|error| invalid(&format!("under the trusted root {}, {error}", signer.trust)))
}

/// The issuer, the subject and the source that a certificate states.
fn claims_of(certificate: &CertificateInfo) -> [Option<&str>; 3] {
    [
        certificate.issuer.as_deref(),
        certificate.identity.as_ref().map(|it| it.as_str()),
        certificate.ci_claims.source_repository_uri.as_deref(),
    ]
}
