//! One signature or attestation, in any of cosign's formats, as a Sigstore bundle.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::body::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sigstore_verify::crypto::sha256;
use sigstore_verify::types::{
    Bundle, DerCertificate, Sha256Hash, SignatureBytes, SignatureContent,
};

use super::manifest::{Annotations, SIGNATURE_TYPE};
use crate::model::json::refuse_too_wide;

const STATEMENT: &str = "application/vnd.in-toto+json";

/// How a blob holds a signature.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Bundle,
    /// A layer under the tag `sha256-HEX.sig`: a payload, with its signature in annotations.
    TaggedSignature,
    /// A layer under the tag `sha256-HEX.att`: a DSSE envelope.
    TaggedAttestation,
}

/// A signature that has been read, but not verified.
pub struct Candidate {
    pub bundle: Bundle,
    /// The bytes that the signature is over.
    pub signed: Vec<u8>,
    pub signature: SignatureBytes,
    /// The type that the signed bytes state. It is `SIGNATURE_TYPE` for a plain signature.
    pub predicate_type: String,
    /// The digests of the images that the signed bytes are about.
    pub subjects: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    predicate_type: String,
    subject: Vec<Subject>,
}

#[derive(Deserialize)]
struct Subject {
    digest: Digests,
}

#[derive(Deserialize)]
struct Digests {
    sha256: Option<String>,
}

impl Candidate {
    /// Reads a blob with the annotations of its layer. An error says what is wrong with it.
    pub fn read(format: Format, blob: &Bytes, annotations: &Annotations) -> Result<Self, String> {
        let bundle: Bundle = match format {
            Format::Bundle => decode(blob, "the bundle")?,
            Format::TaggedSignature => {
                let digest = json!({"algorithm": "SHA2_256", "digest": sha256(blob).to_base64()});
                let content = json!({"messageDigest": digest, "signature": annotations.signature});
                rebuild("messageSignature", content, annotations)?
            }
            Format::TaggedAttestation => {
                rebuild("dsseEnvelope", decode(blob, "the envelope")?, annotations)?
            }
        };
        let (signed, signature, (predicate_type, subjects)) = match &bundle.content {
            SignatureContent::MessageSignature(message) if format == Format::TaggedSignature => {
                (blob.to_vec(), &message.signature, claim_of_payload(blob)?)
            }
            SignatureContent::DsseEnvelope(envelope) if envelope.payload_type == STATEMENT => {
                let claim = claim_of_statement(envelope.payload.as_bytes())?;
                (envelope.pae(), &envelope.signature.sig, claim)
            }
            _ => return Err("it holds no in-toto statement".to_owned()),
        };
        Ok(Self {
            signed,
            signature: signature.clone(),
            predicate_type,
            subjects,
            bundle,
        })
    }

    /// What `sigstore_verify` is to find the signature made over, or the statement about.
    pub fn artifact(&self, digest: &str) -> Result<sigstore_verify::types::Artifact<'_>, String> {
        let SignatureContent::DsseEnvelope(envelope) = &self.bundle.content else {
            return Ok(self.signed.as_slice().into());
        };
        // It decodes the whole predicate, which takes many times its length in memory.
        require_few_values(envelope.payload.as_bytes(), "the statement")?;
        let hash = Sha256Hash::from_hex(digest.trim_start_matches("sha256:"));
        Ok(hash.map_err(|error| error.to_string())?.into())
    }
}

fn claim_of_payload(payload: &[u8]) -> Result<(String, Vec<String>), String> {
    let payload: Value = decode(payload, "the payload")?;
    let critical = &payload["critical"];
    match (
        critical["type"].as_str(),
        critical["image"]["docker-manifest-digest"].as_str(),
    ) {
        (Some("cosign container image signature"), Some(digest)) => {
            Ok((SIGNATURE_TYPE.to_owned(), vec![digest.to_owned()]))
        }
        _ => Err("its payload is not that of a signature of cosign".to_owned()),
    }
}

fn claim_of_statement(payload: &[u8]) -> Result<(String, Vec<String>), String> {
    let statement: Statement = serde_json::from_slice(payload)
        .map_err(|error| format!("the statement is invalid: {error}"))?;
    let hashes = statement
        .subject
        .into_iter()
        .filter_map(|it| it.digest.sha256);
    Ok((
        statement.predicate_type,
        hashes.map(|it| format!("sha256:{it}")).collect(),
    ))
}

/// The bundle for a layer under one of cosign's tags.
fn rebuild(field: &str, content: Value, annotations: &Annotations) -> Result<Bundle, String> {
    let given = |text: &Option<String>| text.clone().filter(|it| !it.is_empty());
    let (mut version, mut material) = ("0.2", json!({"publicKey": {}}));
    if let Some(pem) = given(&annotations.certificate) {
        let der = DerCertificate::from_pem(&pem)
            .map_err(|error| format!("its certificate is invalid: {error}"))?;
        material = json!({"x509CertificateChain": {"certificates": [{"rawBytes": der}]}});
        if let Some(entry) = given(&annotations.log_entry) {
            // Only this version of a bundle does with the log's promise, and without its proof.
            version = "0.1";
            material["tlogEntries"] = json!([log_entry(&entry)?]);
        } else if let Some(timestamp) = given(&annotations.timestamp) {
            let timestamp: Value = decode(timestamp.as_bytes(), "its timestamp")?;
            let signed = json!({"signedTimestamp": timestamp["SignedRFC3161Timestamp"]});
            material["timestampVerificationData"] = json!({"rfc3161Timestamps": [signed]});
        }
    }
    let mut bundle = json!({
        "mediaType": format!("application/vnd.dev.sigstore.bundle+json;version={version}"),
        "verificationMaterial": material,
    });
    bundle[field] = content;
    serde_json::from_value(bundle).map_err(|error| format!("it is invalid: {error}"))
}

fn log_entry(annotation: &str) -> Result<Value, String> {
    let promise: Value = decode(annotation.as_bytes(), "its log entry")?;
    let payload = &promise["Payload"];
    let text = |field| payload[field].as_str().unwrap_or_default();
    let body = BASE64_STANDARD.decode(text("body")).unwrap_or_default();
    let body: Value = decode(&body, "the body of its log entry")?;
    let log = Sha256Hash::from_hex(text("logID")).map_err(|_| "its log entry names no log")?;
    Ok(json!({
        "logIndex": payload["logIndex"].to_string(),
        "logId": {"keyId": log.to_base64()},
        "kindVersion": {"kind": body["kind"], "version": body["apiVersion"]},
        "integratedTime": payload["integratedTime"].to_string(),
        "inclusionPromise": {"signedEntryTimestamp": promise["SignedEntryTimestamp"]},
        "canonicalizedBody": payload["body"],
    }))
}

fn decode<T: DeserializeOwned>(json: &[u8], what: &str) -> Result<T, String> {
    require_few_values(json, what)?;
    serde_json::from_slice(json).map_err(|error| format!("{what} is invalid: {error}"))
}

fn require_few_values(json: &[u8], what: &str) -> Result<(), String> {
    let text = str::from_utf8(json).map_err(|_| format!("{what} is not UTF-8"))?;
    refuse_too_wide(text).map_err(|_| format!("{what} has more than 150,000 values"))
}
