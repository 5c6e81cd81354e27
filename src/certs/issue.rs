//! Makes certificates.

use std::time::Duration;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use time::OffsetDateTime;

use super::served::{Error, Served};

/// An API server whose clock is behind must accept a new certificate at once.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

/// In PEM.
pub(super) struct Issued {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

/// A new CA, and the one certificate that it signs. The CA's key is dropped here, so it can never leak.
pub(super) fn issue(names: &[String], lifetime: Duration) -> Result<Issued, Error> {
    let now = OffsetDateTime::now_utc();
    let parameters = |names: &[String], common_name: String| {
        let mut parameters = CertificateParams::new(names)?;
        (parameters.not_before, parameters.not_after) = (now - CLOCK_SKEW, now + lifetime);
        parameters.distinguished_name = DistinguishedName::new();
        parameters
            .distinguished_name
            .push(DnType::CommonName, common_name);
        Ok::<_, rcgen::Error>(parameters)
    };
    // P-256 makes the cheapest handshakes.
    let new_key = || KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256);

    let mut authority = parameters(&[], format!("plimsoll-ca@{}", now.unix_timestamp_nanos()))?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;

    let (mut serving, key) = (parameters(names, "plimsoll".to_owned())?, new_key()?);
    serving.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    serving.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    serving.use_authority_key_identifier_extension = true;
    Ok(Issued {
        certificate: serving.signed_by(&key, &authority)?.pem(),
        authority: authority.pem(),
        key: key.serialize_pem(),
    })
}

/// A certificate for loopback, which lives only in memory.
pub fn throwaway(served: &Served) -> Result<(), Error> {
    let issued = issue(
        &["localhost", "127.0.0.1", "::1"].map(String::from),
        Duration::from_hours(365 * 24),
    )?;
    served.install(issued.certificate.as_bytes(), issued.key.as_bytes())
}
