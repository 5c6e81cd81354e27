//! The record of who wrote an object, as the API server would make it for the provider's request.
//! From it the engine can tell which defaults the webhook withholds from Terraform.

use serde_json::{Map, Value, json};

/// Records that a field manager wrote every field of the object.
pub fn add(object: &mut Value, manager: &str, operation: &str) {
    let entry = json!({"manager": manager, "operation": operation, "fieldsV1": fields_of(object)});
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.insert("managedFields".to_owned(), json!([entry]));
    }
}

/// Of lists, only those whose items have names are described, since no default goes into another.
fn fields_of(value: &Value) -> Value {
    let entries = value.as_object().into_iter().flatten();
    let of_map = entries.map(|(key, child)| (format!("f:{key}"), fields_of(child)));
    let named = value
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| it["name"].is_string());
    let of_list = named.map(|it| (format!("k:{}", json!({"name": it["name"]})), fields_of(it)));
    Map::from_iter(of_map.chain(of_list)).into()
}
