//! Tells the fields that an object's author wrote from those that the API server or a webhook
//! defaulted.
//!
//! The next `kubectl apply` sends everything that the author wrote again, and a list or a null
//! replaces the stored value as a whole. A default in such a place would be removed on every apply,
//! and in an immutable field the apply would fail with a 422.

use std::cell::OnceCell;

use serde_json::{Value, json};

use super::container::ContainerRole;
use super::metadata::LAST_APPLIED_ANNOTATION;
use super::object::Object;
use super::terraform::TerraformResource;
use crate::model::json::patch::Edit;
use crate::model::json::{
    AnyValue, Find, Lookup, Path, Segment, refuse_too_wide, text_at, try_decode,
};
use crate::model::work;

/// Maps that server-side apply replaces whole, as it does lists.
const ATOMIC_MAPS: [&str; 1] = ["nodeSelector"];

/// The evidence of who wrote an object's fields. Each part is decoded only if it is asked for.
pub struct Authorship<'a> {
    object: &'a Object<'a>,
    /// The manifest that is applied: the object itself, or its last-applied annotation.
    file_text: Option<&'a str>,
    file: OnceCell<Option<Value>>,
    managers: OnceCell<Vec<Manager>>,
    may_have_appliers: OnceCell<bool>,
    may_be_typed_resource: OnceCell<bool>,
}

/// One entry of `managedFields`. Ownership is recorded before admission.
#[derive(serde::Deserialize, Default)]
#[serde(default)]
struct Manager {
    manager: String,
    operation: String,
    subresource: String,
    #[serde(rename = "fieldsV1")]
    fields: AnyValue,
}

impl<'a> Authorship<'a> {
    /// The authorship of an object from a file, in which the author wrote every field.
    pub fn of_file(object: &'a Object<'a>) -> Self {
        Self {
            file_text: Some(object.json()),
            ..Self::of_cluster(object)
        }
    }

    /// The authorship of an object that has been through the API server, which drops nulls and
    /// empty lists.
    pub fn of_cluster(object: &'a Object<'a>) -> Self {
        Self {
            object,
            file_text: object.metadata().annotation(LAST_APPLIED_ANNOTATION),
            file: OnceCell::new(),
            managers: OnceCell::new(),
            may_have_appliers: OnceCell::new(),
            may_be_typed_resource: OnceCell::new(),
        }
    }

    /// Whether an edit would change something that the author wrote.
    pub fn forbids(&self, edit: &Edit) -> bool {
        match edit.path.segments() {
            [list @ .., Segment::End] => self.applies(list) || self.sent_list(list),
            field => self.applies(field),
        }
    }

    /// Whether Terraform or OpenTofu manages the object, and would plan to undo an edit.
    pub fn is_undone_by_terraform(&self, edit: &Edit) -> bool {
        self.terraform_managers().any(|(resource, manager)| {
            resource.would_undo(edit.path.segments(), |it| self.owned(manager, it).is_some())
        })
    }

    /// Whether Terraform or OpenTofu manages the object.
    pub fn is_managed_by_terraform(&self) -> bool {
        self.terraform_managers().next().is_some()
    }

    fn terraform_managers(&self) -> impl Iterator<Item = (TerraformResource, &Manager)> {
        // Most objects have no such manager, and a search of the text avoids decoding
        // `managedFields`.
        let text = self.object.metadata().managed_fields;
        let search = || text.is_some_and(|text| text.get().contains("\"HashiCorp\""));
        let may_have_any =
            *self.may_be_typed_resource.get_or_init(search) || self.appliers().next().is_some();
        let managers = if may_have_any { self.managers() } else { &[] };
        managers.iter().filter_map(|it| {
            Some((
                TerraformResource::of_manager(&it.manager, &it.operation)?,
                it,
            ))
        })
    }

    /// Whether applying the object again would write this field, or remove it by a null.
    pub fn applies(&self, field: &[Segment]) -> bool {
        let in_file = self.file().is_some_and(|file| self.is_in_file(file, field));
        in_file
            || self
                .appliers()
                .any(|applier| self.is_applied_by(applier, field))
    }

    /// Whether the API server defaulted this field. False if the object has no evidence either way.
    pub fn left_to_server(&self, field: &Path) -> bool {
        let field = field.segments();
        let is_applied = self.file().is_some() || self.appliers().next().is_some();
        // A write that is not an apply also owns the server's defaults, so its ownership proves
        // nothing, unless it is a write to `scale`.
        let is_scaled = |manager: &Manager| {
            manager.subresource == "scale" && self.owned(manager, field).is_some()
        };
        is_applied && !self.applies(field) && !self.managers().iter().any(is_scaled)
    }

    /// Whether a client sent this field, and no admission plugin added it. True if the object has
    /// no `managedFields`.
    pub fn client_sent(&self, field: &[Segment]) -> bool {
        let managers = self.managers();
        managers.is_empty()
            || managers
                .iter()
                .any(|manager| self.owned(manager, field).is_some())
    }

    /// Whether a client sent this list and may send it again. A tool such as Helm 3 applies files
    /// without leaving a record of them on the object.
    fn sent_list(&self, list: &[Segment]) -> bool {
        // A controller never applies an object again after creating it.
        let is_made = self.object.metadata().has_controller();
        !is_made && self.has(list) && self.client_sent(list)
    }

    fn has(&self, field: &[Segment]) -> bool {
        match self.object.find(field) {
            Lookup::Nothing => false,
            Lookup::Text(_) | Lookup::Decoded => true,
            Lookup::Unknown => text_at(self.object.json(), field).is_ok_and(|text| text.is_some()),
        }
    }

    fn file(&self) -> Option<&Value> {
        self.file
            .get_or_init(|| decode_whole(self.file_text?).map(|AnyValue(file)| file))
            .as_ref()
    }

    fn managers(&self) -> &[Manager] {
        let read = || decode_whole(self.object.metadata().managed_fields?.get());
        self.managers.get_or_init(|| read().unwrap_or_default())
    }

    /// The field managers that use server-side apply.
    fn appliers(&self) -> impl Iterator<Item = &Manager> {
        // Most pods have no such manager, and a search of the text avoids decoding `managedFields`.
        let text = self.object.metadata().managed_fields;
        let search = || text.is_some_and(|text| text.get().contains("\"Apply\""));
        let managers = if *self.may_have_appliers.get_or_init(search) {
            self.managers()
        } else {
            &[]
        };
        managers
            .iter()
            .filter(|manager| manager.operation == "Apply")
    }

    fn is_in_file(&self, file: &Value, field: &[Segment]) -> bool {
        let mut value = file;
        for (depth, segment) in field.iter().enumerate() {
            let child = match segment {
                Segment::Key(key) => value.get(&**key),
                Segment::Index(index) => self.same_container(value, &field[..depth], *index),
                Segment::End => None,
            };
            match child {
                None => return false,
                // kubectl adds its last-applied annotation, so `annotations: null` is never sent.
                Some(Value::Null)
                    if field[..=depth] == *Path::from("metadata.annotations").segments() =>
                {
                    return false;
                }
                Some(Value::Null) => return true,
                Some(child) => value = child,
            }
        }
        true
    }

    fn is_applied_by(&self, applier: &Manager, field: &[Segment]) -> bool {
        let whole = match field {
            [map @ .., _] if is_atomic(map) => map,
            _ => field,
        };
        self.owned(applier, whole).is_some()
    }

    /// The part of a manager's `fieldsV1` for this field, if the manager owns any of the field.
    fn owned<'m>(&self, manager: &'m Manager, field: &[Segment]) -> Option<&'m Value> {
        let mut fields = &manager.fields.0;
        for (depth, segment) in field.iter().enumerate() {
            let key = match segment {
                Segment::Key(key) => format!("f:{key}"),
                Segment::Index(index) => {
                    let name = self.container_name(&field[..depth], *index)?;
                    format!("k:{}", json!({"name": name}))
                }
                Segment::End => return None,
            };
            fields = fields.get(key)?;
        }
        Some(fields)
    }

    /// Finds one of the object's containers in the file's list, by name. Its index there may be
    /// lower, because injected containers can precede it in the object.
    fn same_container<'f>(
        &self,
        in_file: &'f Value,
        list: &[Segment],
        index: usize,
    ) -> Option<&'f Value> {
        let name = self.container_name(list, index)?;
        let mut earlier = in_file.as_array()?.iter().take(index + 1).rev();
        earlier.find(|container| {
            work::count(1);
            container["name"].as_str().unwrap_or_default() == name
        })
    }

    /// The name of the container at `index`. `None` for any list but `containers` and
    /// `initContainers`, since no default is set within an item of another list.
    fn container_name(&self, list: &[Segment], index: usize) -> Option<&'a str> {
        let spec = self.object.pod().ok()??.spec;
        let containers = match list.last()? {
            Segment::Key(key) if key == ContainerRole::Init.list() => &spec.init_containers,
            Segment::Key(key) if key == ContainerRole::Regular.list() => &spec.containers,
            _ => return None,
        };
        Some(&containers.get(index)?.name)
    }
}

fn is_atomic(map: &[Segment]) -> bool {
    matches!(map.last(), Some(Segment::Key(key)) if ATOMIC_MAPS.contains(&&**key))
}

fn decode_whole<'t, T: serde::Deserialize<'t>>(json: &'t str) -> Option<T> {
    refuse_too_wide(json).ok()?;
    try_decode(json).ok()
}
