//! The labels and annotations that Flux puts on the objects that it applies.

use serde_json::Value;

use crate::manifest::Document;
use crate::model::json::Path;
use crate::model::json::patch::{self, Edit};
use crate::render::field::Field;
use crate::render::output::Obstacle;

/// Sets `spec.commonMetadata`, and then the controller's own labels, on each object. Neither
/// reaches a pod template.
pub fn add(
    documents: &mut [Document],
    common: &Field,
    labels: &[(&str, &str)],
) -> Result<(), Obstacle> {
    let edit = |map: &'static str, key: &str, value: Value| {
        Edit::set(Path::from("metadata").key(map).key(key.to_owned()), value)
    };
    let mut edits = Vec::new();
    for map in ["labels", "annotations"] {
        let entries = common.get(map).entries()?.into_iter();
        edits.extend(entries.map(|(key, field)| edit(map, key, field.value.clone())));
    }
    edits.extend(
        labels
            .iter()
            .map(|(key, text)| edit("labels", key, (*text).into())),
    );
    for document in documents {
        let mut value = document.to_value();
        patch::apply(&edits, &mut value);
        document.json = value.to_string();
    }
    Ok(())
}
