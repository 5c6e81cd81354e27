//! The fields that Flux or Argo CD writes into a kustomization before it builds that.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::manifest::origin::{BuildOrigin, InlinePatch, Overrides};
use crate::manifest::{Document, Embedded};
use crate::render::field::Field;
use crate::render::files::{first_tree, source_of_text};
use crate::render::output::Obstacle;

/// Fields of a kustomization, and where the deployer has those that set an object's fields.
#[derive(Default)]
pub struct Additions {
    pub(super) fields: Map<String, Value>,
    overrides: Overrides,
}

impl Additions {
    /// Whether the kustomization is built as it is.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Replaces a field such as `namespace`, if the deployer sets it.
    pub fn set(&mut self, key: &str, field: &Field) -> Result<(), Obstacle> {
        if let Some(text) = field.text()? {
            self.fields.insert(key.to_owned(), text.into());
        }
        Ok(())
    }

    /// Adds the entries of a map to the kustomization's own map of that name.
    pub fn extend(&mut self, key: &str, map: Value) {
        self.fields.insert(key.to_owned(), map);
    }

    /// Appends an item to one of the kustomization's lists.
    pub fn push(&mut self, key: &str, item: Value) {
        let list = self.fields.entry(key).or_insert_with(|| json!([]));
        if let Some(items) = list.as_array_mut() {
            items.push(item);
        }
    }

    /// Appends the deployer's `patches`, which have the same form as a kustomization's.
    pub fn push_patches(&mut self, patches: &Field) -> Result<(), Obstacle> {
        for patch in patches.items()? {
            self.push("patches", patch.value.clone());
            self.overrides.patches.extend(inline_patch(&patch));
        }
        Ok(())
    }

    /// Appends an entry of `images`, which the deployer has at `written`.
    pub fn push_image(&mut self, image: Value, written: &Field) {
        let parts = ["newName", "newTag", "digest"].into_iter();
        let texts = parts.filter_map(|key| image[key].as_str().filter(|it| !it.is_empty()));
        let located = texts.map(|text| (text.to_owned(), written.location()));
        self.overrides.images.extend(located);
        self.push("images", image);
    }

    /// Makes a finding about a field that the deployer sets point at the deployer.
    pub(super) fn claim(self, documents: &mut [Document]) {
        if self.overrides.patches.is_empty() && self.overrides.images.is_empty() {
            return;
        }
        let overrides = Arc::new(self.overrides);
        for document in documents {
            let wrap = |inner| BuildOrigin::Overridden(Box::new(inner), overrides.clone());
            document.origin = document.origin.take().map(wrap);
        }
    }
}

/// Writes added fields into those of a kustomization.
pub(super) fn merge(own: &mut Map<String, Value>, added: &Map<String, Value>) {
    for (key, value) in added {
        // kustomize matches keys without regard to case.
        let spelt = own
            .keys()
            .find(|it| it.eq_ignore_ascii_case(key))
            .unwrap_or(key);
        match (own.entry(spelt.clone()).or_insert(Value::Null), value) {
            (Value::Array(items), Value::Array(more)) => {
                more.iter().for_each(|item| merge_item(key, items, item));
            }
            (Value::Object(map), Value::Object(more)) => map.extend(more.clone()),
            (field, _) => *field = value.clone(),
        }
    }
}

/// An image or a number of replicas changes the kustomization's own entry of the same name. A null
/// field is as good as none to kustomize, so it clears that of the entry.
fn merge_item(key: &str, items: &mut Vec<Value>, item: &Value) {
    let is_same =
        |own: &&mut Value| ["images", "replicas"].contains(&key) && own["name"] == item["name"];
    match items.iter_mut().find(is_same) {
        Some(own) => json_patch::merge(own, item),
        None => items.push(item.clone()),
    }
}

/// `None` for a patch that is in a file, or that kustomize will refuse.
fn inline_patch(patch: &Field) -> Option<InlinePatch> {
    let field = patch.get("patch");
    let parsed = first_tree(&source_of_text("", field.value.as_str()?).ok()?).ok()??;
    let own = parsed.root.to_value();
    let (kind, name) = match &patch.value["target"] {
        Value::Null => (&own["kind"], &own["metadata"]["name"]),
        target => (&target["kind"], &target["name"]),
    };
    let is_literal = |text: &&str| !text.contains(['*', '|', '(', '[', '+', '?', '^', '$']);
    let literal = |value: &Value| value.as_str().filter(is_literal).map(str::to_owned);
    Some(InlinePatch {
        kind: literal(kind),
        name: literal(name),
        root: parsed.root.clone(),
        written: Arc::new(Embedded {
            field: field.place(),
            parsed: Arc::new(parsed),
        }),
    })
}
