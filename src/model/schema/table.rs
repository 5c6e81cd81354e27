//! The schemas of Kubernetes' own kinds. `scripts/schemas` generates their table.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::shape::{ListType, MapType, ObjectSchema, Schema};
use crate::model::json::Segment;

/// The name of the schema of every object's `metadata`.
pub const OBJECT_META: &str = "meta.v1.ObjectMeta";
const QUANTITY: &str = "api.resource.Quantity";

/// The JSON of a schema, and the schema once it has been needed.
type Row = (&'static str, OnceLock<Box<Schema>>);

static TABLE: LazyLock<HashMap<&str, Row>> = LazyLock::new(|| {
    let lines = include_str!("kubernetes.txt").lines();
    let rows = lines.filter_map(|line| line.split_once(' '));
    rows.map(|(name, json)| (name, (json, OnceLock::new())))
        .collect()
});

/// The schema of one of Kubernetes' own kinds, if that is served by default in this version.
pub fn of_kind(api_version: &str, kind: &str) -> Option<&'static Schema> {
    named(&format!("{api_version}/{kind}")).map(resolved)
}

/// The schema that a reference names. Any other schema is returned as it is.
pub fn resolved(schema: &Schema) -> &Schema {
    match schema {
        Schema::Reference(name) => named(name).unwrap_or(&Schema::Any),
        other => other,
    }
}

/// The schema of a field or an item. `None` for a field that the schema does not allow.
pub fn child<'s>(schema: &'s Schema, segment: &Segment) -> Option<&'s Schema> {
    let found = match (resolved(schema), segment) {
        (Schema::Object(object), Segment::Key(key)) => match object.fields.get(&**key) {
            None if object.is_open => &Schema::Any,
            field => field?,
        },
        (Schema::List(items, _), Segment::Index(_) | Segment::End) => items,
        (Schema::Map(values, _), Segment::Key(_)) => values,
        (Schema::Any, _) => &Schema::Any,
        _ => return None,
    };
    Some(resolved(found))
}

/// Whether server-side apply replaces a list or a map of this schema as a whole.
pub fn is_atomic(schema: &Schema) -> bool {
    match resolved(schema) {
        Schema::List(_, list_type) => *list_type == ListType::Atomic,
        Schema::Map(_, map_type) => *map_type == MapType::Atomic,
        Schema::Object(object) => object.map_type == MapType::Atomic,
        _ => false,
    }
}

/// Adds the fields that every object has. `kind` is empty if it is not known.
pub fn as_root(schema: &Schema, kind: &str) -> Schema {
    let mut object = match schema {
        Schema::Object(object) => object.clone(),
        _ => ObjectSchema {
            is_open: true,
            ..ObjectSchema::default()
        },
    };
    object.name = kind.to_owned();
    let kinds = Vec::from_iter((!kind.is_empty()).then(|| kind.to_owned()));
    let common = [
        ("apiVersion", Schema::String(Vec::new())),
        ("kind", Schema::String(kinds)),
        ("metadata", Schema::Reference(OBJECT_META.to_owned())),
    ];
    (object.fields).extend(common.map(|(name, schema)| (name.to_owned(), schema)));
    Schema::Object(object)
}

fn named(name: &str) -> Option<&'static Schema> {
    let (json, schema) = TABLE.get(name)?;
    Some(schema.get_or_init(|| Box::new(read(name, json))))
}

fn read(name: &str, json: &str) -> Schema {
    match Schema::read(&serde_json::from_str(json).unwrap_or_default()) {
        _ if name == QUANTITY => Schema::Quantity,
        Schema::Object(mut object) => {
            object.name = name.rsplit('.').next().unwrap_or(name).to_owned();
            Schema::Object(object)
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_names_a_schema() {
        let json = include_str!("kubernetes.txt");
        let names = json.split("\"$ref\":\"").skip(1);
        let names = names.filter_map(|rest| rest.split('"').next());
        let missing = Vec::from_iter(names.filter(|name| named(name).is_none()));
        assert_eq!(missing, [""; 0]);
        assert!(matches!(named(OBJECT_META), Some(Schema::Object(_))));
        assert_eq!(named(QUANTITY), Some(&Schema::Quantity));
    }
}
