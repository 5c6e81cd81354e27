//! An object while it is being mutated.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::model::defaults;
use crate::model::facts::Facts;
use crate::model::json::patch::{self, Edit, value_at};
use crate::model::json::{Path, Segment, diff};
use crate::model::kind::Kind;
use crate::model::schema::{self, Definition, Schema};
use crate::policy::custom::AdmissionAttributes;

/// The cost of copying, comparing and defaulting one value, in units of the cost budget.
const UNITS_FOR_A_VALUE: u64 = 6;

/// What the API server knows of an object's kind and version.
pub struct Shape<'a> {
    pub kind: &'a Kind,
    built_in: Option<&'static Schema>,
    definition: Option<Arc<Definition>>,
    version: &'a str,
    /// The schema in a CRD among the files, for its defaults.
    crd: Option<&'a Value>,
    has_defaults: bool,
}

/// An object in two forms, which both get every edit.
#[derive(Clone)]
pub struct Draft<'a> {
    pub shape: &'a Shape<'a>,
    /// The object as it was written, so that no patch holds the API server's defaults.
    pub written: Value,
    /// The object as expressions see it, with the API server's defaults.
    pub view: Value,
}

impl<'a> Shape<'a> {
    /// Finds the schema of an object that is written with these attributes.
    pub fn of(
        object: &Value,
        kind: &'a Kind,
        attributes: &'a AdmissionAttributes,
        facts: &'a Facts,
    ) -> Self {
        let (built_in, version) = (defaults::schema_of(object, kind), &*attributes.version);
        let mut plurals = attributes.plurals.iter().filter(|_| built_in.is_none());
        let crd = built_in
            .is_none()
            .then(|| facts.crd_of(kind)?.schema(version));
        Self {
            kind,
            built_in,
            definition: plurals.find_map(|plural| facts.definition_of(kind.group(), plural)),
            version,
            crd: crd.flatten(),
            has_defaults: true,
        }
    }

    /// The same shape, for an object that is to stay as it is written.
    pub fn without_defaults(&self) -> Self {
        Self {
            definition: self.definition.clone(),
            has_defaults: false,
            ..*self
        }
    }

    /// The object's schema. If it is not known, only `metadata` is described.
    pub fn schema(&self) -> &Schema {
        static UNKNOWN: LazyLock<Schema> = LazyLock::new(|| schema::as_root(&Schema::Any, ""));
        self.known_schema().unwrap_or(&UNKNOWN)
    }

    /// The object's schema, if it is built in or its CRD is known.
    pub fn known_schema(&self) -> Option<&Schema> {
        (self.built_in).or_else(|| self.definition.as_ref()?.versions.get(self.version))
    }

    /// Gives an object the API server's defaults.
    pub fn complete(&self, object: &mut Value) {
        if !self.has_defaults {
            return;
        }
        if let Some(schema) = self.crd {
            defaults::apply_schema(object, schema);
        }
        defaults::complete(object, self.kind);
    }
}

impl Draft<'_> {
    /// Makes edits in the view. Returns each with the value that it replaced, for `settle`.
    pub fn begin(&mut self, edits: Vec<Edit>) -> Vec<(Edit, Option<Value>)> {
        let as_written = Vec::from_iter(edits.iter().map(|it| self.moved_item(it)));
        let make = |(mut edit, moved): (Edit, Option<Value>)| {
            let earlier = value_at(&self.view, edit.path.segments()).cloned();
            edit.apply(&mut self.view);
            edit.value = moved.unwrap_or(edit.value);
            (edit, earlier)
        };
        edits.into_iter().zip(as_written).map(make).collect()
    }

    /// If an edit puts an item of a list into another place, that item without its defaults.
    fn moved_item(&self, edit: &Edit) -> Option<Value> {
        let (last, list) = edit.path.segments().split_last()?;
        let name = edit
            .value
            .get("name")
            .filter(|_| edit.shifts_items() || *last == Segment::End)?;
        let [seen, written] = [&self.view, &self.written].map(|object| {
            value_at(object, list)?
                .as_array()?
                .iter()
                .find(|it| it["name"] == *name)
        });
        let mut item = written?.clone();
        patch::apply(&diff(seen?, &edit.value, &Path::default()), &mut item);
        Some(item)
    }

    /// Writes those scalars of `wanted` that the object has only by default, and returns the edits.
    pub fn restate(&mut self, wanted: &Value, path: Path) -> Vec<Edit> {
        let written = value_at(&self.written, path.segments());
        match wanted {
            Value::Object(fields) => {
                let mut of_field =
                    |(key, it): (&String, _)| self.restate(it, path.clone().key(key.clone()));
                fields.iter().flat_map(&mut of_field).collect()
            }
            Value::Array(items)
                if written.and_then(Value::as_array).map(Vec::len) == Some(items.len()) =>
            {
                let mut of_item = |(index, it)| self.restate(it, path.clone().index(index));
                items.iter().enumerate().flat_map(&mut of_item).collect()
            }
            _ if written.is_none() && value_at(&self.view, path.segments()) == Some(wanted) => {
                let edit = Edit::set(path, wanted.clone());
                edit.apply(&mut self.written);
                vec![edit]
            }
            _ => Vec::new(),
        }
    }

    /// Gives the view its defaults again, and makes the edits in the written object. Returns the
    /// edits that were made there. An edit that the defaults undo is left out, as when `0.5`
    /// replaces `500m`.
    pub fn settle<T: Clone>(&mut self, mut begun: Vec<(T, Edit, Option<Value>)>) -> Vec<(T, Edit)> {
        if begun.is_empty() {
            return Vec::new();
        }
        self.shape.complete(&mut self.view);
        // Once the items of a list have moved, a path into it no longer says where a result is.
        let shifting = begun
            .iter()
            .map(|(_, edit, _)| edit)
            .filter(|it| it.shifts_items());
        let lists = shifting.filter_map(|it| Some(Path::from(it.path.segments().split_last()?.1)));
        let shifted = HashSet::<_>::from_iter(lists);
        begun.retain(|(_, edit, earlier)| {
            let segments = edit.path.segments();
            let has_moved =
                || (0..segments.len()).any(|it| shifted.contains(&segments[..it].into()));
            !self.is_undone(edit, earlier.as_ref()) || has_moved()
        });
        let mut made: Vec<(T, Edit)> = Vec::new();
        for (origin, edit, _) in begun {
            let edit = self.with_defaulted_list(edit);
            let is_covered = |(_, whole): &(T, Edit)| {
                whole.value.is_array()
                    && edit.path.starts_with(&whole.path)
                    && whole.path != edit.path
                    && value_at(&self.view, whole.path.segments()) == Some(&whole.value)
            };
            if !made.last().is_some_and(is_covered) {
                if let Some(removal) = self.override_in(&edit) {
                    removal.apply(&mut self.written);
                    made.push((origin.clone(), removal));
                }
                edit.apply(&mut self.written);
                made.push((origin, edit));
            }
        }
        made
    }

    /// Puts back into the view the empty maps and lists that the defaults have dropped, so that a
    /// later mutation can add to them.
    pub fn restore(&mut self, empty: &[Edit]) {
        for edit in empty {
            let (own, view) = (edit.path.segments(), &self.view);
            let has_parent =
                value_at(view, &own[..own.len().saturating_sub(1)]).is_some_and(Value::is_object);
            if has_parent && value_at(view, own).is_none() {
                edit.apply(&mut self.view);
            }
        }
    }

    fn is_undone(&self, edit: &Edit, earlier: Option<&Value>) -> bool {
        if edit.path.segments().last() == Some(&Segment::End) {
            return false;
        }
        value_at(&self.view, edit.path.segments()) == earlier
    }

    /// What a Secret has in `stringData` would override an edit of its `data`, so that is removed.
    fn override_in(&self, edit: &Edit) -> Option<Edit> {
        let is_secret = self.shape.kind.name() == "Secret";
        let key = edit
            .path
            .segments()
            .strip_prefix(Path::from("data").segments());
        let path = Path::from(key.filter(|_| is_secret)?).below(&"stringData".into());
        value_at(&self.written, path.segments())?;
        Some(Edit::remove(path))
    }

    /// A list that only the defaults have must be written whole, or it would lose their items.
    fn with_defaulted_list(&self, edit: Edit) -> Edit {
        let segments = edit.path.segments();
        let is_defaulted = |&depth: &usize| {
            !matches!(segments[depth], Segment::Key(_))
                && value_at(&self.written, &segments[..depth]).is_none_or(is_empty_list)
        };
        let list = (0..segments.len())
            .find(is_defaulted)
            .map(|it| &segments[..it]);
        match list.and_then(|list| Some((list, value_at(&self.view, list)?))) {
            Some((list, items)) => Edit::set(Path::from(list), items.clone()),
            None => edit,
        }
    }
}

/// The cost of handling a value once, in units of the cost budget.
pub fn cost_of(value: &Value) -> u64 {
    UNITS_FOR_A_VALUE
        + match value {
            Value::Array(items) => items.iter().map(cost_of).sum(),
            Value::Object(fields) => fields.values().map(cost_of).sum(),
            Value::String(text) => text.len() as u64 / 16,
            _ => 0,
        }
}

fn is_empty_list(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
}
