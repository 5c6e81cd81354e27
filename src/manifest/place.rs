//! Places at which values were written, also if they were written within another object.

use std::fmt::Debug;
use std::sync::Arc;

use super::source::Location;
use crate::model::json::Path;

/// A value whose fields can be found in the user's files.
pub trait Locate: Debug + Send + Sync {
    /// The location of a field or, if the field is missing, of its nearest parent. If `line` is
    /// given and the field is a text whose lines are lines of a file, the location is that line.
    fn locate_line(&self, path: &Path, line: Option<usize>) -> Location;
}

/// Every field is at this one location.
impl Locate for Location {
    fn locate_line(&self, _: &Path, _: Option<usize>) -> Location {
        self.clone()
    }
}

/// One field of an object, such as the `spec.values` of a HelmRelease.
#[derive(Clone, Debug)]
pub struct Place {
    pub holder: Arc<dyn Locate>,
    pub path: Path,
}

impl Locate for Place {
    fn locate_line(&self, path: &Path, line: Option<usize>) -> Location {
        let whole = path.clone().below(&self.path);
        self.holder.locate_line(&whole, line)
    }
}

/// YAML within a text field of an object, such as an inline patch.
#[derive(Debug)]
pub struct Embedded {
    pub field: Place,
    /// The field's text after it was parsed.
    pub parsed: Arc<dyn Locate>,
}

impl Locate for Embedded {
    fn locate_line(&self, path: &Path, _: Option<usize>) -> Location {
        let line = self.parsed.locate_line(path, None).line();
        self.field.locate_line(&Path::default(), Some(line))
    }
}
