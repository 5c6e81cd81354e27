//! Turns the patch that an expression gives into edits.

use serde_json::Value;

use super::draft::{Draft, cost_of};
use crate::expression::SharedBudget;
use crate::model::json::patch::{Edit, value_at, value_at_mut};
use crate::model::json::{FieldError, Path, Segment, diff};
use crate::model::patching::{self, Repeats, refusals};
use crate::model::schema::{self, Schema, UnknownFields};
use crate::policy::custom::PatchType;

/// The fields that say which object this is, or that the API server keeps.
#[rustfmt::skip]
const RESERVED: [&str; 9] = [
    "apiVersion", "kind", "metadata.creationTimestamp", "metadata.deletionTimestamp",
    "metadata.generation", "metadata.managedFields", "metadata.namespace",
    "metadata.resourceVersion", "metadata.uid",
];
/// The most levels that a mutation may give an object. The JSON decoder stops at 128.
const DEEPEST: usize = 100;

/// How patches are applied.
#[derive(Clone, Copy)]
pub struct Patcher<'a> {
    /// Whether to refuse what the API server refuses of a MutatingAdmissionPolicy.
    pub is_as_api_server: bool,
    pub repeats: Repeats,
    pub unknown_fields: UnknownFields,
    pub budget: &'a SharedBudget,
}

impl Patcher<'_> {
    /// The edits that a patch makes in a draft's view. `container` is the path of the container for
    /// which the patch was computed.
    pub fn edits(
        &self,
        draft: &Draft,
        patch_type: PatchType,
        mut patch: Value,
        container: Option<&Path>,
    ) -> Result<Vec<Edit>, String> {
        let place = match container {
            Some(path) if is_for_container(&patch) => path.clone(),
            Some(path) => {
                aim_at_container(&mut patch, path, &draft.view);
                Path::default()
            }
            None => Path::default(),
        };
        let root = draft.shape.schema();
        let schema = place.segments().iter().try_fold(root, schema::child);
        let schema = schema.unwrap_or(&Schema::Any);
        let whole = value_at(&draft.view, place.segments()).unwrap_or(&Value::Null);
        self.budget.charge(cost_of(whole))?;

        // A Secret's `stringData` means a change of its `data`.
        let is_secret = draft.shape.kind.name() == "Secret";
        let before = match is_secret {
            true => whole.clone(),
            false => patching::reached_by(&patch, whole, schema),
        };
        let mut after = before.clone();
        match (patch_type, patch) {
            (PatchType::ApplyConfiguration, patch @ Value::Object(_)) => {
                let merged = self.merge(&mut after, patch, schema, draft);
                merged.map_err(|error| error.below(&place).to_string())?;
            }
            (PatchType::JsonPatch, Value::Array(operations)) => {
                if !patching::apply_operations(&mut after, &operations, schema, self.repeats)? {
                    return Ok(Vec::new());
                }
            }
            (PatchType::ApplyConfiguration, _) => return Err("it must give an Object".to_owned()),
            (PatchType::JsonPatch, _) => return Err("it must give a list of JSONPatch".to_owned()),
        }
        if is_secret {
            draft.shape.complete(&mut after);
        }
        let edits = diff(&before, &after, &place);
        for edit in &edits {
            self.budget.charge(cost_of(&edit.value))?;
            self.check(edit, root).map_err(|error| error.to_string())?;
        }
        Ok(edits)
    }

    fn merge(
        &self,
        object: &mut Value,
        patch: Value,
        schema: &Schema,
        draft: &Draft,
    ) -> Result<(), FieldError> {
        if draft.shape.known_schema().is_none() {
            refuse_unknown_lists(object, &patch, schema)?;
        } else if self.is_as_api_server {
            schema::check_fit(schema, &[], &patch, UnknownFields::Refused)?;
            refusals::refuse_atomics(&patch, schema)?;
            refusals::refuse_duplicates(&draft.view, schema)?;
        }
        patching::merge(object, patch, schema)
    }

    fn check(&self, edit: &Edit, schema: &Schema) -> Result<(), FieldError> {
        let is_reserved = |field: &&'static str| {
            let field = Path::from(*field);
            edit.path.starts_with(&field) || field.starts_with(&edit.path)
        };
        if RESERVED.iter().any(is_reserved) {
            return Err(FieldError::new(
                edit.path.clone(),
                "a mutation cannot change this field",
            ));
        }
        if edit.path.segments().len() + depth_of(&edit.value) > DEEPEST {
            let cause = format!("the object would nest more than {DEEPEST} deep");
            return Err(FieldError::new(Path::default(), cause));
        }
        schema::check_fit(
            schema,
            edit.path.segments(),
            &edit.value,
            self.unknown_fields,
        )
    }
}

/// Whether a patch is written for one container. A container has no `spec` and no `metadata`, so a
/// patch that names either is written for the whole object.
pub fn is_for_container(patch: &Value) -> bool {
    match patch {
        Value::Array(operations) => {
            let pointers = operations.iter().flat_map(|it| [&it["path"], &it["from"]]);
            pointers.filter_map(Value::as_str).all(is_within_container)
        }
        fields => fields.get("spec").is_none() && fields.get("metadata").is_none(),
    }
}

fn is_within_container(pointer: &str) -> bool {
    !matches!(pointer.split('/').nth(1), Some("spec" | "metadata"))
}

/// In a patch for the whole object, makes the parts that mean the container reach that container.
fn aim_at_container(patch: &mut Value, container: &Path, object: &Value) {
    if let Value::Array(operations) = patch {
        let fields = operations
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .flatten();
        for (_, field) in fields.filter(|(name, _)| ["path", "from"].contains(&name.as_str())) {
            if let Some(pointer) = field.as_str().filter(|it| is_within_container(it)) {
                *field = format!("{}{pointer}", container.pointer()).into();
            }
        }
    }
    // Names are unique in a pod, so an item of `containers` can mean an init container.
    let name = value_at(object, container.segments()).map(|it| &it["name"]);
    if let [spec @ .., Segment::Key(list), _] = container.segments()
        && let Some(Value::Object(spec)) = value_at_mut(patch, spec)
        && !spec.contains_key(&**list)
        && let Some(Value::Array(items)) = spec.get_mut("containers")
    {
        let own = items
            .extract_if(.., |item| item.get("name") == name)
            .collect();
        spec.insert(list.to_string(), own);
    }
}

/// Without a schema, it is not known whether a list of objects is to be merged or replaced.
fn refuse_unknown_lists(object: &Value, patch: &Value, schema: &Schema) -> Result<(), FieldError> {
    match (object, patch) {
        (Value::Array(items), Value::Array(_))
            if *schema == Schema::Any && items.iter().any(Value::is_object) =>
        {
            let cause = "how to merge this list depends on the kind's CRD, which is not known; \
                         pass the CRD with --policy, or use a JSONPatch";
            Err(FieldError::new(Path::default(), cause))
        }
        (_, Value::Object(fields)) => fields.iter().try_for_each(|(key, field)| {
            let path = Path::default().key(key.clone());
            let own = schema::child(schema, &path.segments()[0]).unwrap_or(&Schema::Any);
            refuse_unknown_lists(&object[key], field, own).map_err(|error| error.below(&path))
        }),
        _ => Ok(()),
    }
}

fn depth_of(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth_of).max(),
        Value::Object(fields) => fields.values().map(depth_of).max(),
        _ => None,
    };
    deepest.map_or(0, |depth| depth + 1)
}
