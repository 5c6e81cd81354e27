//! A fault at one field of an object.

use std::fmt;

use super::path::Path;
use crate::model::words::printable;

/// A value that does not fit its field.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct FieldError {
    pub path: Path,
    pub cause: String,
}

impl FieldError {
    pub fn new(path: impl Into<Path>, cause: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            cause: cause.into(),
        }
    }

    /// The same fault, seen from the object that holds the faulty part at `parent`.
    pub fn below(self, parent: &Path) -> Self {
        Self::new(self.path.below(parent), self.cause)
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.is_root() {
            write!(formatter, "{}: ", self.path)?;
        }
        formatter.write_str(&self.cause)
    }
}

impl From<serde_path_to_error::Error<serde_json::Error>> for FieldError {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        let inner = error.inner();
        // The position is within JSON that the user never saw.
        let position = format!(" at line {} column {}", inner.line(), inner.column());
        let cause = printable(inner.to_string().trim_end_matches(&position));
        Self::new(error.path(), cause)
    }
}
