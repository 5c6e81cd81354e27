//! Converts a typed resource, such as `kubernetes_deployment_v1`, into the object that it creates.

use serde_json::{Map, Value, json};

use super::resource::{Converted, Planned};
use super::schema::Name;
use crate::model::json::Path;

/// The object that the provider would send for a resource.
pub fn convert(resource: Planned, (api_version, kind): (&str, &str)) -> Converted {
    let mut converter = Converter {
        kind,
        unknown: Vec::new(),
    };
    let mut object = Map::from_iter([
        ("apiVersion".into(), json!(api_version)),
        ("kind".into(), json!(kind)),
    ]);
    object.extend(converter.block(resource, "", &Path::default()));
    let mut object = Value::Object(object);
    // Only this attribute belongs to the first version of the API.
    if kind == "HorizontalPodAutoscaler"
        && !object["spec"]["targetCPUUtilizationPercentage"].is_null()
    {
        object["apiVersion"] = json!("autoscaling/v1");
    }
    Converted {
        object,
        unknown: converter.unknown,
    }
}

struct Converter<'a> {
    kind: &'a str,
    unknown: Vec<Path>,
}

impl Converter<'_> {
    /// The fields for a block that is called `parent`, and is at `path` in the object.
    fn block(&mut self, block: Planned, parent: &str, path: &Path) -> Map<String, Value> {
        let mut fields = Map::new();
        for own in block.keys() {
            let (name, planned) = (Name { parent, own }, block.get(own));
            if !name.is_sent() {
                continue;
            }
            // A PersistentVolume has the fields of this block in its spec.
            if own == "persistent_volume_source" {
                fields.extend(planned.items().flat_map(|it| self.block(it, own, path)));
                continue;
            }
            let is_blocks = planned.is_unknown() || planned.items().any(|it| it.value.is_object());
            let list = name.list().filter(|_| is_blocks);
            let field = list.map_or_else(|| name.field(), str::to_owned);
            let path = path.clone().key(field.clone());
            let value = match list {
                _ if planned.is_unknown() => {
                    let is_left_out = name.is_computed(self.kind) && planned.expression.is_null();
                    self.unknown.extend((!is_left_out).then_some(path));
                    None
                }
                Some(_) => Some(self.blocks(planned, own, &path)),
                None => self.value(planned, name, &path),
            };
            let value = value.or_else(|| name.if_left_out(self.kind));
            fields.extend(value.map(|it| (field, it)));
        }
        fields
    }

    fn blocks(&mut self, blocks: Planned, name: &str, path: &Path) -> Value {
        let mut items = Vec::new();
        for block in blocks.items() {
            let fields = self.block(block, name, &path.clone().index(items.len()));
            items.push(fields.into());
        }
        Value::Array(items)
    }

    /// `None` for a value that the provider leaves out.
    fn value(&mut self, planned: Planned, name: Name, path: &Path) -> Option<Value> {
        // A block that sets nothing, such as `empty_dir {}`, may be null.
        let is_block =
            |it: &Planned| it.value.is_object() || it.value.is_null() && !it.is_unknown();
        if let Some(block) = planned.items().next().filter(is_block) {
            return Some(self.block(block, name.own, path).into());
        }
        match planned.value {
            Value::Null => None,
            Value::String(text) if text.is_empty() => None,
            Value::String(text) => Some(name.number(text).map_or(json!(text), Value::from)),
            Value::Number(number) if number.as_i64() == Some(0) && !name.may_be_zero() => None,
            _ => Some(planned.copy(path, &mut self.unknown))
                .filter(|it| *it != json!([]) && *it != json!({})),
        }
    }
}
