//! Finds the kinds and the API versions to which a definition of `violation` is limited, where its
//! own body compares them with a string or with the parameters.

use std::collections::{BTreeSet, HashMap};

use regorus::Value;

use super::tree::{Body, Form, INPUT, Operator, Term, Variable};
use crate::rego::library::entries;

/// The keys from `input` to one of its parts. `None` stands for any key or position.
type Path = Vec<Option<Value>>;

/// The paths of the kind in `input`.
pub const KIND: &[&[&str]] = &[&["review", "kind", "kind"], &["review", "object", "kind"]];
/// The path of the API version in `input`.
pub const API_VERSION: &[&[&str]] = &[&["review", "object", "apiVersion"]];

/// The strings of which a field must be one, if a body is to give a value. `None` if it may be any.
pub fn demanded(body: &Body, field: &[&[&str]], parameters: &Value) -> Option<BTreeSet<String>> {
    let mut paths = HashMap::new();
    for statement in &body.statements {
        match (statement.form, &statement.terms[..]) {
            (Form::Bind, [name, value]) => {
                paths.extend(name.as_variable().zip(path_of(value, &paths)))
            }
            (Form::Each, [_, name, collection]) => {
                let of_item = path_of(collection, &paths).map(|it| [it, vec![None]].concat());
                paths.extend(name.as_variable().zip(of_item));
            }
            (
                Form::Test,
                [
                    Term {
                        operator: Operator::Function("equal"),
                        operands,
                    },
                ],
            ) => {
                let is_field = |term: &Term| {
                    let is_at = |keys: &&[&str]| {
                        Some(keys.iter().map(|it| Some((*it).into())).collect())
                            == path_of(term, &paths)
                    };
                    field.iter().any(is_at)
                };
                let other = operands
                    .iter()
                    .position(is_field)
                    .map(|at| &operands[1 - at]);
                if let Some(values) = other.and_then(|it| values_of(it, &paths, parameters)) {
                    let texts = values.into_iter().filter_map(|it| it.as_string().ok());
                    return Some(texts.map(|it| it.to_string()).collect());
                }
            }
            _ => {}
        }
    }
    None
}

fn path_of(term: &Term, paths: &HashMap<Variable, Path>) -> Option<Path> {
    match (&term.operator, &term.operands[..]) {
        (Operator::Root(INPUT), _) => Some(Vec::new()),
        (Operator::Variable(variable), _) => paths.get(variable).cloned(),
        (Operator::Index, [holder, key]) => {
            Some([path_of(holder, paths)?, vec![key.as_literal().cloned()]].concat())
        }
        _ => None,
    }
}

/// Every value that a literal or a part of the parameters can have.
fn values_of<'a>(
    term: &'a Term,
    paths: &HashMap<Variable, Path>,
    parameters: &'a Value,
) -> Option<Vec<&'a Value>> {
    if let Some(literal) = term.as_literal() {
        return Some(vec![literal]);
    }
    let path = path_of(term, paths)?;
    let mut values = vec![parameters];
    for key in path.strip_prefix(&[Some("parameters".into())])? {
        let parts = values.into_iter().filter_map(entries).flatten();
        values = parts
            .filter(|(own, _)| key.as_ref().is_none_or(|it| it == own))
            .map(|(_, it)| it)
            .collect();
    }
    Some(values)
}
