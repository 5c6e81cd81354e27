//! Turns the `cel` crate's syntax tree into a `tree`. Each name becomes an input, a variable, a
//! lookup, a name that a loop binds, a type or a function, and any other name is refused.

use std::collections::BTreeSet;

use cel::common::ast::operators::{
    CONDITIONAL, EQUALS, INDEX, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NOT_EQUALS, OPT_INDEX,
    OPT_SELECT,
};
use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue, MapExpr, StructExpr};

use super::inputs::{Input, InputSet, LOOKUPS, VARIABLES};
use super::names::{binding_macro, fault_of_call, unescaped};
use super::syntax::Places;
use super::tree::{Access, Field, Mistake, Node, Operation};
use super::value::Value;
use super::{library, structs};
use crate::model::words::{clip, unknown};

/// The methods that the API server declares for its `authorizer`.
#[rustfmt::skip]
const AUTHORIZER_METHODS: [&str; 14] = [
    "allowed", "check", "error", "errored", "fieldSelector", "group", "labelSelector", "name",
    "namespace", "path", "reason", "resource", "serviceAccount", "subresource",
];

#[rustfmt::skip]
const REQUEST_FIELDS: [&str; 12] = [
    "dryRun", "kind", "name", "namespace", "operation", "options", "requestKind",
    "requestResource", "requestSubResource", "resource", "subResource", "userInfo",
];

type Resolved = Result<Node, Mistake>;

/// The names that an expression may use.
pub struct Names<'a> {
    pub inputs: InputSet,
    pub variables: Vec<&'a str>,
    pub lookups: &'a [&'a str],
    /// As in `Scope`.
    pub is_of_rule: bool,
    pub is_patch: bool,
}

/// What an expression refers to.
#[derive(Clone, Debug, Default)]
pub struct References {
    pub inputs: InputSet,
    /// The positions of the variables.
    pub variables: BTreeSet<usize>,
    /// The field names that the expression selects on any value, and its string literals, which may
    /// be used as field names.
    pub words: BTreeSet<String>,
}

/// Resolves the names of a syntax tree.
pub fn resolve(
    written: IdedExpr,
    places: &Places,
    names: &Names,
) -> Result<(Node, References), Mistake> {
    let mut resolver = Resolver {
        places,
        names,
        locals: Vec::new(),
        references: References::default(),
    };
    let tree = resolver.node(written)?;
    Ok((tree, resolver.references))
}

struct Resolver<'a> {
    places: &'a Places<'a>,
    names: &'a Names<'a>,
    /// The names that enclosing loops bind, the innermost last.
    locals: Vec<String>,
    references: References,
}

impl Resolver<'_> {
    fn node(&mut self, written: IdedExpr) -> Resolved {
        let offset = self.places.of(written.id);
        if let Some(name) = self
            .global_path(&written)
            .and_then(|it| library::type_named(&it))
        {
            return self.with(offset, Operation::Constant(Value::Type(name)), []);
        }
        match written.expr {
            Expr::Literal(literal) => {
                let value = value_of(literal);
                (self.references.words).extend(value.as_text().map(|text| clip(text, 40)));
                self.with(offset, Operation::Constant(value), [])
            }
            Expr::Ident(name) => {
                let operation = self.name(&name).map_err(at(offset))?;
                self.with(offset, operation, [])
            }
            Expr::Select(it) => self.field(offset, *it.operand, &it.field, Access::Plain),
            Expr::Call(call) => self.call(offset, call),
            Expr::List(list) => {
                let mut are_optional = vec![false; list.elements.len()];
                (list.optional_indices.iter()).for_each(|&index| are_optional[index] = true);
                self.with(offset, Operation::List(are_optional), list.elements)
            }
            Expr::Map(map) => self.map(offset, map),
            Expr::Struct(written) => self.structure(offset, written),
            Expr::Comprehension(_) | Expr::Unspecified => {
                Err(at(offset)("write a map instead".to_owned()))
            }
        }
    }

    fn with(
        &mut self,
        offset: usize,
        operation: Operation,
        operands: impl IntoIterator<Item = IdedExpr>,
    ) -> Resolved {
        let operands = operands.into_iter().map(|it| self.node(it));
        Ok(Node {
            operands: operands.collect::<Result<_, _>>()?,
            operation,
            offset,
        })
    }

    /// The names of a chain such as `a.b.c`, joined by dots, unless a loop binds the first.
    fn global_path(&self, written: &IdedExpr) -> Option<String> {
        match &written.expr {
            Expr::Ident(name) if self.local(name).is_none() => {
                Some(name.trim_start_matches('.').to_owned())
            }
            Expr::Select(it) => Some(format!("{}.{}", self.global_path(&it.operand)?, it.field)),
            _ => None,
        }
    }

    /// A leading dot always means an input, even if a loop has that name.
    fn local(&self, name: &str) -> Option<usize> {
        let distance = self.locals.iter().rev().position(|own| own == name);
        distance.filter(|_| !name.starts_with('.'))
    }

    fn name(&mut self, name: &str) -> Result<Operation, String> {
        if let Some(distance) = self.local(name) {
            return Ok(Operation::Local(distance));
        }
        let (global, names) = (name.trim_start_matches('.'), self.names);
        if let Some(input) = names.inputs.iter().find(|it| it.name() == global) {
            self.references.inputs = self.references.inputs.with(input);
            return Ok(Operation::Input(input));
        }
        Err(match global {
            VARIABLES | LOOKUPS => format!("write {global}.NAME"),
            "container" => "container needs each: containers, and is not for conditions".to_owned(),
            "authorizer" => "only the API server has the authorizer".to_owned(),
            _ if names.variables.contains(&global) => format!("write variables.{global}"),
            _ if names.lookups.contains(&global) => format!("write lookups.{global}"),
            _ => {
                let inputs = names.inputs.iter().map(Input::name).chain([VARIABLES]);
                let known = inputs.chain(names.lookups.first().map(|_| LOOKUPS));
                let known = Vec::from_iter(known);
                let locals = self.locals.iter().map(String::as_str);
                unknown("name", global, locals.chain(known))
            }
        })
    }

    fn field(&mut self, offset: usize, holder: IdedExpr, name: &str, access: Access) -> Resolved {
        let position = |what: &str, declared: &[&str]| {
            let found = declared.iter().position(|own| *own == name);
            found.ok_or_else(|| match declared {
                [] => at(offset)(format!(
                    "unknown {what} {name:?}; none is declared before this"
                )),
                _ => at(offset)(unknown(what, name, declared.iter().copied())),
            })
        };
        match self.global_path(&holder).as_deref() {
            Some(VARIABLES) => {
                let position = position("variable", &self.names.variables)?;
                self.references.variables.insert(position);
                self.with(offset, Operation::Variable(position, access), [])
            }
            Some(LOOKUPS) => {
                let position = position("lookup", self.names.lookups)?;
                self.with(offset, Operation::Lookup(position, access), [])
            }
            // The type checker reports an unknown field after `.?`, where it is not an error.
            Some("request") if access != Access::Optional && !REQUEST_FIELDS.contains(&name) => {
                Err(at(offset)(unknown("field", name, REQUEST_FIELDS)))
            }
            _ => {
                self.references.words.insert(name.to_owned());
                let field = Field {
                    name: name.into(),
                    unescaped: unescaped(name).filter(|_| self.names.is_of_rule),
                };
                self.with(offset, Operation::Field(field, access), [holder])
            }
        }
    }

    fn map(&mut self, offset: usize, map: MapExpr) -> Resolved {
        let (mut are_optional, mut operands) = (Vec::new(), Vec::new());
        for entry in map.entries {
            if let EntryExpr::MapEntry(entry) = entry.expr {
                are_optional.push(entry.optional);
                operands.extend([entry.key, entry.value]);
            }
        }
        self.with(offset, Operation::Map(are_optional), operands)
    }

    /// Resolves `Object{...}` or `JSONPatch{...}` as the map of its fields.
    fn structure(&mut self, offset: usize, written: StructExpr) -> Resolved {
        let (name, is_of_rule) = (
            written.type_name.trim_start_matches('.'),
            self.names.is_of_rule,
        );
        if !self.names.is_patch && !is_of_rule {
            return Err(at(offset)("write a map instead".to_owned()));
        }
        structs::check_type(name).map_err(at(offset))?;
        let mut fields = Vec::new();
        for entry in written.entries {
            let EntryExpr::StructField(field) = entry.expr else {
                continue;
            };
            let offset = self.places.of(field.value.id);
            structs::check_field(name, &field.field).map_err(at(offset))?;
            let key = unescaped(&field.field).filter(|_| is_of_rule);
            let key = Operation::Constant(Value::text(key.as_deref().unwrap_or(&field.field)));
            fields.push((
                self.with(offset, key, [])?,
                self.node(field.value)?,
                field.optional,
            ));
        }
        Ok(structs::node(offset, name, fields, is_of_rule))
    }

    fn call(&mut self, offset: usize, call: CallExpr) -> Resolved {
        let (name, mut arguments) = (call.func_name.trim_start_matches('.'), call.args);
        if let Some(receiver) = call.target {
            return self.method(offset, name, *receiver, arguments);
        }
        let operation = match (name, &mut arguments[..]) {
            (CONDITIONAL, _) => Operation::Conditional,
            (LOGICAL_AND, _) => Operation::And,
            (LOGICAL_OR, _) => Operation::Or,
            (LOGICAL_NOT, _) => Operation::Not,
            (EQUALS, _) => Operation::Equal,
            (NOT_EQUALS, _) => Operation::NotEqual,
            (INDEX, _) => Operation::Index(Access::Plain),
            (OPT_INDEX, _) => Operation::Index(Access::Optional),
            (OPT_SELECT, [holder, field])
                if let Expr::Literal(LiteralValue::String(name)) = &field.expr =>
            {
                return self.field(offset, std::mem::take(holder), name, Access::Optional);
            }
            (
                "has",
                [
                    IdedExpr {
                        id,
                        expr: Expr::Select(it),
                    },
                ],
            ) => {
                let holder = std::mem::take(&mut *it.operand);
                return self.field(self.places.of(*id), holder, &it.field, Access::Test);
            }
            _ => return self.function(offset, name, false, arguments),
        };
        self.with(offset, operation, arguments)
    }

    fn method(
        &mut self,
        offset: usize,
        name: &str,
        receiver: IdedExpr,
        mut arguments: Vec<IdedExpr>,
    ) -> Resolved {
        if let Some(space) = self.global_path(&receiver)
            && library::is_namespace(&space)
        {
            return self.function(offset, &format!("{space}.{name}"), false, arguments);
        }
        // A function such as `ip.isCanonical` is found even where a loop binds `ip`.
        if let Expr::Ident(space) = &receiver.expr
            && let qualified = format!("{space}.{name}")
            && library::overloads(&qualified, false, arguments.len()).is_some()
        {
            return self.function(offset, &qualified, false, arguments);
        }
        if let Some((operation, names)) = binding_macro(name, arguments.len()) {
            return self.binding(offset, operation, receiver, arguments, names);
        }
        arguments.insert(0, receiver);
        let operation = match (name, arguments.len()) {
            ("or", 2) => Operation::OrOptional,
            ("orValue", 2) => Operation::OrValue,
            _ if AUTHORIZER_METHODS.contains(&name) => {
                // An error in the receiver, such as a use of `authorizer`, is the clearer message.
                let node = self.with(offset, Operation::Authorization, arguments)?;
                return match self.names.inputs.has(Input::Authorizer) {
                    true => Ok(node),
                    false => Err(at(offset)(fault_of_call(name, true))),
                };
            }
            _ => return self.function(offset, name, true, arguments),
        };
        self.with(offset, operation, arguments)
    }

    fn function(
        &mut self,
        offset: usize,
        name: &str,
        is_method: bool,
        arguments: Vec<IdedExpr>,
    ) -> Resolved {
        match library::overloads(name, is_method, arguments.len()) {
            Some(own) if !self.names.is_of_rule && !own.is_of_kubernetes() => Err(at(offset)(
                format!("unknown function {name:?}; only a Rule has it"),
            )),
            Some(overloads) => self.with(offset, Operation::Call(overloads), arguments),
            None => Err(at(offset)(fault_of_call(name, is_method))),
        }
    }

    /// Resolves a macro whose first arguments are `count` names, which its other arguments read.
    fn binding(
        &mut self,
        offset: usize,
        operation: Operation,
        receiver: IdedExpr,
        mut arguments: Vec<IdedExpr>,
        count: usize,
    ) -> Resolved {
        let receiver = self.node(receiver)?;
        let outer = self.locals.len();
        for name in arguments.drain(..count) {
            let cause = match name.expr {
                Expr::Ident(name) if !self.locals[outer..].contains(&name) => {
                    self.locals.push(name);
                    continue;
                }
                Expr::Ident(_) => "syntax error: the two names of a loop must differ",
                _ => "syntax error: this argument must be a simple name",
            };
            return Err(at(self.places.of(name.id))(cause.to_owned()));
        }
        let mut node = self.with(offset, operation, arguments)?;
        self.locals.truncate(outer);
        node.operands.insert(0, receiver);
        Ok(node)
    }
}

fn at(offset: usize) -> impl Fn(String) -> Mistake {
    move |cause| Mistake { offset, cause }
}

fn value_of(literal: LiteralValue) -> Value<'static> {
    match literal {
        LiteralValue::Null => Value::Null,
        LiteralValue::Boolean(truth) => Value::Bool(*truth),
        LiteralValue::Int(number) => Value::Int(*number),
        LiteralValue::UInt(number) => Value::Uint(*number),
        LiteralValue::Double(number) => Value::Double(*number),
        LiteralValue::String(text) => Value::text(text.inner()),
        LiteralValue::Bytes(bytes) => Value::Bytes(bytes.inner().into()),
    }
}
