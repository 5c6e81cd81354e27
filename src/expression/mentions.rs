//! Finds where an expression uses its global names, so that a caller can rewrite just those places.

use cel::common::ast::{EntryExpr, Expr, IdedExpr, LiteralValue};

use super::names::binding_macro;
use super::syntax::{self, Places};

/// One use of a name that no loop binds.
pub struct Mention {
    /// Where the name starts in the source.
    pub offset: usize,
    /// The name, and the fields that follow it after plain dots.
    pub path: Vec<String>,
    /// If a method is called on it, the method's name and those arguments that are string literals.
    pub call: Option<(String, Vec<Option<String>>)>,
}

/// The global names and the string literals of an expression.
#[derive(Default)]
pub struct Mentions {
    /// In the order of the source.
    pub names: Vec<Mention>,
    pub literals: Vec<String>,
}

impl Mentions {
    /// Finds nothing in an expression that does not parse.
    pub fn of(source: &str) -> Self {
        let mut all = Self::default();
        syntax::with_stack(source, || {
            if let Ok((tree, places)) = syntax::parse(source) {
                all.add(&tree, &places, &[]);
            }
        });
        all.names.sort_by_key(|it| it.offset);
        all
    }

    /// Returns whether the node is a global name, or a path from one.
    fn add(&mut self, node: &IdedExpr, places: &Places, locals: &[&str]) -> bool {
        let mut parts = Vec::new();
        match &node.expr {
            Expr::Ident(name) if !locals.contains(&name.as_str()) => {
                let (offset, path) = (places.of(node.id), vec![name.clone()]);
                self.names.push(Mention {
                    offset,
                    path,
                    call: None,
                });
                return true;
            }
            Expr::Select(select) => {
                let is_path = self.add(&select.operand, places, locals);
                if let Some(mention) = self.names.last_mut().filter(|_| is_path) {
                    mention.path.push(select.field.clone());
                }
                return is_path;
            }
            Expr::Literal(_) => self.literals.extend(literal(node)),
            Expr::Call(call) => {
                let is_on_name = call
                    .target
                    .as_ref()
                    .is_some_and(|it| self.add(it, places, locals));
                if let Some(mention) = self.names.last_mut().filter(|_| is_on_name) {
                    mention.call = Some((
                        call.func_name.clone(),
                        call.args.iter().map(literal).collect(),
                    ));
                }
                let bound = binding_macro(&call.func_name, call.args.len()).map_or(0, |it| it.1);
                let mut locals = locals.to_vec();
                locals.extend(call.args[..bound].iter().filter_map(|it| match &it.expr {
                    Expr::Ident(name) => Some(name.as_str()),
                    _ => None,
                }));
                for argument in &call.args {
                    self.add(argument, places, &locals);
                }
            }
            Expr::List(list) => parts.extend(&list.elements),
            Expr::Map(map) => parts.extend(map.entries.iter().flat_map(|it| operands(&it.expr))),
            Expr::Struct(fields) => {
                parts.extend(fields.entries.iter().flat_map(|it| operands(&it.expr)))
            }
            _ => {}
        }
        for part in parts {
            self.add(part, places, locals);
        }
        false
    }
}

fn operands(entry: &EntryExpr) -> Vec<&IdedExpr> {
    match entry {
        EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
        EntryExpr::StructField(field) => vec![&field.value],
    }
}

fn literal(node: &IdedExpr) -> Option<String> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner().to_owned()),
        _ => None,
    }
}
