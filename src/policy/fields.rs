//! Checks of single fields, which name the field when they fail.

use serde_json::Value;

use crate::model::json::{FieldError, Path};

/// The result of checking a part of a `spec`.
pub(super) type Checked = Result<(), FieldError>;

/// Fails with `cause` unless the condition holds.
pub(super) fn require(holds: bool, path: impl Into<Path>, cause: impl Into<String>) -> Checked {
    if holds {
        return Ok(());
    }
    Err(FieldError::new(path, cause))
}

/// Fails at the first item of a list for which `fault` gives a cause.
pub(super) fn each<T>(
    items: &[T],
    list: impl Into<Path>,
    fault: impl Fn(&T) -> Option<String>,
) -> Checked {
    for (index, item) in items.iter().enumerate() {
        if let Some(cause) = fault(item) {
            return Err(FieldError::new(list.into().index(index), cause));
        }
    }
    Ok(())
}

/// Null, or an empty list.
pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}
