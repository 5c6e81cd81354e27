//! Places in the modules of a Rule, and mistakes at those places.

use serde::{Deserialize, Serialize};

/// A place in a module. Module 0 is the Rule's `source`, and the others are its `libs`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Place {
    pub module: usize,
    /// The first line is 1, as is the first column.
    pub line: usize,
    pub column: usize,
}

/// Why a source cannot be run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Mistake {
    /// `None` if no single place is at fault.
    pub place: Option<Place>,
    pub cause: String,
}

impl Place {
    /// A mistake at this place.
    pub(super) fn mistake(self, cause: impl Into<String>) -> Mistake {
        Mistake {
            place: Some(self),
            cause: cause.into(),
        }
    }

    /// The position of the place in the text of its module, in bytes.
    pub fn offset_in(self, text: &str) -> usize {
        let mut lines = text.split_inclusive('\n');
        let before = lines.by_ref().take(self.line.saturating_sub(1));
        let start: usize = before.map(str::len).sum();
        let line = lines.next().unwrap_or_default().trim_end();
        let within = line.char_indices().nth(self.column.saturating_sub(1));
        start + within.map_or(line.len(), |(offset, _)| offset)
    }
}

impl Mistake {
    /// A mistake of the source as a whole.
    pub(super) fn of_whole(cause: impl Into<String>) -> Self {
        Self {
            place: None,
            cause: cause.into(),
        }
    }
}
