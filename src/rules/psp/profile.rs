//! Seccomp and AppArmor profiles, which policies and annotations name one way and fields another.

use serde_json::{Value, json};

use crate::model::pod::Profile;

pub fn name(profile: &Profile) -> String {
    match &*profile.kind {
        "RuntimeDefault" => "runtime/default".to_owned(),
        "Unconfined" => "unconfined".to_owned(),
        "Localhost" => format!("localhost/{}", profile.localhost),
        other => other.to_owned(),
    }
}

pub fn field(name: &str) -> Option<Value> {
    match name {
        "runtime/default" | "docker/default" => Some(json!({"type": "RuntimeDefault"})),
        "unconfined" => Some(json!({"type": "Unconfined"})),
        _ => name
            .strip_prefix("localhost/")
            .map(|path| json!({"type": "Localhost", "localhostProfile": path})),
    }
}

pub fn describe(system: &str, name: Option<&str>) -> String {
    name.map_or(format!("no {system} profile"), |name| {
        format!("the {system} profile {name:?}")
    })
}
