//! The part of an OpenAPI schema that says which fields a value has, and of which types.

use std::collections::BTreeMap;

use serde_json::Value;

/// What a CRD defines: a kind, and its schema in each version, including `metadata`.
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
    List(Box<Schema>, ListType),
    /// A map whose keys the author chooses.
    Map(Box<Schema>, MapType),
    Object(ObjectSchema),
    /// The name of one of Kubernetes' own schemas.
    Reference(String),
}

/// How a list is merged, from `x-kubernetes-list-type`.
#[derive(Clone, Debug, PartialEq)]
pub enum ListType {
    /// It is replaced as a whole.
    Atomic,
    Set,
    /// These fields identify an item.
    Map(Vec<String>),
}

/// How a map is merged, from `x-kubernetes-map-type`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MapType {
    #[default]
    Granular,
    /// It is replaced as a whole.
    Atomic,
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
    pub map_type: MapType,
    /// The defaults of the fields that could be the keys of a list.
    pub defaults: BTreeMap<String, Value>,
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
            "array" => Self::List(Box::new(Self::read(items)), list_type(written)),
            "object" if written["properties"].is_object() => Self::Object(object(written)),
            "object" if values.is_object() => {
                Self::Map(Box::new(Self::read(values)), map_type(written))
            }
            _ => Self::Any,
        }
    }
}

fn object(written: &Value) -> ObjectSchema {
    let properties = || written["properties"].as_object().into_iter().flatten();
    let mut required = texts(&written["required"]);
    let defaulted = properties().filter(|(_, own)| !own["default"].is_null());
    required.extend(defaulted.clone().map(|(name, _)| name.clone()));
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
        map_type: map_type(written),
        defaults: defaulted
            .map(|(name, own)| (name.clone(), own["default"].clone()))
            .filter(|(_, default)| !default.is_object() && !default.is_array())
            .collect(),
        is_open: written["x-kubernetes-preserve-unknown-fields"] == true
            || !written["additionalProperties"].is_null(),
    }
}

fn list_type(written: &Value) -> ListType {
    match written["x-kubernetes-list-type"].as_str() {
        Some("set") => ListType::Set,
        Some("map") => ListType::Map(texts(&written["x-kubernetes-list-map-keys"])),
        _ => ListType::Atomic,
    }
}

fn map_type(written: &Value) -> MapType {
    match written["x-kubernetes-map-type"].as_str() {
        Some("atomic") => MapType::Atomic,
        _ => MapType::Granular,
    }
}

fn texts(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).map(str::to_owned).collect()
}
