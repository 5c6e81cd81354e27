//! The cost budget, which limits the time and memory of an expression. A unit is about one step of
//! evaluation, or 16 bytes read or allocated.

use std::cell::Cell;

use super::failure::Failure;
use crate::model::work;

/// The most units that one run of one expression may use.
pub const FOR_AN_EXPRESSION: u64 = 2_000_000;
/// The most units that all the expressions of one Rule or policy may use on one object.
pub const FOR_AN_EVALUATION: u64 = 5_000_000;
/// The cost of the memory for one item in a list or map.
pub const PER_ITEM: u64 = 4;

/// The units that an evaluation still gets once a shared budget is spent, so that a costly Rule
/// cannot keep ordinary Rules from running.
const GUARANTEED_SHARE: u64 = 10_000;

/// The units that several evaluations may use together.
pub struct SharedBudget(Cell<u64>);

impl SharedBudget {
    /// A budget with room for this many evaluations of the highest cost.
    pub fn for_evaluations(count: u64) -> Self {
        Self(Cell::new(count * FOR_AN_EVALUATION))
    }

    /// Takes the units for some work outside an expression, or fails if they are not left.
    pub fn charge(&self, units: u64) -> Result<(), String> {
        if units > self.share() {
            return Err(Failure::OverBudget.message());
        }
        work::count(units);
        self.spend(units);
        Ok(())
    }

    /// The units that the next evaluation may use.
    pub fn share(&self) -> u64 {
        self.0.get().clamp(GUARANTEED_SHARE, FOR_AN_EVALUATION)
    }

    /// Subtracts the units that an evaluation has used.
    pub fn spend(&self, units: u64) {
        self.0.set(self.0.get().saturating_sub(units));
    }
}

/// The units that the running expression has left.
#[derive(Default)]
pub struct Budget(Cell<u64>);

impl Budget {
    /// Sets the units that are left, and returns how many were left before.
    pub fn replace(&self, units: u64) -> u64 {
        self.0.replace(units)
    }

    /// Takes some units. If too few are left, empties the budget and fails.
    pub fn charge(&self, units: u64) -> Result<(), Failure> {
        if units == 0 {
            return Ok(());
        }
        work::count(units.min(self.0.get()));
        let left = self.0.get().checked_sub(units);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or(Failure::OverBudget)
    }
}

/// The cost of reading or allocating this many bytes.
pub fn for_bytes(bytes: usize) -> u64 {
    bytes as u64 / 16
}

/// The cost of the memory for this many items in a list or map.
pub fn for_items(items: usize) -> u64 {
    (items as u64).saturating_mul(PER_ITEM)
}
