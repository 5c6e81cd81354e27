//! Turns the syntax of one definition into a tree, in which each name is a variable, a rule or a
//! function, as OPA would have it.

use std::collections::HashMap;

use regorus::Value;
use regorus::unstable::{
    ArithOp, AssignOp, BinOp, BoolOp, Expr, ExprRef, Literal, LiteralStmt, Query, Rule as Written,
    RuleAssign, RuleBody, RuleHead, Span,
};

use super::names::{Found, Names, split_key};
use super::negation::Lifter;
use super::parse::{Module, path_of, place_of};
use super::tree::{
    Body, Definition, Form, INPUT, INVENTORY, NOW, Operator, Statement, Term, Variable, Variables,
};
use crate::rego::library;
use crate::rego::source::{Mistake, Place};

type Resolved<T> = Result<T, Mistake>;

/// Resolves the names of one definition.
pub struct Resolver<'a, 'm> {
    names: &'a mut Names<'m>,
    variables: &'a mut Variables,
    module: &'m Module,
    /// The variables that `:=`, `some` or a parameter has declared, the innermost last.
    declared: Vec<(String, Variable)>,
    /// The variables that are used without a declaration. Each is one throughout the definition.
    undeclared: HashMap<String, Variable>,
}

impl<'a, 'm> Resolver<'a, 'm> {
    /// A resolver for a definition in this module.
    pub fn new(names: &'a mut Names<'m>, variables: &'a mut Variables, module: &'m Module) -> Self {
        let (declared, undeclared) = Default::default();
        Self {
            names,
            variables,
            module,
            declared,
            undeclared,
        }
    }

    /// The definitions that one head gives. It gives several if bodies follow it without `else`.
    pub fn definitions(
        &mut self,
        head: &RuleHead,
        bodies: &[RuleBody],
    ) -> Resolved<Vec<Definition>> {
        let (RuleHead::Compr { span, .. }
        | RuleHead::Set { span, .. }
        | RuleHead::Func { span, .. }) = head;
        let (arguments, key, value) = match head {
            RuleHead::Func { args, assign, .. } => (&args[..], None, value_of(assign)),
            RuleHead::Set { key, .. } => (&[][..], None, key.as_deref()),
            RuleHead::Compr { refr, assign, .. } => {
                (&[][..], split_key(refr).map(|it| it.1), value_of(assign))
            }
        };
        let parameters = Vec::from_iter(arguments.iter().map(|_| self.variables.add("")));
        let mut definitions: Vec<Definition> = Vec::new();
        for body in bodies
            .iter()
            .map(Some)
            .chain(bodies.is_empty().then_some(None))
        {
            let alternative = body.filter(|it| it.is_else);
            let value = alternative.map_or(value, |it| value_of(&it.assign));
            let place = place_of(
                body.filter(|_| !definitions.is_empty())
                    .map_or(span, |it| &it.span),
            );
            self.declared.clear();
            // A name that stands twice among the parameters is one variable.
            arguments.iter().for_each(|it| self.declare_pattern(it));
            let mut statements = Vec::new();
            for (parameter, pattern) in parameters.iter().zip(arguments) {
                let sides = [self.term(pattern)?, Term::variable(*parameter)];
                statements.push(Form::Unify.of(sides, place));
            }
            let mut branch = self.body(body.map(|it| &*it.query), key, value, place)?;
            branch.statements.splice(0..0, statements);
            match (alternative, definitions.last_mut()) {
                (Some(_), _) if key.is_some() || matches!(head, RuleHead::Set { .. }) => {
                    return Err(place.mistake("a set or an object rule cannot have an else"));
                }
                (Some(_), Some(definition)) => definition.branches.push(branch),
                _ => definitions.push(Definition {
                    place,
                    parameters: parameters.clone(),
                    branches: vec![branch],
                }),
            }
        }
        Ok(definitions)
    }

    /// The value of a `default` rule.
    pub fn default_value(&mut self, written: &Written, value: &Expr) -> Resolved<Term> {
        let term = self.term(value)?;
        match term.variables(true).is_empty() {
            true => Ok(term),
            false => Err(place_of(written.span()).mistake("a default value must be a constant")),
        }
    }

    /// A body whose value is `value`, or true. With a key, its value is an array of both.
    fn body(
        &mut self,
        query: Option<&Query>,
        key: Option<&Expr>,
        value: Option<&Expr>,
        place: Place,
    ) -> Resolved<Body> {
        let outer = self.declared.len();
        let mut statements = Vec::new();
        for written in query.iter().flat_map(|it| &it.stmts) {
            self.statement(written, &mut statements)?;
        }
        let mut value = value.map_or(Ok(Term::literal(true)), |it| self.term(it))?;
        if let Some(key) = key {
            value = Term::new(Operator::Array, [self.term(key)?, value]);
        }
        self.declared.truncate(outer);
        Ok(Body {
            place,
            statements,
            value,
        })
    }

    fn statement(&mut self, written: &LiteralStmt, out: &mut Vec<Statement>) -> Resolved<()> {
        let place = place_of(&written.span);
        if let Some(modifier) = written.with_mods.first() {
            let cause = "with is not supported; pass the value to a function instead";
            return Err(place_of(&modifier.span).mistake(cause));
        }
        match &written.literal {
            Literal::SomeVars { vars, .. } => vars.iter().for_each(|it| self.declare(it)),
            Literal::SomeIn {
                key,
                value,
                collection,
                ..
            } => {
                let collection = self.term(collection)?;
                key.iter()
                    .chain([value])
                    .for_each(|it| self.declare_pattern(it));
                let key = match key {
                    Some(key) => self.term(key)?,
                    None => self.variables.temporary(),
                };
                out.push(Form::Each.of([key, self.term(value)?, collection], place));
            }
            Literal::Every {
                key,
                value,
                domain,
                query,
                ..
            } => {
                out.extend(self.every(key.as_ref(), value, domain, query, place)?);
            }
            Literal::Expr { expr, .. } => out.push(match self.expression(expr)? {
                (term, Some(other)) => Form::Unify.of([other, term], place),
                (term, None) => Form::Test.of([term], place),
            }),
            Literal::NotExpr { expr, .. } => {
                let (mut term, mut other) = self.expression(expr)?;
                if let Some(left) = other.take_if(|_| matches!(**expr, Expr::AssignExpr { .. })) {
                    term = Term::call("equal", [left, term]);
                }
                let (variables, before) = (&mut *self.variables, &mut *out);
                Lifter {
                    variables,
                    before,
                    place,
                }
                .lift_from(&mut term);
                if let Some(result) = other {
                    term = Term::call("equal", [result, term]);
                }
                out.push(Form::Not.of([term], place));
            }
        }
        Ok(())
    }

    /// `every` holds if its domain is a collection, in which the body fails for no item.
    fn every(
        &mut self,
        key: Option<&Span>,
        value: &Span,
        domain: &Expr,
        query: &Query,
        place: Place,
    ) -> Resolved<[Statement; 3]> {
        let (domain, collection) = (self.term(domain)?, self.variables.temporary());
        let outer = self.declared.len();
        let [key, value] = [key, Some(value)].map(|name| match name {
            Some(name) => {
                self.declare(name);
                self.variable(name.text())
            }
            None => self.variables.temporary(),
        });
        let holds_never = |body| {
            let sides = [Term::array_of(body), Term::new(Operator::Array, [])];
            Form::Test.of([Term::call("equal", sides)], place)
        };
        let fails = holds_never(self.body(Some(query), None, None, place)?);
        self.declared.truncate(outer);
        let statements = vec![
            Form::Each.of([key, value, collection.clone()], place),
            fails,
        ];
        Ok([
            Form::Unify.of([collection.clone(), domain], place),
            Form::Test.of([Term::call("internal.is_collection", [collection])], place),
            holds_never(Body {
                place,
                statements,
                value: Term::literal(true),
            }),
        ])
    }

    /// The term of a statement, and what it is unified with: the left side of `=` or `:=`, or the
    /// extra argument that receives the result of a call.
    fn expression(&mut self, written: &Expr) -> Resolved<(Term, Option<Term>)> {
        match written {
            Expr::AssignExpr { op, lhs, rhs, .. } => {
                let right = self.term(rhs)?;
                if *op == AssignOp::ColEq {
                    self.declare_pattern(lhs);
                }
                Ok((right, Some(self.term(lhs)?)))
            }
            Expr::Call { fcn, params, .. } => self.call(fcn, params),
            _ => Ok((self.term(written)?, None)),
        }
    }

    fn term(&mut self, written: &Expr) -> Resolved<Term> {
        let place = place_of(written.span());
        Ok(match written {
            Expr::String { value, .. }
            | Expr::RawString { value, .. }
            | Expr::Number { value, .. }
            | Expr::Bool { value, .. }
            | Expr::Null { value, .. } => Term::literal(value.clone()),
            _ if let Some(path) = path_of(written) => self.reference(path, place)?,
            Expr::RefDot { refr, field, .. } => {
                self.term(refr)?.index(Term::literal(field.1.clone()))
            }
            Expr::RefBrack { refr, index, .. } => self.term(refr)?.index(self.term(index)?),
            Expr::Array { items, .. } => Term::new(Operator::Array, self.terms(items)?),
            Expr::Set { items, .. } => Term::new(Operator::Set, self.terms(items)?),
            Expr::Object { fields, .. } => {
                let parts = fields.iter().flat_map(|(_, key, value)| [key, value]);
                Term::new(Operator::Object, self.terms(parts)?)
            }
            Expr::ArrayCompr { term, query, .. } => {
                Term::array_of(self.body(Some(query), None, Some(term), place)?)
            }
            Expr::SetCompr { term, query, .. } => {
                let body = self.body(Some(query), None, Some(term), place)?;
                Term::new(Operator::SetOf(Box::new(body)), [])
            }
            Expr::ObjectCompr {
                key, value, query, ..
            } => {
                let pairs =
                    Term::array_of(self.body(Some(query), Some(key), Some(value), place)?);
                let name = Term::literal(format!("the object on line {}", place.line));
                Term::call("internal.object", [name, pairs])
            }
            Expr::Call { fcn, params, .. } => match self.call(fcn, params)? {
                (call, None) => call,
                _ => return Err(place_of(fcn.span()).mistake("this call has an argument too many")),
            },
            Expr::Membership {
                key,
                value,
                collection,
                ..
            } => {
                let name = if key.is_some() {
                    "internal.member_3"
                } else {
                    "internal.member_2"
                };
                Term::call(name, self.terms(key.iter().chain([value, collection]))?)
            }
            // The parser lets a minus sign take in any operator after it, so none may follow.
            Expr::UnaryExpr { expr, .. }
                if operation(expr).is_none() && !matches!(**expr, Expr::Membership { .. }) =>
            {
                Term::call("minus", [Term::literal(0), self.term(expr)?])
            }
            _ if let Some((name, sides)) = operation(written) => {
                Term::call(name, self.terms(sides)?)
            }
            _ => return Err(place.mistake("this expression is not supported")),
        })
    }

    fn terms<'e>(&mut self, written: impl IntoIterator<Item = &'e ExprRef>) -> Resolved<Vec<Term>> {
        written.into_iter().map(|it| self.term(it)).collect()
    }

    /// A call, and the extra argument that receives its result.
    fn call(&mut self, function: &Expr, written: &[ExprRef]) -> Resolved<(Term, Option<Term>)> {
        let place = place_of(function.span());
        let path = path_of(function).unwrap_or_default();
        let name = path.join(".");
        let found = self
            .global_path(&path)
            .map(|it| (self.names.find(&it), it.len()));
        let (operator, arity) = match (found, &*name) {
            (
                Some((
                    Found::Rule {
                        position,
                        arity,
                        length,
                    },
                    whole,
                )),
                _,
            ) if length == whole => (Operator::Rule(position), arity),
            // Gatekeeper removes these calls.
            (_, "print") => return Ok((Term::literal(true), None)),
            (_, "time.now_ns") => (Operator::Root(NOW), 0),
            _ => match library::find(&name) {
                Some((name, arity)) => (Operator::Function(name), arity),
                None => return Err(place.mistake(library::refusal(&name))),
            },
        };
        let mut arguments = self.terms(written)?;
        let result = arguments.pop_if(|_| written.len() == arity + 1);
        if arguments.len() != arity {
            let wanted = crate::model::words::counted(arity, "argument");
            return Err(place.mistake(format!("{name} takes {wanted}")));
        }
        let call = Term::new(operator, arguments);
        let call = match call.operator {
            // It has a result for each part of its argument.
            Operator::Function("walk") => call.index(self.variables.temporary()),
            // `not` treats a call differently from a reference.
            _ if arity == 0 => Term::call("internal.itself", [call]),
            _ => call,
        };
        Ok((call, result))
    }

    /// A reference of which no part is computed.
    fn reference(&mut self, written: Vec<String>, place: Place) -> Resolved<Term> {
        let is_declared = self.declared.iter().any(|(name, _)| *name == written[0]);
        let global = self.global_path(&written).filter(|_| !is_declared);
        let path = global.as_ref().unwrap_or(&written);
        let root = |name| Term::new(Operator::Root(name), []);
        let (start, length) = match (&*path[0], path.get(1).map(String::as_str)) {
            (name, _) if global.is_none() => (self.variable(name), 1),
            ("input", _) => (root(INPUT), 1),
            (_, Some("inventory")) => (root(INVENTORY), 2),
            (_, below) => match self.names.find(path) {
                Found::Rule {
                    position,
                    arity: 0,
                    length,
                } => (Term::new(Operator::Rule(position), []), length),
                Found::Nothing if below == Some("lib") || written[0] != "data" => {
                    return Ok(Term::literal(Value::Undefined));
                }
                found => {
                    let cause = match found {
                        Found::Rule { .. } => "is a function, and needs arguments",
                        Found::Several => "holds several rules; name one of them",
                        Found::Nothing => "does not exist; data has only inventory and lib",
                    };
                    return Err(place.mistake(format!("{} {cause}", written.join("."))));
                }
            },
        };
        let keys = path[length..].iter().map(|key| Term::literal(&**key));
        Ok(keys.fold(start, Term::index))
    }

    /// The path from `input` or `data`, if the first name is an import or a rule.
    fn global_path(&self, written: &[String]) -> Option<Vec<String>> {
        let (first, rest) = written.split_first()?;
        let Module {
            package, imports, ..
        } = self.module;
        let own = [package, &written[..1]].concat();
        let start = match imports.iter().find(|(name, _)| name == first) {
            Some((_, imported)) => imported,
            None if self.names.has(&own) => &own[..],
            None if first == "input" || first == "data" => &written[..1],
            None => return None,
        };
        Some([start, rest].concat())
    }

    fn variable(&mut self, name: &str) -> Term {
        let declared = self.declared.iter().rfind(|(own, _)| own == name);
        Term::variable(match declared {
            _ if name == "_" => self.variables.add(name),
            Some((_, variable)) => *variable,
            None => *(self.undeclared.entry(name.to_owned()))
                .or_insert_with(|| self.variables.add(name)),
        })
    }

    fn declare(&mut self, name: &Span) {
        self.declared
            .push((name.text().to_owned(), self.variables.add(name.text())));
    }

    fn declare_pattern(&mut self, pattern: &Expr) {
        match pattern {
            Expr::Var { span, .. } => self.declare(span),
            Expr::Array { items, .. } => items.iter().for_each(|it| self.declare_pattern(it)),
            Expr::Object { fields, .. } => fields.iter().for_each(|it| self.declare_pattern(&it.2)),
            _ => {}
        }
    }
}

fn value_of(assignment: &Option<RuleAssign>) -> Option<&Expr> {
    assignment.as_ref().map(|it| &*it.value)
}

/// The function for which an operator stands, and its operands.
fn operation(written: &Expr) -> Option<(&'static str, [&ExprRef; 2])> {
    let (name, left, right) = match written {
        Expr::BinExpr { op, lhs, rhs, .. } => match op {
            BinOp::Union => ("or", lhs, rhs),
            BinOp::Intersection => ("and", lhs, rhs),
        },
        Expr::ArithExpr { op, lhs, rhs, .. } => match op {
            ArithOp::Add => ("plus", lhs, rhs),
            ArithOp::Sub => ("minus", lhs, rhs),
            ArithOp::Mul => ("mul", lhs, rhs),
            ArithOp::Div => ("div", lhs, rhs),
            ArithOp::Mod => ("rem", lhs, rhs),
        },
        Expr::BoolExpr { op, lhs, rhs, .. } => match op {
            BoolOp::Eq => ("equal", lhs, rhs),
            BoolOp::Ne => ("neq", lhs, rhs),
            BoolOp::Lt => ("lt", lhs, rhs),
            BoolOp::Le => ("lte", lhs, rhs),
            BoolOp::Gt => ("gt", lhs, rhs),
            BoolOp::Ge => ("gte", lhs, rhs),
        },
        _ => return None,
    };
    Some((name, [left, right]))
}
