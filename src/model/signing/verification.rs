//! The question about one image, and its answer.

use std::sync::Arc;

use super::reference::Reference;
use super::signer::Signer;

/// Asks for an image's digest, and whether the image satisfies some signers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImageQuery {
    pub image: Reference,
    pub signers: Vec<Arc<Signer>>,
}

/// Gives the answer to a query if it is known without waiting for a registry.
pub type KnownImages<'a> = &'a dyn Fn(&ImageQuery) -> Option<Arc<Verification>>;

/// The answer to an `ImageQuery`.
#[derive(Debug)]
pub struct Verification {
    /// The digest that the verdicts are about. `None` if the tag could not be resolved.
    pub digest: Option<String>,
    /// The host of the mirror that was asked in place of the image's registry.
    pub mirror: Option<String>,
    /// One for each of the query's signers.
    pub verdicts: Vec<Verdict>,
}

/// Whether an image satisfies one signer.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    /// Has the predicate type that is lacking, unless a signature is.
    Refused(Refusal, Option<String>),
    NoSuchImage,
    /// Why the registry could not be asked.
    Unknown(String),
}

/// Why nothing that the registry holds satisfies a signer. A later variant says more.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Unsigned,
    /// Why a signature could not be read.
    Unreadable(String),
    /// Names the key or the identity that signed instead.
    OtherSigner(String),
    /// Why a signature that names the signer does not hold.
    Invalid(String),
    /// Why the signer's trusted root cannot be used, for a signature that names the signer.
    NoTrustedRoot(String),
    /// The image is an index, and the signer has signed only an image within it.
    OnlyChildren,
}

impl Verification {
    /// The answer to a query that could not be put to a registry.
    pub fn unknown(query: &ImageQuery, cause: &str) -> Self {
        Self {
            digest: None,
            mirror: None,
            verdicts: vec![Verdict::Unknown(cause.to_owned()); query.signers.len()],
        }
    }
}
