//! The CRDs among the input files. They give the plural, scope and schema of a kind, which a custom
//! resource itself does not state.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::store::Facts;
use super::table::Record;
use crate::model::json::{FieldError, List, Raw, Text, decode_value, view};
use crate::model::kind::{Kind, Scope};
use crate::model::schema::{self, Definition, Schema};
use crate::model::views::Object;

view! {
    struct CrdObject<'a> {
        spec: Spec<'a> = "spec",
    }

    struct Spec<'a> {
        group: Text<'a> = "group",
        names: Names<'a> = "names",
        scope: Text<'a> = "scope",
        versions: List<VersionView<'a>> = "versions",
    }

    struct Names<'a> {
        kind: Text<'a> = "kind",
        plural: Text<'a> = "plural",
    }

    struct VersionView<'a> {
        name: Text<'a> = "name",
        served: Option<bool> = "served",
        schema: Raw<'a> = "schema",
    }
}

/// What is remembered of a CRD: the kind that it defines, and the schema of each version.
#[derive(Clone)]
pub struct Crd {
    kind: Kind,
    versions: Arc<[Version]>,
    definition: Arc<OnceLock<Arc<Definition>>>,
}

struct Version {
    name: String,
    is_served: bool,
    written: Box<str>,
    /// Decoded when an expression first needs it. Most schemas are never needed.
    schema: OnceLock<Value>,
}

impl Record for Crd {
    fn is_kept_of(kind: &Kind) -> bool {
        kind.name() == "CustomResourceDefinition" && kind.group() == "apiextensions.k8s.io"
    }

    /// A malformed CRD is ignored, and is not an error.
    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        let Ok(CrdObject { spec, .. }) = object.decode() else {
            return Ok(None);
        };
        let kind = Kind::new(&spec.group, "", &spec.names.kind).refined(|crd| {
            crd.plural = spec.names.plural.to_string().into();
            crd.scope = match &*spec.scope {
                "Cluster" => Scope::Cluster,
                _ => Scope::Namespaced,
            };
        });
        let versions = spec.versions.iter().map(|version| Version {
            name: version.name.to_string(),
            is_served: version.served != Some(false),
            written: version.schema.map_or("null", |raw| raw.get()).into(),
            schema: OnceLock::new(),
        });
        let versions = versions.collect();
        Ok(Some(Self {
            kind,
            versions,
            definition: Arc::default(),
        }))
    }
}

impl Crd {
    /// A copy of `kind` with the plural and scope that this CRD declares.
    pub fn complete(&self, kind: &Kind) -> Kind {
        kind.refined(|crd| {
            crd.plural = self.kind.plural().to_owned().into();
            crd.scope = self.kind.scope();
        })
    }

    /// Each served version by itself and with the kind, as `example.com/v1` and
    /// `example.com/v1/Widget`.
    pub fn api_versions(&self) -> impl Iterator<Item = String> {
        let served = self.versions.iter().filter(|it| it.is_served);
        served.flat_map(|it| {
            let version = format!("{}/{}", self.kind.group(), it.name);
            [format!("{version}/{}", self.kind.name()), version]
        })
    }

    /// Whether the CRD lists this version.
    pub fn has_version(&self, name: &str) -> bool {
        self.versions.iter().any(|version| version.name == name)
    }

    /// The kind that the CRD defines, with the schema of each version.
    pub fn definition(&self) -> Arc<Definition> {
        let of_version = |version: &Version| {
            let schema = self.schema(&version.name).map_or(Schema::Any, Schema::read);
            (
                version.name.clone(),
                schema::as_root(&schema, self.kind.name()),
            )
        };
        let read = || {
            Arc::new(Definition {
                kind: self.kind.name().to_owned(),
                versions: self.versions.iter().map(of_version).collect(),
            })
        };
        self.definition.get_or_init(read).clone()
    }

    /// The `openAPIV3Schema` of one version.
    pub fn schema(&self, version: &str) -> Option<&Value> {
        let version = self.versions.iter().find(|it| it.name == version)?;
        let decode = || decode_value(&version.written).unwrap_or_default();
        version.schema.get_or_init(decode).get("openAPIV3Schema")
    }
}

impl Facts {
    fn crds(&self) -> impl Iterator<Item = &Crd> {
        let tables = self.tables::<Crd>();
        tables.flat_map(|(_, table)| table.iter().map(|(.., crd)| crd))
    }

    /// The kinds that the known CRDs define.
    pub fn defined_kinds(&self) -> impl Iterator<Item = &Kind> {
        self.crds().map(|crd| &crd.kind)
    }

    /// The `api_versions` of all the known CRDs.
    pub fn defined_api_versions(&self) -> impl Iterator<Item = String> {
        self.crds().flat_map(Crd::api_versions)
    }

    /// What the CRD of a resource defines, from the files or else from the cluster.
    pub fn definition_of(&self, group: &str, plural: &str) -> Option<Arc<Definition>> {
        let is_it = |crd: &&Crd| crd.kind.group() == group && crd.kind.plural() == plural;
        self.crds().find(is_it).map(Crd::definition).or_else(|| {
            let mut served = self.served.as_deref()?.iter();
            served.find(|it| it.is(group, plural))?.definition.clone()
        })
    }

    /// The CRD that defines a kind, if it is known.
    pub fn crd_of(&self, kind: &Kind) -> Option<&Crd> {
        self.crds().find(|crd| crd.kind == *kind)
    }
}
