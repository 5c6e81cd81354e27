//! What is wrong with a Corefile, and where.

use std::collections::HashMap;

use super::lexer::{Place, Token};
use super::release::Releases;
use crate::model::work;

/// More faults of one sort in one file tell nobody anything.
const MOST_ALIKE: usize = 1000;
/// A fix may take a search for the nearest name.
const STEPS_FOR_A_FAULT: u64 = 500;

/// A mistake that stops CoreDNS from starting, or may.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub place: Place,
    /// The earlier word that this one repeats.
    pub clashes_with: Option<Place>,
    pub message: String,
    pub fix: String,
    /// The releases that refuse it.
    pub releases: Releases,
    pub doubt: Option<Doubt>,
}

/// What could make a fault right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// A release that is newer than those known.
    NewerRelease,
    /// A build with other plugins.
    CustomBuild,
    /// A file that we cannot see, or that may yet be mounted.
    UnseenFile,
}

/// The faults of a Corefile, up to a number of each sort that could be weighed differently.
#[derive(Default)]
pub(super) struct Faults {
    pub kept: Vec<Fault>,
    /// By file, releases and doubt.
    counts: HashMap<(Option<usize>, Releases, Option<Doubt>), usize>,
}

impl Faults {
    pub fn push(&mut self, fault: Fault) {
        work::count(STEPS_FOR_A_FAULT);
        let sort = (fault.place.file, fault.releases, fault.doubt);
        let count = self.counts.entry(sort).or_default();
        *count += 1;
        if *count <= MOST_ALIKE {
            self.kept.push(fault);
        }
    }

    pub fn extend(&mut self, faults: impl IntoIterator<Item = Fault>) {
        faults.into_iter().for_each(|fault| self.push(fault));
    }
}

/// What a check gives.
pub(super) type Checked = Result<(), Fault>;

impl Fault {
    /// A fault that every release refuses, on the line of `token`.
    pub(super) fn at(token: &Token, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            place: token.place,
            clashes_with: None,
            message: message.into(),
            fix: fix.into(),
            releases: Releases::ALL,
            doubt: None,
        }
    }

    pub(super) fn unless(self, doubt: impl Into<Option<Doubt>>) -> Self {
        Self {
            doubt: doubt.into(),
            ..self
        }
    }

    pub(super) fn repeating(self, earlier: &Token) -> Self {
        Self {
            clashes_with: Some(earlier.place),
            ..self
        }
    }

    pub(super) fn only_in(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }
}
