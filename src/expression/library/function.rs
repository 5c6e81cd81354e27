//! How a function of the library is declared, and how it reads its arguments.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::expression::budget::{self, Budget};
use crate::expression::failure::Failure;
use crate::expression::value::{Opaque, Value};

/// The most arguments that a function takes, counting any receiver.
pub const MOST_ARGUMENTS: usize = 4;

/// The result of calling a function.
pub type Answer<'v> = Result<Value<'v>, Failure>;
/// What the running expression has compiled from texts, such as regular expressions.
pub type Memo = RefCell<BTreeMap<String, Value<'static>>>;
type Body = for<'v> fn(&Arguments<'_, 'v>) -> Answer<'v>;
type Cost = fn(&Arguments) -> u64;

/// One overload of a CEL function: how it is called, what it costs and what implements it.
///
/// A type is written as in CEL, such as `list(string)`. `a|b` is either type, `T` is one type
/// throughout the signature, `T:a|b` limits that type, and `map(a)` has values of type `a`. The
/// library's own types have short names, such as `quantity`.
pub struct Function {
    pub name: &'static str,
    pub is_method: bool,
    /// The types of the arguments, with any receiver first.
    pub parameters: &'static [&'static str],
    pub result: &'static str,
    /// Charged before the call. The memory of its result is charged after it.
    pub cost: Cost,
    pub body: Body,
}

/// Declares `name(a, ..)`.
pub const fn function(
    name: &'static str,
    parameters: &'static [&'static str],
    result: &'static str,
    body: Body,
) -> Function {
    Function {
        name,
        is_method: false,
        parameters,
        result,
        cost: reads_text,
        body,
    }
}

/// Declares `a.name(b, ..)`.
pub const fn method(
    name: &'static str,
    parameters: &'static [&'static str],
    result: &'static str,
    body: Body,
) -> Function {
    Function {
        is_method: true,
        ..function(name, parameters, result, body)
    }
}

impl Function {
    /// Replaces the default cost, which is `reads_text`.
    pub const fn costing(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }
}

/// The default cost: one pass over each argument that is a string or bytes. Other values are free.
pub fn reads_text(arguments: &Arguments) -> u64 {
    budget::for_bytes(arguments.values.iter().map(Value::bytes).sum())
}

/// The cost of one pass over every argument, including all nested values.
pub fn reads_all(arguments: &Arguments) -> u64 {
    let sizes = arguments.values.iter().map(|it| u64::from(it.size().units));
    sizes.sum()
}

/// The cost of a function whose work does not depend on the size of its arguments.
pub fn reads_nothing(_: &Arguments) -> u64 {
    0
}

/// The arguments of a call, with any receiver first. There are as many as the function has
/// parameters. Reading an argument as the wrong type gives `Failure::Mismatch`.
pub struct Arguments<'a, 'v> {
    pub values: &'a [Value<'v>],
    pub budget: &'a Budget,
    pub memo: &'a Memo,
}

impl<'a, 'v> Arguments<'a, 'v> {
    /// The argument at this position, whatever its type.
    pub fn any(&self, position: usize) -> &'a Value<'v> {
        &self.values[position]
    }

    /// The argument at this position, if it is of the library's type `T`.
    pub fn get<T: Opaque>(&self, position: usize) -> Result<&'a T, Failure> {
        self.any(position).as_opaque().ok_or(Failure::Mismatch)
    }

    /// The argument at this position, if it is a string.
    pub fn text(&self, position: usize) -> Result<&'a str, Failure> {
        self.any(position).as_text().ok_or(Failure::Mismatch)
    }

    /// The argument at this position, if it is an int.
    pub fn int(&self, position: usize) -> Result<i64, Failure> {
        match self.any(position) {
            Value::Int(number) => Ok(*number),
            _ => Err(Failure::Mismatch),
        }
    }

    /// The limit at this position. There is none if the argument is left out or is negative.
    pub fn limit(&self, position: usize) -> Result<usize, Failure> {
        let given = self.has(position).then(|| self.int(position)).transpose()?;
        Ok(given
            .and_then(|it| it.try_into().ok())
            .unwrap_or(usize::MAX))
    }

    /// The items of the argument at this position, if it is a list.
    pub fn list(&self, position: usize) -> Result<&'a [Value<'v>], Failure> {
        match self.any(position) {
            Value::List(items) => Ok(items),
            _ => Err(Failure::Mismatch),
        }
    }

    /// Whether the call has an argument at this position, for a body that serves several arities.
    pub fn has(&self, position: usize) -> bool {
        position < self.values.len()
    }

    /// Takes units from the running expression's budget.
    pub fn charge(&self, units: u64) -> Result<(), Failure> {
        self.budget.charge(units)
    }
}

/// The result of a function that gives a `bool`.
pub fn boolean<'v>(truth: bool) -> Answer<'v> {
    Ok(Value::Bool(truth))
}

/// The result of a function that gives an `int`.
pub fn int<'v>(number: impl TryInto<i64>) -> Answer<'v> {
    let fitting = number.try_into().map_err(|_| "integer overflow")?;
    Ok(Value::Int(fitting))
}

/// The result of a function that gives a `string`.
pub fn text<'v>(text: impl AsRef<str>) -> Answer<'v> {
    Ok(Value::text(text.as_ref()))
}
