//! What a Rule's Rego can read, as far as its source shows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::expression::FieldMask;
use crate::model::apis::group_of;

/// What the whole of a Rule's Rego reads.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Reads {
    /// One for each definition of `violation`, in the order of the source.
    pub checks: Vec<Check>,
    /// The kinds that it reads in `data.inventory`.
    pub kinds: BTreeSet<InventoryKind>,
    /// The fields that it reads of the objects in `data.inventory`.
    pub inventory_fields: FieldMask,
}

/// One definition of `violation`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Check {
    pub line: usize,
    /// The fields of `input.review` on which its violations depend.
    pub review: FieldMask,
    /// The kinds and the API versions of the objects in which it can find a violation. Each is
    /// `None` if the source shows no such limit.
    pub kinds: Option<BTreeSet<String>>,
    pub api_versions: Option<BTreeSet<String>>,
}

/// A kind in `data.inventory`. A part is `None` if the source does not spell it out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct InventoryKind {
    pub api_version: Option<String>,
    pub kind: Option<String>,
}

impl Reads {
    /// Stands in while no worker can compile the source.
    pub(super) fn everything() -> Self {
        let review = FieldMask::whole().clone();
        Self {
            checks: vec![Check {
                line: 1,
                review,
                ..Check::default()
            }],
            kinds: BTreeSet::new(),
            inventory_fields: FieldMask::whole().clone(),
        }
    }

    /// The other version in which the source asks for this kind, if it would therefore never find
    /// an object of this `apiVersion`.
    pub fn other_version(&self, api_version: &str, kind: &str) -> Option<&str> {
        let of_kind = self
            .kinds
            .iter()
            .filter(|it| it.kind.as_ref().is_none_or(|own| own == kind));
        let versions = of_kind.map(|it| it.api_version.as_deref());
        if versions
            .clone()
            .any(|it| it.is_none_or(|own| own == api_version))
        {
            return None;
        }
        versions
            .flatten()
            .find(|it| group_of(it) == group_of(api_version))
    }

    /// The kinds in which any check can find a violation. `None` if that may be any kind.
    pub fn checked_kinds(&self) -> Option<BTreeSet<&str>> {
        let of_checks = self
            .checks
            .iter()
            .map(|it| it.kinds.as_ref())
            .collect::<Option<Vec<_>>>()?;
        Some(
            of_checks
                .into_iter()
                .flatten()
                .map(String::as_str)
                .collect(),
        )
    }

    /// Whether any check can find a violation in an object of this kind and version.
    pub fn can_check(&self, api_version: &str, kind: &str) -> bool {
        let has =
            |all: &Option<BTreeSet<String>>, one| all.as_ref().is_none_or(|it| it.contains(one));
        (self.checks.iter()).any(|it| has(&it.kinds, kind) && has(&it.api_versions, api_version))
    }
}

impl Check {
    /// Whether its violations depend on `userInfo`.
    pub fn reads_requester(&self) -> bool {
        self.review.of_field("userInfo").is_some()
    }
}
