//! PodDisruptionBudgets.

use std::fmt;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::labels::{Selector, SelectorView};
use super::metadata::Metadata;
use super::path::Path;
use super::table::{Record, Tag, tag};
use super::view::{FieldError, Text, view};

view! {
    pub struct BudgetObject<'a> {
        api_version: Text<'a> = "apiVersion",
        metadata: Metadata<'a> = "metadata",
        spec: BudgetSpec<'a> = "spec",
    }

    pub struct BudgetSpec<'a> {
        min_available: Option<Amount> = "minAvailable",
        max_unavailable: Option<Amount> = "maxUnavailable",
        selector: SelectorView<'a> = "selector",
        unhealthy_policy: Text<'a> = "unhealthyPodEvictionPolicy",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Count(u32),
    Percent(u32),
}

impl Amount {
    /// Percentages round up for both fields, in integers: floating point would make 55% of 20 into 12.
    pub fn of(self, pods: u64) -> u64 {
        match self {
            Amount::Count(count) => count.into(),
            Amount::Percent(percent) => (u64::from(percent) * pods).div_ceil(100),
        }
    }

    pub fn is_exact(self, pods: u64) -> bool {
        !matches!(self, Amount::Percent(percent) if !(u64::from(percent) * pods).is_multiple_of(100))
    }
}

impl<'a> Deserialize<'a> for Amount {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let count = value
            .as_u64()
            .and_then(|count| count.try_into().ok())
            .map(Amount::Count);
        let digits = value
            .as_str()
            .and_then(|text| text.strip_suffix('%'))
            .filter(|text| !text.starts_with('+'));
        let percent = digits
            .and_then(|digits| digits.parse().ok())
            .filter(|&percent| percent <= 100);
        count.or(percent.map(Amount::Percent)).ok_or_else(|| {
            de::Error::custom(format!(
                "{value} is neither a count such as 1 nor a percentage from 0% to 100%"
            ))
        })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Amount::Count(count) => write!(formatter, "{count}"),
            Amount::Percent(percent) => write!(formatter, "{percent}%"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
    Neither,
}

impl Limit {
    /// Whether no replica count could allow an eviction.
    pub fn is_zero(self) -> bool {
        use Amount::{Count, Percent};
        matches!(
            self,
            Limit::Neither
                | Limit::MinAvailable(Percent(100))
                | Limit::MaxUnavailable(Count(0) | Percent(0))
        )
    }

    /// Whether the disruption controller must read the scale of every selected pod's owner.
    pub fn needs_scale(self) -> bool {
        matches!(
            self,
            Limit::MaxUnavailable(_) | Limit::MinAvailable(Amount::Percent(_))
        )
    }

    pub fn path(self) -> Path {
        Path::from(match self {
            Limit::MinAvailable(_) => "spec.minAvailable",
            Limit::MaxUnavailable(_) => "spec.maxUnavailable",
            Limit::Neither => "spec",
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Limit::MinAvailable(amount) => write!(formatter, "minAvailable: {amount}"),
            Limit::MaxUnavailable(amount) => write!(formatter, "maxUnavailable: {amount}"),
            Limit::Neither => formatter.write_str("neither minAvailable nor maxUnavailable"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    /// `None` selects no pods.
    pub selector: Option<Selector>,
    pub limit: Limit,
    pub evicts_unhealthy: bool,
    pub operator_owned: bool,
}

impl TryFrom<&BudgetObject<'_>> for Budget {
    type Error = FieldError;

    fn try_from(object: &BudgetObject) -> Result<Self, FieldError> {
        let spec = &object.spec;
        let limit = match (spec.min_available, spec.max_unavailable) {
            (Some(_), Some(_)) => {
                return Err(FieldError::new(
                    "spec",
                    "set minAvailable or maxUnavailable, not both",
                ));
            }
            (Some(amount), None) => Limit::MinAvailable(amount),
            (None, Some(amount)) => Limit::MaxUnavailable(amount),
            (None, None) => Limit::Neither,
        };
        // An empty selector means every pod in policy/v1, and meant none in policy/v1beta1.
        let selector = Some(Selector::from(&spec.selector)).filter(|selector| {
            spec.selector.present
                && !(selector.0.is_empty() && object.api_version == "policy/v1beta1")
        });
        let evicts_unhealthy = spec.unhealthy_policy == "AlwaysAllow";
        Ok(Self {
            selector,
            limit,
            evicts_unhealthy,
            operator_owned: !object.metadata.owners.is_empty(),
        })
    }
}

impl Budget {
    /// The tag of budgets that require no particular label.
    pub fn broad_tag(namespace: &str) -> Tag {
        tag(namespace, "", "")
    }
}

impl Record for Budget {
    const ANY_ONE_TAG: bool = true;

    fn tags(&self, namespace: &str) -> Vec<Tag> {
        let Some(selector) = &self.selector else {
            return Vec::new();
        };
        let tags: Vec<_> = selector
            .required_labels()
            .map(|(key, value)| tag(namespace, key, value))
            .collect();
        if tags.is_empty() {
            vec![Self::broad_tag(namespace)]
        } else {
            tags
        }
    }
}
