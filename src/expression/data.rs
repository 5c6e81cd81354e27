//! JSON, as expressions see it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use cel::common::types::{CelList, CelMap, CelMapKey, CelNull, CelString};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::shared::wrap;
use super::value::{self, Value};
use crate::model::json::{FieldError, Path, Segment, Text, decode};

/// A JSON value that borrows its strings, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Data<'v>(pub(super) Value<'v>);

impl<'v> Data<'v> {
    pub fn null() -> Self {
        Self(Box::new(CelNull))
    }

    pub fn parse(json: &'v str) -> Result<Self, FieldError> {
        decode(json)
    }

    /// The field of a map.
    pub fn get(&self, field: &str) -> Option<Self> {
        let found = self.0.as_indexer()?.get(&CelString::from(field)).ok()?;
        Some(Self(found.into_owned()))
    }

    /// What some fields lead to.
    pub fn at(&self, path: &Path) -> Option<Self> {
        let mut segments = path.segments().iter();
        segments.try_fold(self.clone(), |parent, segment| match segment {
            Segment::Key(key) => parent.get(key),
            Segment::Index(_) | Segment::End => None,
        })
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> Vec<Self> {
        let items = self.0.downcast_ref::<CelList>().map(CelList::inner);
        items.into_iter().flatten().cloned().map(Self).collect()
    }

    pub fn as_text(&self) -> Option<&str> {
        self.0.downcast_ref::<CelString>().map(CelString::inner)
    }

    fn text(text: Cow<'v, str>) -> Self {
        Self(wrap(Box::new(CelString::from(text))))
    }
}

impl From<serde_json::Value> for Data<'_> {
    fn from(json: serde_json::Value) -> Self {
        // Every JSON value has a form here.
        Self::deserialize(json).unwrap_or_else(|_| Self::null())
    }
}

impl<'v> Deserialize<'v> for Data<'v> {
    fn deserialize<D: Deserializer<'v>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DataVisitor)
    }
}

struct DataVisitor;

impl<'v> Visitor<'v> for DataVisitor {
    type Value = Data<'v>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Data<'v>, E> {
        Ok(Data::null())
    }

    fn visit_bool<E>(self, written: bool) -> Result<Data<'v>, E> {
        Ok(Data(value::boolean(written)))
    }

    fn visit_i64<E>(self, written: i64) -> Result<Data<'v>, E> {
        Ok(Data(value::int(written)))
    }

    /// Kubernetes has no unsigned numbers.
    fn visit_u64<E: de::Error>(self, written: u64) -> Result<Data<'v>, E> {
        match i64::try_from(written) {
            Ok(signed) => self.visit_i64(signed),
            Err(_) => self.visit_f64(written as f64),
        }
    }

    fn visit_f64<E>(self, written: f64) -> Result<Data<'v>, E> {
        Ok(Data(value::double(written)))
    }

    fn visit_borrowed_str<E>(self, written: &'v str) -> Result<Data<'v>, E> {
        Ok(Data::text(written.into()))
    }

    fn visit_str<E>(self, written: &str) -> Result<Data<'v>, E> {
        Ok(Data::text(written.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'v>>(self, mut written: A) -> Result<Data<'v>, A::Error> {
        let mut items = Vec::new();
        while let Some(Data(item)) = written.next_element()? {
            items.push(item);
        }
        Ok(Data(wrap(value::list(items))))
    }

    fn visit_map<A: MapAccess<'v>>(self, mut written: A) -> Result<Data<'v>, A::Error> {
        let mut entries = HashMap::new();
        while let Some((key, Data(item))) = written.next_entry::<Text, _>()? {
            entries.insert(CelMapKey::String(Cow::from(key).into()), item);
        }
        Ok(Data(wrap(Box::new(CelMap::from(entries)))))
    }
}
