//! PersistentVolumeClaims, and the classes and volumes that they bind to.

use std::fmt;

use super::metadata::Metadata;
use super::quantity::Quantity;
use super::table::{Record, Tag, tag};
use super::view::{List, Map, Raw, Text, peek, view};

/// Where this and `storageClassName` disagree, the annotation decides.
pub const BETA_CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[allow(clippy::enum_variant_names, reason = "these are the names in the API")]
pub enum AccessMode {
    ReadWriteOnce,
    ReadOnlyMany,
    ReadWriteMany,
    ReadWriteOncePod,
}

impl fmt::Display for AccessMode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

view! {
    pub struct Claim<'a> {
        metadata: Metadata<'a> = "metadata",
        spec: ClaimSpec<'a> = "spec",
        status: super::workload::Status<'a> = "status",
    }

    pub struct ClaimSpec<'a> {
        class: Option<Text<'a>> = "storageClassName",
        access_modes: List<Text<'a>> = "accessModes",
        resources: Resources = "resources",
        volume_name: Text<'a> = "volumeName",
        volume_mode: Text<'a> = "volumeMode",
        selector: Raw<'a> = "selector",
        data_source: Raw<'a> = "dataSource",
        data_source_ref: Raw<'a> = "dataSourceRef",
    }

    pub struct Resources {
        requests: Storage = "requests",
        limits: Storage = "limits",
    }

    pub struct Storage {
        storage: Option<Quantity> = "storage",
    }

    pub struct EphemeralSource<'a> {
        template: Claim<'a> = "volumeClaimTemplate",
    }

    struct Managed<'a> {
        metadata: ManagedMetadata<'a> = "metadata",
    }

    struct ManagedMetadata<'a> {
        managers: List<Manager<'a>> = "managedFields",
    }

    struct Manager<'a> {
        fields: Map<'a, Raw<'a>> = "fieldsV1",
    }
}

impl Claim<'_> {
    /// The class that it binds by. `Some("")` asks for a volume without one.
    pub fn class(&self) -> Option<&str> {
        self.metadata
            .annotation(BETA_CLASS_ANNOTATION)
            .or(self.spec.class.as_deref())
    }

    pub fn size(&self) -> Option<&Quantity> {
        self.spec.resources.requests.storage.as_ref()
    }

    /// Whether it must match a volume or source that exists already, which any default could spoil.
    pub fn is_tied(&self) -> bool {
        let spec = &self.spec;
        !spec.volume_name.is_empty()
            || spec
                .selector
                .or(spec.data_source)
                .or(spec.data_source_ref)
                .is_some()
    }
}

/// Whether the client sent the class of this new claim. Ownership is recorded before admission, so a class that
/// the cluster's default filled in has no manager. With no managers at all there is no telling: assume that it did.
pub fn client_sent_class(claim_json: &str) -> bool {
    let managers = super::view::try_decode::<Managed>(claim_json)
        .unwrap_or_default()
        .metadata
        .managers;
    let owns_class = |manager: &Manager| {
        peek::<Map<Raw>>(manager.fields.get("f:spec").copied().flatten())
            .get("f:storageClassName")
            .is_some()
    };
    managers.is_empty() || managers.iter().any(owns_class)
}

#[derive(Clone)]
pub struct StorageClass {
    pub is_default: bool,
    /// RFC 3339 in UTC, so it sorts as text.
    pub created: Box<str>,
}

view! {
    pub struct ClassObject<'a> {
        metadata: ClassMetadata<'a> = "metadata",
    }

    pub struct ClassMetadata<'a> {
        annotations: Map<'a> = "annotations",
        created: Text<'a> = "creationTimestamp",
    }

    pub struct VolumeObject<'a> {
        metadata: Metadata<'a> = "metadata",
        spec: VolumeSpec<'a> = "spec",
        status: super::workload::Status<'a> = "status",
    }

    pub struct VolumeSpec<'a> {
        class: Text<'a> = "storageClassName",
        capacity: Storage = "capacity",
        access_modes: List<Text<'a>> = "accessModes",
        volume_mode: Text<'a> = "volumeMode",
        claim: ClaimReference<'a> = "claimRef",
    }

    pub struct ClaimReference<'a> {
        namespace: Text<'a> = "namespace",
        name: Text<'a> = "name",
        uid: Text<'a> = "uid",
    }
}

impl From<&ClassObject<'_>> for StorageClass {
    fn from(ClassObject { metadata, .. }: &ClassObject) -> Self {
        let keys = [
            "storageclass.kubernetes.io/is-default-class",
            "storageclass.beta.kubernetes.io/is-default-class",
        ];
        let is_default = keys.iter().any(|key| {
            metadata
                .annotations
                .get(key)
                .is_some_and(|value| *value == "true")
        });
        Self {
            is_default,
            created: (*metadata.created).into(),
        }
    }
}

impl Record for StorageClass {}

#[derive(Clone)]
pub struct PersistentVolume {
    pub class: Box<str>,
    pub capacity: Option<Quantity>,
    pub access_modes: Box<[String]>,
    pub is_block: bool,
    /// `namespace/name` of the claim that it is bound to or reserved for.
    pub claim: Option<Box<str>>,
    /// Its claim is gone, and not even a new one of the same name can bind to it.
    pub released: bool,
}

impl From<&VolumeObject<'_>> for PersistentVolume {
    fn from(
        VolumeObject {
            metadata,
            spec,
            status,
            ..
        }: &VolumeObject,
    ) -> Self {
        Self {
            class: metadata
                .annotation(BETA_CLASS_ANNOTATION)
                .unwrap_or(&spec.class)
                .into(),
            capacity: spec.capacity.storage.clone(),
            access_modes: spec.access_modes.to_strings().into(),
            is_block: spec.volume_mode == "Block",
            claim: spec
                .claim
                .present
                .then(|| format!("{}/{}", spec.claim.namespace, spec.claim.name).into()),
            released: status.phase == "Released" && !spec.claim.uid.is_empty(),
        }
    }
}

impl Record for PersistentVolume {
    fn tags(&self, _namespace: &str) -> Vec<Tag> {
        vec![tag("", "class", &self.class)]
    }
}
