//! The fields of OCI's manifests and indexes that lead to signatures.

use serde::Deserialize;

use super::failure::Failure;
use crate::model::signing::is_digest;

/// The predicate type of the statement that cosign 3 signs for a plain signature.
pub const SIGNATURE_TYPE: &str = "https://sigstore.dev/cosign/sign/v1";

/// A manifest, which has `layers`, or an index, which has `manifests`.
#[derive(Default)]
pub struct Manifest {
    pub layers: Vec<Descriptor>,
    pub manifests: Vec<Descriptor>,
    pub annotations: Annotations,
    /// Whether the registry lists more manifests than these.
    pub is_cut: bool,
}

/// Go writes an empty list or map as null.
#[derive(Deserialize)]
struct Written {
    layers: Option<Vec<Descriptor>>,
    manifests: Option<Vec<Descriptor>>,
    annotations: Option<Annotations>,
}

/// The description of a blob or a manifest. Nothing but `digest` is to be trusted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    pub digest: String,
    pub size: usize,
    pub artifact_type: Option<String>,
    pub annotations: Option<Box<Annotations>>,
}

/// The annotations that cosign writes.
#[derive(Default, Deserialize)]
pub struct Annotations {
    #[serde(rename = "dev.sigstore.bundle.predicateType")]
    bundle_predicate_type: Option<String>,
    #[serde(rename = "predicateType")]
    tag_predicate_type: Option<String>,
    #[serde(rename = "dev.cosignproject.cosign/signature")]
    pub signature: Option<String>,
    #[serde(rename = "dev.sigstore.cosign/certificate")]
    pub certificate: Option<String>,
    /// The transparency log's promise to include the signature.
    #[serde(rename = "dev.sigstore.cosign/bundle")]
    pub log_entry: Option<String>,
    #[serde(rename = "dev.sigstore.cosign/rfc3161timestamp")]
    pub timestamp: Option<String>,
}

impl Manifest {
    /// Reads a manifest or an index. A descriptor whose digest is not SHA-256 is left out, so that
    /// every digest is safe in a URL.
    pub fn parse(json: &[u8]) -> Result<Self, Failure> {
        let written: Written = serde_json::from_slice(json).map_err(|error| {
            let line = error.line();
            Failure::Unusable(format!(
                "it gives a manifest that is invalid from line {line} on"
            ))
        })?;
        let usable = |listed: Option<Vec<Descriptor>>| {
            Vec::from_iter(
                listed
                    .into_iter()
                    .flatten()
                    .filter(|it| is_digest(&it.digest)),
            )
        };
        Ok(Self {
            layers: usable(written.layers),
            manifests: usable(written.manifests),
            annotations: written.annotations.unwrap_or_default(),
            is_cut: false,
        })
    }
}

impl Annotations {
    /// The predicate type that a statement is said to have. It is not signed. cosign 3.0 says of
    /// every bundle that it is a signature, so that counts as no statement.
    pub fn predicate_type(&self) -> Option<&str> {
        let of_bundle = self.bundle_predicate_type.as_deref();
        (of_bundle.filter(|it| *it != SIGNATURE_TYPE)).or(self.tag_predicate_type.as_deref())
    }
}
