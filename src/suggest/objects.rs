//! The form that suggested objects share.

use serde_json::{Value, json};

use crate::model::kind::Kind;

/// Starts the name of each, which is how a later suggestion knows them.
pub const PREFIX: &str = "suggested-";

/// Far below the default, so that whatever a team writes, now or later, wins.
pub const PRIORITY: i32 = -1000;

pub fn object(kind: &Kind, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": kind.api_version(),
        "kind": kind.name(),
        "metadata": {"name": name},
        "spec": spec,
    })
}
