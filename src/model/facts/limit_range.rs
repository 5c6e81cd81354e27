//! What LimitRanges give the containers that lack a request or a limit.

use std::collections::BTreeMap;

use super::store::Facts;
use super::table::Record;
use crate::model::json::{FieldError, List, Map, Text, view};
use crate::model::kind::Kind;
use crate::model::quantity::Quantity;
use crate::model::views::{Bound, Object};

view! {
    struct RangeObject<'a> {
        spec: RangeSpec<'a> = "spec",
    }

    struct RangeSpec<'a> {
        limits: List<Item<'a>> = "limits",
    }

    struct Item<'a> {
        kind: Text<'a> = "type",
        min: Map<'a, Option<Quantity>> = "min",
        max: Map<'a, Option<Quantity>> = "max",
        default_limit: Map<'a, Option<Quantity>> = "default",
        default_request: Map<'a, Option<Quantity>> = "defaultRequest",
    }
}

type Amounts = BTreeMap<Box<str>, Quantity>;

/// The defaults of a LimitRange, by resource.
#[derive(Clone)]
pub struct LimitRange {
    requests: Amounts,
    limits: Amounts,
}

impl Record for LimitRange {
    fn is_kept_of(kind: &Kind) -> bool {
        *kind == Kind::LimitRange
    }

    /// `None` for one that fills in nothing, as a malformed one does.
    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        let range: RangeObject = object.decode().unwrap_or_default();
        let mut items = range.spec.limits.iter();
        let Some(item) = items.find(|item| item.kind == "Container") else {
            return Ok(None);
        };
        // The API server completes a LimitRange like this, and a file has yet to be completed.
        let limits = first_of(&[&item.default_limit, &item.max]);
        let requests = first_of(&[
            &item.default_request,
            &item.default_limit,
            &item.max,
            &item.min,
        ]);
        Ok((!requests.is_empty()).then_some(Self { requests, limits }))
    }
}

/// Each resource's amount in the first of the maps that has one.
fn first_of(maps: &[&Map<Option<Quantity>>]) -> Amounts {
    let mut amounts = Amounts::new();
    for (resource, amount) in maps.iter().flat_map(|map| map.iter()) {
        if let Some(amount) = amount {
            amounts.entry(resource.into()).or_insert(amount.clone());
        }
    }
    amounts
}

impl Facts {
    /// The LimitRange that fills in this amount in a namespace, by name, and what it gives.
    pub fn limit_range_default(
        &self,
        namespace: &str,
        bound: Bound,
        resource: &str,
    ) -> Option<(&str, &Quantity)> {
        let mut ranges = self
            .table::<LimitRange>(&Kind::LimitRange)
            .within(namespace);
        ranges.find_map(|(name, range)| {
            let amounts = match bound {
                Bound::Request => &range.requests,
                Bound::Limit => &range.limits,
            };
            Some((name, amounts.get(resource)?))
        })
    }
}
