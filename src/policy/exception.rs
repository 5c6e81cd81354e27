//! Exceptions: what they say, and how they are checked when they load.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use wildmatch::WildMatch;

use super::image::ImageGlob;
use super::resource::{Catalog, check_rule_name, strict};
use super::selector::LabelSelector;
use super::spec::{Word, require};
use crate::model::kind::Kind;
use crate::model::labels::Selector;
use crate::model::path::Path;
use crate::model::rule::Nature;
use crate::model::view::FieldError;
use crate::model::words::{is_dns_label, is_dns_subdomain, nearest};

/// Excuses findings. It applies where all of its criteria match.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct ExceptionSpec {
    /// The namespaces where it applies, by name. This or namespaceSelector is required.
    namespaces: Option<Vec<String>>,
    /// The namespaces where it applies, by label. An empty selector means all.
    namespace_selector: Option<LabelSelector>,
    /// The rule ids or families that it excuses.
    rules: Vec<String>,
    /// Why it is needed.
    reason: String,
    /// Globs over normalised image references. They excuse a container's finding for that container only, and a
    /// pod's finding only if every regular and init container matches.
    images: Option<Vec<String>>,
    /// The kind of the object, or of the workload at the top of its controller chain.
    kinds: Option<Vec<String>>,
    /// The name of that object or workload. "*" stands for any characters.
    names: Option<Vec<String>>,
    /// The labels of the object, or of a workload's pod template.
    selector: Option<LabelSelector>,
    /// The name of the pod's service account.
    service_accounts: Option<Vec<String>>,
    /// The requester's user name.
    users: Option<Vec<String>>,
    /// One of the requester's groups.
    groups: Option<Vec<String>>,
    /// Excuse only these capabilities, host paths, host ports or sysctls.
    values: Option<Vec<Word>>,
    /// When it stops applying, such as 2027-06-30T00:00:00Z.
    expires: Option<String>,
}

/// An empty list is a criterion that was left out.
#[derive(Debug)]
pub struct Exception {
    pub name: String,
    pub reason: String,
    pub expires: Option<Timestamp>,
    pub rules: Vec<String>,
    pub namespaces: Vec<String>,
    pub namespace_selector: Selector,
    pub images: Vec<ImageGlob>,
    pub kinds: Vec<String>,
    pub names: Vec<WildMatch>,
    pub selector: Selector,
    pub service_accounts: Vec<String>,
    pub users: Vec<String>,
    pub groups: Vec<String>,
    pub values: Vec<String>,
}

impl Exception {
    /// How long before its expiry each use draws a warning.
    pub const NOTICE: jiff::SignedDuration = jiff::SignedDuration::from_hours(14 * 24);

    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }

    pub fn expires_soon(&self, now: Timestamp) -> bool {
        self.expires
            .is_some_and(|expires| expires.duration_since(now) <= Self::NOTICE)
    }

    pub(super) fn parse(name: &str, written: &Value, catalog: Catalog) -> Result<Self, FieldError> {
        refuse_blanks(written, Path::from("spec"))?;
        let spec: ExceptionSpec = strict(written)?;
        let scoped = spec.namespaces.is_some() || spec.namespace_selector.is_some();
        require(
            scoped,
            "spec",
            "set namespaces or namespaceSelector; `namespaceSelector: {}` means all namespaces",
        )?;
        require(
            !spec.reason.trim().is_empty(),
            "spec.reason",
            "say why the Exception is needed",
        )?;
        for (index, rule) in spec.rules.iter().enumerate() {
            check_rule_name(rule, catalog, Path::from("spec.rules").index(index))?;
        }
        let mut covered = catalog
            .iter()
            .filter(|rule| spec.rules.iter().any(|name| rule.answers_to(name)));
        let values_apply =
            spec.values.is_none() || covered.any(|rule| rule.nature == Nature::CheckValues);
        require(
            values_apply,
            "spec.values",
            "none of the rules is about capabilities, host paths, host ports or sysctls",
        )?;

        let selector = |selector: Option<LabelSelector>, field| {
            selector.map_or(Ok(Selector::default()), |selector| selector.compile(field))
        };
        let images = each(spec.images, "spec.images", "an image reference", |image| {
            !image.contains(char::is_whitespace)
        })?;
        let names = each(spec.names, "spec.names", "a name", |name| {
            !name.contains(['/', ' '])
        })?;
        let expires = spec.expires.map(|text| {
            let cause =
                format!("{text:?} is not a time with its zone, such as 2027-06-30T00:00:00Z");
            text.parse()
                .map_err(|_| FieldError::new("spec.expires", cause))
        });
        Ok(Self {
            name: name.to_owned(),
            reason: spec.reason,
            expires: expires.transpose()?,
            rules: spec.rules,
            namespaces: each(
                spec.namespaces,
                "spec.namespaces",
                "a namespace's name",
                is_dns_label,
            )?,
            namespace_selector: selector(spec.namespace_selector, "spec.namespaceSelector")?,
            images: images
                .iter()
                .map(|pattern| ImageGlob::new(pattern))
                .collect(),
            kinds: checked_kinds(spec.kinds.unwrap_or_default())?,
            names: names
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
            selector: selector(spec.selector, "spec.selector")?,
            service_accounts: each(
                spec.service_accounts,
                "spec.serviceAccounts",
                "an account's name",
                is_dns_subdomain,
            )?,
            users: each(spec.users, "spec.users", "a user's name", |_| true)?,
            groups: each(spec.groups, "spec.groups", "a group's name", |_| true)?,
            values: spec
                .values
                .into_iter()
                .flatten()
                .map(|word| word.0)
                .collect(),
        })
    }
}

/// A criterion that was left blank would match everything, which its author hardly meant.
fn refuse_blanks(value: &Value, path: Path) -> Result<(), FieldError> {
    for (key, child) in value.as_object().into_iter().flatten() {
        let path = path.clone().key(key.clone());
        let blank = child.is_null() || child.as_array().is_some_and(Vec::is_empty);
        require(
            !blank,
            path.clone(),
            "is empty; fill it in, or remove it to match everything",
        )?;
        refuse_blanks(child, path)?;
    }
    Ok(())
}

fn each(
    items: Option<Vec<String>>,
    field: &'static str,
    what: &str,
    is_valid: impl Fn(&str) -> bool,
) -> Result<Vec<String>, FieldError> {
    let items = items.unwrap_or_default();
    match items
        .iter()
        .position(|item| item.is_empty() || !is_valid(item))
    {
        Some(index) => Err(FieldError::new(
            Path::from(field).index(index),
            format!("{:?} is not {what}", items[index]),
        )),
        None => Ok(items),
    }
}

/// An operator's kind can head a controller chain, so only a near miss of a known kind is an error.
fn checked_kinds(kinds: Vec<String>) -> Result<Vec<String>, FieldError> {
    for (index, kind) in kinds
        .iter()
        .enumerate()
        .filter(|(_, kind)| Kind::named(kind).is_none())
    {
        let is_kind =
            kind.starts_with(char::is_uppercase) && kind.chars().all(char::is_alphanumeric);
        let near = nearest(kind, Kind::ALL.iter().map(|kind| kind.name()));
        if let Some((known, _)) = near.filter(|(_, distance)| *distance <= 1 || !is_kind) {
            let cause = format!("unknown kind {kind:?}; did you mean {known:?}?");
            return Err(FieldError::new(
                Path::from("spec.kinds").index(index),
                cause,
            ));
        }
    }
    Ok(kinds)
}
