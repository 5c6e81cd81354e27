//! Reads one of Plimsoll's own objects. Files and custom resources take the same path.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::exception::Exception;
use super::psp::SecurityPolicy;
use super::selector::LabelSelector;
use super::spec::{PolicySpec, require};
use super::{API_VERSION, psp_validation};
use crate::model::kind::Kind;
use crate::model::labels::Selector;
use crate::model::metadata::AnyObject;
use crate::model::path::Path;
use crate::model::rule::Rule;
use crate::model::view::{FieldError, decode};
use crate::model::words::{is_dns_subdomain, nearest, unknown};

/// The rules that configuration may name.
pub type Catalog<'a> = &'a [&'static Rule];

#[derive(Clone, Debug)]
pub enum Resource {
    Policy(Arc<Policy>),
    Exception(Arc<Exception>),
    SecurityPolicy(Arc<SecurityPolicy>),
}

#[derive(Debug)]
pub struct Policy {
    pub name: Arc<str>,
    pub priority: i32,
    pub selector: Selector,
    /// The `spec` as written, for layering, or why it is invalid.
    pub layer: Result<Value, FieldError>,
}

impl Resource {
    pub fn parse(kind: Kind, json: &str, catalog: Catalog) -> Result<Self, FieldError> {
        let AnyObject {
            api_version,
            metadata,
            ..
        } = decode(json)?;
        let legacy = kind == Kind::PodSecurityPolicy
            && matches!(&*api_version, "policy/v1beta1" | "extensions/v1beta1");
        require(
            legacy || api_version == API_VERSION,
            "apiVersion",
            unknown("version", &api_version, [API_VERSION]),
        )?;
        let name = &*metadata.name;
        let cause = format!("{name:?} is not a name of lower-case letters, digits, '-' and '.'");
        require(is_dns_subdomain(name), "metadata.name", cause)?;

        let mut object: serde_json::Map<String, Value> = decode(json)?;
        let fields = ["apiVersion", "kind", "metadata", "spec", "status"];
        if let Some(key) = object.keys().find(|key| !fields.contains(&key.as_str())) {
            let is_slip = nearest(key, fields).is_some_and(|(_, distance)| distance <= 2);
            let cause = if is_slip {
                unknown("field", key, fields)
            } else {
                format!("unknown field {key:?}; should it be indented under spec?")
            };
            return Err(FieldError::new(Path::default().key(key.clone()), cause));
        }
        let mut written = object
            .remove("spec")
            .filter(|spec| !spec.is_null())
            .unwrap_or(Value::Object(Default::default()));
        require(written.is_object(), "spec", "expected a map")?;
        if kind == Kind::Exception {
            return Ok(Self::Exception(Arc::new(Exception::parse(
                name, &written, catalog,
            )?)));
        }
        drop_nulls(&mut written);
        if kind == Kind::PodSecurityPolicy {
            return Ok(Self::SecurityPolicy(Arc::new(psp_validation::parse(
                &metadata, &written,
            )?)));
        }
        let spec: PolicySpec = strict(&written)?;
        spec.validate(catalog)?;
        let selector = spec
            .namespace_selector
            .map(|selector| selector.compile("spec.namespaceSelector"))
            .transpose()?;
        let (priority, selector) = (spec.priority.unwrap_or(0), selector.unwrap_or_default());
        Ok(Self::Policy(Arc::new(Policy {
            name: name.into(),
            priority,
            selector,
            layer: Ok(written),
        })))
    }

    /// What an invalid stored object stands for. A Policy closes the namespaces that it selects, or all of them if
    /// its selector is unreadable too. The other kinds grant nothing.
    pub fn of_invalid(kind: Kind, name: &str, json: &str, error: FieldError) -> Option<Self> {
        let object: Value = decode(json).unwrap_or_default();
        let selector = strict::<LabelSelector>(&object["spec"]["namespaceSelector"])
            .and_then(|found| found.compile(""));
        let policy = Policy {
            name: name.into(),
            priority: 0,
            selector: selector.unwrap_or_default(),
            layer: Err(error),
        };
        (kind == Kind::Policy).then(|| Self::Policy(Arc::new(policy)))
    }

    /// Something that its author should know, though it is valid.
    pub fn warning(&self) -> Option<String> {
        let Self::SecurityPolicy(policy) = self else {
            return None;
        };
        let cause = policy.skipped.as_ref()?;
        Some(format!(
            "PodSecurityPolicy {:?} admits no pod: {cause}, so Kubernetes skipped it too",
            policy.name
        ))
    }
}

/// The API server reads null as absent.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, child| !child.is_null());
            // A selector that lost a label would select more than was meant.
            map.iter_mut()
                .filter(|(key, _)| *key != "matchLabels")
                .for_each(|(_, child)| drop_nulls(child));
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Decodes a `spec`, naming the nearest valid field or value for an unknown one.
pub(super) fn strict<T: DeserializeOwned>(spec: &Value) -> Result<T, FieldError> {
    serde_path_to_error::deserialize(spec).map_err(|error| {
        let complaint = error.inner().to_string();
        let FieldError { path, cause } = error.into();
        let suggestion = [("unknown field `", "field"), ("unknown variant `", "value")]
            .iter()
            .find_map(|(prefix, what)| {
                let (word, expected) = complaint
                    .strip_prefix(prefix)?
                    .rsplit_once("`, expected ")?;
                Some(unknown(what, word, expected.split('`').skip(1).step_by(2)))
            });
        FieldError::new(path.below(&"spec".into()), suggestion.unwrap_or(cause))
    })
}

pub fn check_rule_name(name: &str, catalog: Catalog, path: Path) -> Result<(), FieldError> {
    if catalog.iter().any(|rule| rule.answers_to(name)) {
        return Ok(());
    }
    let without_family = catalog
        .iter()
        .find(|rule| rule.id.split('/').nth(1) == Some(name));
    let names: BTreeSet<_> = match without_family {
        Some(rule) => [rule.id].into(),
        None => catalog
            .iter()
            .flat_map(|rule| [rule.id, rule.family()])
            .collect(),
    };
    Err(FieldError::new(path, unknown("rule", name, names)))
}
