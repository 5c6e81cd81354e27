//! What is asked of a registry about an image's signatures, and what comes of it.

mod key;
mod reference;
mod signer;
mod verification;

pub use key::PublicKey;
pub use reference::{Reference, Version, is_digest, is_host};
pub use signer::{DEFAULT_TRUST, Identity, NameGlob, Signer};
pub use verification::{ImageQuery, KnownImages, Refusal, Verdict, Verification};
