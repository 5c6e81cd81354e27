//! What limits the check of an object that was rendered.

use super::source::Location;
use crate::model::json::Path;

/// What rendering could not find out about one object.
#[derive(Clone, Debug, Default)]
pub struct Caveats {
    /// The fields whose values cannot be known before the object is applied.
    pub unknown: Vec<Unknown>,
    /// The parts of its names that differ each time that the object is rendered.
    pub random: Vec<String>,
    /// For a deployer, the inputs that it was rendered without, or that kept it from being
    /// rendered.
    pub missing: Vec<Unknown>,
    /// For a deployer, why all or some of what it deploys was not checked.
    pub unrendered: Option<String>,
    /// Whether an error reports that as well.
    pub has_error: bool,
}

/// A field whose value cannot be known.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub path: Path,
    /// A clause such as `the variable TAG has no known value`.
    pub cause: String,
    /// The text that stands in the field in place of the value, such as `${TAG}`. Empty if none
    /// does.
    pub placeholder: String,
}

/// An input that is not a Kubernetes object and was not checked, such as a chart that is remote.
#[derive(Clone)]
pub struct Unrendered {
    pub location: Location,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// The address of a Terraform resource.
    pub address: Option<String>,
    pub reason: String,
}
