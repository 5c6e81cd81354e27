//! The routes that the API server calls.

use crate::engine::Phase;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Mutate,
    Validate,
    /// The verdict of `Validate` again, for outage mode's second entry.
    Confirm,
}

impl Route {
    /// Those that are logged and counted, and that warn.
    pub const REPORTED: [Route; 2] = [Route::Mutate, Route::Validate];

    pub fn is_reported(self) -> bool {
        Self::REPORTED.contains(&self)
    }

    pub fn name(self) -> &'static str {
        match self {
            Route::Mutate => "mutate",
            Route::Validate => "validate",
            Route::Confirm => "confirm",
        }
    }

    pub fn phase(self) -> Phase {
        match self {
            Route::Mutate => Phase::Mutate,
            Route::Validate | Route::Confirm => Phase::Validate,
        }
    }
}
