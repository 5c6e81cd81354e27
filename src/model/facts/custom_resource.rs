//! Operators' resources, of which files may hold some. Only their names are kept.

use super::store::Facts;
use super::table::Record;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::Object;

/// An object whose operator may make pods that no manifest shows.
#[derive(Clone)]
pub struct CustomResource;

impl Record for CustomResource {
    fn is_kept_of(kind: &Kind) -> bool {
        let group = kind.group();
        !kind.is_built_in() && group.contains('.') && !group.ends_with(".k8s.io")
    }

    fn read(_: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        Ok(Some(Self))
    }
}

impl Facts {
    /// Whether the namespace holds one with this name, or of a kind with this name.
    pub fn has_custom_resource(&self, namespace: &str, name: &str) -> bool {
        // Nothing tells the scope of its kind, so one that names no namespace may be in any.
        let places = [namespace, ""];
        self.tables::<CustomResource>().any(|(kind, table)| {
            let is_of_kind = kind.name().eq_ignore_ascii_case(name);
            places.iter().any(|place| {
                table.get(place, name).is_some()
                    || is_of_kind && table.within(place).next().is_some()
            })
        })
    }
}
