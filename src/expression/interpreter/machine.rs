//! Walks a tree.

use super::access;
use super::loops::{self, Verdict};
use crate::expression::budget::{self, Budget};
use crate::expression::data::Data;
use crate::expression::failure::Failure;
use crate::expression::inputs::Input;
use crate::expression::library::{self, Arguments, Memo, Overloads};
use crate::expression::tree::{Access, Loop, LoopForm, Node, Operation, Plan};
use crate::expression::value::{Map, Shared, Value};

/// The limit on how deep a value nests, because comparing and dropping values recurse. JSON nests
/// at most 128 deep.
const DEEPEST: u32 = 160;

type Answer<'v> = Result<Value<'v>, Failure>;

/// Gives the value of the lookup at a position, or says why it is not known.
pub type LookUp<'v> = &'v dyn Fn(usize) -> Result<Data<'v>, String>;

/// The state in which the expressions of one Rule or policy run.
#[derive(Default)]
pub struct Interpreter<'v> {
    pub inputs: [Option<Value<'v>>; Input::ALL.len()],
    /// The name and the plan of each variable.
    pub declared: Vec<(&'v str, &'v Plan)>,
    /// The result of each variable, once an expression has read it.
    pub variables: Vec<Option<Answer<'v>>>,
    pub look_up: Option<LookUp<'v>>,
    /// The units that the expressions may still use together.
    pub units_left: u64,
    /// The result of each lookup, once an expression has read it.
    lookups: Vec<Option<Answer<'v>>>,
    /// The values of the names that enclosing loops bind, the innermost last.
    locals: Vec<Value<'v>>,
    budget: Budget,
    memo: Memo,
    is_of_rule: bool,
}

impl<'v> Interpreter<'v> {
    /// Runs one expression. A variable is run while the expression that reads it waits, and has a
    /// limit of its own.
    pub fn run(&mut self, plan: &'v Plan) -> Answer<'v> {
        self.is_of_rule = plan.is_of_rule;
        plan.with_stack(|| self.run_node(&plan.tree, plan.units))
    }

    /// Runs a tree whose operations, apart from loops and calls, cost `units`.
    pub fn run_node(&mut self, tree: &'v Node, units: u64) -> Answer<'v> {
        let granted = self.units_left.min(budget::FOR_AN_EXPRESSION);
        self.units_left -= granted;
        self.budget.replace(granted);
        // The cost of an expression never depends on what an earlier one has compiled.
        let outer_memo = self.memo.take();
        let result = self.budget.charge(units).and_then(|()| self.value(tree));
        self.memo.replace(outer_memo);
        self.units_left += self.budget.replace(0);
        result
    }

    /// The value of a variable. It is computed when it is first read.
    pub fn variable(&mut self, position: usize) -> Answer<'v> {
        if let Some(known) = &self.variables[position] {
            return known.clone();
        }
        let (name, plan) = self.declared[position];
        let of_reader = self.budget.replace(0);
        self.units_left += of_reader;
        let result = self.run(plan);
        let of_reader = of_reader.min(self.units_left);
        self.units_left -= of_reader;
        self.budget.replace(of_reader);
        let result = result.map_err(|it| format!("variable {name}: {}", it.message()).into());
        self.variables[position].insert(result).clone()
    }

    fn lookup(&mut self, position: usize) -> Answer<'v> {
        if let Some(Some(known)) = self.lookups.get(position) {
            return known.clone();
        }
        let look_up = self.look_up.ok_or("no object can be looked up here")?;
        let found = look_up(position).map(|Data(value)| value);
        let result = found.map_err(Failure::from).and_then(|it| self.keep(it));
        self.lookups
            .resize(self.lookups.len().max(position + 1), None);
        self.lookups[position].insert(result).clone()
    }

    #[inline]
    fn value(&mut self, node: &'v Node) -> Answer<'v> {
        match self.stored(node) {
            Some(value) => Ok(value.borrowed()),
            None => self.computed(node),
        }
    }

    /// The value of a constant, or of a field that is read straight from an object. Most nodes are
    /// such, and following references is quicker than making a value for each step. `None` leaves
    /// the node to `computed`.
    fn stored(&self, node: &'v Node) -> Option<&'v Value<'v>> {
        match (&node.operation, &node.operands[..]) {
            (Operation::Constant(value), _) => Some(value),
            (Operation::Field(field, Access::Plain), [holder]) => {
                access::in_map(self.stored_map(holder)?, field)
            }
            (Operation::OrValue, [optional, default])
                if let Operation::Field(field, Access::Optional) = &optional.operation =>
            {
                let map = self.stored_map(&optional.operands[0])?;
                access::in_map(map, field).or(default.constant())
            }
            _ => None,
        }
    }

    fn stored_map(&self, node: &'v Node) -> Option<&'v Map<'v>> {
        let named = match node.operation {
            Operation::Local(distance) => &self.locals[self.locals.len() - 1 - distance],
            Operation::Input(input) => self.inputs[input as usize].as_ref()?,
            _ => match self.stored(node)? {
                Value::Map(map) => return Some(map),
                _ => return None,
            },
        };
        match named {
            Value::Map(Shared::Borrowed(map)) => Some(map),
            _ => None,
        }
    }

    fn computed(&mut self, node: &'v Node) -> Answer<'v> {
        match (&node.operation, &node.operands[..]) {
            (Operation::Local(distance), _) => {
                Ok(self.locals[self.locals.len() - 1 - distance].clone())
            }
            (Operation::Field(field, access), [holder]) => {
                access::field(&self.value(holder)?, field, *access)
            }
            (Operation::Input(input), _) => {
                let value = self.inputs[*input as usize].clone();
                value.ok_or_else(|| format!("{} has no value here", input.name()).into())
            }
            (Operation::Variable(position, access), _) => {
                Ok(access::present(self.variable(*position)?, *access))
            }
            (Operation::Lookup(position, access), _) => {
                Ok(access::present(self.lookup(*position)?, *access))
            }
            (Operation::Index(access), [holder, key]) => self.index(holder, key, *access),
            (Operation::Not | Operation::And | Operation::Or, _)
            | (Operation::Equal | Operation::NotEqual, _) => self.truth(node).map(Value::Bool),
            (Operation::Conditional, [condition, first, second]) => {
                let chosen = if self.truth(condition)? {
                    first
                } else {
                    second
                };
                self.value(chosen)
            }
            // In the API server, `orValue` returns a value that is not an optional as it is. Public
            // policies rely on this.
            (operation @ (Operation::OrOptional | Operation::OrValue), [first, second]) => {
                match (self.value(first)?, operation) {
                    (Value::Optional(None), _) => self.value(second),
                    (Value::Optional(Some(held)), Operation::OrValue) => Ok(held.value()),
                    (value, _) => Ok(value),
                }
            }
            (Operation::OptionalMap { is_flat }, [optional, step]) => {
                self.map_optional(optional, step, *is_flat)
            }
            (Operation::Call(overloads), arguments) => self.call(overloads, arguments),
            (Operation::List(are_optional), items) => self.list(items, are_optional),
            (Operation::Map(are_optional), entries) => self.map(entries, are_optional),
            (Operation::Struct(name), [fields]) => match self.value(fields)? {
                Value::Map(map) if !self.is_of_rule => self.keep(map.with_type_name(name)),
                fields => Ok(fields),
            },
            (Operation::Unconvertible, _) => Err("the API server cannot convert a map or a list \
                directly within another; write the inner map as Object.PATH{...}"
                .into()),
            (Operation::Loop(written), [range, steps @ ..]) => self.repeat(written, range, steps),
            _ => Err("only the API server has the authorizer".into()),
        }
    }

    /// The value of a node that must be true or false.
    fn truth(&mut self, node: &'v Node) -> Result<bool, Failure> {
        match (&node.operation, &node.operands[..]) {
            (Operation::Not, [operand]) => Ok(!self.truth(operand)?),
            (operation @ (Operation::And | Operation::Or), sides) => {
                let mut verdict = Verdict::decided_by(matches!(operation, Operation::Or));
                for side in sides {
                    if let Some(result) = verdict.add(self.truth(side)) {
                        return result;
                    }
                }
                verdict.undecided()
            }
            (Operation::Equal, [left, right]) => self.are_equal(left, right),
            (Operation::NotEqual, [left, right]) => Ok(!self.are_equal(left, right)?),
            _ => match self.value(node)? {
                Value::Bool(truth) => Ok(truth),
                other => Err(in_place_of(&other, "bool")),
            },
        }
    }

    fn are_equal(&mut self, left: &'v Node, right: &'v Node) -> Result<bool, Failure> {
        if let (Some(left), Some(right)) = (self.stored(left), self.stored(right))
            && !library::is_timestamp(left)
            && !library::is_timestamp(right)
        {
            return self.compare(left, right);
        }
        let mut sides = [self.value(left)?, self.value(right)?];
        if self.is_of_rule && sides.iter().any(library::is_timestamp) {
            library::read_timestamps(&mut sides);
        }
        self.compare(&sides[0], &sides[1])
    }

    fn compare(&self, left: &Value, right: &Value) -> Result<bool, Failure> {
        // Values of different sizes differ before the end of the smaller one.
        let units = left.size().units.min(right.size().units);
        self.budget.charge(u64::from(units) - 1)?;
        Ok(library::are_equal(left, right))
    }

    fn index(&mut self, holder: &'v Node, key: &'v Node, access: Access) -> Answer<'v> {
        let (holder, key) = (self.value(holder)?, self.value(key)?);
        self.budget.charge(budget::for_bytes(key.bytes()))?;
        access::index(&holder, &key, access)
    }

    fn map_optional(&mut self, optional: &'v Node, step: &'v Node, is_flat: bool) -> Answer<'v> {
        match self.value(optional)? {
            Value::Optional(Some(held)) => self.locals.push(held.value()),
            Value::Optional(None) => return Ok(Value::Optional(None)),
            other => return Err(in_place_of(&other, "optional_type")),
        }
        let result = self.value(step);
        self.locals.pop();
        match is_flat {
            true => result,
            false => self.keep(Value::optional(Some(result?))),
        }
    }

    fn call(&mut self, overloads: &Overloads, arguments: &'v [Node]) -> Answer<'v> {
        let mut values: [Value; library::MOST_ARGUMENTS] = Default::default();
        let values = &mut values[..arguments.len()];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.value(argument)?;
        }
        let call = |values: &[Value<'v>]| {
            overloads.call(&Arguments {
                values,
                budget: &self.budget,
                memo: &self.memo,
            })
        };
        let mut result = call(values);
        if matches!(result, Err(Failure::Mismatch))
            && self.is_of_rule
            && library::read_timestamps(values)
        {
            result = call(values);
        }
        match result {
            Err(Failure::Mismatch) => {
                let types = Vec::from_iter(values.iter().map(Value::type_name));
                Err(format!("no such overload: {}", overloads.spelt_with(&types)).into())
            }
            result => self.keep(result?),
        }
    }

    fn list(&mut self, items: &'v [Node], are_optional: &[bool]) -> Answer<'v> {
        let mut values = Vec::with_capacity(items.len());
        for (item, &is_optional) in items.iter().zip(are_optional) {
            values.extend(self.element(item, is_optional)?);
        }
        self.keep(Value::list(values))
    }

    fn map(&mut self, entries: &'v [Node], are_optional: &[bool]) -> Answer<'v> {
        let mut pairs = Vec::with_capacity(are_optional.len());
        for (entry, &is_optional) in entries.chunks(2).zip(are_optional) {
            let key = self.value(&entry[0])?;
            if key.key().is_none() || matches!(key, Value::Double(_)) {
                return Err("the key of a map is a string, an integer or a bool".into());
            }
            self.budget.charge(budget::for_bytes(key.bytes()))?;
            pairs.extend(self.element(&entry[1], is_optional)?.map(|it| (key, it)));
        }
        self.keep(Value::map(pairs))
    }

    /// An item or a value of a literal. `None` if it is written with `?`, and is an empty optional.
    fn element(&mut self, node: &'v Node, is_optional: bool) -> Result<Option<Value<'v>>, Failure> {
        Ok(match self.value(node)? {
            Value::Optional(held) if is_optional => held.map(|it| it.value()),
            value => Some(value),
        })
    }

    /// Charges for all the steps before the first, so that a loop that is too long fails at once.
    fn repeat(&mut self, written: &Loop, range: &'v Node, steps: &'v [Node]) -> Answer<'v> {
        let range = self.value(range)?;
        let count = loops::steps_in(&range)?;
        (self.budget).charge(written.price.saturating_mul(count as u64))?;
        let outer = self.locals.len();
        let result = match written.form {
            LoopForm::All | LoopForm::Exists => self.search(written, &range, count, &steps[0]),
            _ => self.collect(written, &range, count, steps),
        };
        self.locals.truncate(outer);
        result
    }

    /// Binds a loop's names for one step, above the `outer` names of the enclosing loops.
    fn bind(&mut self, outer: usize, written: &Loop, range: &Value<'v>, step: usize) {
        self.locals.truncate(outer);
        let is_map = matches!(range, Value::Map(_));
        if written.has_two_names || is_map {
            self.locals.push(loops::key_at(range, step));
        }
        if written.has_two_names || !is_map {
            self.locals.push(loops::value_at(range, step));
        }
    }

    fn search(
        &mut self,
        written: &Loop,
        range: &Value<'v>,
        count: usize,
        test: &'v Node,
    ) -> Answer<'v> {
        let outer = self.locals.len();
        let mut verdict = Verdict::decided_by(written.form == LoopForm::Exists);
        for step in 0..count {
            self.bind(outer, written, range, step);
            if let Some(result) = verdict.add(self.truth(test)) {
                return result.map(Value::Bool);
            }
        }
        verdict.undecided().map(Value::Bool)
    }

    fn collect(
        &mut self,
        written: &Loop,
        range: &Value<'v>,
        count: usize,
        steps: &'v [Node],
    ) -> Answer<'v> {
        let (condition, result) = match (written.form, steps) {
            (LoopForm::ExistsOne | LoopForm::Filter, _) => (steps.first(), None),
            (_, [condition, result]) => (Some(condition), Some(result)),
            _ => (None, steps.first()),
        };
        let (outer, mut keys, mut values) = (self.locals.len(), Vec::new(), Vec::new());
        for step in 0..count {
            self.bind(outer, written, range, step);
            if !condition.map_or(Ok(true), |it| self.truth(it))? {
                continue;
            }
            let value = match result {
                Some(result) => self.value(result)?,
                None => self.locals[outer].clone(),
            };
            match written.form {
                LoopForm::Map => keys.push(loops::key_at(range, step)),
                // The entries are copied and sorted.
                LoopForm::Entries => self.budget.charge(value.size().units.into())?,
                _ => {}
            }
            values.push(value);
        }
        let of_keys = keys.iter().map(|key| budget::for_bytes(key.bytes()));
        self.budget.charge(of_keys.sum())?;
        self.keep(loops::collected(written.form, keys, values)?)
    }

    /// Charges for the memory of what an operation has just made.
    fn keep(&self, made: Value<'v>) -> Answer<'v> {
        let units = match &made {
            Value::Text(text) if text.is_new() => budget::for_bytes(text.len()),
            Value::Bytes(bytes) => budget::for_bytes(bytes.len()),
            Value::List(list) if list.is_new() => budget::for_items(list.len()),
            Value::Map(map) if map.is_new() => 2 * budget::for_items(map.entries().len()),
            Value::Optional(Some(_)) => budget::PER_ITEM,
            _ => return Ok(made),
        };
        self.budget.charge(units)?;
        match made.size().depth {
            ..=DEEPEST => Ok(made),
            _ => Err(Failure::OverBudget),
        }
    }
}

fn in_place_of(value: &Value, wanted: &str) -> Failure {
    let given = value.type_name();
    format!("no such overload: {given} in place of {wanted}").into()
}
