//! In OPA, a rule with two different values is an error, and so is a key with two values. regorus
//! picks one of them, or gives none, and the violation that depends on it vanishes. This pass
//! collects the values of such a rule, and leaves the decision to a function of the library.

use std::mem::{replace, take};

use super::tree::{Body, Definition, Form, Operator, Rule, Shape, Term, Variables};

/// Rewrites the rules, and adds those that it needs. Afterwards no rule has a default or the shape
/// of an object, and all definitions of a rule agree.
pub fn guard(rules: &mut Vec<Rule>, variables: &mut Variables) {
    for position in 0..rules.len() {
        let rule = &mut rules[position];
        let needs_collecting = needs_collecting(rule);
        if !needs_collecting && rule.default.is_none() {
            continue;
        }
        let (name, shape, arity) = (
            rule.name.clone(),
            replace(&mut rule.shape, Shape::Single),
            rule.arity,
        );
        let (definitions, default) = (take(&mut rule.definitions), rule.default.take());
        let parameters = Vec::from_iter((0..arity).map(|_| variables.add("")));
        let mut add = |definitions| {
            let (name, shape, default) = (name.clone(), Shape::Single, None);
            rules.push(Rule {
                name,
                shape,
                arity,
                definitions,
                default,
            });
            let arguments = Vec::from_iter(parameters.iter().map(|it| Term::variable(*it)));
            Term::new(Operator::Rule(rules.len() - 1), arguments)
        };
        let value = match needs_collecting {
            _ if definitions.is_empty() => None,
            false => Some(add(definitions)),
            true => {
                let parts = definitions
                    .into_iter()
                    .map(|it| add(vec![collecting(it, variables)]));
                let arguments = std::iter::once(Term::literal(&*name)).chain(parts);
                let function = if shape == Shape::Object {
                    "internal.object"
                } else {
                    "internal.single"
                };
                Some(Term::call(function, Vec::from_iter(arguments)))
            }
        };
        let branches = value
            .into_iter()
            .chain(default)
            .map(|it| giving(it, variables))
            .collect();
        rules[position].definitions = vec![Definition {
            place: Default::default(),
            parameters,
            branches,
        }];
    }
}

fn needs_collecting(rule: &Rule) -> bool {
    let branches = || rule.definitions.iter().flat_map(|it| &it.branches);
    let first = branches().next().and_then(|it| it.value.as_literal());
    let is_constant = first.is_some() && branches().all(|it| it.value.as_literal() == first);
    let has_loop = |body: &Body| body.statements.iter().any(|it| it.form == Form::Each);
    // The machine also forgets an `else` if the body before it ends a loop without a result.
    let has_else = rule.definitions.iter().any(|it| it.branches.len() > 1);
    match rule.shape {
        Shape::Set => false,
        Shape::Object => true,
        Shape::Single if branches().any(has_loop) => has_else || !is_constant,
        Shape::Single => rule.definitions.len() > 1 && !is_constant,
    }
}

/// A definition whose value is an array of all the values of the first branch that has any.
fn collecting(mut definition: Definition, variables: &mut Variables) -> Definition {
    let count = definition.branches.len();
    let branches = take(&mut definition.branches).into_iter().zip(1..);
    for (branch, number) in branches {
        let mut body = giving(Term::array_of(branch), variables);
        if number < count {
            let sides = [body.value.clone(), Term::new(Operator::Array, [])];
            body.statements
                .push(Form::Test.of([Term::call("neq", sides)], body.place));
        }
        definition.branches.push(body);
    }
    definition
}

/// A body that gives the value of a term, if it has one.
fn giving(term: Term, variables: &mut Variables) -> Body {
    let (value, place) = (variables.temporary(), Default::default());
    let statements = vec![Form::Bind.of([value.clone(), term], place)];
    Body {
        place,
        statements,
        value,
    }
}
