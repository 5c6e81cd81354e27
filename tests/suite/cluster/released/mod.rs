//! What a release left in a cluster keeps working. Additions are always allowed.

mod certificate;
mod metrics;
mod resources;
mod upgrade;

use serde_json::{Value, json};

use crate::support::objects::merged;

/// Without what the API server refuses in a new object.
fn restorable(stored: Value) -> Value {
    merged(
        stored,
        json!({"metadata": {"resourceVersion": null, "uid": null}}),
    )
}
