//! Changes what cosign has stored, as someone who can push to the registry could.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::objects::merged;
use crate::support::signing::{Format, Store};

/// The first signature or attestation of an image.
#[derive(Clone)]
pub struct Stored {
    format: Format,
    suffix: &'static str,
    manifest: Value,
    /// The bundle, or under a tag, the payload or the envelope.
    pub blob: String,
}

impl Stored {
    /// `suffix` is `sig` or `att`.
    pub fn of(store: &Store, format: Format, suffix: &'static str, name: &str) -> Self {
        let tag = tag_of(store, name);
        let manifest = match format {
            Format::Tag => store.manifest(&format!("{tag}.{suffix}")),
            Format::Bundle => {
                let first = &store.manifest(&tag)["manifests"][0]["digest"];
                store.manifest(&format!(
                    "{}:{}",
                    repository_of(name),
                    first.as_str().unwrap()
                ))
            }
        };
        let blob = &store.blobs[manifest["layers"][0]["digest"].as_str().unwrap()];
        let blob = String::from_utf8(blob.to_vec()).unwrap();
        Self {
            format,
            suffix,
            manifest,
            blob,
        }
    }

    /// Replaces a text in what was signed.
    pub fn replacing(mut self, old: &str, new: &str) -> Self {
        let content: Value = serde_json::from_str(&self.blob).unwrap();
        let envelope = content.get("dsseEnvelope").unwrap_or(&content);
        let changed = match envelope["payload"].as_str() {
            None => self.blob.replace(old, new),
            Some(payload) => {
                let statement =
                    String::from_utf8(BASE64_STANDARD.decode(payload).unwrap()).unwrap();
                self.blob.replace(
                    payload,
                    &BASE64_STANDARD.encode(statement.replace(old, new)),
                )
            }
        };
        assert_ne!(changed, self.blob, "{old} is not signed");
        self.blob = changed;
        self
    }

    /// The entries of the transparency log.
    pub fn log_entries(&self) -> Value {
        match self.format {
            Format::Tag => {
                self.manifest["layers"][0]["annotations"]["dev.sigstore.cosign/bundle"].clone()
            }
            Format::Bundle => self.bundle()["verificationMaterial"]["tlogEntries"].take(),
        }
    }

    /// Null removes the entries.
    pub fn with_log_entries(mut self, entries: Value) -> Self {
        match self.format {
            Format::Tag => {
                let annotations = &mut self.manifest["layers"][0]["annotations"];
                json_patch::merge(annotations, &json!({"dev.sigstore.cosign/bundle": entries}));
            }
            Format::Bundle => {
                let changes = json!({"verificationMaterial": {"tlogEntries": entries}});
                self.blob = merged(self.bundle(), changes).to_string();
            }
        }
        self
    }

    pub fn with_blob(self, blob: impl Into<String>) -> Self {
        Self {
            blob: blob.into(),
            ..self
        }
    }

    /// Changes the description of the blob.
    pub fn with_layer(mut self, changes: Value) -> Self {
        json_patch::merge(&mut self.manifest["layers"][0], &changes);
        self
    }

    /// Adds it to the signatures of an image.
    pub fn attach(&self, store: &mut Store, name: &str) {
        let mut manifest = self.manifest.clone();
        let layer = merged(
            manifest["layers"][0].take(),
            store.add_blob(self.blob.clone()),
        );
        let (tag, list, item) = match self.format {
            Format::Tag => (
                format!("{}.{}", tag_of(store, name), self.suffix),
                "layers",
                layer,
            ),
            Format::Bundle => {
                manifest["layers"] = json!([layer]);
                let digest = store.put(&format!("{}:attached", repository_of(name)), &manifest);
                let item = json!({"mediaType": manifest["mediaType"], "digest": digest, "size": 1});
                (tag_of(store, name), "manifests", item)
            }
        };
        let (repository, version) = tag.split_once(':').unwrap();
        let exists = (store.manifests).contains_key(&(repository.to_owned(), version.to_owned()));
        let mut all = if exists {
            store.manifest(&tag)
        } else {
            json!({list: []})
        };
        all[list].as_array_mut().unwrap().push(item);
        store.put(&tag, &all);
    }

    /// Makes it the only signature of an image.
    pub fn replace_those_of(&self, store: &mut Store, name: &str) {
        let start = store.digest(name).replace(':', "-");
        (store.manifests)
            .retain(|(own, it), _| own != repository_of(name) || !it.starts_with(&start));
        self.attach(store, name);
    }

    fn bundle(&self) -> Value {
        serde_json::from_str(&self.blob).unwrap()
    }
}

fn repository_of(name: &str) -> &str {
    name.split(':').next().unwrap()
}

/// `REPOSITORY:sha256-HEX`.
fn tag_of(store: &Store, name: &str) -> String {
    format!(
        "{}:{}",
        repository_of(name),
        store.digest(name).replace(':', "-")
    )
}
