//! JMESPath, as Kyverno evaluates it. The `jmespath` crate parses a query, and `interpreter` runs
//! it.

mod arithmetic;
mod collections;
mod interpreter;
mod scalars;
mod versions;

use std::sync::Arc;

use ::jmespath::ast::Ast;

use self::interpreter::Interpreter;
use crate::expression::failure::Failure;
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::{Value, opaque};
use crate::model::words::clip;

/// The most bytes in a query, which also limits its depth.
const LONGEST: usize = 4 << 10;
/// The stack that the parser may need for each level of a query, in a debug build.
const STACK_FOR_A_LEVEL: usize = 32 << 10;

#[derive(Debug, PartialEq)]
struct Parsed(Arc<Ast>);

opaque!(Parsed, "query");

/// Runs a query on a value. Within `request.object`, `template` leads to the `spec` and `metadata`.
pub fn search<'v>(
    query: &str,
    value: &Value<'v>,
    template: &[&str],
    call: &Arguments,
) -> Answer<'v> {
    let (source, key) = (query.trim(), format!("\0{query}"));
    let known = call
        .memo
        .borrow()
        .get(&key)
        .and_then(Value::as_opaque)
        .map(|Parsed(it)| it.clone());
    let tree = match known {
        Some(tree) => tree,
        None => {
            call.charge(20 + 10 * source.len() as u64)?;
            let tree = Arc::new(parse(source)?);
            call.memo
                .borrow_mut()
                .insert(key, Value::opaque(Parsed(tree.clone())));
            tree
        }
    };
    let found = Interpreter {
        source,
        template,
        call,
    }
    .run(&tree, value)?;
    found.map_err(|key| Failure::from(format!("no such key: {key}")))
}

/// Fails unless a query parses, and calls only functions that are available.
pub fn check(query: &str) -> Result<(), String> {
    let tree = parse(query.trim())?;
    let mut pending = vec![&tree];
    while let Some(node) = pending.pop() {
        match node {
            Ast::Function { name, .. } if !interpreter::has_function(name) => {
                return Err(format!("the JMESPath function {name} is not available"));
            }
            Ast::Function { args: nodes, .. }
            | Ast::MultiList {
                elements: nodes, ..
            } => pending.extend(nodes),
            Ast::MultiHash { elements, .. } => pending.extend(elements.iter().map(|it| &it.value)),
            Ast::Expref { ast: node, .. }
            | Ast::Flatten { node, .. }
            | Ast::Not { node, .. }
            | Ast::ObjectValues { node, .. } => pending.push(node),
            Ast::Comparison { lhs, rhs, .. }
            | Ast::Condition {
                predicate: lhs,
                then: rhs,
                ..
            }
            | Ast::Projection { lhs, rhs, .. }
            | Ast::And { lhs, rhs, .. }
            | Ast::Or { lhs, rhs, .. }
            | Ast::Subexpr { lhs, rhs, .. } => pending.extend([&**lhs, rhs]),
            _ => {}
        }
    }
    Ok(())
}

fn parse(source: &str) -> Result<Ast, String> {
    if source.len() > LONGEST {
        return Err(format!("a JMESPath query is longer than {LONGEST} bytes"));
    }
    let nesting = source.matches(['(', '[', '{', '!', '&', '*']).count();
    let stack = (4 + nesting) * STACK_FOR_A_LEVEL;
    let parsed = stacker::maybe_grow(stack, 2 * stack, || ::jmespath::parse(source));
    parsed.map_err(|error| {
        format!(
            "{:?} is not JMESPath: {}",
            clip(source, 100),
            clip(&error.reason.to_string(), 100)
        )
    })
}
