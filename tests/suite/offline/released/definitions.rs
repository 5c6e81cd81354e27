//! The names and fields of the CustomResourceDefinitions.

use serde_json::Value;

use crate::support::Folder;
use crate::support::released::{Facts, assert_kept_from_all, documents};

fn describe_schema(path: &str, schema: &Value, facts: &mut Facts) {
    let kind = schema["type"].as_str().unwrap_or("any");
    let or_null = if schema["nullable"] == true {
        " or null"
    } else {
        ""
    };
    facts.insert(format!("{path}: is {kind}{or_null}"));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        describe_schema(&format!("{path}.{name}"), property, facts);
    }
    for (key, suffix) in [("items", "[]"), ("additionalProperties", ".*")] {
        if schema[key].is_object() {
            describe_schema(&format!("{path}{suffix}"), &schema[key], facts);
        }
    }
}

fn describe_names(definition: &Value, facts: &mut Facts) {
    let name = definition["metadata"]["name"].as_str().unwrap();
    let spec = &definition["spec"];
    facts.insert(format!("{name}: has scope {}", spec["scope"]));
    for (key, value) in spec["names"].as_object().unwrap() {
        let values = value.as_array().cloned();
        for value in values.unwrap_or_else(|| vec![value.clone()]) {
            facts.insert(format!("{name}: has {key} {value}"));
        }
    }
}

#[test]
fn definitions_keep_their_names_fields_and_types() {
    let mut facts = Facts::new();
    let printed = Folder::new().plimsoll("crds", "").ok();
    for definition in documents(&printed) {
        describe_names(&definition, &mut facts);
        let kind = definition["spec"]["names"]["kind"].as_str().unwrap();
        let versions = definition["spec"]["versions"].as_array().unwrap();
        for version in versions.iter().filter(|version| version["served"] == true) {
            let root = format!("{} {kind}", version["name"].as_str().unwrap());
            describe_schema(&root, &version["schema"]["openAPIV3Schema"], &mut facts);
        }
    }
    assert_kept_from_all("definitions", &facts);
}
