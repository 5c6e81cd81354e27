//! Kyverno's variable `images`, and its reading of an image reference.

use super::values::{at, items, kept, map_of};
use crate::expression::failure::Failure;
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::{Value, opaque};

/// The parts of an image reference. Each is empty if it is not written.
#[derive(Debug, PartialEq)]
pub struct Reference {
    pub registry: String,
    pub path: String,
    pub tag: String,
    pub digest: String,
}

opaque!(Reference, "image");

impl Reference {
    /// Fails unless the text has the form `[registry/]path[:tag][@digest]`.
    pub fn parse(written: &str) -> Result<Self, Failure> {
        let (named, digest) = written.split_once('@').unwrap_or((written, ""));
        let is_host = |it: &&str| it.contains(['.', ':']) || *it == "localhost";
        let parts = named.split_once('/').filter(|(first, _)| is_host(first));
        let (registry, rest) = parts.unwrap_or(("", named));
        let (path, tag) = rest.split_once(':').unwrap_or((rest, ""));
        let has_only = |text: &str, marks: &[u8]| {
            text.bytes()
                .all(|it| it.is_ascii_alphanumeric() || marks.contains(&it))
        };
        let is_valid = (1..=255).contains(&path.len())
            && has_only(registry, b".:-[]")
            && has_only(path, b"._-/")
            && !path.contains(char::is_uppercase)
            && has_only(tag, b"._-")
            && (!written.contains('@') || digest.contains(':') && has_only(digest, b":"));
        let [registry, path, tag, digest] = [registry, path, tag, digest].map(str::to_owned);
        is_valid
            .then_some(Self {
                registry,
                path,
                tag,
                digest,
            })
            .ok_or_else(|| Failure::is_not(written, "an image reference"))
    }

    /// The same reference with `docker.io` and `latest` where those are implied.
    pub fn completed(mut self) -> Self {
        if self.registry.is_empty() {
            self.registry = "docker.io".to_owned();
        }
        if self.tag.is_empty() && self.digest.is_empty() {
            self.tag = "latest".to_owned();
        }
        self
    }

    /// The reference with its digest, or else with its tag.
    pub fn spelt(&self) -> String {
        let Self {
            registry,
            path,
            tag,
            digest,
        } = self;
        match digest.is_empty() {
            true => format!("{registry}/{path}:{tag}"),
            false => format!("{registry}/{path}@{digest}"),
        }
    }
}

/// The fields that lead from an object to its pod template. Empty for a pod and for other kinds.
pub fn template_path(object: &Value) -> &'static [&'static str] {
    match at(object, &["kind"]).as_text().unwrap_or_default() {
        "CronJob" => &["spec", "jobTemplate", "spec", "template"],
        "DaemonSet"
        | "Deployment"
        | "Job"
        | "ReplicaSet"
        | "ReplicationController"
        | "StatefulSet" => &["spec", "template"],
        _ => &[],
    }
}

/// For each list of containers, the parts of each container's image by the container's name.
pub fn of<'v>(object: &Value, call: &Arguments) -> Answer<'v> {
    let place = [template_path(object), &["spec"]].concat();
    let mut lists = Vec::new();
    for list in ["initContainers", "containers", "ephemeralContainers"] {
        let mut described = Vec::new();
        for (index, container) in items(&at(&at(object, &place), &[list])).iter().enumerate() {
            let [name, image] = ["name", "image"].map(|it| at(container, &[it]));
            let Some(written) = image.as_text().filter(|it| !it.trim().is_empty()) else {
                continue;
            };
            call.charge(100 + written.len() as u64)?;
            let reference = Reference::parse(written)?.completed();
            let Reference {
                registry,
                path,
                tag,
                digest,
            } = &reference;
            let parts = [
                ("registry", &**registry),
                ("path", path),
                ("name", path.rsplit('/').next().unwrap_or_default()),
                ("tag", tag),
                ("digest", digest),
                ("reference", &reference.spelt()),
                ("referenceWithTag", &format!("{registry}/{path}:{tag}")),
                (
                    "jsonPointer",
                    &format!("/{}/{list}/{index}/image", place.join("/")),
                ),
            ];
            let parts = parts.into_iter().filter(|it| !it.1.is_empty());
            described.push((
                name.to_static(),
                map_of(parts.map(|(key, it)| (key, Value::text(it)))),
            ));
        }
        lists.extend((!described.is_empty()).then(|| (list, Value::map(described))));
    }
    kept(map_of(lists), call)
}
