//! The values that a deployer reads from a ConfigMap or a Secret.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::render::context::Context;
use crate::render::field::{Decoded, Field};
use crate::render::output::Obstacle;
use crate::render::placeholders::ENCRYPTED;

/// A ConfigMap or a Secret that a deployer refers to.
pub struct Store {
    /// Such as `Secret settings`.
    pub title: String,
    pub is_optional: bool,
    /// `None` if the inputs do not have it.
    pub object: Option<Decoded>,
}

/// The value of one key.
pub struct Stored<'a> {
    pub key: &'a str,
    /// `None` if the value is encrypted.
    pub text: Option<String>,
    pub field: Field<'a>,
}

impl Store {
    /// Finds the object that an item of `valuesFrom` or `substituteFrom` names.
    pub fn find(context: &Context, reference: &Field) -> Result<Self, Obstacle> {
        let (kind, name) = (
            reference.get("kind").required()?,
            reference.get("name").required()?,
        );
        if !["ConfigMap", "Secret"].contains(&kind) {
            return Err(reference.get("kind").error("expected ConfigMap or Secret"));
        }
        let found = context.find(kind, context.namespace, name)?;
        Ok(Self {
            title: format!("{kind} {name}"),
            is_optional: reference.get("optional").is_true(),
            object: found.map(|it| Decoded::new(&it.document)),
        })
    }

    /// Every key and its value. Of two with the same key, the later counts.
    pub fn values(&self) -> Vec<Stored<'_>> {
        let Some(object) = &self.object else {
            return Vec::new();
        };
        let is_secret = object.document.kind.name() == "Secret";
        let mut values = Vec::new();
        for (map, is_encoded) in [("data", is_secret), ("stringData", false)] {
            for (key, field) in object.get(map).entries().unwrap_or_default() {
                let written = field
                    .value
                    .as_str()
                    .map_or_else(|| field.value.to_string(), str::to_owned);
                let text = match is_encoded {
                    true => decode(&written),
                    false => Some(written),
                };
                // A generator puts an encrypted file into a value as it is.
                let text = text.filter(|it| !it.contains(ENCRYPTED));
                values.push(Stored { key, text, field });
            }
        }
        values
    }
}

fn decode(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD
        .decode(text.replace(['\r', '\n'], ""))
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
