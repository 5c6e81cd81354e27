//! Identifies a finding across runs by its rule, its object, its field and the offending value.
//! Files, lines, positions in lists and Plimsoll's wording are not part of a fingerprint.
//!
//! Users store fingerprints in baselines, so changing what goes into them is a breaking change.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;

use serde_json::Value;

use crate::model::digest::Digest;
use crate::model::findings::{Identity, RuleRef, Violation};
use crate::model::json::{Path, Segment};
use crate::model::views::Object;

/// A 128-bit digest that identifies a finding across runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl Fingerprint {
    /// Parses the hexadecimal form that reports contain.
    pub fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().map(Self)
    }
}

impl From<[u8; 16]> for Fingerprint {
    fn from(bytes: [u8; 16]) -> Self {
        Self(u128::from_be_bytes(bytes))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// Computes the fingerprints of one object's findings.
pub struct Fingerprinter<'a> {
    /// The kind, namespace and name that the findings are reported under.
    subject: String,
    object: &'a Object<'a>,
    whole: OnceCell<Value>,
    /// The texts that differ each time that the object is rendered.
    random: &'a [String],
}

impl<'a> Fingerprinter<'a> {
    /// The kind, namespace and name are those that the findings are reported under. For a pod in a
    /// scan, they are its workload's.
    pub fn new([kind, namespace, name]: [&str; 3], object: &'a Object<'a>) -> Self {
        Self {
            subject: format!("{kind}/{namespace}/{name}"),
            object,
            whole: OnceCell::new(),
            random: &[],
        }
    }

    /// Leaves these texts out of the fingerprints, since they differ each time that the object is
    /// rendered.
    pub fn ignoring(self, random: &'a [String]) -> Self {
        Self { random, ..self }
    }

    /// The digest of what a Rule read. An object with a random name has none, since it would differ
    /// each time.
    pub fn input_digest(&self, violation: &Violation) -> Option<Fingerprint> {
        let digest = violation.input_digest.filter(|_| self.random.is_empty());
        digest.map(Fingerprint::from)
    }

    /// Computes the fingerprint of one violation by this object.
    pub fn take(&self, violation: &Violation) -> Fingerprint {
        let whole = self
            .whole
            .get_or_init(|| self.object.to_value().unwrap_or_default());
        let (field, value) = follow(&violation.path, whole);
        // Only the author's message distinguishes one validation of a Rule from another.
        let words = match violation.rule {
            RuleRef::Loaded(_) => &violation.message,
            RuleRef::BuiltIn(_) => "",
        };
        let spelt = spelt_if_plain(value);
        let parts = [
            violation.rule.id(),
            &self.subject,
            &field,
            &spelt,
            violation.value.as_deref().unwrap_or_default(),
            match &violation.identity {
                Identity::Text(text) => text,
                Identity::Path | Identity::New => "",
            },
            words,
            // The last two parts say how much access a host path or a binding grants.
            if violation.is_read_only {
                "read-only"
            } else {
                ""
            },
            whole["roleRef"]["name"].as_str().unwrap_or_default(),
        ];
        let digest = Digest::of(parts.map(|part| self.without_random(part)));
        digest.first_half().into()
    }

    fn without_random<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let replace = |text: Cow<'t, str>, random: &String| text.replace(random, "*").into();
        self.random.iter().fold(text.into(), replace)
    }
}

/// The path with each item's name in place of its position, and the value that it leads to.
fn follow<'v>(path: &Path, mut value: &'v Value) -> (String, &'v Value) {
    let mut field = String::new();
    for segment in path.segments() {
        let step = match segment {
            Segment::Key(key) => {
                value = &value[&**key];
                key
            }
            Segment::Index(index) => {
                value = &value[index];
                value["name"].as_str().unwrap_or_default()
            }
            Segment::End => {
                value = &Value::Null;
                ""
            }
        };
        field.extend(["/", step]);
    }
    (field, value)
}

/// A value as text for a fingerprint. Maps and multi-line strings give no text, because they change
/// for many reasons that have nothing to do with one finding.
fn spelt_if_plain(value: &Value) -> String {
    match value {
        Value::Object(_) => String::new(),
        Value::String(text) if text.contains('\n') => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let mut spelt = Vec::from_iter(items.iter().map(spelt_if_plain));
            spelt.retain(|it| !it.is_empty());
            spelt.sort();
            spelt.join(",")
        }
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
