//! The `images.signers` of a Policy.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::digest::Digest;
use crate::model::findings::Action;
use crate::model::json::Path;
use crate::model::signing::{DEFAULT_TRUST, Identity, NameGlob, PublicKey, Signer};
use crate::model::views::Image;
use crate::model::words::is_dns_label;
use crate::policy::fields::{Checked, each, require};
use crate::policy::image_pattern::RepositoryPattern;
use crate::policy::parsed::Parsed;

/// The most items in each of a signer's lists but `images`. Each is tried on each signature.
const MOST_ITEMS: usize = 64;
/// The most bytes in a key. An RSA key of 8192 bits has 1,500.
const LONGEST_KEY: usize = 8 << 10;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct SignerSpec {
    /// Globs of the repositories whose images need this signer, such as
    /// registry.example.com/shop/*. The host cannot have a wildcard. An empty list removes the
    /// signer of an overridden Policy.
    pub images: Vec<Parsed<RepositoryPattern>>,
    /// The strongest action for an image that does not satisfy this signer. Default: Enforce.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<Action>,
    /// Public keys in PEM. A signature by any one of the keys or identities suffices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    keys: Vec<Parsed<PublicKey, LONGEST_KEY>>,
    /// Identities for keyless signing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    identities: Vec<IdentitySpec>,
    /// Predicate types, such as https://slsa.dev/provenance/v1. If set, an attestation of each type
    /// is required in place of a signature.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attestations: Vec<String>,
    /// The trusted root for the identities: sigstore, github, or the NAME of a --trusted-root.
    /// Default: sigstore.
    #[serde(skip_serializing_if = "Option::is_none")]
    trust: Option<String>,
    #[serde(skip)]
    compiled: Arc<OnceLock<Arc<Signer>>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
struct IdentitySpec {
    /// The exact URL of the OIDC issuer, such as https://token.actions.githubusercontent.com.
    issuer: String,
    /// A glob of the certificate's email address or URL. * stops at / and @, and ** does not.
    subject: Parsed<NameGlob>,
    /// A glob of the URL of the repository whose workflow ran. Set it if the subject is a reusable
    /// workflow, which other repositories can call.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Parsed<NameGlob>>,
}

impl SignerSpec {
    /// Whether an image must satisfy this signer.
    pub fn covers(&self, image: &Image) -> bool {
        self.images.iter().any(|it| it.matches(image))
    }

    /// The strongest action that its findings can have.
    pub fn action(&self) -> Action {
        self.action.unwrap_or(Action::Enforce)
    }

    /// Whether the signer requires attestations in place of a signature.
    pub fn wants_attestations(&self) -> bool {
        !self.attestations.is_empty()
    }

    /// What the signer requires of an image that it covers.
    pub fn signer(&self) -> &Arc<Signer> {
        self.compiled.get_or_init(|| {
            let identity_of = |it: &IdentitySpec| Identity {
                issuer: it.issuer.clone(),
                subject: (*it.subject).clone(),
                source: it.source.as_deref().cloned(),
            };
            let written =
                serde_json::json!([self.keys, self.identities, self.attestations, self.trust]);
            Arc::new(Signer {
                id: Digest::of_json(written),
                keys: self.keys.iter().map(|it| (**it).clone()).collect(),
                identities: self.identities.iter().map(identity_of).collect(),
                attestations: self.attestations.clone(),
                trust: self.trust.as_deref().unwrap_or(DEFAULT_TRUST).to_owned(),
            })
        })
    }

    /// Validates the signer at a path of one Policy.
    pub(super) fn validate(&self, path: &Path) -> Checked {
        let field = |name| path.clone().key(name);
        let has_nobody = self.keys.is_empty() && self.identities.is_empty();
        let cause = "say who signs, with keys or identities";
        require(self.images.is_empty() || !has_nobody, path.clone(), cause)?;
        for (name, count) in [
            ("keys", self.keys.len()),
            ("identities", self.identities.len()),
            ("attestations", self.attestations.len()),
        ] {
            require(
                count <= MOST_ITEMS,
                field(name),
                format!("has more than {MOST_ITEMS} items"),
            )?;
        }
        each(&self.identities, field("identities"), IdentitySpec::fault)?;
        each(&self.attestations, field("attestations"), |it| {
            let example = "https://slsa.dev/provenance/v1";
            (!is_uri(it))
                .then(|| format!("{it:?} is not a predicate type's URI, such as {example}"))
        })?;
        let Some(trust) = &self.trust else {
            return Ok(());
        };
        let cause = "write sigstore, github, or the NAME of a --trusted-root";
        require(is_dns_label(trust), field("trust"), cause)?;
        let cause = "is only for identities, since a key needs no trusted root";
        require(!self.identities.is_empty(), field("trust"), cause)
    }
}

impl IdentitySpec {
    fn fault(&self) -> Option<String> {
        if !is_uri(&self.issuer) {
            return Some(format!(
                "the issuer {:?} is not an exact URL, such as https://accounts.google.com",
                self.issuer
            ));
        }
        let is_open = self.subject.is_open() && self.source.as_ref().is_none_or(|it| it.is_open());
        is_open
            .then(|| "anyone with an account at the issuer could sign; name a subject".to_owned())
    }
}

/// Whether a text is a URI that a shell reads as one plain word.
fn is_uri(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._~:/#%+=@,-".contains(&byte);
    text.starts_with(|it: char| it.is_ascii_alphabetic())
        && text.contains(':')
        && text.len() <= 1024
        && text.bytes().all(is_allowed)
}
