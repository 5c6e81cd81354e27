//! Imitates how an object changes when the API server decodes it into Go types and encodes it
//! again. The schemas say which fields are maps, quantities and arbitrary JSON. They do not say
//! which fields are Go pointers, and so keep an empty value, so those are known by their names.

use serde_json::Value;

use crate::model::quantity::Quantity;
use crate::model::schema::{Schema, resolved};

/// Boolean fields that are omitted when `false`. Most others are Go pointers, and keep a `false`.
#[rustfmt::skip]
const DROPPED_IF_FALSE: &[&str] = &[
    "deprecated", "globalDefault", "hostIPC", "hostNetwork", "hostPID", "paused",
    "preserveUnknownFields", "publishNotReadyAddresses", "readOnly", "stdin", "stdinOnce", "tty",
    "unschedulable",
];

/// Numeric fields that are omitted when 0. Most others are Go pointers, and keep a 0.
#[rustfmt::skip]
const DROPPED_IF_ZERO: &[&str] = &[
    "failureThreshold", "generation", "healthCheckNodePort", "hostPort", "initialDelaySeconds",
    "minReadySeconds", "nodePort", "periodSeconds", "successThreshold", "targetPort",
    "timeoutSeconds",
];

/// String fields that are Go pointers, and so keep a `""`. Most others are omitted when empty.
#[rustfmt::skip]
const KEPT_IF_EMPTY: &[&str] = &[
    "ingressClassName", "runtimeClassName", "storageClassName", "volumeAttributesClassName",
];

/// Drops nulls and the empty values that Go omits, and rewrites quantities in canonical form.
/// `schema` is `None` for a kind or a field that the table of schemas lacks.
pub fn reencode(value: &mut Value, schema: Option<&Schema>) {
    match (value, schema.map(resolved)) {
        // The schema of a CRD's schema refers to itself, and has values that are arbitrary JSON.
        (_, Some(Schema::Object(object))) if object.name == "JSONSchemaProps" => {}
        (_, Some(Schema::Any)) => {}
        (value, Some(Schema::Quantity)) => respell_quantity(value),
        (Value::Array(items), Some(Schema::List(of_items, _))) => {
            items.iter_mut().for_each(|it| reencode(it, Some(of_items)));
        }
        (Value::Array(items), _) => items.iter_mut().for_each(|it| reencode(it, None)),
        (Value::Object(map), Some(Schema::Map(of_values, _))) => {
            map.values_mut()
                .for_each(|it| reencode_entry(it, of_values));
        }
        (Value::Object(map), schema) => map.retain(|name, field| {
            let of_field = match schema {
                Some(Schema::Object(object)) => object.fields.get(name).map(resolved),
                _ => None,
            };
            reencode(field, of_field);
            is_kept(name, field, of_field)
        }),
        _ => {}
    }
}

fn reencode_entry(value: &mut Value, schema: &Schema) {
    match resolved(schema) {
        Schema::Quantity => respell_amount(value),
        // Go reads a null string as an empty one.
        Schema::String(_) if value.is_null() => *value = "".into(),
        other => reencode(value, Some(other)),
    }
}

fn is_kept(name: &str, field: &Value, schema: Option<&Schema>) -> bool {
    match field {
        Value::Null => false,
        _ if matches!(schema, Some(Schema::Any)) => true,
        Value::Object(map) => !map.is_empty() || !matches!(schema, Some(Schema::Map(..))),
        Value::Array(items) => !items.is_empty(),
        Value::Bool(is_on) => *is_on || !DROPPED_IF_FALSE.contains(&name),
        Value::Number(number) => number.as_i64() != Some(0) || !DROPPED_IF_ZERO.contains(&name),
        Value::String(text) => !text.is_empty() || KEPT_IF_EMPTY.contains(&name),
    }
}

/// Rewrites a quantity in canonical form, such as `0.5` as `500m`. Any other value is unchanged.
fn respell_quantity(value: &mut Value) {
    if let Ok(quantity) = serde_json::from_value::<Quantity>(value.clone()) {
        *value = quantity.canonical().into();
    }
}

/// Like `respell_quantity`, for an amount in a ResourceList, which is rounded up to a thousandth.
fn respell_amount(value: &mut Value) {
    if let Ok(quantity) = serde_json::from_value::<Quantity>(value.clone()) {
        *value = quantity.in_whole_millis().canonical().into();
    }
}
