//! The two routes that the API server calls.

use crate::engine::Phase;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Mutate,
    Validate,
}

impl Route {
    pub const ALL: [Route; 2] = [Route::Mutate, Route::Validate];

    pub fn name(self) -> &'static str {
        match self {
            Route::Mutate => "mutate",
            Route::Validate => "validate",
        }
    }

    pub fn phase(self) -> Phase {
        match self {
            Route::Mutate => Phase::Mutate,
            Route::Validate => Phase::Validate,
        }
    }
}
