//! The services of keyless signing, as far as cosign needs them: Fulcio with its log of
//! certificates, Rekor, and a timestamp authority.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD as BASE64, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DistinguishedName,
    DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose, PublicKeyData, SanType,
    SignatureAlgorithm, SigningKey,
};
use serde_json::{Value, json};
use sigstore_verify::crypto::sha256;
use time::{Duration, OffsetDateTime};
use x509_parser::prelude::{FromDer, X509Certificate};

use super::web::{self, Asked, Reply};
use crate::support::{Folder, command, run};

const SINCE: &str = "2020-01-01T00:00:00Z";

pub struct Authority {
    pub url: String,
    keys: Arc<Keys>,
}

struct Keys {
    ca: CertifiedIssuer<'static, KeyPair>,
    certificate_log: KeyPair,
    rekor: KeyPair,
    timestamps: (rcgen::Certificate, KeyPair),
}

/// The P-256 key of a client, as a SubjectPublicKeyInfo.
struct ClientKey(Vec<u8>);

impl PublicKeyData for ClientKey {
    fn der_bytes(&self) -> &[u8] {
        &self.0[self.0.len() - 65..]
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

impl Authority {
    pub fn start() -> Self {
        let named = |name| {
            let mut parameters = CertificateParams::default();
            parameters.distinguished_name.push(DnType::CommonName, name);
            parameters
        };
        let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let mut of_ca = named("test sigstore");
        of_ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        of_ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let ca = CertifiedIssuer::self_signed(of_ca, new_key()).unwrap();
        let (mut of_timestamps, key) = (named("test timestamps"), new_key());
        let time_stamping = b"\x30\x0a\x06\x08\x2b\x06\x01\x05\x05\x07\x03\x08";
        let mut usage = CustomExtension::from_oid_content(&[2, 5, 29, 37], time_stamping.into());
        usage.set_criticality(true);
        of_timestamps.custom_extensions.push(usage);
        let timestamps = (of_timestamps.signed_by(&key, &ca).unwrap(), key);
        let keys = Arc::new(Keys {
            ca,
            certificate_log: new_key(),
            rekor: new_key(),
            timestamps,
        });
        let shared = keys.clone();
        let port = web::serve(move |asked| match asked.path.as_str() {
            "/api/v1/log/entries" => shared.log(&asked.json()),
            "/timestamp" => shared.timestamp(&asked),
            _ => shared.certify(&asked),
        });
        Self {
            url: format!("http://127.0.0.1:{port}"),
            keys,
        }
    }

    /// The content of its `trusted_root.json`.
    pub fn trusted_root(&self) -> Value {
        let (keys, period) = (&self.keys, json!({"start": SINCE}));
        let log = |key: &KeyPair| {
            let der = key.subject_public_key_info();
            json!([{
                "baseUrl": self.url, "hashAlgorithm": "SHA2_256",
                "logId": {"keyId": sha256(&der).to_base64()},
                "publicKey": {
                    "rawBytes": BASE64.encode(der), "keyDetails": "PKIX_ECDSA_P256_SHA_256",
                    "validFor": period,
                },
            }])
        };
        let authority = |chain: &[&[u8]]| {
            let chain = Vec::from_iter(
                chain
                    .iter()
                    .map(|it| json!({"rawBytes": BASE64.encode(it)})),
            );
            json!([{
                "uri": self.url, "subject": {}, "certChain": {"certificates": chain},
                "validFor": period,
            }])
        };
        json!({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "tlogs": log(&keys.rekor),
            "ctlogs": log(&keys.certificate_log),
            "certificateAuthorities": authority(&[keys.ca.der()]),
            "timestampAuthorities": authority(&[keys.timestamps.0.der(), keys.ca.der()]),
        })
    }

    /// A signing configuration with Rekor, or else with timestamps.
    pub fn signing_config(&self, has_log: bool) -> Value {
        let service = |path| {
            json!([{
                "url": format!("{}{path}", self.url), "majorApiVersion": 1,
                "validFor": {"start": SINCE}, "operator": "example.com",
            }])
        };
        let mut config = json!({
            "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
            "caUrls": service(""),
            "rekorTlogConfig": {"selector": "ANY"},
            "tsaConfig": {"selector": "ANY"},
        });
        match has_log {
            true => config["rekorTlogUrls"] = service(""),
            false => config["tsaUrls"] = service("/timestamp"),
        }
        config
    }
}

impl Keys {
    /// Certifies whatever the token claims.
    fn certify(&self, asked: &Asked) -> Reply {
        let claims =
            BASE64_URL_SAFE_NO_PAD.decode(asked.header("authorization").split('.').nth(1).unwrap());
        let claims: Value = serde_json::from_slice(&claims.unwrap()).unwrap();
        let (request, is_first_version) = (asked.json(), asked.path.contains("/v1/"));
        let pem = match is_first_version {
            true => String::from_utf8(decoded(&request["publicKey"]["content"])).unwrap(),
            false => request["publicKeyRequest"]["publicKey"]["content"]
                .as_str()
                .unwrap()
                .to_owned(),
        };
        let key = ClientKey(decoded(
            &String::from_iter(pem.lines().filter(|it| !it.starts_with('-'))).into(),
        ));

        let (mut parameters, subject) = (
            CertificateParams::default(),
            claims["sub"].as_str().unwrap(),
        );
        parameters.distinguished_name = DistinguishedName::new();
        parameters.not_before = OffsetDateTime::now_utc() - Duration::minutes(1);
        parameters.not_after = parameters.not_before + Duration::minutes(11);
        parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::CodeSigning];
        parameters.subject_alt_names = vec![match subject.contains("://") {
            true => SanType::URI(subject.try_into().unwrap()),
            false => SanType::Rfc822Name(subject.try_into().unwrap()),
        }];
        for (number, claim) in [(8, "iss"), (12, "source")] {
            let extension = |text: &str| {
                CustomExtension::from_oid_content(
                    &[1, 3, 6, 1, 4, 1, 57264, 1, number],
                    der(0x0c, text.as_bytes()),
                )
            };
            parameters
                .custom_extensions
                .extend(claims[claim].as_str().map(extension));
        }
        let logged = self.log_certificate(parameters.signed_by(&key, &self.ca).unwrap().der());
        parameters.custom_extensions.push(logged);
        let chain = [
            parameters.signed_by(&key, &self.ca).unwrap().pem(),
            self.ca.pem(),
        ];
        match is_first_version {
            true => Reply::status(201).body("application/pem-certificate-chain", chain.concat()),
            false => Reply::status(200)
                .json(&json!({"signedCertificateEmbeddedSct": {"chain": {"certificates": chain}}})),
        }
    }

    /// The extension with a signed certificate timestamp, as RFC 6962 lays it out.
    fn log_certificate(&self, certificate: &[u8]) -> CustomExtension {
        let (_, certificate) = X509Certificate::from_der(certificate).unwrap();
        let time = Timestamp::now().as_millisecond().to_be_bytes();
        let id_of = |key: &KeyPair| sha256(&key.subject_public_key_info()).as_bytes().to_vec();
        let sized = |width: usize, bytes: &[u8]| {
            [
                &bytes.len().to_be_bytes()[size_of::<usize>() - width..],
                bytes,
            ]
            .concat()
        };
        let body = sized(3, certificate.tbs_certificate.as_ref());
        let signed = [
            &[0, 0][..],
            &time,
            &[0, 1],
            &id_of(self.ca.key()),
            &body,
            &[0, 0],
        ]
        .concat();
        let signature = sized(2, &self.certificate_log.sign(&signed).unwrap());
        let stamp = [
            &[0][..],
            &id_of(&self.certificate_log),
            &time,
            &[0, 0, 4, 3],
            &signature,
        ]
        .concat();
        CustomExtension::from_oid_content(
            &[1, 3, 6, 1, 4, 1, 11129, 2, 4, 2],
            der(4, &sized(2, &sized(2, &stamp))),
        )
    }

    /// Makes an entry the only one of a log.
    fn log(&self, proposed: &Value) -> Reply {
        let mut body = proposed.clone();
        if let Some(text) = proposed["spec"]["proposedContent"]["envelope"].as_str() {
            let envelope: Value = serde_json::from_str(text).unwrap();
            let hash =
                |bytes: &[u8]| json!({"algorithm": "sha256", "value": sha256(bytes).to_hex()});
            let verifier = &proposed["spec"]["proposedContent"]["verifiers"][0];
            body["spec"] = json!({
                "envelopeHash": hash(text.as_bytes()),
                "payloadHash": hash(&decoded(&envelope["payload"])),
                "signatures": [
                    {"signature": envelope["signatures"][0]["sig"], "verifier": verifier},
                ],
            });
        }
        body.sort_all_objects();
        let (body, id) = (
            body.to_string(),
            sha256(&self.rekor.subject_public_key_info()),
        );
        let mut entry = json!({
            "body": BASE64.encode(&body), "integratedTime": Timestamp::now().as_second(),
            "logID": id.to_hex(), "logIndex": 0,
        });
        let promise = self.rekor.sign(entry.to_string().as_bytes()).unwrap();
        let leaf = sha256(&[&[0], body.as_bytes()].concat());
        let note = format!("127.0.0.1 - 1\n1\n{}\n", leaf.to_base64());
        let signature = [
            &id.as_bytes()[..4],
            &self.rekor.sign(note.as_bytes()).unwrap(),
        ]
        .concat();
        let checkpoint = format!("{note}\n\u{2014} 127.0.0.1 {}\n", BASE64.encode(signature));
        entry["verification"] = json!({
            "signedEntryTimestamp": BASE64.encode(promise),
            "inclusionProof": {
                "checkpoint": checkpoint, "hashes": [], "logIndex": 0, "rootHash": leaf.to_hex(),
                "treeSize": 1,
            },
        });
        Reply::status(201)
            .header("etag", leaf.to_hex())
            .json(&json!({leaf.to_hex(): entry}))
    }

    fn timestamp(&self, asked: &Asked) -> Reply {
        let folder = Folder::new();
        folder.write("query", &asked.body);
        folder.write("signer.pem", self.timestamps.0.pem());
        folder.write("key.pem", self.timestamps.1.serialize_pem());
        let settings = "[own]\nserial=serial\nsigner_digest=sha256\n\
            default_policy=1.3.6.1.4.1.57264.2\ndigests=sha256\n";
        folder.write("settings", settings);
        let arguments = "ts -reply -config settings -section own -queryfile query \
            -signer signer.pem -inkey key.pem -out reply";
        run(
            command("openssl")
                .args(arguments.split(' '))
                .current_dir(folder.path("")),
            "",
        )
        .ok();
        Reply::status(200).body(
            "application/timestamp-reply",
            std::fs::read(folder.path("reply")).unwrap(),
        )
    }
}

fn decoded(base64: &Value) -> Vec<u8> {
    BASE64.decode(base64.as_str().unwrap()).unwrap()
}

/// A value in DER, with fewer than 256 bytes.
fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = u8::try_from(content.len()).unwrap();
    let long_form = (length >= 128).then_some(0x81);
    [tag]
        .into_iter()
        .chain(long_form)
        .chain([length])
        .chain(content.iter().copied())
        .collect()
}
