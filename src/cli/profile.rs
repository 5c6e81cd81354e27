//! `--profile`, for someone who has written no Policy yet.

use serde_json::json;

use super::failure::Failure;
use crate::model::kind::Kind;
use crate::policy::{API_VERSION, Resource};
use crate::rules::table::CATALOG;

#[derive(clap::Args)]
pub struct Profile {
    /// Enforce this Pod Security level wherever no Policy sets one
    #[arg(long, value_name = "LEVEL", value_parser = ["baseline", "restricted"])]
    profile: Option<String>,
}

impl Profile {
    pub fn level(&self) -> Option<String> {
        self.profile.clone()
    }

    /// The Policy that it stands for, which lies under all others.
    pub fn policy(&self) -> Result<Option<Resource>, Failure> {
        let Some(level) = &self.profile else {
            return Ok(None);
        };
        let policy = json!({
            "apiVersion": API_VERSION,
            "kind": "Policy",
            "metadata": {"name": format!("profile-{level}")},
            "spec": {"priority": i32::MIN, "podSecurity": {"enforce": level}},
        });
        let parsed = Resource::parse(&Kind::Policy, &policy.to_string(), &CATALOG);
        let policy = parsed.map_err(|error| Failure::Usage(error.to_string()))?;
        Ok(Some(policy))
    }
}
