//! Label selectors as configuration, where a mistake is an error and not an empty match.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{Checked, require};
use super::strict::decode_spec;
use crate::model::json::{FieldError, Path};
use crate::model::labels::{Labels, Operator, Requirement, Selector, is_label_key, is_label_value};

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct LabelSelector {
    /// Labels that must all be present with these values.
    match_labels: Option<BTreeMap<String, String>>,
    /// Requirements that must all hold.
    match_expressions: Option<Vec<LabelExpression>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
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
    /// `field` is where it was written.
    pub fn compile(self, field: &'static str) -> Result<Selector, FieldError> {
        let mut requirements = Vec::new();
        for (key, value) in self.match_labels.unwrap_or_default() {
            let requirement = Requirement::equals(&key, &value);
            check_requirement(&requirement, Path::from(field).key("matchLabels").key(key))?;
            requirements.push(requirement);
        }
        for (index, expression) in self.match_expressions.into_iter().flatten().enumerate() {
            let requirement = Requirement {
                key: expression.key,
                operator: expression.operator,
                values: expression.values.unwrap_or_default(),
            };
            check_requirement(
                &requirement,
                Path::from(field).key("matchExpressions").index(index),
            )?;
            requirements.push(requirement);
        }
        Ok(Selector(requirements.into()))
    }
}

/// Reads a selector that stands alone. Null selects all.
pub fn compile_selector(written: &Value) -> Result<Selector, FieldError> {
    let selector: Option<LabelSelector> = decode_spec(written)?;
    selector.unwrap_or_default().compile("")
}

pub(super) fn check_requirement(requirement: &Requirement, path: Path) -> Checked {
    let Requirement {
        key,
        operator,
        values,
    } = requirement;
    require(
        is_label_key(key),
        path.clone(),
        format!("{key:?} is not a valid label key"),
    )?;
    if let Some(value) = values.iter().find(|value| !is_label_value(value)) {
        let cause = format!("{value:?} is not a valid label value, so it would never match");
        return Err(FieldError::new(path, cause));
    }
    match operator {
        Operator::In | Operator::NotIn => require(
            !values.is_empty(),
            path,
            format!("the operator {operator:?} needs values"),
        ),
        Operator::Exists | Operator::DoesNotExist => require(
            values.is_empty(),
            path,
            format!("the operator {operator:?} takes no values"),
        ),
    }
}

/// Items filed under one label that their selector requires, so that a request does not try them
/// all.
pub(super) struct ByLabel<T> {
    /// By key, then by value.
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
        let Some((key, value)) = selector.required_labels().next() else {
            self.unfiled.push(item);
            return;
        };
        let by_value = self.filed.entry(key.to_owned()).or_default();
        by_value.entry(value.to_owned()).or_default().push(item);
    }

    /// Every item whose selector may match these labels.
    pub fn near<'a>(&'a self, labels: &Labels) -> impl Iterator<Item = &'a T> {
        let filed = labels
            .iter()
            .filter_map(|(key, value)| self.filed.get(key)?.get(value));
        filed.flatten().chain(&self.unfiled)
    }
}
