//! Which parts of a JSON value expressions can observe. The rest need not be decoded.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::json::{Path, Segment};
use crate::model::work;

/// The parts of a JSON value that expressions can observe, as a tree of fields. An included scalar
/// is always observed whole, and an included list always keeps its length.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct FieldMask {
    is_whole: bool,
    fields: BTreeMap<Arc<str>, FieldMask>,
    /// The mask of each item. Set if the value is looped over, counted or indexed by something
    /// computed. If the value is a map, the whole map is then included.
    items: Option<Box<FieldMask>>,
    /// Whether an expression asks if the value is there at all, as `has()` does.
    pub is_tested: bool,
    /// Whether `in` searches the value for a literal. That reads one key of a map, or all of a
    /// list.
    pub(super) is_searched: bool,
}

static WHOLE: FieldMask = FieldMask::flat(true);
static NOTHING: FieldMask = FieldMask::flat(false);

impl FieldMask {
    const fn flat(is_whole: bool) -> Self {
        Self {
            is_whole,
            fields: BTreeMap::new(),
            items: None,
            is_tested: false,
            is_searched: false,
        }
    }

    /// The mask that includes every field.
    pub fn whole() -> &'static Self {
        &WHOLE
    }

    /// The mask of one field of a map, or `None` if the field is not observed.
    pub fn of_field(&self, name: &str) -> Option<&Self> {
        if self.is_whole || self.items.is_some() {
            return Some(&WHOLE);
        }
        self.fields.get(name)
    }

    /// The name of a field, as the mask's own copy if it has one.
    pub(super) fn shared_name(&self, name: &str) -> Arc<str> {
        let own = self.fields.get_key_value(name);
        own.map_or_else(|| name.into(), |(own, _)| own.clone())
    }

    /// The mask of each item of a list.
    pub fn of_items(&self) -> &Self {
        if self.is_whole || self.is_searched {
            return &WHOLE;
        }
        self.items.as_deref().unwrap_or(&NOTHING)
    }

    /// Whether the value at a path can be observed.
    pub fn includes(&self, path: &Path) -> bool {
        let mut segments = path.segments().iter();
        let found = segments.try_fold(self, |field_mask, segment| match segment {
            Segment::Key(name) => field_mask.of_field(name),
            Segment::Index(_) | Segment::End => Some(field_mask.of_items()),
        });
        found.is_some()
    }

    /// Whether nothing is observed except these fields, and the maps that lead to them.
    pub fn is_limited_to(&self, paths: &[&[Segment]]) -> bool {
        if paths.iter().any(|path| path.is_empty()) {
            return true;
        }
        let is_listed = |(name, field_mask): (&Arc<str>, &FieldMask)| {
            let below = paths.iter().filter_map(|path| match path {
                [Segment::Key(key), rest @ ..] if **key == **name => Some(rest),
                _ => None,
            });
            let below = Vec::from_iter(below);
            !below.is_empty() && field_mask.is_limited_to(&below)
        };
        !self.is_whole && self.items.is_none() && self.fields.iter().all(is_listed)
    }

    /// Copies the parts of a value that can be observed. A map that is only passed through, and
    /// holds none of the fields that are read, gives `None`, as if it were absent.
    pub fn project(&self, value: &Value) -> Option<Value> {
        work::count(1);
        match value {
            Value::Object(map) => {
                let observe = |(key, child): (&String, &Value)| {
                    Some((key.clone(), self.of_field(key)?.project(child)?))
                };
                let observed = Map::from_iter(map.iter().filter_map(observe));
                let is_passed_through = !self.is_whole && !self.is_tested;
                (!observed.is_empty() || !is_passed_through).then(|| observed.into())
            }
            Value::Array(items) => {
                let observe = |item| self.of_items().project(item).unwrap_or_default();
                Some(items.iter().map(observe).collect())
            }
            scalar => {
                work::count_bytes(scalar.as_str().map_or(0, str::len));
                Some(scalar.clone())
            }
        }
    }

    /// Adds a field, and returns its own mask so that the caller can add to that.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.fields.entry(name.into()).or_default()
    }

    /// Adds the items of a list, and returns their mask so that the caller can add to that.
    pub fn items(&mut self) -> &mut Self {
        self.items.get_or_insert_default()
    }

    /// Adds every step of a path, and returns the mask at its end so that the caller can add to
    /// that.
    pub fn at(&mut self, path: &Path) -> &mut Self {
        let segments = path.segments().iter();
        segments.fold(self, |field_mask, segment| match segment {
            Segment::Key(name) => field_mask.field(name),
            Segment::Index(_) | Segment::End => field_mask.items(),
        })
    }

    /// Adds all the fields of another mask.
    pub fn widen_by(&mut self, other: &Self) {
        self.is_whole |= other.is_whole;
        self.is_tested |= other.is_tested;
        self.is_searched |= other.is_searched;
        for (name, field_mask) in &other.fields {
            self.field(name).widen_by(field_mask);
        }
        if let Some(items) = &other.items {
            self.items().widen_by(items);
        }
    }
}
