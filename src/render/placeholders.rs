//! Marks the fields of rendered objects whose values cannot be known.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::manifest::{Document, Unknown};
use crate::model::json::Path;

/// How each value starts that SOPS has encrypted.
pub const ENCRYPTED: &str = "ENC[AES256_GCM,";

/// The texts of the form `${NAME}` that stand for unknown values, each with why it is unknown.
#[derive(Clone, Default)]
pub struct Placeholders(BTreeMap<String, String>);

impl Placeholders {
    /// Records that a variable's value is unknown, and returns the text that stands for it.
    pub fn add(&mut self, name: &str, cause: String) -> String {
        let placeholder = format!("${{{name}}}");
        self.0.entry(placeholder.clone()).or_insert(cause);
        placeholder
    }

    /// Adds the placeholders that a document has within one of its fields.
    pub fn add_those_of(&mut self, document: &Document, field: &Path) {
        for unknown in &document.caveats.unknown {
            if unknown.path.starts_with(field) && unknown.placeholder.starts_with("${") {
                (self.0).insert(unknown.placeholder.clone(), unknown.cause.clone());
            }
        }
    }

    /// Takes every variable in a document to be unknown, since nothing has replaced them.
    pub fn mark_unreplaced(document: &mut Document) {
        let mut placeholders = Self::default();
        for part in document.json.split_inclusive('}') {
            if let Some(variable) = part
                .rsplit_once("${")
                .and_then(|(_, it)| it.strip_suffix('}'))
            {
                let cause = format!("no Kustomization among the inputs replaces ${{{variable}}}");
                placeholders.add(variable, cause);
            }
        }
        placeholders.mark(document);
    }

    /// Why the first of the values is unknown. `None` if there are no placeholders.
    pub fn first_cause(&self) -> Option<&str> {
        self.0.values().next().map(String::as_str)
    }

    /// The first placeholder in a text, and why its value is unknown.
    pub fn find_in(&self, text: &str) -> Option<(&String, &String)> {
        text.split_inclusive('}').find_map(|part| {
            let start = part.rfind("${")?;
            self.0.get_key_value(&part[start..])
        })
    }

    /// Records the fields of a document that hold a placeholder, or a value that SOPS encrypted.
    pub fn mark(&self, document: &mut Document) {
        let is_encrypted = document.root.entry("sops").is_some();
        if !is_encrypted && self.find_in(&document.json).is_none() {
            return;
        }
        let value = document.to_value();
        let mut pending = vec![(Path::default(), "", &value)];
        while let Some((path, key, value)) = pending.pop() {
            let text = value.as_str().unwrap_or_default();
            let (placeholder, cause) = match self.find_in(text).or(self.find_in(key)) {
                Some((placeholder, cause)) => (placeholder.clone(), cause.clone()),
                None if text.starts_with(ENCRYPTED) => {
                    (text.to_owned(), "its value is encrypted".to_owned())
                }
                None => {
                    pending.extend(children(&path, value).into_iter().rev());
                    continue;
                }
            };
            document.caveats.unknown.push(Unknown {
                path,
                cause,
                placeholder,
            });
        }
    }
}

/// The path, key and value of each child. An item of a list has an empty key.
fn children<'v>(path: &Path, value: &'v Value) -> Vec<(Path, &'v str, &'v Value)> {
    let entries = value.as_object().into_iter().flatten();
    let items = value.as_array().into_iter().flatten().enumerate();
    entries
        .map(|(key, child)| (path.clone().key(key.clone()), &**key, child))
        .chain(items.map(|(index, item)| (path.clone().index(index), "", item)))
        .collect()
}
