//! One resource of a plan, and the values that it will have.

use serde_json::Value;

use crate::model::json::Path;

/// A value that a resource will have, with what the plan says about it.
#[derive(Clone, Copy)]
pub struct Planned<'a> {
    pub value: &'a Value,
    /// The same part of `after_unknown`, which is `true` where a value is known only after apply.
    pub unknown: &'a Value,
    /// The same part of the configuration's `expressions`. It is null within a dynamic block.
    pub expression: &'a Value,
}

/// An object that a resource will create, and those of its fields whose values are unknown.
#[derive(Default)]
pub struct Converted {
    pub object: Value,
    pub unknown: Vec<Path>,
}

impl<'a> Planned<'a> {
    /// An attribute, or a list of blocks.
    pub fn get(self, key: &str) -> Self {
        Self {
            value: &self.value[key],
            unknown: &self.unknown[key],
            expression: &self.expression[key],
        }
    }

    /// The items of a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let count = self.value.as_array().map_or(0, Vec::len);
        (0..count).map(move |index| Self {
            value: &self.value[index],
            unknown: &self.unknown[index],
            expression: &self.expression[index],
        })
    }

    /// The keys of a block or a map, including those whose values are unknown.
    pub fn keys(self) -> impl Iterator<Item = &'a String> {
        let of = |value: &'a Value| value.as_object().into_iter().flat_map(|it| it.keys());
        let further = of(self.unknown).filter(move |key| self.value.get(key).is_none());
        of(self.value).chain(further)
    }

    /// Whether the value as a whole is known only after apply.
    pub fn is_unknown(self) -> bool {
        *self.unknown == true
    }

    /// The value as it is, which is at `path` in its object. Its unknown parts are added to
    /// `unknown`.
    pub fn copy(self, path: &Path, unknown: &mut Vec<Path>) -> Value {
        match self.value {
            _ if self.is_unknown() => {
                unknown.push(path.clone());
                Value::Null
            }
            Value::Array(_) => {
                let items = self.items().enumerate();
                items
                    .map(|(at, it)| it.copy(&path.clone().index(at), unknown))
                    .collect()
            }
            Value::Object(_) => {
                let entry = |key: &String| {
                    (
                        key.clone(),
                        self.get(key).copy(&path.clone().key(key.clone()), unknown),
                    )
                };
                // The provider sends no field that is null.
                self.keys()
                    .map(entry)
                    .filter(|(_, it)| !it.is_null())
                    .collect()
            }
            other => other.clone(),
        }
    }
}
