//! Where `not` applies. OPA computes the arguments of a negated call before the negation, so
//! `not f(input.absent)` is undefined, although `not input.absent == 1` is true.

use std::mem::replace;

use super::tree::{Form, Operator, Statement, Term, Variables};
use crate::rego::source::Place;

/// Takes the parts out of a negated term that are computed before the negation.
pub struct Lifter<'a> {
    pub variables: &'a mut Variables,
    /// Receives a statement for each part.
    pub before: &'a mut Vec<Statement>,
    pub place: Place,
}

impl Lifter<'_> {
    /// Leaves in `term` only what the negation applies to.
    pub fn lift_from(&mut self, term: &mut Term) {
        match term.operator {
            Operator::Function("equal") => term
                .operands
                .iter_mut()
                .for_each(|it| self.lift_from_reference(it)),
            Operator::Function(_) | Operator::Rule(_) => {
                term.operands.iter_mut().for_each(|it| self.lift(it))
            }
            _ => self.lift_from_reference(term),
        }
    }

    /// Lifts the keys of a reference, and all of any other term.
    fn lift_from_reference(&mut self, term: &mut Term) {
        match (&term.operator, &mut term.operands[..]) {
            (Operator::Index, [holder, key]) => {
                self.lift_from_reference(holder);
                self.lift(key);
            }
            (Operator::Root(_) | Operator::Rule(_) | Operator::Literal(_), []) => {}
            _ => self.lift(term),
        }
    }

    fn lift(&mut self, term: &mut Term) {
        if !term.is_plain() {
            let lifted = replace(term, self.variables.temporary());
            self.before
                .push(Form::Unify.of([term.clone(), lifted], self.place));
        }
    }
}
