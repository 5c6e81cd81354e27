//! Makes certificates.

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use time::{Duration, OffsetDateTime};

use super::served::{Error, Served};

/// A self-signed certificate for loopback, which lives only in memory.
pub fn throwaway(served: &Served) -> Result<(), Error> {
    let mut parameters = CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from))?;
    let now = OffsetDateTime::now_utc();
    (parameters.not_before, parameters.not_after) = (now - Duration::HOUR, now + Duration::days(365));
    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
    served.install(parameters.self_signed(&key)?.pem().as_bytes(), key.serialize_pem().as_bytes())
}
