//! Seccomp and AppArmor profiles, which policies and annotations name one way and fields another.

use serde_json::{Value, json};

use crate::model::views::Profile;

/// The name that a policy knows a field's profile by.
pub fn name(profile: &Profile) -> String {
    match &*profile.kind {
        "RuntimeDefault" => "runtime/default".to_owned(),
        "Unconfined" => "unconfined".to_owned(),
        "Localhost" => format!("localhost/{}", profile.localhost),
        other => other.to_owned(),
    }
}

/// The field that sets the profile of this name.
pub fn field(name: &str) -> Option<Value> {
    match name {
        "runtime/default" | "docker/default" => Some(json!({"type": "RuntimeDefault"})),
        "unconfined" => Some(json!({"type": "Unconfined"})),
        _ => {
            let path = name.strip_prefix("localhost/")?;
            Some(json!({"type": "Localhost", "localhostProfile": path}))
        }
    }
}

pub fn describe(system: &str, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("the {system} profile {name:?}"),
        None => format!("no {system} profile"),
    }
}
