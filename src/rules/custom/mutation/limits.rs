//! Drops the edits of a Rule that Kubernetes would refuse, or that would wedge a controller.

use serde_json::Value;

use super::draft::Draft;
use crate::model::json::patch::{Edit, Operation, value_at};
use crate::model::json::{Path, Segment};
use crate::model::kind::Kind;
use crate::model::labels::Selector;
use crate::model::patching::immutable;
use crate::rules::custom::made_pod::UNKNOWN;

/// The parts of an object that a Rule's mutations can change.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Object,
    /// For a Rule on new pods, what an update changes in a running pod. A second `kubectl apply`
    /// sends the author's values again, and these are mutated again.
    Changes,
    NewEphemeralContainers,
    /// What a pod takes from its template.
    Template,
    /// The same, apart from values that hold the name of one pod.
    TemplateInFile,
}

/// What a write lets a Rule change.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub reach: Reach,
    /// The stored object of an update.
    pub stored: Option<&'a Value>,
    /// Whether a controller manages the object.
    pub has_controller: bool,
    /// The selector of a pod's controller, if that is known to matter.
    pub selector: Option<&'a Selector>,
}

impl Limits<'_> {
    /// Whether an edit may be made in a draft.
    pub fn allow(&self, edit: &Edit, draft: &Draft) -> bool {
        let (kind, path, object) = (draft.shape.kind, &edit.path, &draft.view);
        let is_below = |field: &'static str| path.starts_with(&field.into());
        let in_template = [
            "spec",
            "metadata.labels",
            "metadata.annotations",
            "metadata.finalizers",
        ];
        match (self.reach, self.stored) {
            (Reach::TemplateInFile, _) if edit.value.to_string().contains(UNKNOWN) => false,
            (Reach::Template | Reach::TemplateInFile, _) => in_template.into_iter().any(is_below),
            (Reach::NewEphemeralContainers, _) => self.includes_container(path, object),
            _ if self.has_controller && immutable::identifies_replica_set(kind, path) => false,
            (_, None) => true,
            (_, Some(stored)) if is_below("metadata.finalizers") => {
                let finalizers = |it| value_at(it, Path::from("metadata.finalizers").segments());
                let is_deleted = object["metadata"]["deletionTimestamp"].is_string();
                !is_deleted && count(finalizers(object)) >= count(finalizers(stored))
            }
            _ if *kind == Kind::Pod && undoes_progress(edit, object) => false,
            (reach, Some(stored)) => {
                let is_sealed = stored["immutable"] == true
                    && ["data", "binaryData", "stringData"]
                        .into_iter()
                        .any(is_below);
                let is_fixed =
                    reach == Reach::Changes || is_sealed || immutable::includes(kind, path);
                !is_fixed || may_restore(edit, object, stored)
            }
        }
    }

    /// Whether the write can change the container that this path leads to or into.
    pub fn includes_container(&self, path: &Path, object: &Value) -> bool {
        let (Reach::NewEphemeralContainers, Some(stored)) = (self.reach, self.stored) else {
            return true;
        };
        let container = path.segments().get(..3).and_then(|it| value_at(object, it));
        let mut earlier = stored["spec"]["ephemeralContainers"]
            .as_array()
            .into_iter()
            .flatten();
        path.starts_with(&"spec.ephemeralContainers".into())
            && container.is_some_and(|own| earlier.all(|it| it["name"] != own["name"]))
    }
}

/// Whether the edit takes back what an update of a pod may do: remove a scheduling gate, or shorten
/// the deadline.
fn undoes_progress(edit: &Edit, pod: &Value) -> bool {
    if edit.path == "spec.activeDeadlineSeconds".into() {
        let sent = pod["spec"]["activeDeadlineSeconds"].as_i64();
        return sent.is_some_and(|sent| edit.value.as_i64().is_none_or(|it| it > sent));
    }
    edit.path.starts_with(&"spec.schedulingGates".into()) && edit.operation != Operation::Remove
}

/// Whether the request itself differs from the stored object where the edit is, so that the edit
/// may bring the stored value back.
fn may_restore(edit: &Edit, object: &Value, stored: &Value) -> bool {
    let both = |path| [object, stored].map(|it| value_at(it, path));
    match (edit.operation, edit.path.segments()) {
        (Operation::Insert, [list @ .., _]) | (_, [list @ .., Segment::End]) => {
            let [sent, stored] = both(list).map(count);
            sent < stored
        }
        (Operation::Remove, [list @ .., Segment::Index(_)]) => {
            let [sent, stored] = both(list).map(count);
            sent > stored
        }
        (_, path) => {
            let [sent, stored] = both(path);
            sent != stored
        }
    }
}

fn count(list: Option<&Value>) -> usize {
    list.and_then(Value::as_array).map_or(0, Vec::len)
}
