//! Decodes values. regorus refuses more than 32 levels, which the schema of a CRD often has.

use std::collections::BTreeMap;
use std::fmt;

use regorus::Value;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// A value, as serde decodes it.
struct Decoded(Value);

struct Reader;

/// `None` if the text is not JSON, or has more than 128 levels.
pub fn from_json(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok().map(|Decoded(value)| value)
}

impl<'de> Deserialize<'de> for Decoded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader).map(Self)
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, written: bool) -> Result<Value, E> {
        Ok(written.into())
    }

    fn visit_i64<E>(self, written: i64) -> Result<Value, E> {
        Ok(written.into())
    }

    fn visit_u64<E>(self, written: u64) -> Result<Value, E> {
        Ok(written.into())
    }

    fn visit_f64<E>(self, written: f64) -> Result<Value, E> {
        Ok(written.into())
    }

    fn visit_str<E>(self, written: &str) -> Result<Value, E> {
        Ok(written.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut written: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Decoded(item)) = written.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut written: A) -> Result<Value, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some((Decoded(key), Decoded(value))) = written.next_entry()? {
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}
