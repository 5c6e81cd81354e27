//! What one of Kyverno's policies demands of images, in the terms of a Policy's signers.

use serde_json::{Value, json};

use super::globs;
use crate::migrate::conversion::is_empty;

/// Why a policy that selects only some pods of a namespace is not converted.
pub const WHOLE_NAMESPACES: &str = "a signer is for all pods of its namespaces, which it must name \
    or select without wildcards; write one in images.signers of a Policy, and Exceptions for \
    the rest";
/// Why a policy that asks Notation is not converted.
pub const NOTARY: &str = "Plimsoll verifies only cosign's signatures; keep it in Kyverno";
/// Why a key that is not in the policy is not converted.
pub const KEY_ELSEWHERE: &str =
    "its key is kept elsewhere; put the output of cosign public-key into the policy";
/// Why a policy for a private Sigstore is not converted.
pub const OWN_ROOT: &str =
    "it has roots of trust of its own; write a signer whose trust names a --trusted-root";
/// Why annotations of a signature are not converted.
pub const ANNOTATIONS: &str =
    "a signer cannot require annotations of a signature; keep it in Kyverno";
/// Why further extensions of a certificate are not converted.
pub const EXTENSIONS: &str =
    "of a certificate's extensions, a signer reads only the source; write one with identities";
/// Why a repository for signatures is not converted.
pub const REPOSITORY: &str =
    "Plimsoll looks for signatures only beside their image; copy them there with cosign copy";
/// Why certificates are not converted.
pub const CERTIFICATES: &str =
    "a signer has keys or identities, and no certificates; keep it in Kyverno";
/// Why a key with a timestamp authority is not converted.
pub const TIMESTAMP: &str =
    "Plimsoll does not check the timestamp of a signature by a key; keep it in Kyverno";

/// All that one rule, or one ImageValidatingPolicy, demands.
#[derive(Default)]
pub struct Demand {
    pub selector: Value,
    pub action: &'static str,
    /// Whether a pod may start by a tag.
    pub allows_tags: bool,
    pub signers: Vec<Signer>,
    /// How the signers behave differently from the original policy.
    pub differences: Vec<String>,
    pub has_credentials: bool,
}

/// The images of one or more signers.
#[derive(Clone)]
pub struct Images {
    /// Globs of repositories.
    pub covered: Vec<String>,
    /// Globs of the images among those that need no signature.
    pub skipped: Vec<String>,
}

/// Some keys and identities, any one of which suffices.
#[derive(Clone, Default)]
pub struct Attestor {
    pub keys: Vec<String>,
    pub identities: Vec<Value>,
}

/// One entry of `images.signers`.
pub struct Signer {
    pub images: Images,
    pub attestor: Attestor,
    /// The predicate type. `None` for a signature.
    pub attestation: Option<String>,
}

impl Demand {
    /// Requires `count` of the attestors to have signed the images, or to have attested them.
    pub fn require(
        &mut self,
        images: &Images,
        mut attestors: Vec<Attestor>,
        count: usize,
        attestation: Option<&str>,
    ) -> Result<(), String> {
        if attestors.is_empty() {
            return Err("it does not say who must have signed; name an attestor".to_owned());
        }
        if count == 1 {
            let mut any = Attestor::default();
            for attestor in attestors.drain(..) {
                any.keys.extend(attestor.keys);
                any.identities.extend(attestor.identities);
            }
            attestors.push(any);
        } else if count != attestors.len() {
            return Err(format!(
                "it needs {count} of {} attestors, and signers can need one or all",
                attestors.len()
            ));
        }
        self.signers
            .extend(attestors.into_iter().map(|attestor| Signer {
                images: images.clone(),
                attestor,
                attestation: attestation.map(str::to_owned),
            }));
        Ok(())
    }

    /// An attestor for one key.
    pub fn key(&mut self, pem: &str, ignores_log: bool) -> Attestor {
        if !ignores_log {
            self.differ("a signature by a key needs no entry in the transparency log");
        }
        Attestor {
            keys: vec![format!("{}\n", pem.trim())],
            ..Attestor::default()
        }
    }

    /// One identity. `glob` is for its `subject`, unless it has a `subjectRegExp`.
    pub fn identity(&mut self, written: &Value, glob: Option<String>) -> Result<Value, String> {
        let issuer = text(&written["issuer"]).filter(|_| text(&written["issuerRegExp"]).is_none());
        let issuer = issuer.ok_or("an identity needs its exact issuer; write that in issuer")?;
        let subject = match (glob, text(&written["subjectRegExp"])) {
            (Some(glob), None) => glob,
            (None, Some(expression)) => {
                let (glob, is_exact) = globs::of_regular_expression(expression)?;
                if !is_exact {
                    self.differ(&format!("{expression:?} becomes the glob {glob:?}"));
                }
                glob
            }
            _ => return Err("an identity needs one of subject and subjectRegExp".to_owned()),
        };
        Ok(json!({"issuer": issuer, "subject": subject}))
    }

    /// Fails unless an identity's transparency log is that of the public Sigstore.
    pub fn public_logs(&mut self, url: &Value, ignores_a_log: bool) -> Result<(), String> {
        if text(url).is_some_and(|it| it.trim_end_matches('/') != "https://rekor.sigstore.dev") {
            return Err(OWN_ROOT.to_owned());
        }
        if ignores_a_log {
            self.differ("a keyless signature needs the proofs of Sigstore's logs");
        }
        Ok(())
    }

    /// Takes Kyverno's `mutateDigest` and `verifyDigest` from a map, and says whether they let a
    /// pod start by a tag.
    pub fn digests(&mut self, holder: &Value) -> bool {
        let [is_mutated, is_verified] =
            ["mutateDigest", "verifyDigest"].map(|it| holder[it] != false);
        if is_verified && !is_mutated {
            self.differ("an image needs no digest of its own; see image/digest");
        }
        !is_mutated && !is_verified
    }

    /// Records a difference once.
    pub fn differ(&mut self, difference: &str) {
        if !self.differences.iter().any(|it| it == difference) {
            self.differences.push(difference.to_owned());
        }
    }
}

impl Signer {
    /// The id of the rule that enforces it.
    pub fn rule(&self) -> &'static str {
        match self.attestation {
            Some(_) => "image/attestation",
            None => "image/signature",
        }
    }

    /// The entry of `images.signers`.
    pub fn spec(&self, action: &str) -> Value {
        let fields = [
            ("images", json!(self.images.covered)),
            ("action", json!(Some(action).filter(|it| *it != "Enforce"))),
            ("keys", json!(self.attestor.keys)),
            ("identities", json!(self.attestor.identities)),
            ("attestations", json!(self.attestation.as_slice())),
        ];
        fields.into_iter().filter(|it| !is_empty(&it.1)).collect()
    }
}

/// A string that is not empty. An export from a cluster can have empty ones.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|it| !it.is_empty())
}

/// Fails for a hash other than SHA-256.
pub fn require_usual_hash(written: &Value) -> Result<(), String> {
    match text(written) {
        None | Some("sha256") => Ok(()),
        Some(hash) => Err(format!(
            "it asks for {hash}, and Plimsoll takes the hash from the key"
        )),
    }
}

/// Fails with the reason for the first of these fields, each a JSON pointer, that has a value.
pub fn refuse_any(holder: &Value, refusals: &[(&str, &str)]) -> Result<(), String> {
    let is_set = |value: &Value| !is_empty(value) && *value != "" && *value != false;
    match refusals
        .iter()
        .find(|it| holder.pointer(it.0).is_some_and(is_set))
    {
        Some((_, reason)) => Err((*reason).to_owned()),
        None => Ok(()),
    }
}
