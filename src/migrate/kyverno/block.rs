//! The three forms in which `match` and `exclude` are written.

use serde_json::Value;

use crate::migrate::conversion::items;

/// The filters of a `match` or `exclude`, and whether all of them must hold or only one.
pub struct Block<'a> {
    pub filters: &'a [Value],
    pub needs_all: bool,
}

impl<'a> Block<'a> {
    /// Reads any of the three forms: `any`, `all`, or one filter.
    pub fn of(written: &'a Value) -> Self {
        let (filters, needs_all) = match (items(&written["any"]), items(&written["all"])) {
            ([], []) if written.is_object() => (std::slice::from_ref(written), false),
            ([], all) => (all, !all.is_empty()),
            (any, _) => (any, false),
        };
        Self { filters, needs_all }
    }
}
