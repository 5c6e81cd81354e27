//! Finds the type of each node of a tree. A branch that never runs, such as one for a kind that the
//! Rule does not match, is not checked.

use super::calls::{self, Typed};
use super::model::Type;
use super::{fields, patches};
use crate::expression::inputs::Input;
use crate::expression::program::Program;
use crate::expression::structs::JSON_PATCH;
use crate::expression::tree::{Access, Loop, LoopForm, Mistake, Node, Operation};

/// The types of what the expressions of one Rule can read.
#[derive(Default)]
pub struct Declarations<'s> {
    pub inputs: Vec<(Input, Type<'s>)>,
    pub lookups: Vec<Type<'s>>,
    /// What a patch can be for: the objects, and with `each` a container.
    pub patched: Vec<Type<'s>>,
    variables: Vec<Type<'s>>,
}

/// What an expression is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// A condition or a validation.
    Bool,
    /// A message.
    Text,
    /// The next variable, whose type is then declared.
    Variable,
    ApplyConfiguration,
    JsonPatch,
}

impl<'s> Declarations<'s> {
    /// Checks an expression, and returns its first mistake.
    pub fn check(&mut self, program: &'s Program, wanted: Wanted) -> Option<Mistake> {
        let mut checker = Checker {
            declarations: self,
            locals: Vec::new(),
            mistake: None,
        };
        let tree = &program.plan.tree;
        let found = program.plan.with_stack(|| checker.root(tree, wanted));
        let mistake = checker.mistake;
        if wanted == Wanted::Variable {
            self.variables.push(found);
        }
        mistake
    }
}

struct Checker<'d, 's> {
    declarations: &'d Declarations<'s>,
    /// The types of the names that enclosing loops bind, the innermost last.
    locals: Vec<Type<'s>>,
    mistake: Option<Mistake>,
}

impl<'s> Checker<'_, 's> {
    fn root(&mut self, tree: &'s Node, wanted: Wanted) -> Type<'s> {
        let found = match wanted {
            Wanted::ApplyConfiguration => self.placed(tree, &self.patched()),
            _ => self.node(tree),
        };
        let is_null = matches!(found, Type::Named("null"));
        match wanted {
            Wanted::Bool => {
                self.expect_bool(tree, &found);
                self.refuse_bare_field(tree);
            }
            Wanted::Text if !is_null && !found.overlaps(&Type::TEXT) => {
                self.report(
                    tree,
                    format!("a message must be a string, and this is {found}"),
                );
            }
            Wanted::JsonPatch if !found.overlaps(&Type::list(patches::any_map())) => {
                let cause =
                    format!("a JSONPatch is a list, as in [JSONPatch{{...}}], and this is {found}");
                self.report(tree, cause);
            }
            _ => {}
        }
        found
    }

    /// Kubernetes leaves out most fields that are false, so such a validation fails instead.
    fn refuse_bare_field(&mut self, tree: &'s Node) {
        if let (Operation::Field(field, Access::Plain), [holder]) =
            (&tree.operation, &tree.operands[..])
            && let Type::Object(object) = self.node(holder)
            && field.keys().any(|key| object.fields.contains_key(key))
            && !field
                .keys()
                .any(|key| object.required.iter().any(|it| it == key))
        {
            let name = &field.name;
            let cause =
                format!("{name} may be absent, which is an error; write ?{name}.orValue(false)");
            self.report(tree, cause);
        }
    }

    fn report(&mut self, node: &Node, cause: String) {
        let offset = node.offset;
        self.mistake.get_or_insert(Mistake { offset, cause });
    }

    /// A node with a mistake may be anything, so that one cause gives one mistake.
    fn node(&mut self, node: &'s Node) -> Type<'s> {
        self.type_of(node).unwrap_or_else(|cause| {
            self.report(node, cause);
            Type::Dyn
        })
    }

    fn typed(&mut self, node: &'s Node) -> Typed<'s> {
        (node, self.node(node))
    }

    fn type_of(&mut self, node: &'s Node) -> Result<Type<'s>, String> {
        let declared = self.declarations;
        Ok(match (&node.operation, &node.operands[..]) {
            (Operation::Constant(value), _) => Type::of_constant(value),
            (Operation::Input(input), _) => {
                let found = declared.inputs.iter().find(|(own, _)| own == input);
                found.map_or(Type::Dyn, |(_, own)| own.clone())
            }
            (Operation::Variable(position, access), _) => {
                fields::accessed(declared.variables[*position].clone(), *access)
            }
            (Operation::Lookup(position, access), _) => {
                fields::accessed(declared.lookups[*position].clone(), *access)
            }
            (Operation::Local(distance), _) => {
                self.locals[self.locals.len() - 1 - distance].clone()
            }
            (Operation::Field(field, access), [holder]) => {
                self.field(holder, &Vec::from_iter(field.keys()), *access)?
            }
            (Operation::Index(access), [holder, key]) => self.index(holder, key, *access)?,
            (Operation::Not, [operand]) => Type::Bool(self.truth(operand).map(|it| !it)),
            (Operation::And, [first, second]) => self.junction(first, second, false),
            (Operation::Or, [first, second]) => self.junction(first, second, true),
            (Operation::Equal, [left, right]) => {
                calls::equality(&self.typed(left), &self.typed(right))?
            }
            (Operation::NotEqual, [left, right]) => {
                let equal = calls::equality(&self.typed(left), &self.typed(right))?;
                Type::Bool(equal.truth().map(|it| !it))
            }
            (Operation::Conditional, [condition, first, second]) => match self.truth(condition) {
                Some(true) => self.node(first),
                Some(false) => self.node(second),
                None => self.node(first).or(self.node(second)),
            },
            (Operation::OrOptional, [first, second]) => {
                Type::optional(self.held(first, "or")?.or(self.held(second, "or")?))
            }
            (Operation::OrValue, [first, second]) => self.or_value(first, second)?,
            (Operation::OptionalMap { is_flat }, [optional, step]) => {
                let held = self.held(optional, "optMap")?;
                self.locals.push(held);
                let result = self.node(step);
                self.locals.pop();
                if *is_flat {
                    result
                } else {
                    Type::optional(result)
                }
            }
            // An expression that asks for the type of a name is written for any type.
            (Operation::Call(overloads), [argument])
                if overloads.name == "type"
                    && let Operation::Local(distance) = argument.operation =>
            {
                let position = self.locals.len() - 1 - distance;
                self.locals[position] = Type::Dyn;
                Type::Named("type")
            }
            (Operation::Call(overloads), arguments) => calls::call(
                overloads,
                &Vec::from_iter(arguments.iter().map(|it| self.typed(it))),
            )?,
            (Operation::List(are_optional), items) => {
                Type::list(self.elements(items.iter(), are_optional))
            }
            (Operation::Map(are_optional), entries) => {
                let keys = Type::any_of(entries.iter().step_by(2).map(|it| self.node(it)));
                Type::map(
                    keys,
                    self.elements(entries.iter().skip(1).step_by(2), are_optional),
                )
            }
            (Operation::Struct(name), [map]) => {
                match &**name {
                    JSON_PATCH => self.operation(map),
                    _ => drop(self.placed(map, &patches::named(name, self.patched())?)),
                }
                patches::any_map()
            }
            (Operation::Loop(written), [range, steps @ ..]) => {
                self.repeat(written, range, steps)?
            }
            _ => Type::Dyn,
        })
    }

    fn field(
        &mut self,
        holder: &'s Node,
        keys: &[&str],
        access: Access,
    ) -> Result<Type<'s>, String> {
        match (self.node(holder), &holder.operation) {
            (Type::Named("null"), _) if access != Access::Plain => Ok(fields::absent(access)),
            (Type::Named("null"), Operation::Input(input)) => Err(match input {
                Input::Object => "object is null in a deletion; read oldObject".to_owned(),
                Input::Params => "params is null, since the Rule has none".to_owned(),
                _ => format!(
                    "{} is null in every operation that the Rule matches",
                    input.name()
                ),
            }),
            (found, _) => fields::field(&found, keys, access),
        }
    }

    fn index(
        &mut self,
        holder: &'s Node,
        key: &'s Node,
        access: Access,
    ) -> Result<Type<'s>, String> {
        if let Some(name) = key.constant_text() {
            return self.field(holder, &[name], access);
        }
        let (holder, key) = (self.node(holder), self.node(key));
        let found = fields::item(&holder, &key, access);
        found.ok_or_else(|| format!("there is no operation {holder}[{key}]"))
    }

    fn patched(&self) -> Type<'s> {
        Type::any_of(self.declarations.patched.iter().cloned())
    }

    /// Checks a part of a patch against the type of the field that it sets.
    fn placed(&mut self, node: &'s Node, wanted: &Type<'s>) -> Type<'s> {
        match (&node.operation, &node.operands[..]) {
            (Operation::Map(_), entries) if wanted.overlaps(&patches::any_map()) => {
                for entry in entries.chunks(2) {
                    self.node(&entry[0]);
                    let found = match entry[0].constant_text() {
                        Some(name) => fields::field(wanted, &[name], Access::Plain),
                        None => Ok(Type::Dyn),
                    };
                    let found = found.map_err(|cause| self.report(&entry[0], cause));
                    self.placed(&entry[1], &found.unwrap_or(Type::Dyn));
                }
            }
            (Operation::List(_), items) if let Some(of_items) = patches::items_of(wanted) => {
                items.iter().for_each(|it| drop(self.placed(it, &of_items)));
            }
            _ => {
                let found = self.node(node);
                let misfit = patches::misfit(&found, wanted);
                misfit
                    .into_iter()
                    .for_each(|cause| self.report(node, cause));
            }
        }
        Type::Dyn
    }

    /// Checks the fields of a `JSONPatch{...}`.
    fn operation(&mut self, map: &'s Node) {
        let entries = || map.operands.chunks(2);
        let path = entries()
            .find(|it| it[0].constant_text() == Some("path"))
            .map(|it| &it[1]);
        for entry in entries() {
            let at = |pointer: Option<&'s Node>| match pointer.and_then(Node::constant_text) {
                Some(pointer) => patches::at_pointer(pointer, self.patched()),
                None => Ok(Type::Dyn),
            };
            let wanted = match entry[0].constant_text() {
                Some("op") => Ok(patches::operation_name()),
                Some("value") => at(path).or(Ok(Type::Dyn)),
                _ => at(Some(&entry[1])).map(|_| Type::TEXT),
            };
            let wanted = wanted.map_err(|cause| self.report(&entry[1], cause));
            self.placed(&entry[1], &wanted.unwrap_or(Type::Dyn));
        }
    }

    /// Checks a node that must be a bool. Returns its value, if that is always the same.
    fn truth(&mut self, node: &'s Node) -> Option<bool> {
        let found = self.node(node);
        self.expect_bool(node, &found);
        found.truth()
    }

    fn expect_bool(&mut self, node: &Node, found: &Type) {
        if found
            .apply(|it| matches!(it, Type::Bool(_)).then_some(Type::BOOL))
            .is_none()
        {
            let advice = match found {
                Type::Optional(_) => "; read an optional with orValue() or hasValue()",
                _ => "",
            };
            self.report(
                node,
                format!("this must be true or false, but it is {found}{advice}"),
            );
        }
    }

    /// Checks `&&` or `||`. `deciding` is the value of the first side that skips the second.
    fn junction(&mut self, first: &'s Node, second: &'s Node, deciding: bool) -> Type<'s> {
        let first = self.truth(first);
        if first == Some(deciding) {
            return Type::Bool(first);
        }
        let second = self.truth(second);
        Type::Bool(second.filter(|&it| it == deciding || first.is_some()))
    }

    /// The type of the value in an optional.
    fn held(&mut self, optional: &'s Node, function: &str) -> Result<Type<'s>, String> {
        let found = self.node(optional);
        held_by(&found).ok_or_else(|| {
            format!("{function} needs an optional, and this is {found}; read the field with .?")
        })
    }

    fn or_value(&mut self, optional: &'s Node, default: &'s Node) -> Result<Type<'s>, String> {
        let earlier = self.mistake.take();
        let held = self.held(optional, "orValue");
        // `object.spec.?template.orValue(object)` is written for any kind.
        let is_for_any_kind = matches!(default.operation, Operation::Input(Input::Object));
        self.mistake = earlier.or(self.mistake.take().filter(|_| !is_for_any_kind));
        let held = held?;
        let is_quoted = |text: &str| match held {
            Type::Bool(_) => text.parse::<bool>().is_ok(),
            Type::Named("int") => text.parse::<i64>().is_ok(),
            _ => false,
        };
        if let Some(text) = default.constant_text().filter(|it| is_quoted(it)) {
            self.report(
                default,
                format!("the field is {held}; write {text} without quotes"),
            );
        }
        Ok(held.or(self.node(default)))
    }

    /// The type of the items of a list literal, or of the values of a map literal.
    fn elements(
        &mut self,
        nodes: impl Iterator<Item = &'s Node>,
        are_optional: &[bool],
    ) -> Type<'s> {
        Type::any_of(nodes.zip(are_optional).map(|(node, is_optional)| {
            let found = self.node(node);
            held_by(&found).filter(|_| *is_optional).unwrap_or(found)
        }))
    }

    fn repeat(
        &mut self,
        written: &Loop,
        range: &'s Node,
        steps: &'s [Node],
    ) -> Result<Type<'s>, String> {
        let (range, outer) = (self.node(range), self.locals.len());
        let name = |of_list, of_map| fields::loop_name(&range, of_list, of_map);
        match written.has_two_names {
            true => self.locals.extend([name(0, 0)?, name(1, 1)?]),
            false => self.locals.push(name(1, 0)?),
        }
        let first = self.locals[outer].clone();
        let found = match (written.form, steps) {
            (LoopForm::All, [test]) => Type::Bool(self.truth(test).filter(|it| *it)),
            (LoopForm::Exists | LoopForm::ExistsOne, [test]) => {
                Type::Bool(self.truth(test).filter(|it| !*it))
            }
            (LoopForm::Filter, [test]) => {
                self.truth(test);
                Type::list(first)
            }
            (form, [conditions @ .., result]) => {
                conditions.iter().for_each(|it| _ = self.truth(it));
                match (form, self.node(result)) {
                    (LoopForm::Map, values) => Type::map(first, values),
                    (LoopForm::Entries, entries) => entries,
                    (_, items) => Type::list(items),
                }
            }
            (_, []) => Type::Dyn,
        };
        self.locals.truncate(outer);
        Ok(found)
    }
}

fn held_by<'s>(optional: &Type<'s>) -> Option<Type<'s>> {
    optional.apply(|member| match member {
        Type::Optional(held) => Some(Type::clone(held)),
        _ => None,
    })
}
