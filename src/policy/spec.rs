//! The `spec` of a Policy. Doc comments on fields are what `kubectl explain` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::level::{Level, Version};
use super::resource::{Catalog, check_rule_name};
use super::selector::LabelSelector;
use crate::model::claim::AccessMode;
use crate::model::path::Path;
use crate::model::quantity::Quantity;
use crate::model::rule::Action;
use crate::model::view::FieldError;
use crate::model::words::is_dns_subdomain;

/// Settings for the namespaces that it selects. Matching Policies are laid over the built-in one by rising priority,
/// then by name.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct PolicySpec {
    /// The namespaces that this Policy applies to. Absent selects all.
    pub namespace_selector: Option<LabelSelector>,
    /// A Policy with a higher priority overrides one with a lower. Default 0.
    pub priority: Option<i32>,
    /// A cap on every rule's action.
    pub mode: Option<Mode>,
    /// Actions by rule id or family. The id wins.
    pub rules: Option<BTreeMap<String, Action>>,
    /// The Pod Security Standards.
    #[serde(default)]
    pub pod_security: PodSecurity,
    /// PodSecurityPolicies.
    #[serde(default)]
    pub pod_security_policy: PodSecurityPolicy,
    /// PodDisruptionBudgets.
    #[serde(default)]
    pub disruption_budgets: DisruptionBudgets,
    /// PersistentVolumeClaims.
    #[serde(default)]
    pub storage: Storage,
    /// Pods' resolver settings.
    #[serde(default)]
    pub dns: Dns,
    /// The DNS server.
    #[serde(default, rename = "coreDNS")]
    pub core_dns: super::coredns::CoreDns,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub enum Mode {
    Enforce,
    Warn,
    Audit,
}

impl From<Mode> for Action {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Enforce => Action::Enforce,
            Mode::Warn => Action::Warn,
            Mode::Audit => Action::Audit,
        }
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct PodSecurity {
    /// The level that pods must meet. Built in: baseline.
    pub enforce: Option<Level>,
    /// A level whose violations draw a warning.
    pub warn: Option<Level>,
    /// A level whose violations are only recorded.
    pub audit: Option<Level>,
    /// The version of those levels: latest, or a release such as v1.34.
    pub version: Option<Version>,
    /// Fill in the unset fields that the restricted level asks for, on new pods.
    pub harden: Option<bool>,
    /// A cap on the action for a workload whose pods would be denied. Use Warn where another webhook repairs pods.
    pub workloads: Option<Action>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct PodSecurityPolicy {
    /// Judge pods by PodSecurityPolicies. Built in: false.
    pub enabled: Option<bool>,
    /// Policies that every pod here may use without an RBAC grant. "*" stands for all.
    #[serde(rename = "use")]
    pub usable: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct DisruptionBudgets {
    /// The value to give new budgets that leave this field unset. Built in: none.
    pub unhealthy_pod_eviction_policy: Option<UnhealthyPolicy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum UnhealthyPolicy {
    AlwaysAllow,
    IfHealthyBudget,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct Storage {
    /// Values for new claims that leave them unset.
    #[serde(default)]
    pub defaults: StorageDefaults,
    /// The classes that a claim may name. An absent class passes; "" must be listed. Built in: any.
    pub allowed_classes: Option<Vec<String>>,
    /// By class, the access modes that a claim may ask for. A class that is not listed allows any.
    pub allowed_access_modes: Option<BTreeMap<String, Vec<AccessMode>>>,
    /// The smallest size that a new claim may request.
    pub min_size: Option<Quantity>,
    /// The largest size that a claim may request, when it is created or grown.
    pub max_size: Option<Quantity>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct StorageDefaults {
    /// The class. It replaces one that the cluster's default filled in, never one that the user typed.
    pub storage_class_name: Option<String>,
    /// The access modes. Built in: ReadWriteOnce.
    pub access_modes: Option<Vec<AccessMode>>,
    /// The size, for a claim with neither a request nor a limit.
    pub size: Option<Quantity>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct Dns {
    /// The ndots option for new pods, from 0 to 15. Built in: 4. Lower values break some in-cluster names on musl.
    pub ndots: Option<u8>,
    /// Other resolver options for new pods. The list replaces the built-in one, which is single-request-reopen.
    pub options: Option<Vec<DnsOption>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct DnsOption {
    /// The option's name in resolv.conf.
    pub name: String,
    /// Its value, if it takes one.
    pub value: Option<Word>,
}

/// A string that may be written as a bare integer.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Word(pub String);

impl TryFrom<serde_json::Value> for Word {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        match value {
            serde_json::Value::String(text) => Ok(Self(text)),
            _ if value.is_i64() => Ok(Self(value.to_string())),
            _ => Err(format!("expected a string or an integer, not {value}")),
        }
    }
}

impl JsonSchema for Word {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Word".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Quantity::json_schema(generator)
    }
}

pub(super) fn require(
    holds: bool,
    path: impl Into<Path>,
    cause: impl Into<String>,
) -> Result<(), FieldError> {
    if holds {
        Ok(())
    } else {
        Err(FieldError::new(path, cause))
    }
}

impl PolicySpec {
    pub(super) fn validate(&self, catalog: Catalog) -> Result<(), FieldError> {
        for name in self.rules.iter().flat_map(BTreeMap::keys) {
            check_rule_name(name, catalog, Path::from("spec.rules").key(name.clone()))?;
        }
        for (index, name) in self.pod_security_policy.usable.iter().flatten().enumerate() {
            let path = Path::from("spec.podSecurityPolicy.use").index(index);
            require(
                name == "*" || is_dns_subdomain(name),
                path,
                format!("{name:?} is neither a policy's name nor \"*\""),
            )?;
        }
        self.storage.validate()?;
        self.core_dns.validate()?;
        self.dns.validate()
    }
}

impl Storage {
    fn validate(&self) -> Result<(), FieldError> {
        let StorageDefaults {
            storage_class_name,
            access_modes,
            size,
        } = &self.defaults;
        let sizes = [
            ("minSize", &self.min_size),
            ("defaults.size", size),
            ("maxSize", &self.max_size),
        ];
        let mut smaller: Option<(&str, &Quantity)> = None;
        for (field, size) in sizes
            .into_iter()
            .filter_map(|(field, size)| Some((field, size.as_ref()?)))
        {
            let path = || Path::from("spec.storage").join(field);
            let is_size = size.is_positive() && !size.as_str().ends_with(['m', 'u', 'n']);
            require(
                is_size,
                path(),
                format!("{size} is not a size in bytes; write it like 500Mi or 10Gi"),
            )?;
            if let Some((other, lower)) = smaller.replace((field, size)) {
                require(
                    lower <= size,
                    path(),
                    format!("{size} is less than {other}, {lower}"),
                )?;
            }
        }
        let is_class = |class: &String| class.is_empty() || is_dns_subdomain(class);
        if let Some(class) = self
            .allowed_classes
            .iter()
            .flatten()
            .find(|class| !is_class(class))
        {
            return Err(FieldError::new(
                "spec.storage.allowedClasses",
                format!("{class:?} is not a class name"),
            ));
        }
        if let Some(class) = storage_class_name {
            let path = "spec.storage.defaults.storageClassName";
            require(
                is_class(class),
                path,
                format!("{class:?} is not a class name"),
            )?;
            let allowed = self
                .allowed_classes
                .as_ref()
                .is_none_or(|allowed| allowed.contains(class));
            require(
                allowed,
                path,
                format!("{class:?} is not among allowedClasses"),
            )?;
        }
        let modes = access_modes.as_deref().unwrap_or_default();
        let valid = modes.len() == 1 || !modes.contains(&AccessMode::ReadWriteOncePod);
        require(
            valid,
            "spec.storage.defaults.accessModes",
            "ReadWriteOncePod must be the only mode",
        )
    }
}

impl Dns {
    fn validate(&self) -> Result<(), FieldError> {
        require(
            self.ndots.is_none_or(|ndots| ndots <= 15),
            "spec.dns.ndots",
            "resolvers accept 0 to 15",
        )?;
        let options = self.options.as_deref().unwrap_or_default();
        for (index, DnsOption { name, value }) in options.iter().enumerate() {
            let path = || Path::from("spec.dns.options").index(index);
            let is_word = |text: &str| {
                !text.is_empty()
                    && text
                        .bytes()
                        .all(|byte| byte.is_ascii_graphic() && byte != b':')
            };
            let valid = is_word(name) && value.as_ref().is_none_or(|value| is_word(&value.0));
            require(
                valid,
                path(),
                "write an option like {name: timeout, value: \"2\"}, without spaces or colons",
            )?;
            require(name != "ndots", path(), "set ndots in spec.dns.ndots")?;
            require(
                options[..index].iter().all(|other| other.name != *name),
                path(),
                format!("{name:?} is listed twice"),
            )?;
        }
        Ok(())
    }
}
