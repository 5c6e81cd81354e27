//! Reads the fields of a deployer, and says where one is wrong.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::Value;

use super::output::Obstacle;
use crate::manifest::{Document, InputError, Location, Place, Unknown};
use crate::model::json::{FieldError, Path};

/// An object with its decoded value.
pub struct Decoded {
    pub document: Arc<Document>,
    value: Value,
}

/// One field of an object. A field that is absent is null.
#[derive(Clone)]
pub struct Field<'a> {
    pub document: &'a Arc<Document>,
    pub path: Path,
    pub value: &'a Value,
}

impl Decoded {
    /// Decodes an object.
    pub fn new(document: &Arc<Document>) -> Self {
        Self {
            value: document.to_value(),
            document: document.clone(),
        }
    }

    /// The field at a path of keys that are separated by dots.
    pub fn get(&self, keys: &'static str) -> Field<'_> {
        let root = Field {
            document: &self.document,
            path: Path::default(),
            value: &self.value,
        };
        root.get(keys)
    }
}

impl<'a> Field<'a> {
    /// The field at a path of keys that are separated by dots.
    pub fn get(&self, keys: &'static str) -> Self {
        keys.split('.')
            .fold(self.clone(), |field, key| field.entry(key))
    }

    /// The value of one key, which may hold dots.
    pub fn entry(&self, key: &str) -> Self {
        Self {
            document: self.document,
            path: self.path.clone().key(key.to_owned()),
            value: &self.value[key],
        }
    }

    /// Whether the field is there and is not null.
    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    /// Whether the field is `true`.
    pub fn is_true(&self) -> bool {
        *self.value == true
    }

    /// Why the field's value cannot be known, if it cannot.
    pub fn unknown(&self) -> Option<&'a Unknown> {
        let mut unknown = self.document.caveats.unknown.iter();
        unknown.find(|it| self.path.starts_with(&it.path))
    }

    /// The field's text. `None` if it is absent or empty.
    pub fn text(&self) -> Result<Option<&'a str>, Obstacle> {
        self.require_known()?;
        self.text_with_placeholders()
    }

    /// Like `text`, but a text that holds a placeholder is returned as it is.
    pub fn text_with_placeholders(&self) -> Result<Option<&'a str>, Obstacle> {
        match self.value {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(&**text).filter(|it| !it.is_empty())),
            _ => Err(self.error("expected a string; put the value in quotes")),
        }
    }

    /// The text of a field that must be set.
    pub fn required(&self) -> Result<&'a str, Obstacle> {
        self.text()?
            .ok_or_else(|| self.error("this field is required"))
    }

    /// The items of a list. Empty if the field is absent.
    pub fn items(&self) -> Result<Vec<Self>, Obstacle> {
        self.require_known()?;
        let item = |(index, value)| Self {
            document: self.document,
            path: self.path.clone().index(index),
            value,
        };
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.iter().enumerate().map(item).collect()),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The keys and values of a map. Empty if the field is absent.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>, Obstacle> {
        self.require_known()?;
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Object(map) => Ok(map.keys().map(|key| (&**key, self.entry(key))).collect()),
            _ => Err(self.error("expected a map")),
        }
    }

    fn require_known(&self) -> Result<(), Obstacle> {
        self.unknown()
            .map_or(Ok(()), |it| Err(Obstacle::Unknown(it.clone())))
    }

    /// Where the field is written, or else its nearest parent.
    pub fn location(&self) -> Location {
        self.document.locate(&self.path)
    }

    /// The field as a place in which further fields can be found.
    pub fn place(&self) -> Place {
        Place {
            holder: self.document.clone(),
            path: self.path.clone(),
        }
    }

    /// A message at this field, which starts with the field's path.
    pub fn remark(&self, text: impl Display) -> InputError {
        InputError::at(self.location(), format!("{}: {text}", self.path))
    }

    /// An error at this field.
    pub fn error(&self, cause: impl Display) -> Obstacle {
        self.remark(cause).into()
    }

    /// An error at a field below this one.
    pub fn error_below(&self, error: FieldError) -> Obstacle {
        self.document.error(error.below(&self.path)).into()
    }

    /// Says that this field needs something that cannot be fetched.
    pub fn out_of_reach(&self, cause: impl Display) -> Obstacle {
        Obstacle::OutOfReach(InputError::at(self.location(), cause))
    }
}
