//! Puts the statements of a body into an order in which each variable has a value before it is
//! read. A reference with a free variable becomes a loop, and a unification becomes assignments and
//! comparisons.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use super::tree::{Body, Form, Operator, Statement, Term, Variable, Variables};
use crate::rego::source::{Mistake, Place};

/// Orders a body and the comprehensions in it. The variables in `bound` have values already.
pub fn order(
    body: &mut Body,
    bound: BTreeSet<Variable>,
    variables: &mut Variables,
) -> Result<(), Mistake> {
    let own = body.terms().flat_map(|it| it.variables(false));
    let mut ordering = Ordering {
        shared: own.chain(bound.iter().copied()).collect(),
        bound,
        variables,
        ordered: Vec::new(),
        place: body.place,
    };
    ordering.add_all(take(&mut body.statements))?;
    if !body.value.is_plain() || !ordering.is_known(&body.value) {
        let value = replace(&mut body.value, ordering.variables.temporary());
        ordering.add_all(vec![
            Form::Unify.of([body.value.clone(), value], body.place),
        ])?;
    }
    let Ordering {
        shared, ordered, ..
    } = ordering;
    body.statements = ordered;
    let mut terms = body.statements.iter_mut().flat_map(|it| &mut it.terms);
    terms.try_for_each(|term| order_within(term, &shared, variables))
}

fn order_within(
    term: &mut Term,
    shared: &BTreeSet<Variable>,
    variables: &mut Variables,
) -> Result<(), Mistake> {
    if let Operator::ArrayOf(body) | Operator::SetOf(body) = &mut term.operator {
        order(body, shared.clone(), variables)?;
    }
    (term.operands.iter_mut()).try_for_each(|it| order_within(it, shared, variables))
}

struct Ordering<'a> {
    /// The variables of this body and of those around it. A comprehension waits for these, and
    /// gives its other variables values of its own.
    shared: BTreeSet<Variable>,
    bound: BTreeSet<Variable>,
    variables: &'a mut Variables,
    ordered: Vec<Statement>,
    /// The place of the statement that is being added.
    place: Place,
}

impl Ordering<'_> {
    /// Like OPA, this goes through the statements again and again, and takes each that can run.
    fn add_all(&mut self, mut waiting: Vec<Statement>) -> Result<(), Mistake> {
        loop {
            let count = waiting.len();
            waiting.retain(|statement| !self.try_to(|it| it.add(statement.clone())));
            match waiting.first() {
                None => return Ok(()),
                Some(first) if waiting.len() == count => return Err(self.unsafe_variable(first)),
                Some(_) => {}
            }
        }
    }

    /// Runs `add`, and takes back what it has added if it fails.
    fn try_to(&mut self, add: impl FnOnce(&mut Self) -> bool) -> bool {
        let (bound, length) = (self.bound.clone(), self.ordered.len());
        let is_added = add(self);
        if !is_added {
            self.bound = bound;
            self.ordered.truncate(length);
        }
        is_added
    }

    fn add(&mut self, mut statement: Statement) -> bool {
        self.place = statement.place;
        match (statement.form, &mut statement.terms[..]) {
            (Form::Unify, [left, right]) => return self.unify(vec![(left.clone(), right.clone())]),
            (Form::Each, [key, value, collection]) => {
                self.add_loops(&mut [collection]);
                return self.is_known(collection) && {
                    let [own_key, own_value] = self.add_loop(collection.clone());
                    self.unify(vec![(key.clone(), own_key), (value.clone(), own_value)])
                };
            }
            (Form::Test, [term]) => self.add_loops(&mut [term]),
            _ => {}
        }
        let can_run = statement.terms.iter().all(|it| self.is_known(it));
        self.ordered.push(statement);
        can_run
    }

    /// Unifies each pair, in an order that allows it.
    fn unify(&mut self, mut pairs: Vec<(Term, Term)>) -> bool {
        loop {
            let count = pairs.len();
            pairs.retain(|(left, right)| {
                !self.try_to(|it| it.unify_pair(left.clone(), right.clone()))
            });
            if pairs.is_empty() || pairs.len() == count {
                return pairs.is_empty();
            }
        }
    }

    fn unify_pair(&mut self, mut left: Term, mut right: Term) -> bool {
        self.add_loops(&mut [&mut left, &mut right]);
        match (self.is_known(&left), self.is_known(&right)) {
            (true, true) => {
                self.push(Form::Test, [Term::call("equal", [left, right])]);
                true
            }
            (false, true) => self.take_apart(right, left),
            (true, false) => self.take_apart(left, right),
            (false, false) => pairs_of(left, right).is_some_and(|pairs| self.unify(pairs)),
        }
    }

    /// Gives the free variables of a pattern the parts of a known value.
    fn take_apart(&mut self, value: Term, pattern: Term) -> bool {
        let (shape, parts): (_, Vec<_>) = match pattern.operator {
            Operator::Variable(variable) => {
                self.bound.insert(variable);
                self.push(Form::Bind, [pattern, value]);
                return true;
            }
            Operator::Array => (
                "array",
                (0_usize..)
                    .map(Term::literal)
                    .zip(pattern.operands)
                    .collect(),
            ),
            Operator::Object => ("object", entries(pattern).collect()),
            _ => return false,
        };
        let whole = self.new_variable();
        self.push(Form::Bind, [whole.clone(), value]);
        let expected = [
            whole.clone(),
            Term::literal(shape),
            Term::literal(parts.len()),
        ];
        self.push(Form::Test, [Term::call("internal.has_shape", expected)]);
        let are_keys_known = parts.iter().all(|(key, _)| self.is_known(key));
        let pairs = parts
            .into_iter()
            .map(|(key, part)| (part, whole.clone().index(key)));
        are_keys_known && self.unify(pairs.collect())
    }

    /// Turns each reference with a free key into a loop, and leaves the loop's value in its place.
    fn add_loops(&mut self, terms: &mut [&mut Term]) {
        // One loop can give another the variable that it needs, wherever the two stand.
        while terms.iter_mut().any(|term| self.add_first_loop(term)) {}
    }

    fn add_first_loop(&mut self, term: &mut Term) -> bool {
        if term.operands.iter_mut().any(|it| self.add_first_loop(it)) {
            return true;
        }
        let (Operator::Index, [holder, key]) = (&term.operator, &term.operands[..]) else {
            return false;
        };
        if !self.is_known(holder) || self.is_known(key) {
            return false;
        }
        let (holder, key) = (holder.clone(), key.clone());
        self.try_to(|it| {
            let [own_key, value] = it.add_loop(holder);
            let is_pattern = it.take_apart(own_key, key);
            if is_pattern {
                *term = value;
            }
            is_pattern
        })
    }

    /// Adds a loop, and returns its key and its value.
    fn add_loop(&mut self, collection: Term) -> [Term; 2] {
        let [key, value] = [self.new_variable(), self.new_variable()];
        self.push(Form::Each, [key.clone(), value.clone(), collection]);
        [key, value]
    }

    fn new_variable(&mut self) -> Term {
        let variable = self.variables.add("");
        self.bound.insert(variable);
        Term::variable(variable)
    }

    fn push(&mut self, form: Form, terms: impl Into<Vec<Term>>) {
        self.ordered.push(form.of(terms, self.place));
    }

    /// The variables that a term needs, and that have no value yet.
    fn free_in(&self, term: &Term) -> impl Iterator<Item = Variable> {
        let (direct, all) = (term.variables(false), term.variables(true).into_iter());
        let needed = all.filter(move |it| direct.contains(it) || self.shared.contains(it));
        needed.filter(|it| !self.bound.contains(it))
    }

    fn is_known(&self, term: &Term) -> bool {
        self.free_in(term).next().is_none()
    }

    fn unsafe_variable(&self, statement: &Statement) -> Mistake {
        let free = statement.terms.iter().rev().flat_map(|it| self.free_in(it));
        let names = Vec::from_iter(free.map(|it| self.variables.name(it)));
        let name = names
            .iter()
            .find(|it| !["", "_"].contains(it))
            .unwrap_or(&"_");
        statement.place.mistake(format!(
            "the variable {name} is unsafe: nothing gives it a value"
        ))
    }
}

fn entries(object: Term) -> impl Iterator<Item = (Term, Term)> {
    let mut parts = object.operands.into_iter();
    std::iter::from_fn(move || parts.next().zip(parts.next()))
}

/// The matching parts of two arrays, or of two objects with the same literal keys.
fn pairs_of(left: Term, right: Term) -> Option<Vec<(Term, Term)>> {
    match (&left.operator, &right.operator) {
        _ if left.operands.len() != right.operands.len() => None,
        (Operator::Array, Operator::Array) => {
            Some(left.operands.into_iter().zip(right.operands).collect())
        }
        (Operator::Object, Operator::Object) => {
            let others = Vec::from_iter(entries(right));
            let pair = |(key, value): (Term, Term)| {
                let key = key.as_literal()?;
                let (_, other) = others.iter().find(|it| it.0.as_literal() == Some(key))?;
                Some((value, other.clone()))
            };
            entries(left).map(pair).collect()
        }
        _ => None,
    }
}
