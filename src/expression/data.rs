//! JSON, as expressions see it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use super::field_mask::FieldMask;
use super::value::{Shared, Value};
use crate::model::json::{FieldError, Path, Segment, Text, decode};
use crate::model::work;

/// A JSON value that may borrow its strings, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Data<'v>(pub(super) Value<'v>);

impl<'v> Data<'v> {
    /// The value `null`.
    pub const NULL: &'static Data<'static> = &Data(Value::Null);

    /// Decodes JSON, and leaves out the fields that `field_mask` does not include.
    pub fn parse(json: &'v str, field_mask: &FieldMask) -> Result<Self, FieldError> {
        work::count_bytes(json.len());
        let read = Reader(field_mask).deserialize(&mut serde_json::Deserializer::from_str(json));
        // Finding the path of the faulty field is slow, so decode again only after a failure.
        read.map(Self).or_else(|_| decode(json))
    }

    /// Copies the fields that `field_mask` includes. Copies with one mask share the names of the
    /// fields, since a cache holds thousands of them.
    pub fn copy_of(json: &serde_json::Value, field_mask: &FieldMask) -> Self {
        use serde_json::Value as Json;
        Self(match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => Value::Int(whole),
                None => Value::Double(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => Value::text(&**text),
            Json::Array(items) => {
                let of_items = field_mask.of_items();
                Value::list(items.iter().map(|item| Self::copy_of(item, of_items).0))
            }
            Json::Object(fields) => {
                let copy = |(name, value): (&String, _)| {
                    let Self(value) = Self::copy_of(value, field_mask.of_field(name)?);
                    Some((Value::text(field_mask.shared_name(name)), value))
                };
                Value::map(fields.iter().filter_map(copy).collect())
            }
        })
    }

    /// The same value, borrowing from this one.
    pub fn borrowed(&self) -> Data<'_> {
        Data(self.0.borrowed())
    }

    /// A list that borrows its items.
    pub fn list_of(items: impl IntoIterator<Item = &'v Data<'v>>) -> Self {
        Self(Value::list(items.into_iter().map(|it| it.0.borrowed())))
    }

    /// The value of a field, if this is a map that has the field.
    pub fn get(&self, field: &str) -> Option<Self> {
        match &self.0 {
            Value::Map(map) => map.field(field).cloned().map(Self),
            _ => None,
        }
    }

    /// The value at a path of field names. `None` if a field is absent, or the path has a list
    /// index.
    pub fn at(&self, path: &Path) -> Option<Self> {
        let mut segments = path.segments().iter();
        segments.try_fold(self.clone(), |parent, segment| match segment {
            Segment::Key(key) => parent.get(key),
            Segment::Index(_) | Segment::End => None,
        })
    }

    /// The items of a list. Empty for any other value.
    pub fn items(&self) -> Vec<Self> {
        match &self.0 {
            Value::List(items) => items.iter().cloned().map(Self).collect(),
            _ => Vec::new(),
        }
    }

    /// The text of a string. `None` for any other value.
    pub fn as_text(&self) -> Option<&str> {
        self.0.as_text()
    }
}

impl From<serde_json::Value> for Data<'_> {
    fn from(json: serde_json::Value) -> Self {
        Self::copy_of(&json, FieldMask::whole())
    }
}

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        work::count(1);
        let data = |value| Data(Value::borrowed(value));
        match &self.0 {
            Value::Bool(truth) => serializer.serialize_bool(*truth),
            Value::Int(number) => serializer.serialize_i64(*number),
            Value::Double(number) => serializer.serialize_f64(*number),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter().map(data)),
            Value::Map(map) => {
                serializer.collect_map(map.entries().iter().map(|(key, it)| (data(key), data(it))))
            }
            // JSON has no other types.
            _ => serializer.serialize_unit(),
        }
    }
}

impl<'v> de::Deserialize<'v> for Data<'v> {
    fn deserialize<D: Deserializer<'v>>(deserializer: D) -> Result<Self, D::Error> {
        Reader(FieldMask::whole())
            .deserialize(deserializer)
            .map(Self)
    }
}

/// Decodes the parts of a value that a mask includes.
#[derive(Clone, Copy)]
struct Reader<'e>(&'e FieldMask);

impl<'v> DeserializeSeed<'v> for Reader<'_> {
    type Value = Value<'v>;

    fn deserialize<D: Deserializer<'v>>(self, deserializer: D) -> Result<Value<'v>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'v> Visitor<'v> for Reader<'_> {
    type Value = Value<'v>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value<'v>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, written: bool) -> Result<Value<'v>, E> {
        Ok(Value::Bool(written))
    }

    fn visit_i64<E>(self, written: i64) -> Result<Value<'v>, E> {
        Ok(Value::Int(written))
    }

    /// Kubernetes has no unsigned numbers.
    fn visit_u64<E>(self, written: u64) -> Result<Value<'v>, E> {
        Ok(i64::try_from(written).map_or(Value::Double(written as f64), Value::Int))
    }

    fn visit_f64<E>(self, written: f64) -> Result<Value<'v>, E> {
        Ok(Value::Double(written))
    }

    fn visit_borrowed_str<E>(self, written: &'v str) -> Result<Value<'v>, E> {
        Ok(Value::Text(Shared::Borrowed(written)))
    }

    fn visit_str<E>(self, written: &str) -> Result<Value<'v>, E> {
        Ok(Value::text(written))
    }

    fn visit_seq<A: SeqAccess<'v>>(self, mut written: A) -> Result<Value<'v>, A::Error> {
        let mut items = Vec::new();
        let of_items = Reader(self.0.of_items());
        while let Some(item) = written.next_element_seed(of_items)? {
            items.push(item);
        }
        Ok(Value::list(items))
    }

    fn visit_map<A: MapAccess<'v>>(self, mut written: A) -> Result<Value<'v>, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = written.next_key::<Text>()? {
            let Some(field_mask) = self.0.of_field(&key) else {
                written.next_value::<IgnoredAny>()?;
                continue;
            };
            let key = match key.into() {
                Cow::Borrowed(key) => Value::Text(Shared::Borrowed(key)),
                Cow::Owned(key) => Value::text(key),
            };
            entries.push((key, written.next_value_seed(Reader(field_mask))?));
        }
        Ok(Value::map(entries))
    }
}
