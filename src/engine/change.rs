//! Distinguishes the updates that Rules check from the updates that change nothing for Rules.

use std::collections::HashSet;

use serde_json::Value;

use crate::model::json::patch::remove;
use crate::model::json::{FieldError, decode_value};
use crate::model::views::Request;
use crate::rules::custom::observed::remove_bookkeeping;

/// What a write changes, as far as Rules are concerned.
pub(super) enum Change {
    /// The write only removes finalizers, writes the status subresource, or changes metadata that
    /// the API server manages.
    Nothing,
    /// The write creates or changes the object. It may remove finalizers as well.
    Content { removed_finalizers: Vec<Value> },
}

impl Change {
    /// Compares the request's object with its old object.
    pub fn of(request: &Request) -> Result<Self, FieldError> {
        let mut removed_finalizers = Vec::new();
        let Some(old) = request.old else {
            return Ok(Self::Content { removed_finalizers });
        };
        let mut both = [old.to_value()?, request.object.to_value()?];
        let [before, after] = both.each_mut().map(|object| {
            remove_bookkeeping(object);
            if request.is_status_update() {
                remove(object, "status");
                remove(object, "spec");
            }
            match object
                .get_mut("metadata")
                .and_then(|it| remove(it, "finalizers"))
            {
                Some(Value::Array(finalizers)) => finalizers,
                _ => Vec::new(),
            }
        });
        let [had, has] = [&before, &after].map(|all| names(all));
        if both[0] == both[1] && has.is_subset(&had) {
            return Ok(Self::Nothing);
        }
        let is_removed = |it: &&Value| it.as_str().is_some_and(|name| !has.contains(name));
        removed_finalizers.extend(before.iter().filter(is_removed).cloned());
        Ok(Self::Content { removed_finalizers })
    }
}

/// The object with some finalizers put back. Removing a finalizer always works, so Rules see the
/// rest of such an update as if the removal came afterwards.
pub(super) fn with_finalizers(json: &str, finalizers: Vec<Value>) -> Result<String, FieldError> {
    let mut object = decode_value(json)?;
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        let kept = metadata.get("finalizers").and_then(Value::as_array);
        let all = kept.into_iter().flatten().cloned().chain(finalizers);
        metadata.insert("finalizers".to_owned(), all.collect());
    }
    Ok(object.to_string())
}

fn names(finalizers: &[Value]) -> HashSet<&str> {
    finalizers.iter().filter_map(Value::as_str).collect()
}
