//! SHA-256 over a list of texts.

use std::fmt;

use aws_lc_rs::digest::{Context, SHA256};
use serde_json::Value;

/// A SHA-256 hash, for comparing or identifying content. It displays as hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    /// Hashes a list of texts. Their order and the boundaries between them affect the result.
    pub fn of(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut context = Context::new(&SHA256);
        for part in parts {
            // The length prefix keeps `["ab"]` and `["a", "b"]` from having the same digest.
            let bytes = part.as_ref().as_bytes();
            context.update(&(bytes.len() as u64).to_be_bytes());
            context.update(bytes);
        }
        let mut bytes = [0; 32];
        bytes.copy_from_slice(context.finish().as_ref());
        Self(bytes)
    }

    /// Hashes a JSON value. The order of the keys in its maps does not affect the result.
    pub fn of_json(mut value: Value) -> Self {
        value.sort_all_objects();
        Self::of([value.to_string()])
    }

    /// The first 128 bits, for use as a compact fingerprint.
    pub fn first_half(self) -> [u8; 16] {
        std::array::from_fn(|index| self.0[index])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}
