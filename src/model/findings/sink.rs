//! Where violations go. They are passed on one at a time, since an object can have very many.

use std::collections::HashSet;

use super::rule::RuleRef;
use super::violation::{Leniency, Violation};

/// Takes each violation as it is found: to keep it, to count it, or to amend it and pass it on.
pub trait Sink {
    fn add(&mut self, violation: Violation);
}

impl Sink for Vec<Violation> {
    fn add(&mut self, violation: Violation) {
        self.push(violation);
    }
}

impl<F: FnMut(Violation)> Sink for F {
    fn add(&mut self, violation: Violation) {
        self(violation);
    }
}

/// The violations of an object as it was before an update, by no more than tells them apart.
#[derive(Default)]
pub struct Existing(HashSet<(RuleRef, String)>);

impl Sink for Existing {
    fn add(&mut self, violation: Violation) {
        self.0.insert(identity(&violation));
    }
}

impl Existing {
    /// Marks a violation that is among them.
    pub fn spare(&self, violation: &mut Violation) {
        let was_there = !self.0.is_empty() && self.0.contains(&identity(violation));
        violation.lenient_if(was_there, Leniency::AlreadyThere);
    }
}

fn identity(violation: &Violation) -> (RuleRef, String) {
    let within_rule = violation
        .identity
        .clone()
        .unwrap_or_else(|| violation.path.to_string());
    (violation.rule.clone(), within_rule)
}
