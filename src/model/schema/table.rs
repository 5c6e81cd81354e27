//! The schemas of Kubernetes' own kinds. `scripts/schemas` generates their table.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::shape::Schema;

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
