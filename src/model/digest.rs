//! SHA-256 over a list of texts.

use std::fmt;

use aws_lc_rs::digest::{Context, SHA256};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut context = Context::new(&SHA256);
        for part in parts {
            // With its length, no text can pass for two.
            let bytes = part.as_ref().as_bytes();
            context.update(&(bytes.len() as u64).to_be_bytes());
            context.update(bytes);
        }
        let mut bytes = [0; 32];
        bytes.copy_from_slice(context.finish().as_ref());
        Self(bytes)
    }

    /// The order of its keys does not count.
    pub fn of_json(mut value: Value) -> Self {
        value.sort_all_objects();
        Self::of([value.to_string()])
    }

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
