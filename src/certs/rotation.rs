//! What the shared Secret should hold next. A new pair is first only trusted, then served, and the old CA stays
//! trusted until it expires, so no request ever meets a certificate that the API server does not know.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::ByteString;
use x509_parser::certificate::X509Certificate;
use x509_parser::extensions::GeneralName;
use x509_parser::pem::Pem;

use super::issue::issue;
use super::served::{Error, Served};

/// The Secret's data. These keys are a stored format.
pub(super) type Data = BTreeMap<String, ByteString>;
pub(super) const BUNDLE: &str = "ca.crt";
pub(super) const SERVING: [&str; 2] = ["tls.crt", "tls.key"];
pub(super) const NEXT: [&str; 2] = ["next.crt", "next.key"];

pub(super) fn field<'a>(data: &'a Data, key: &str) -> &'a [u8] {
    data.get(key).map_or(&[], |bytes| &bytes.0)
}

pub(super) struct Rotation {
    /// The first is the one that the API server asks for.
    pub names: Vec<String>,
    pub lifetime: Duration,
}

impl Rotation {
    /// `next_is_trusted` says that API servers have had time to learn the bundle.
    pub fn advance(&self, mut data: Data, next_is_trusted: bool, now: i64) -> Result<Data, Error> {
        let (serving, next) = (
            self.seconds_left(&data, SERVING, now),
            self.seconds_left(&data, NEXT, now),
        );
        let due = serving.is_some_and(|left| left <= self.lifetime.as_secs() as i64 / 3);
        let mut bundle = unexpired(field(&data, BUNDLE), now);
        if next.is_some() && (serving.is_none() || next_is_trusted) {
            for (from, to) in NEXT.into_iter().zip(SERVING) {
                let moved = data.remove(from).unwrap_or_default();
                data.insert(to.to_owned(), moved);
            }
        } else if next.is_none() && (serving.is_none() || due) {
            let issued = issue(&self.names, self.lifetime)?;
            bundle += &issued.authority;
            data.retain(|key, _| !NEXT.contains(&&**key));
            let keys = if serving.is_none() { SERVING } else { NEXT };
            data.extend(
                keys.into_iter()
                    .zip([issued.certificate, issued.key])
                    .map(|(key, pem)| (key.to_owned(), ByteString(pem.into()))),
            );
        }
        data.insert(BUNDLE.to_owned(), ByteString(bundle.into()));
        Ok(data)
    }

    /// `None` unless the pair matches, names the Service, is valid now, and was signed by a CA in the bundle.
    fn seconds_left(&self, data: &Data, [certificate, key]: [&str; 2], now: i64) -> Option<i64> {
        Served::default()
            .install(field(data, certificate), field(data, key))
            .ok()?;
        let pem = Pem::iter_from_buffer(field(data, certificate))
            .next()?
            .ok()?;
        let leaf = pem.parse_x509().ok()?;
        let is_named = leaf
            .subject_alternative_name()
            .ok()??
            .value
            .general_names
            .contains(&GeneralName::DNSName(self.names.first()?));
        let signed = |authority: &X509Certificate| authority.subject() == leaf.issuer();
        let issuer_left = Pem::iter_from_buffer(field(data, BUNDLE))
            .map_while(Result::ok)
            .filter_map(|pem| seconds_left(&pem.parse_x509().ok().filter(signed)?, now))
            .max();
        seconds_left(&leaf, now)
            .filter(|_| is_named)
            .min(issuer_left)
    }
}

fn seconds_left(certificate: &X509Certificate, now: i64) -> Option<i64> {
    let validity = certificate.validity();
    Some(validity.not_after.timestamp() - now)
        .filter(|left| *left > 0 && validity.not_before.timestamp() <= now)
}

fn unexpired(bundle: &[u8], now: i64) -> String {
    let is_current = |block: &&str| {
        let pem = Pem::iter_from_buffer(block.as_bytes())
            .next()
            .and_then(Result::ok);
        pem.is_some_and(|pem| {
            pem.parse_x509()
                .is_ok_and(|authority| seconds_left(&authority, now).is_some())
        })
    };
    String::from_utf8_lossy(bundle)
        .split_inclusive("-----END CERTIFICATE-----")
        .filter(is_current)
        .flat_map(|block| [block.trim(), "\n"])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400;

    fn rotation(name: &str) -> Rotation {
        Rotation {
            names: vec![name.to_owned()],
            lifetime: Duration::from_hours(90 * 24),
        }
    }

    fn authorities(data: &Data) -> usize {
        Pem::iter_from_buffer(field(data, BUNDLE)).count()
    }

    #[test]
    fn a_new_pair_is_trusted_before_it_is_served() {
        let (rotation, now) = (rotation("a.b.svc"), jiff::Timestamp::now().as_second());
        let first = rotation.advance(Data::new(), false, now).unwrap();
        assert_eq!(
            rotation
                .advance(first.clone(), true, now + 59 * DAY)
                .unwrap(),
            first
        );

        let staged = rotation
            .advance(first.clone(), false, now + 61 * DAY)
            .unwrap();
        assert_eq!(
            (authorities(&staged), &staged["tls.crt"]),
            (2, &first["tls.crt"])
        );
        assert_eq!(
            rotation
                .advance(staged.clone(), false, now + 61 * DAY)
                .unwrap(),
            staged
        );
        let promoted = rotation
            .advance(staged.clone(), true, now + 61 * DAY)
            .unwrap();
        assert_eq!(
            (
                authorities(&promoted),
                &promoted["tls.crt"],
                promoted.get("next.key")
            ),
            (2, &staged["next.crt"], None)
        );
    }

    #[test]
    fn an_unusable_pair_is_replaced_at_once_and_other_keys_are_kept() {
        let now = jiff::Timestamp::now().as_second();
        let mut first = rotation("a.b.svc")
            .advance(Data::new(), false, now)
            .unwrap();
        first.insert("note".to_owned(), ByteString(b"ours".into()));
        let without = |key: &str| {
            first
                .clone()
                .into_iter()
                .filter(|(name, _)| name != key)
                .collect()
        };
        for (name, data, at) in [
            ("a.b.svc", first.clone(), now + 91 * DAY),
            ("other.b.svc", first.clone(), now),
            ("a.b.svc", without("ca.crt"), now),
            ("a.b.svc", without("tls.key"), now),
        ] {
            let repaired = rotation(name).advance(data, false, at).unwrap();
            assert!(repaired["tls.crt"] != first["tls.crt"] && repaired["note"] == first["note"]);
        }
    }
}
