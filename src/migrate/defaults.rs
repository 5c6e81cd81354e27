//! Keeps Plimsoll's own defaults from changing the results of converted policies.

use serde_json::{Map, json};

use super::conversion::Conversion;
use crate::model::kind::Kind;

/// Plimsoll sets some defaults before it validates. A policy that reads those fields was written
/// for objects without them, so the defaults are switched off. `policies` has the text of each
/// policy that was converted.
pub(super) fn keep_defaults_away(product: &str, policies: &[&str], conversion: &mut Conversion) {
    let defaults: [(&str, &[&str]); 3] = [
        ("dns", &["dnsConfig"]),
        ("pvc/default-access-modes", &["ersistent", "accessModes"]),
        ("pvc/default-size", &["ersistent", "requests", "storage"]),
    ];
    let mut skipped = Map::new();
    for (id, words) in defaults {
        if policies
            .iter()
            .any(|it| words.iter().all(|word| it.contains(word)))
        {
            skipped.insert(id.to_owned(), "Skip".into());
        }
    }
    if !skipped.is_empty() {
        let comment = "These built-in defaults would set fields that the Rules above read.";
        conversion.write(
            &Kind::Policy,
            &format!("{product}-defaults"),
            json!({"rules": skipped}),
            &[comment.to_owned()],
        );
    }
}
