//! Finds which parts of the review and of the inventory a program can observe, by following those
//! parts through its rules. A part that reaches an operation which is not modelled here is observed
//! whole.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use regorus::Value;

use super::demands;
use super::tree::{Body, Form, INPUT, INVENTORY, Operator, Rule, Shape, Term, Variable};
use crate::expression::FieldMask;
use crate::rego::reads::{Check, InventoryKind, Reads};

/// Beyond these limits, parts are observed whole.
const MOST_PARTS: usize = 64;
const LONGEST_PATH: usize = 24;

/// The keys from a root to one of its parts. `None` stands for any key or position.
type Path = Vec<Option<String>>;

/// What is known of a value.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Known {
    /// The parts that it may be, each with the number of collections that are around it.
    parts: BTreeSet<(usize, Path)>,
    /// Its text, if it is always the same string.
    text: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Observed {
    /// It is only passed through.
    OnTheWay,
    /// Its presence and type matter, and its value if it is a scalar.
    Presence,
    Whole,
}

type Scope = HashMap<Variable, Known>;

struct Survey<'a> {
    rules: &'a [Rule],
    observed: BTreeMap<Path, Observed>,
    /// The result of each rule for the arguments with which it has been surveyed.
    results: BTreeMap<(usize, Vec<Known>), Known>,
}

/// What the rules at these positions read.
pub fn reads(rules: &[Rule], checks: Range<usize>, parameters: &Value) -> Reads {
    let mut reads = Reads::default();
    for position in checks {
        let (observed, results) = Default::default();
        let mut survey = Survey {
            rules,
            observed,
            results,
        };
        let violations = survey.rule(position, Vec::new());
        survey.observe(&violations, Observed::Whole);
        let mut input = FieldMask::default();
        for (path, &how) in &survey.observed {
            let is_passed = |other: &Path| other.len() > path.len() && other.starts_with(path);
            match path[0].as_deref() {
                Some(INPUT) => record(&mut input, &path[1..], how),
                _ if how < Observed::Whole
                    && path.len() < 6
                    && survey.observed.keys().any(is_passed) => {}
                Some(INVENTORY) => record_of_inventory(&mut reads, &path[1..], how),
                _ => {}
            }
        }
        let definition = &rules[position].definitions[0];
        let demanded = |field| demands::demanded(&definition.branches[0], field, parameters);
        reads.checks.push(Check {
            line: definition.place.line,
            kinds: demanded(demands::KIND),
            api_versions: demanded(demands::API_VERSION),
            review: input.of_field("review").cloned().unwrap_or_default(),
        });
    }
    reads
}

fn record(root: &mut FieldMask, path: &[Option<String>], how: Observed) {
    let mask = path.iter().fold(root, |mask, key| match key {
        Some(key) => mask.field(key),
        None => mask.items(),
    });
    match how {
        Observed::OnTheWay => {}
        Observed::Presence => mask.is_tested = true,
        Observed::Whole => mask.widen_by(FieldMask::whole()),
    }
}

/// An object is at `cluster[apiVersion][kind][name]`, or at the same below `namespace[namespace]`.
fn record_of_inventory(reads: &mut Reads, path: &[Option<String>], how: Observed) {
    let starts: &[usize] = match path.first().and_then(Option::as_deref) {
        Some("cluster") => &[1],
        Some("namespace") => &[2],
        Some(_) => &[],
        None => &[1, 2],
    };
    for &start in starts {
        let [api_version, kind] = [start, start + 1].map(|at| path.get(at).cloned().flatten());
        reads.kinds.insert(InventoryKind { api_version, kind });
        record(
            &mut reads.inventory_fields,
            path.get(start + 3..).unwrap_or_default(),
            how,
        );
    }
}

impl Survey<'_> {
    fn rule(&mut self, position: usize, arguments: Vec<Known>) -> Known {
        let key = (position, arguments);
        if let Some(known) = self.results.get(&key) {
            return known.clone();
        }
        let rule = &self.rules[position];
        let mut values = Vec::new();
        for definition in &rule.definitions {
            let mut scope = definition
                .parameters
                .iter()
                .copied()
                .zip(key.1.iter().cloned())
                .collect();
            values.extend(
                definition
                    .branches
                    .iter()
                    .map(|it| self.body(it, &mut scope)),
            );
        }
        let result = match rule.shape {
            Shape::Single => self.compared(values),
            Shape::Set => self.compared(values).held(),
            Shape::Object => self.whole(values),
        };
        self.results.insert(key, result.clone());
        result
    }

    fn body(&mut self, body: &Body, scope: &mut Scope) -> Known {
        for statement in &body.statements {
            let Some((last, assigned)) = statement.terms.split_last() else {
                continue;
            };
            let known = self.term(last, scope);
            let values = match statement.form {
                Form::Test | Form::Not => vec![self.observe(&known, Observed::Presence)],
                Form::Bind | Form::Unify => vec![known],
                Form::Each => {
                    let value = self.index(&known, None);
                    // The keys of a set are its values.
                    let held = Known::of(known.parts.into_iter().filter(|it| it.0 > 0));
                    vec![self.index(&held, None), value]
                }
            };
            for (variable, value) in assigned.iter().filter_map(Term::as_variable).zip(values) {
                self.observe(&value, Observed::Presence);
                scope.insert(variable, value);
            }
        }
        self.term(&body.value, scope)
    }

    fn term(&mut self, term: &Term, scope: &mut Scope) -> Known {
        let operands = Vec::from_iter(term.operands.iter().map(|it| self.term(it, scope)));
        let known = match &term.operator {
            Operator::Literal(value) => Known {
                text: value.as_string().ok().map(|it| it.to_string()),
                ..Known::default()
            },
            Operator::Variable(variable) => scope.get(variable).cloned().unwrap_or_default(),
            Operator::Root(name) => Known::of([(0, vec![Some((*name).to_owned())])]),
            Operator::Rule(position) => {
                for argument in &operands {
                    self.observe(argument, Observed::Presence);
                }
                self.rule(*position, operands)
            }
            Operator::Function(name) => self.function(name, term, operands),
            Operator::Index => self.look_up(&operands[0], &term.operands[1], &operands[1]),
            Operator::Array => self.any_of(operands).held(),
            Operator::Set => self.compared(operands).held(),
            Operator::Object => {
                self.whole(operands.iter().step_by(2).cloned());
                self.any_of(operands.into_iter().skip(1).step_by(2)).held()
            }
            Operator::ArrayOf(body) => self.body(body, scope).held(),
            Operator::SetOf(body) => {
                let value = self.body(body, scope);
                self.compared([value]).held()
            }
        };
        let is_large = known.parts.len() > MOST_PARTS
            || known
                .parts
                .iter()
                .any(|(depth, path)| depth + path.len() > LONGEST_PATH);
        if is_large { self.whole([known]) } else { known }
    }

    fn function(&mut self, name: &str, call: &Term, arguments: Vec<Known>) -> Known {
        let has_literal = call.operands.iter().any(|it| it.as_literal().is_some());
        match (name, &arguments[..]) {
            // No map or list equals a scalar.
            ("equal" | "neq", _) if has_literal => self.presence(arguments),
            _ if name.starts_with("is_") || name == "internal.is_collection" => {
                self.presence(arguments)
            }
            ("count" | "internal.has_shape", [collection, ..]) => {
                self.index(collection, None);
                self.presence(arguments)
            }
            ("internal.itself" | "array.concat", _) => self.any_of(arguments),
            ("or", _) => self.compared(arguments),
            ("object.get", [holder, key, default]) => {
                let written = &call.operands[1];
                let found = match written.operator {
                    Operator::Array => {
                        written
                            .operands
                            .iter()
                            .fold(holder.clone(), |holder, step| {
                                let text = step.as_literal().and_then(|it| it.as_string().ok());
                                self.index(&holder, text.map(|it| it.to_string()))
                            })
                    }
                    _ if key.text.is_some() => self.index(holder, key.text.clone()),
                    // The key may be a path of any length.
                    _ => return self.whole(arguments),
                };
                self.whole([key.clone()]);
                self.observe(holder, Observed::Presence);
                self.any_of([found, default.clone()])
            }
            _ => self.whole(arguments),
        }
    }

    fn look_up(&mut self, holder: &Known, written: &Term, key: &Known) -> Known {
        self.observe(key, Observed::Whole);
        if key.text.is_none() && !matches!(written.as_literal(), Some(Value::Number(_))) {
            // If the holder is a set, its values are compared with the key.
            let held = holder.parts.iter().filter(|it| it.0 > 0).cloned();
            self.observe(&Known::of(held), Observed::Whole);
        }
        self.index(holder, key.text.clone())
    }

    fn index(&mut self, holder: &Known, key: Option<String>) -> Known {
        let below = holder
            .parts
            .iter()
            .cloned()
            .map(|(depth, mut path)| match depth {
                0 => {
                    path.push(key.clone());
                    (0, path)
                }
                _ => (depth - 1, path),
            });
        let below = Known::of(below);
        self.observe(&below, Observed::OnTheWay);
        below
    }

    /// A value that is one of these.
    fn any_of(&mut self, values: impl IntoIterator<Item = Known>) -> Known {
        let all = Known::of(values.into_iter().flat_map(|it| it.parts));
        self.observe(&all, Observed::Presence);
        all
    }

    /// Like `any_of`, where equal values count once. Objects of the inventory are trimmed to what
    /// is observed, which must not make different ones equal. The review is not trimmed.
    fn compared(&mut self, values: impl IntoIterator<Item = Known>) -> Known {
        let all = self.any_of(values);
        let trimmed = all
            .parts
            .iter()
            .filter(|(_, path)| path[0].as_deref() == Some(INVENTORY));
        self.observe(&Known::of(trimmed.cloned()), Observed::Whole);
        all
    }

    fn presence(&mut self, values: Vec<Known>) -> Known {
        self.any_of(values);
        Known::default()
    }

    fn whole(&mut self, values: impl IntoIterator<Item = Known>) -> Known {
        let all = self.any_of(values);
        self.observe(&all, Observed::Whole)
    }

    /// Returns what is known of a result that is computed from what was observed.
    fn observe(&mut self, value: &Known, how: Observed) -> Known {
        for (_, path) in &value.parts {
            let known = self.observed.entry(path.clone()).or_insert(how);
            *known = how.max(*known);
        }
        Known::default()
    }
}

impl Known {
    fn of(parts: impl IntoIterator<Item = (usize, Path)>) -> Self {
        Self {
            parts: parts.into_iter().collect(),
            text: None,
        }
    }

    /// A collection that holds this value.
    fn held(self) -> Self {
        Self::of(
            self.parts
                .into_iter()
                .map(|(depth, path)| (depth + 1, path)),
        )
    }
}
