//! The `lookups` of a Rule: the other objects that its expressions can read.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::expression::{FieldMask, LOOKUPS};
use crate::model::apis;
use crate::model::facts::LookupSource;
use crate::model::json::{FieldError, Path};
use crate::model::words::{is_dns_label, is_dns_subdomain};
use crate::policy::fields::require;

/// Each lookup can cause a watch.
const MOST_LOOKUPS: usize = 16;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct LookupSpec {
    /// The API group of the resource. Default: "", the core group.
    #[serde(default)]
    api_group: String,
    /// The resource's name in the plural, such as configmaps.
    resource: String,
    /// The namespace to look in. Default: that of the object which is checked.
    namespace: Option<String>,
    /// Look in every namespace.
    #[serde(default)]
    all_namespaces: bool,
    /// The name of one object. The lookup is then that object or null, and not a list.
    name: Option<String>,
}

/// One compiled item of `lookups`.
#[derive(Debug)]
pub struct Lookup {
    pub name: String,
    pub source: LookupSource,
    pub is_of_all_namespaces: bool,
    /// The fields of each object that the Rule's expressions read.
    pub fields: Arc<FieldMask>,
}

/// What all Rules need of one source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Projection {
    /// The `fields` of each lookup.
    pub of_lookups: Vec<Arc<FieldMask>>,
    /// All of those fields together.
    pub fields: FieldMask,
}

/// Validates the lookups of a Rule. `seen` has what its expressions read, and `inventory` what its
/// Rego reads of each object.
pub fn compile(
    written: BTreeMap<String, LookupSpec>,
    seen: &FieldMask,
    inventory: Option<&FieldMask>,
) -> Result<Vec<Lookup>, FieldError> {
    let cause = format!("has more than {MOST_LOOKUPS} items");
    require(written.len() <= MOST_LOOKUPS, "spec.lookups", cause)?;
    let compile = |(name, spec): (String, LookupSpec)| {
        let place = Path::from("spec.lookups").key(name.clone());
        spec.validate().map_err(|error| error.below(&place))?;
        let read = seen.of_field(LOOKUPS).and_then(|it| it.of_field(&name));
        let fields = read.map(|it| {
            if spec.name.is_some() {
                it
            } else {
                it.of_items()
            }
        });
        let mut fields = fields.cloned().unwrap_or_default();
        if let Some(inventory) = inventory {
            fields.widen_by(inventory);
            // They give an object its place in the inventory.
            fields.field("apiVersion");
            fields.field("kind");
        }
        Ok(Lookup {
            fields: Arc::new(fields),
            name,
            is_of_all_namespaces: spec.all_namespaces,
            source: LookupSource {
                group: spec.api_group,
                plural: spec.resource,
                namespace: spec.namespace,
                name: spec.name,
            },
        })
    };
    written.into_iter().map(compile).collect()
}

impl LookupSpec {
    /// Each of the names goes into a URL or a field selector.
    fn validate(&self) -> Result<(), FieldError> {
        let (group, plural) = (&self.api_group, &self.resource);
        let cause = "is not an API group; write one such as apps, without a version";
        require(
            group.is_empty() || is_dns_subdomain(group),
            "apiGroup",
            cause,
        )?;
        let cause = "is not a resource; write its lower-case plural, such as configmaps";
        require(is_dns_label(plural), "resource", cause)?;
        if let Some(cause) = apis::unknown_resource(std::slice::from_ref(group), plural) {
            return Err(FieldError::new("resource", format!("names the {cause}")));
        }
        let is_namespace = self.namespace.as_deref().is_none_or(is_dns_label);
        require(is_namespace, "namespace", "is not the name of a namespace")?;
        let is_name = |it: &str| !it.is_empty() && !it.contains(['/', '%', ',', '=', '\\']);
        let cause = "is not the name of an object";
        require(self.name.as_deref().is_none_or(is_name), "name", cause)?;
        let is_narrowed = self.namespace.is_some() || self.name.is_some();
        let cause = "cannot be set together with namespace or name";
        require(!self.all_namespaces || !is_narrowed, "allNamespaces", cause)
    }
}

impl Projection {
    /// Adds the fields that a lookup reads.
    pub fn add(&mut self, lookup: &Lookup) {
        if !self.of_lookups.contains(&lookup.fields) {
            self.fields.widen_by(&lookup.fields);
            self.of_lookups.push(lookup.fields.clone());
        }
    }
}
