//! Why an expression gave no value.

use crate::model::words::clip;

/// Why an operation gave no value.
#[derive(Clone)]
pub enum Failure {
    /// The function does not take these types. Another function with the same name may take them.
    Mismatch,
    /// The cost budget is used up. Unlike other errors, `||` and `all` do not absorb this.
    OverBudget,
    Error(Box<str>),
}

impl Failure {
    /// The error that `text` is not `what`, which is a phrase such as "a quantity".
    pub fn is_not(text: &str, what: &str) -> Self {
        format!("{:?} is not {what}", clip(text, 100)).into()
    }

    /// The message for the user. It uses the API server's wording where that is short, and never
    /// includes a whole value.
    pub fn message(&self) -> String {
        match self {
            Self::Mismatch => "no such overload".to_owned(),
            Self::OverBudget => "it takes more work or memory than an expression may".to_owned(),
            Self::Error(cause) => clip(cause, 400),
        }
    }
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Self {
        Self::Error(cause.into())
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Error(cause.into())
    }
}
