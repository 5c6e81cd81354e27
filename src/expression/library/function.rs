//! A row of the library.

use cel::common::types::{CelInt, CelList, CelString};
use cel::common::value::{CowVal, FromVal, Val};

use crate::expression::budget;
use crate::expression::failure::Failure;
use crate::expression::shared::{bytes_of, size_of};
use crate::expression::value::Value;

pub type Answer<'v> = Result<Value<'v>, Failure>;
type Own = for<'v> fn(&Arguments<'_, 'v>) -> Answer<'v>;
type Cost = fn(&Arguments) -> u64;

pub struct Function {
    pub name: &'static str,
    pub is_method: bool,
    /// With any receiver.
    pub arity: usize,
    /// Charged before the call. The memory of its result is charged after it.
    pub cost: Cost,
    pub body: Body,
}

pub enum Body {
    Own(Own),
    /// The crate's function of this name.
    Provided,
}

/// `name(a, ..)`, with this many arguments.
pub const fn function(name: &'static str, arguments: usize) -> Function {
    Function {
        name,
        is_method: false,
        arity: arguments,
        cost: reads_text,
        body: Body::Provided,
    }
}

/// `receiver.name(a, ..)`, with this many arguments beside the receiver.
pub const fn method(name: &'static str, arguments: usize) -> Function {
    Function {
        is_method: true,
        ..function(name, arguments + 1)
    }
}

impl Function {
    pub const fn by(self, body: Own) -> Self {
        Self {
            body: Body::Own(body),
            ..self
        }
    }

    pub const fn costing(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }
}

/// The usual cost: a pass over each string, and a look at any other value.
pub fn reads_text(arguments: &Arguments) -> u64 {
    let lengths = arguments.0.iter().map(|it| bytes_of(it.as_ref()));
    budget::for_bytes(lengths.sum())
}

/// A pass over all that the arguments hold.
pub fn reads_all(arguments: &Arguments) -> u64 {
    let sizes = arguments.0.iter().map(|it| size_of(it.as_ref()).units);
    sizes.fold(0, u64::saturating_add)
}

pub fn reads_nothing(_: &Arguments) -> u64 {
    0
}

/// As many as the function's arity. Asking for one as another type is a `Failure::Mismatch`.
pub struct Arguments<'a, 'v>(pub &'a [CowVal<'a, 'v>]);

impl<'a, 'v> Arguments<'a, 'v> {
    pub fn any(&self, position: usize) -> &'a (dyn Val + 'v) {
        self.0[position].as_ref()
    }

    pub fn get<T: FromVal<'a, 'v>>(&self, position: usize) -> Result<&'a T, Failure> {
        self.any(position).downcast_ref().ok_or(Failure::Mismatch)
    }

    pub fn text(&self, position: usize) -> Result<&'a str, Failure> {
        Ok(self.get::<CelString>(position)?.inner())
    }

    pub fn int(&self, position: usize) -> Result<i64, Failure> {
        Ok(*self.get::<CelInt>(position)?.inner())
    }

    pub fn list(&self, position: usize) -> Result<&'a [Value<'v>], Failure> {
        Ok(self.get::<CelList>(position)?.inner())
    }

    /// Whether one that may be left out is there.
    pub fn has(&self, position: usize) -> bool {
        position < self.0.len()
    }
}
