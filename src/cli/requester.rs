//! The flags that name who applies some files.

use crate::model::views::User;

#[derive(clap::Args, Default)]
pub struct Requester {
    /// The user who applies the objects
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user, in addition to system:authenticated (repeatable)
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
}

impl Requester {
    /// Whether `--as` or `--as-group` was given.
    pub fn is_named(&self) -> bool {
        self.user.is_some() || !self.groups.is_empty()
    }

    /// The user that `--as` names, or an empty string.
    pub fn name(&self) -> &str {
        self.user.as_deref().unwrap_or_default()
    }

    /// The `--as-group` values, plus the groups that the API server adds when kubectl impersonates.
    pub fn groups(&self) -> Vec<String> {
        User::impersonated_groups(self.name(), self.groups.iter().map(String::as_str))
    }
}
