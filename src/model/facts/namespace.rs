//! Namespaces, of which only the labels are kept.

use super::store::Facts;
use super::table::Record;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::Object;

impl Record for Labels {
    fn is_kept_of(kind: &Kind) -> bool {
        *kind == Kind::Namespace
    }

    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        object.ensure_readable()?;
        let metadata = object.metadata();
        Ok(Some(Labels::of_namespace(&metadata.name, &metadata.labels)))
    }
}

impl Facts {
    /// The labels of a namespace.
    pub fn namespace(&self, name: &str) -> Option<&Labels> {
        self.table(&Kind::Namespace).get("", name)
    }
}
