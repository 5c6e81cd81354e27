//! A public key that verifies signatures.

use std::str::FromStr;

use sigstore_verify::crypto::{KeyAlgorithm, VerificationKey, sha256, validate_raw_public_key};
use sigstore_verify::types::{DerPublicKey, HashAlgorithm, SignatureBytes};

/// A key, as `cosign generate-key-pair` or `cosign public-key` writes it.
#[derive(Clone, Debug)]
pub struct PublicKey {
    /// The key with each hash that cosign uses. Before version 3, that was always SHA-256.
    variants: Vec<VerificationKey>,
    /// The SHA-256 of the key's DER, in base64, by which a bundle names the key.
    pub hint: String,
}

impl PublicKey {
    /// Whether this key made the signature over these bytes.
    pub fn has_signed(&self, bytes: &[u8], signature: &SignatureBytes) -> bool {
        (self.variants.iter()).any(|key| key.verify(bytes, signature).is_ok())
    }
}

impl FromStr for PublicKey {
    type Err = String;

    /// No error quotes the text, which may be a private key.
    fn from_str(written: &str) -> Result<Self, String> {
        const ADVICE: &str = "give the text of cosign.pub, from -----BEGIN PUBLIC KEY----- on";
        if written.contains("PRIVATE KEY") {
            return Err(format!("this is a private key; {ADVICE}"));
        }
        match written.matches("-----BEGIN").count() {
            0 => return Err(format!("this is not a key in PEM; {ADVICE}")),
            1 => {}
            _ => return Err("this holds several keys; give each an item of its own".to_owned()),
        }
        let der = DerPublicKey::from_pem(written)
            .map_err(|error| format!("this is not a public key: {error}; {ADVICE}"))?;
        let read = || {
            let usual = VerificationKey::from_spki(&der)?;
            validate_raw_public_key(usual.scheme(), usual.as_bytes())?;
            let older =
                KeyAlgorithm::from_spki(&der)?.resolve_signing_scheme(HashAlgorithm::Sha2256);
            let older = older.ok().filter(|it| *it != usual.scheme());
            let older = older.map(|it| VerificationKey::from_spki_with_scheme(&der, it));
            [Ok(usual)].into_iter().chain(older).collect()
        };
        let variants: sigstore_verify::crypto::Result<_> = read();
        Ok(Self {
            variants: variants.map_err(|error| format!("this key cannot be used: {error}"))?,
            hint: sha256(der.as_bytes()).to_base64(),
        })
    }
}
