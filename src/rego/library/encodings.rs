//! Encodings and digests.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use base64::Engine;
use base64::alphabet::{Alphabet, STANDARD, URL_SAFE};
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use regorus::Value;
use serde::de::IgnoredAny;

use super::decoding::from_json;
use super::function::{Function, fail, items, text};
use crate::model::go::escape_for_html;
use crate::model::words::hex;

pub const FUNCTIONS: &[Function] = &[
    ("base64.decode", 1, |it| Some(as_text(standard(&it[0])?))),
    ("base64.encode", 1, |it| {
        Some(BASE64_STANDARD.encode(text(&it[0])?).into())
    }),
    ("base64.is_valid", 1, |it| {
        Some(standard(&it[0]).is_some().into())
    }),
    ("base64url.decode", 1, for_urls),
    ("base64url.encode", 1, |it| {
        Some(BASE64_URL_SAFE.encode(text(&it[0])?).into())
    }),
    ("crypto.md5", 1, |it| {
        Some(hex(&*md5::compute(text(&it[0])?)).into())
    }),
    ("crypto.sha1", 1, |it| {
        Some(hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, text(&it[0])?.as_bytes()).as_ref()).into())
    }),
    ("crypto.sha256", 1, |it| {
        Some(hex(digest(&SHA256, text(&it[0])?.as_bytes()).as_ref()).into())
    }),
    ("hex.encode", 1, |it| {
        Some(hex(text(&it[0])?.as_bytes()).into())
    }),
    ("json.is_valid", 1, |it| Some(is_json(&it[0]).into())),
    ("json.marshal", 1, |it| {
        Some(escape_for_html(&to_json(&it[0]).to_string()).into())
    }),
    ("json.unmarshal", 1, |it| {
        is_json(&it[0]).then(|| json(text(&it[0]).unwrap_or_default()))
    }),
    ("yaml.is_valid", 1, |it| Some(yaml(&it[0]).is_some().into())),
    ("yaml.unmarshal", 1, |it| yaml(&it[0])),
];

fn standard(value: &Value) -> Option<Vec<u8>> {
    decode(text(value)?, &STANDARD)
}

/// The padding may be left out.
fn for_urls(arguments: &[Value]) -> Option<Value> {
    let written = text(&arguments[0])?;
    let length = if written.ends_with('=') {
        0
    } else {
        written.len().next_multiple_of(4)
    };
    let padding = "=".repeat(length.saturating_sub(written.len()));
    Some(as_text(decode(&[written, &padding].concat(), &URL_SAFE)?))
}

/// Go skips line breaks, and ignores the bits that are left over.
fn decode(written: &str, alphabet: &Alphabet) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(alphabet, config)
        .decode(written.replace(['\r', '\n'], ""))
        .ok()
}

/// A string in OPA can hold any bytes. Here each byte that is not UTF-8 becomes U+FFFD, which is
/// what Go's functions on characters see.
fn as_text(bytes: Vec<u8>) -> Value {
    let chunks = bytes
        .utf8_chunks()
        .map(|it| it.valid().to_owned() + &"\u{fffd}".repeat(it.invalid().len()));
    String::from_iter(chunks).into()
}

/// The first document. A text that only Go can read would hide a violation, so this is as lenient
/// as Go is. The worker's limits take the place of the parser's.
fn yaml(value: &Value) -> Option<Value> {
    let options = serde_saphyr::options! {
        budget: None,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        strict_indentation: false,
    };
    let mut written = text(value)?.as_bytes();
    let first = serde_saphyr::read_with_options(&mut written, options).next();
    let first: Option<serde_json::Value> = first.transpose().ok()?;
    Some(json(&first.unwrap_or_default().to_string()))
}

/// A set becomes an array, and a key that is no string becomes its own JSON.
fn to_json(value: &Value) -> serde_json::Value {
    let field = |(key, it): (&Value, &Value)| {
        (
            text(key).map_or_else(|| to_json(key).to_string(), str::to_owned),
            to_json(it),
        )
    };
    match (value, items(value)) {
        (_, Some(items)) => items.map(to_json).collect(),
        (Value::Object(object), _) => BTreeMap::from_iter(object.iter().map(field))
            .into_iter()
            .collect(),
        (scalar, _) => {
            serde_json::to_value(scalar).unwrap_or_else(|_| fail("a number is too large for JSON"))
        }
    }
}

fn is_json(value: &Value) -> bool {
    text(value).is_some_and(|it| serde_json::from_str::<IgnoredAny>(it).is_ok())
}

/// Decodes a text that is known to be JSON.
fn json(written: &str) -> Value {
    from_json(written).unwrap_or_else(|| {
        fail("a text has too many levels, too large a number or half a character")
    })
}
