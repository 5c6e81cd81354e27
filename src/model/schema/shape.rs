//! The part of an OpenAPI schema that says which fields a value has, and of which types.

use std::collections::BTreeMap;

use serde_json::Value;

/// What a CRD defines: a kind, and its schema in each version.
#[derive(Debug, PartialEq)]
pub struct Definition {
    pub kind: String,
    pub versions: BTreeMap<String, Schema>,
}

/// The schema of one value.
#[derive(Clone, Debug, PartialEq)]
pub enum Schema {
    Any,
    Boolean,
    Integer,
    Number,
    /// A string, with the values of its `enum` if it has one.
    String(Vec<String>),
    /// A string in the format `date-time`.
    Time,
    Quantity,
    IntOrString,
    List(Box<Schema>),
    /// A map whose keys the author chooses.
    Map(Box<Schema>),
    Object(ObjectSchema),
    /// The name of one of Kubernetes' own schemas.
    Reference(String),
}

/// The schema of a map with named fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectSchema {
    /// What messages call it, such as `PodSpec`. It may be empty.
    pub name: String,
    pub fields: BTreeMap<String, Schema>,
    /// The fields that are always present, since they are required or have a default.
    pub required: Vec<String>,
    /// Whether it may have other fields too.
    pub is_open: bool,
}

impl Schema {
    /// Reads an OpenAPI schema. What it does not declare, or declares wrongly, may be anything.
    pub fn read(written: &Value) -> Self {
        if let Some(name) = written["$ref"].as_str() {
            return Self::Reference(name.to_owned());
        }
        let format = written["format"].as_str().unwrap_or_default();
        if written["x-kubernetes-int-or-string"] == true || format == "int-or-string" {
            return Self::IntOrString;
        }
        let (items, values) = (&written["items"], &written["additionalProperties"]);
        match written["type"].as_str().unwrap_or_default() {
            "boolean" => Self::Boolean,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "string" if format == "date-time" => Self::Time,
            "string" => Self::String(texts(&written["enum"])),
            "array" => Self::List(Box::new(Self::read(items))),
            "object" if written["properties"].is_object() => Self::Object(object(written)),
            "object" if values.is_object() => Self::Map(Box::new(Self::read(values))),
            _ => Self::Any,
        }
    }
}

fn object(written: &Value) -> ObjectSchema {
    let properties = || written["properties"].as_object().into_iter().flatten();
    let mut required = texts(&written["required"]);
    let defaulted = properties().filter(|(_, own)| !own["default"].is_null());
    required.extend(defaulted.map(|(name, _)| name.clone()));
    let fields = properties().map(|(name, own)| (name.clone(), Schema::read(own)));
    let mut fields = BTreeMap::from_iter(fields);
    if written["x-kubernetes-embedded-resource"] == true {
        let implied = ["apiVersion", "kind", "metadata"];
        fields.extend(implied.map(|name| (name.to_owned(), Schema::Any)));
    }
    ObjectSchema {
        name: String::new(),
        fields,
        required,
        is_open: written["x-kubernetes-preserve-unknown-fields"] == true
            || !written["additionalProperties"].is_null(),
    }
}

fn texts(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).map(str::to_owned).collect()
}
