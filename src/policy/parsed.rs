//! A string of a Policy that has a grammar of its own.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::model::words::clip;

/// A string such as a glob or an address range. It is parsed when its Policy loads, and displayed
/// as it was written. It has at most `LONGEST` bytes, and no glob or name needs more than 1,024.
#[derive(Debug)]
pub struct Parsed<T, const LONGEST: usize = 1024>(Arc<(String, T)>);

/// The settings of each namespace hold a clone, so clones share the parsed value.
impl<T, const LONGEST: usize> Clone for Parsed<T, LONGEST> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T, const LONGEST: usize> Deref for Parsed<T, LONGEST> {
    type Target = T;

    fn deref(&self) -> &T {
        let (_, value) = &*self.0;
        value
    }
}

impl<T, const LONGEST: usize> fmt::Display for Parsed<T, LONGEST> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (written, _) = &*self.0;
        formatter.write_str(written)
    }
}

impl<'a, T: FromStr<Err = String>, const LONGEST: usize> Deserialize<'a> for Parsed<T, LONGEST> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        if written.len() > LONGEST {
            let cause = format!("{:?} is longer than {LONGEST} bytes", clip(&written, 40));
            return Err(de::Error::custom(cause));
        }
        let value = written.parse().map_err(de::Error::custom)?;
        Ok(Self(Arc::new((written, value))))
    }
}

impl<T, const LONGEST: usize> Serialize for Parsed<T, LONGEST> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<T, const LONGEST: usize> JsonSchema for Parsed<T, LONGEST> {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
