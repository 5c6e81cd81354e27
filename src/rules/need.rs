//! The facts that a family reads, and so what is watched, scanned and taken from files.

use std::any::TypeId;

use crate::model::facts::{Definition, Fact, Namespace, Record, Workload};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::Object;
use crate::policy::Config;

/// The consequence of a failed watch of what selects or sets the policy.
pub const LAST_STATE_STAYS: &str = "the last known state stays in force, if there is one";

/// That of any other.
pub const DENIES_NOTHING: &str = "rules that need it deny nothing";

/// What the engine reads whatever the family: labels select Policies, and owners lend Exceptions.
pub static COMMON: &[Need] = &[
    Need::of::<Namespace>().when_stale(LAST_STATE_STAYS),
    Need::of::<Workload>(),
    // Only files have these. A cluster sends its objects complete.
    Need::of::<Definition>().on_demand(),
];

/// One type of record, kept for every kind that has it.
pub struct Need {
    pub is_met_by: fn(&Kind) -> bool,
    pub read: fn(&Object, &str) -> Result<Option<Fact>, FieldError>,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "a test proves that each kind has one")
    )]
    pub record: TypeId,
    /// Whether `serve` keeps it current.
    pub is_watched: bool,
    /// Whether `audit` lists it.
    pub is_scanned: fn(&Config) -> bool,
    pub is_only_in_coredns_namespaces: bool,
    /// Whether a scan of one namespace needs the records of the others too.
    pub is_in_every_namespace: bool,
    /// What it means to an operator that a watch has failed.
    pub consequence: &'static str,
}

impl Need {
    /// Watched and scanned, in every namespace.
    pub const fn of<T: Record>() -> Self {
        Self {
            is_met_by: T::is_kept_of,
            read: Fact::read::<T>,
            record: TypeId::of::<T>(),
            is_watched: true,
            is_scanned: |_| true,
            is_only_in_coredns_namespaces: false,
            is_in_every_namespace: false,
            consequence: DENIES_NOTHING,
        }
    }

    /// For facts that only `check` and `audit` have.
    pub const fn unwatched(self) -> Self {
        Self {
            is_watched: false,
            ..self
        }
    }

    /// For facts that are read only while the `Terms` of some rule in force call for them.
    pub const fn on_demand(self) -> Self {
        self.unwatched().scanned_if(|_| false)
    }

    pub const fn scanned_if(self, is_scanned: fn(&Config) -> bool) -> Self {
        Self { is_scanned, ..self }
    }

    pub const fn only_in_coredns_namespaces(self) -> Self {
        Self {
            is_only_in_coredns_namespaces: true,
            ..self
        }
    }

    pub const fn in_every_namespace(self) -> Self {
        Self {
            is_in_every_namespace: true,
            ..self
        }
    }

    pub const fn when_stale(self, consequence: &'static str) -> Self {
        Self {
            consequence,
            ..self
        }
    }
}
