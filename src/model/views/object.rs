//! An object of any kind, decoded once.

use std::cell::OnceCell;
use std::collections::HashMap;

use json_patch::Patch;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::metadata::{AnyObject, Metadata};
use super::pod::Pod;
use super::pod_spec::PodObject;
use super::status::{ContainerStatus, ContainerStatuses, Status};
use super::workload::WorkloadObject;
use crate::model::json::patch::{self, Edit};
use crate::model::json::{
    FieldError, Find, Lookup, Path, Segment, decode, decode_start, decode_value, text_at,
    try_decode,
};
use crate::model::kind::Kind;

/// An object's JSON text, with the views that all checks share: its metadata, and its pod or pod
/// template. A check reads any other fields through a view of its own, by calling `decode`.
pub struct Object<'a> {
    kind: Kind,
    json: &'a str,
    view: View<'a>,
    /// Why the view for the object's kind could not be decoded. The error matters only if the
    /// object is checked.
    fault: Option<FieldError>,
}

enum View<'a> {
    Pod(Box<PodObject<'a>>),
    Workload(Box<Workload<'a>>),
    Other(Box<AnyObject<'a>>),
}

struct Workload<'a> {
    object: WorkloadObject<'a>,
    /// An error in the template is kept separately, since the template of a workload that a
    /// controller owns is not checked.
    template: Result<Template<'a>, FieldError>,
}

struct Template<'a> {
    json: &'a str,
    pod: PodObject<'a>,
}

impl<'a> Object<'a> {
    /// Decodes an object. If the JSON does not fit the kind, `ensure_readable` returns the error.
    pub fn new(kind: Kind, json: &'a str) -> Self {
        let view = View::read_start(&kind, json).map(|(view, _)| view);
        Self::with_view(kind, json, view)
    }

    /// Reads the object that `text` starts with, such as one inside an admission request, and also
    /// returns the object's own text. It fails only if that text is not JSON.
    pub fn read_start(kind: Kind, text: &'a str) -> Result<(Self, &'a str), FieldError> {
        match View::read_start(&kind, text) {
            Ok((view, json)) => Ok((Self::with_view(kind, json, Ok(view)), json)),
            Err(fault) => {
                let (IgnoredAny, json) = decode_start(text)?;
                Ok((Self::with_view(kind, json, Err(fault)), json))
            }
        }
    }

    fn with_view(kind: Kind, json: &'a str, view: Result<View<'a>, FieldError>) -> Self {
        let fault = view.as_ref().err().cloned();
        let view = view.unwrap_or_else(|_| View::Other(try_decode(json).unwrap_or_default()));
        Self {
            kind,
            json,
            view,
            fault,
        }
    }

    /// The same JSON as an object of `kind`, for an object that was decoded before its kind was
    /// known. It is decoded again only if the kind differs.
    pub fn into_kind(self, kind: &Kind) -> Self {
        if self.kind == *kind {
            self
        } else {
            Self::new(kind.clone(), self.json)
        }
    }

    /// Decodes the same JSON again, for a `kind` that is equal but has a fuller `KindDefinition`.
    pub fn redefined(&self, kind: &Kind) -> Self {
        Self::new(kind.clone(), self.json)
    }

    /// The kind as which the object was decoded.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The object's JSON text.
    pub fn json(&self) -> &'a str {
        self.json
    }

    /// The JSON text with null in place of `managedFields`, which is often half of the text. `None`
    /// if the object has no `managedFields`.
    pub fn json_without_managers(&self) -> Option<String> {
        let managers = self.metadata().managed_fields?.get();
        let start = managers.as_ptr().addr() - self.json.as_ptr().addr();
        Some(
            [
                &self.json[..start],
                "null",
                &self.json[start + managers.len()..],
            ]
            .concat(),
        )
    }

    /// Fails if the JSON did not fit the view for the object's kind. An error within a workload's
    /// pod template is returned by `pod` instead.
    pub fn ensure_readable(&self) -> Result<(), FieldError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// The object's metadata. Empty if it cannot be decoded.
    pub fn metadata(&self) -> &Metadata<'a> {
        match &self.view {
            View::Pod(pod) => &pod.metadata,
            View::Workload(workload) => &workload.object.metadata,
            View::Other(other) => &other.metadata,
        }
    }

    /// The Pod itself, or a workload's pod template. `None` for any other kind.
    pub fn pod(&self) -> Result<Option<Pod<'_>>, FieldError> {
        self.ensure_readable()?;
        let object = match &self.view {
            View::Pod(pod) => pod,
            View::Workload(workload) => &workload.template.as_ref().map_err(Clone::clone)?.pod,
            View::Other(_) => return Ok(None),
        };
        Ok(Some(Pod::new(object, &self.kind)))
    }

    /// The view of a workload. `None` for a kind without a pod template, or an unreadable object.
    pub fn workload(&self) -> Option<&WorkloadObject<'a>> {
        match &self.view {
            View::Workload(workload) => Some(&workload.object),
            View::Pod(_) | View::Other(_) => None,
        }
    }

    /// The JSON text of a workload's pod template, or `{}` if the template is left out.
    pub fn template_json(&self) -> Result<&'a str, FieldError> {
        if let View::Workload(workload) = &self.view
            && let Ok(template) = &workload.template
        {
            return Ok(template.json);
        }
        template_in(self, self.json, &self.kind.pod_path())
    }

    /// Decodes the object's `status`. Empty if it has none.
    pub fn status(&self) -> Result<Status<'a>, FieldError> {
        let path = Path::from("status");
        match part(self, self.json, &path)? {
            Some(json) => decode(json).map_err(|error| error.below(&path)),
            None => Ok(Status::default()),
        }
    }

    /// By the name of each container, the `imageID` in a pod's status.
    pub fn running_images(&self) -> HashMap<String, String> {
        let json = part(self, self.json, &Path::from("status")).ok().flatten();
        let status: ContainerStatuses = json.and_then(|it| decode(it).ok()).unwrap_or_default();
        let all = [&status.init, &status.regular, &status.ephemeral].into_iter();
        let pair = |it: &ContainerStatus| (it.name.to_string(), it.image_id.to_string());
        all.flat_map(|list| list.iter().map(pair)).collect()
    }

    /// Decodes the whole object.
    pub fn to_value(&self) -> Result<Value, FieldError> {
        decode_value(self.json)
    }

    /// Reads the object through another view.
    pub fn decode<T: Deserialize<'a>>(&self) -> Result<T, FieldError> {
        decode(self.json)
    }

    /// Turns edits into a JSON Patch that creates the parents that this object lacks, and keeps the
    /// parents that it has.
    pub fn patch<'e>(
        &self,
        edits: impl IntoIterator<Item = &'e Edit>,
    ) -> Result<Patch, FieldError> {
        // Decoded only if a parent lies outside the view, which for a pod is rare.
        let whole: OnceCell<Result<Value, FieldError>> = OnceCell::new();
        let exists = |path: &[Segment]| match self.find(path) {
            Lookup::Nothing => false,
            Lookup::Text(_) | Lookup::Decoded => true,
            Lookup::Unknown => {
                let whole = whole.get_or_init(|| self.to_value()).as_ref();
                whole.is_ok_and(|whole| patch::value_at(whole, path).is_some())
            }
        };
        let anchored = patch::anchor(edits, exists);
        // If decoding failed, the patch could overwrite parents that exist, so this is an error.
        whole.into_inner().transpose()?;
        Ok(patch::to_json_patch(anchored))
    }

    /// The object's text after these edits.
    pub fn edited<'e>(
        &self,
        edits: impl IntoIterator<Item = &'e Edit>,
    ) -> Result<String, FieldError> {
        let mut whole = self.to_value()?;
        patch::apply(edits, &mut whole);
        Ok(whole.to_string())
    }
}

impl<'a> Find<'a> for Object<'a> {
    fn find(&self, path: &[Segment]) -> Lookup<'a> {
        match &self.view {
            _ if self.fault.is_some() => Lookup::Unknown,
            View::Pod(pod) => pod.find(path),
            View::Workload(_) if !self.kind.is_built_in() => Lookup::Unknown,
            View::Workload(workload) => workload.object.find(path),
            View::Other(other) => other.find(path),
        }
    }
}

impl<'a> View<'a> {
    fn read_start(kind: &Kind, text: &'a str) -> Result<(Self, &'a str), FieldError> {
        if *kind == Kind::Pod {
            let (pod, json) = decode_start(text)?;
            return Ok((View::Pod(pod), json));
        }
        if kind.is_workload() && !kind.is_built_in() {
            let (workload, json) = Workload::read_named(kind, text)?;
            return Ok((View::Workload(Box::new(workload)), json));
        }
        if kind.is_workload() {
            let (object, json) = decode_start(text)?;
            let template = Template::read(&object, json, &kind.pod_path());
            return Ok((
                View::Workload(Box::new(Workload { object, template })),
                json,
            ));
        }
        let (other, json) = decode_start(text)?;
        Ok((View::Other(other), json))
    }
}

impl<'a> Workload<'a> {
    /// Reads a custom kind that a Policy declares to be a workload. Only the metadata, and the
    /// fields that the Policy points at, are read.
    fn read_named(kind: &Kind, text: &'a str) -> Result<(Self, &'a str), FieldError> {
        let (any, json): (AnyObject, _) = decode_start(text)?;
        let template = Template::read(&any, json, &kind.pod_path());
        let mut object = WorkloadObject {
            metadata: any.metadata,
            ..WorkloadObject::default()
        };
        let path = kind.replicas_path();
        if kind.has_scale()
            && let Some(replicas) = text_at(json, path.segments())?
        {
            object.spec.replicas = decode(replicas).map_err(|error| error.below(&path))?;
        }
        Ok((Self { object, template }, json))
    }
}

impl<'a> Template<'a> {
    fn read(workload: &impl Find<'a>, json: &'a str, path: &Path) -> Result<Self, FieldError> {
        let json = template_in(workload, json, path)?;
        let pod = decode(json).map_err(|error| error.below(path))?;
        Ok(Self { json, pod })
    }
}

/// The text of the pod template. A kustomize patch may have none, which reads as an empty template.
fn template_in<'a>(
    view: &impl Find<'a>,
    json: &'a str,
    path: &Path,
) -> Result<&'a str, FieldError> {
    Ok(part(view, json, path)?.unwrap_or("{}"))
}

/// The text at a path: from the view if that kept it, else from the object's text.
fn part<'a>(
    view: &impl Find<'a>,
    json: &'a str,
    path: &Path,
) -> Result<Option<&'a str>, FieldError> {
    match view.find(path.segments()) {
        Lookup::Nothing => Ok(None),
        Lookup::Text(text) => Ok(Some(text)),
        Lookup::Decoded | Lookup::Unknown => text_at(json, path.segments()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// Parents that the views know, and some that they do not.
    fn parents() -> Vec<Path> {
        let container = |fields| Path::from("spec.containers").index(0).join(fields);
        vec![
            "metadata.labels".into(),
            "metadata.future".into(),
            "spec.securityContext.seccompProfile".into(),
            "spec.nodeSelector".into(),
            "spec.affinity.nodeAffinity".into(),
            "spec.template.spec.dnsConfig".into(),
            "status.future".into(),
            container("securityContext.capabilities"),
            container("resources.requests"),
            container("livenessProbe.httpGet"),
        ]
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_patch_keeps_what_is_under_any_parent(
            kind in prop::sample::select(vec![Kind::Pod, Kind::Deployment, Kind::Service]),
            written in prop::collection::vec((prop::sample::select(parents()), 0..3_usize), 0..6),
            patched in prop::collection::vec(prop::sample::select(parents()), 1..4),
        ) {
            let mut before = json!({"spec": {"containers": [{"name": "app"}]}});
            for (path, choice) in written {
                let value = [json!({"mine": "kept"}), json!({}), Value::Null][choice].clone();
                patch::apply(&[Edit::set(path, value)], &mut before);
            }
            let add_ours = |parent: Path| Edit::set(parent.key("ours"), "new");
            let edits: Vec<_> = patched.into_iter().map(add_ours).collect();
            let json = before.to_string();

            let mut after = before.clone();
            json_patch::patch(&mut after, &Object::new(kind, &json).patch(&edits)?)?;

            let mut expected = before;
            patch::apply(&edits, &mut expected);
            prop_assert_eq!(after, expected);
        }
    }
}
