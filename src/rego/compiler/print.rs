//! Writes ordered rules as one module, in forms that the virtual machine of regorus runs as OPA
//! would.

use std::collections::HashMap;
use std::fmt::Write;

use regorus::Value;

use super::tree::{Body, Definition, Form, Operator, Rule, Shape, Statement, Term, Variable};
use crate::rego::library;
use crate::rego::source::Place;

/// The rule whose value is an array with the violations of each check.
pub const ENTRY_POINT: &str = "data.p.main";

/// A rewritten module.
pub struct Module {
    pub text: String,
    /// The source of the definition on each line, from the third line on.
    places: Vec<Place>,
}

impl Module {
    /// The source of the definition on a line of the text.
    pub fn place_of(&self, line: usize) -> Option<Place> {
        self.places.get(line.checked_sub(3)?).copied()
    }
}

/// The module. `checks` has the positions of the rules that `ENTRY_POINT` lists.
pub fn module(rules: &[Rule], checks: impl Iterator<Item = usize>) -> Module {
    let checks = Vec::from_iter(checks.map(|position| format!("data.p.r{position}")));
    let mut text = format!("package p\nmain := [{}]\n", checks.join(", "));
    for (position, rule) in rules.iter().enumerate() {
        for definition in &rule.definitions {
            let printed = Printer::default().definition(position, rule.shape, definition);
            let _ = writeln!(text, "{printed}");
        }
    }
    let definitions = rules.iter().flat_map(|rule| &rule.definitions);
    let places = definitions.map(|it| it.place).collect();
    Module { text, places }
}

/// Writes one definition.
///
/// regorus runs statements in the order of the names that they assign, and any other statement as
/// early as it can. So variables are numbered as they are assigned, and each test is assigned to a
/// variable first.
#[derive(Default)]
struct Printer {
    names: HashMap<Variable, String>,
    count: usize,
}

impl Printer {
    fn definition(&mut self, position: usize, shape: Shape, definition: &Definition) -> String {
        let parameters = Vec::from_iter(
            definition
                .parameters
                .iter()
                .map(|it| self.assign(Some(*it))),
        );
        let mut text = format!("r{position}");
        if !parameters.is_empty() {
            text += &format!("({})", parameters.join(", "));
        }
        for (number, branch) in definition.branches.iter().enumerate() {
            let keyword = match shape {
                Shape::Set => "contains",
                _ if number == 0 => ":=",
                _ => "else :=",
            };
            // The machine loads `input` where it is first read, even if that is in a loop that
            // never runs, and then finds it undefined.
            let (value, statements) = self.body(branch);
            text += &format!(" {keyword} {value} if {{ roots := input; {statements} }}");
        }
        text
    }

    /// The value of a body, and its statements.
    fn body(&mut self, body: &Body) -> (String, String) {
        let statements = Vec::from_iter(body.statements.iter().filter_map(|it| self.statement(it)));
        let statements = if statements.is_empty() {
            "true".to_owned()
        } else {
            statements.join("; ")
        };
        (self.term(&body.value), statements)
    }

    fn statement(&mut self, statement: &Statement) -> Option<String> {
        let (last, assigned) = statement.terms.split_last()?;
        let term = self.term(last);
        let mut assigned = assigned.iter().map(Term::as_variable);
        if statement.form == Form::Bind && last.as_variable().is_some() {
            self.names.insert(assigned.next()??, term);
            return None;
        }
        let name = self.assign(assigned.next().flatten());
        // In the machine, `:=` also succeeds if the value is undefined. An array of it does not.
        Some(match statement.form {
            Form::Each => format!("some {name}, {} in {term}", self.assign(assigned.next()?)),
            Form::Test => format!("{name} := {term}; {name}"),
            Form::Not => format!("{name} := {term}; not {name}"),
            Form::Bind | Form::Unify => format!("{name} := {term}; [{name}]"),
        })
    }

    fn assign(&mut self, variable: Option<Variable>) -> String {
        self.count += 1;
        let name = format!("v{:06}", self.count);
        self.names.extend(variable.map(|it| (it, name.clone())));
        name
    }

    fn term(&mut self, term: &Term) -> String {
        let operands = Vec::from_iter(term.operands.iter().map(|it| self.term(it)));
        let list = operands.join(", ");
        match &term.operator {
            Operator::Literal(Value::Undefined) => "roots.undefined".to_owned(),
            Operator::Literal(Value::String(text)) => serde_json::Value::from(&**text).to_string(),
            Operator::Literal(value) => value.to_string(),
            Operator::Variable(variable) => self.names.get(variable).cloned().unwrap_or_default(),
            Operator::Root(name) => format!("roots.{name}"),
            Operator::Rule(position) if operands.is_empty() => format!("data.p.r{position}"),
            Operator::Rule(position) => format!("data.p.r{position}({list})"),
            Operator::Function(name) => library::spell_call(name, &operands),
            // Parentheses cannot be followed by a key.
            Operator::Index if operands[0].starts_with('(') => {
                format!("[{}][0][{}]", operands[0], operands[1])
            }
            Operator::Index => format!("{}[{}]", operands[0], operands[1]),
            Operator::Array => format!("[{list}]"),
            Operator::Set if operands.is_empty() => "set()".to_owned(),
            Operator::Set => format!("{{{list}}}"),
            Operator::Object => {
                let entries = Vec::from_iter(operands.chunks(2).map(|it| it.join(": ")));
                format!("{{{}}}", entries.join(", "))
            }
            Operator::ArrayOf(body) | Operator::SetOf(body) => {
                let (value, statements) = self.body(body);
                match term.operator {
                    Operator::ArrayOf(_) => format!("[{value} | {statements}]"),
                    _ => format!("{{{value} | {statements}}}"),
                }
            }
        }
    }
}
