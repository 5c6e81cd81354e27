//! Label selectors as configuration, where a mistake is an error and not an empty match.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::labels::{Labels, Operator, Requirement, Selector};
use crate::model::path::Path;
use crate::model::view::FieldError;
use crate::model::words::is_dns_subdomain;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct LabelSelector {
    /// Labels that must all be present with these values.
    match_labels: Option<BTreeMap<String, String>>,
    /// Requirements that must all hold.
    match_expressions: Option<Vec<LabelExpression>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
struct LabelExpression {
    /// The label's key.
    key: String,
    /// How the label relates to the values.
    operator: Operator,
    /// Needed for In and NotIn, and refused for the others.
    values: Option<Vec<String>>,
}

impl LabelSelector {
    pub fn compile(&self, field: &'static str) -> Result<Selector, FieldError> {
        let mut requirements = Vec::new();
        for (key, value) in self.match_labels.iter().flatten() {
            let path = Path::from(field).key("matchLabels").key(key.clone());
            requirements.push(checked(Requirement::equals(key, value), path)?);
        }
        for (
            index,
            LabelExpression {
                key,
                operator,
                values,
            },
        ) in self.match_expressions.iter().flatten().enumerate()
        {
            let values = values.clone().unwrap_or_default();
            let path = Path::from(field).key("matchExpressions").index(index);
            requirements.push(checked(
                Requirement {
                    key: key.clone(),
                    operator: *operator,
                    values,
                },
                path,
            )?);
        }
        Ok(Selector(requirements.into()))
    }
}

pub(super) fn checked(requirement: Requirement, path: Path) -> Result<Requirement, FieldError> {
    let Requirement {
        key,
        operator,
        values,
    } = &requirement;
    let is_value = |text: &str| {
        let edges = text
            .bytes()
            .take(1)
            .chain(text.bytes().last())
            .all(|byte| byte.is_ascii_alphanumeric());
        edges
            && text.len() <= 63
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let (prefix, name) = key.split_once('/').unwrap_or(("none", key));
    let cause = if name.is_empty() || !is_value(name) || !is_dns_subdomain(prefix) {
        format!("{key:?} is not a valid label key")
    } else if let Some(value) = values.iter().find(|value| !is_value(value)) {
        format!("{value:?} is not a valid label value, so it would never match")
    } else if matches!(operator, Operator::In | Operator::NotIn) == values.is_empty() {
        format!(
            "the operator {operator:?} {}",
            if values.is_empty() {
                "needs values"
            } else {
                "takes no values"
            }
        )
    } else {
        return Ok(requirement);
    };
    Err(FieldError::new(path, cause))
}

/// Items filed under one label that their selector requires, so that a request does not try them all.
pub(super) struct ByLabel<T> {
    filed: HashMap<String, HashMap<String, Vec<T>>>,
    unfiled: Vec<T>,
}

impl<T> Default for ByLabel<T> {
    fn default() -> Self {
        Self {
            filed: HashMap::new(),
            unfiled: Vec::new(),
        }
    }
}

impl<T> ByLabel<T> {
    pub fn insert(&mut self, selector: &Selector, item: T) {
        match selector.required_labels().next() {
            Some((key, value)) => self
                .filed
                .entry(key.to_owned())
                .or_default()
                .entry(value.to_owned())
                .or_default()
                .push(item),
            None => self.unfiled.push(item),
        }
    }

    /// Every item whose selector may match these labels.
    pub fn near<'a>(&'a self, labels: &Labels) -> impl Iterator<Item = &'a T> {
        labels
            .iter()
            .filter_map(|(key, value)| self.filed.get(key)?.get(value))
            .flatten()
            .chain(&self.unfiled)
    }
}
