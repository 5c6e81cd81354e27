//! The functions that only `lowering` calls.

use cel::common::types::{CelMap, CelOptional, CelUInt, Kind};

use super::function::{Answer, Arguments, Function, function, reads_nothing};
use super::operators::look_up;
use crate::expression::budget;
use crate::expression::failure::Failure;
use crate::expression::shared::bytes_of;
use crate::expression::value::{boolean, kind_of, list, opaque, optional};

pub const KEEP: &str = "#keep";
pub const KEY: &str = "#key";
pub const ITEMS: &str = "#items";
pub const ENTRIES: &str = "#entries";
pub const VARIABLE: &str = "#variable";
pub const EXISTS: &str = "#exists";
pub const HAS: &str = "#has";
pub const OPTIONAL: &str = "#optional";
pub const VALUE_OR: &str = "#valueOr";
pub const IS_NONE: &str = "#isNone";

pub const FUNCTIONS: &[Function] = &[
    function(KEEP, 1).costing(reads_nothing).by(itself),
    function(KEY, 1).by(key),
    function(ITEMS, 2).by(items),
    function(ENTRIES, 2).by(entries),
    function(VARIABLE, 1).costing(reads_nothing).by(variable),
    function(EXISTS, 1)
        .costing(reads_nothing)
        .by(|_| Ok(boolean(true))),
    function(HAS, 2).by(|it| Ok(boolean(look_up(it.any(0), it.any(1))?.is_some()))),
    function(OPTIONAL, 2).by(|it| Ok(optional(look_up(it.any(0), it.any(1))?))),
    function(VALUE_OR, 3).by(|it| {
        let found = look_up(it.any(0), it.any(1))?;
        Ok(found.unwrap_or_else(|| it.any(2).clone_as_boxed()))
    }),
    function(IS_NONE, 1).costing(reads_nothing).by(|it| {
        let held = it.get::<CelOptional>(0).map(CelOptional::option);
        Ok(boolean(matches!(held, Ok(None))))
    }),
];

/// Stands for a variable that has no value, with the cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Failed(pub String);

opaque!(Failed, Opaque "error");

/// Every result is shared and paid for, and that is all that this one needs.
fn itself<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    Ok(arguments.any(0).clone_as_boxed())
}

fn key<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    match kind_of(arguments.any(0)) {
        Kind::String | Kind::Int | Kind::UInt | Kind::Boolean => itself(arguments),
        _ => Err("the key of a map is a string, an integer or a bool".into()),
    }
}

fn variable<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    match arguments.get(0) {
        Ok(Failed(cause)) => Err(Failure::Error(cause.clone())),
        Err(_) => itself(arguments),
    }
}

/// Charges for every step of a loop before its first, so that too long a loop ends at once.
fn pay_for_steps(arguments: &Arguments) -> Result<(), Failure> {
    let range = arguments.any(0);
    let Some(sizer) = range.as_sizer().filter(|_| range.as_iterable().is_some()) else {
        let name = range.get_type().name();
        return Err(Failure::Error(format!("no loop goes over a {name}")));
    };
    let price = *arguments.get::<CelUInt>(1)?.inner();
    budget::charge(price.saturating_mul(sizer.size().unsigned_abs()))
}

/// The keys of a map come sorted, so that one object always gets the same message.
fn items<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    pay_for_steps(arguments)?;
    let Ok(map) = arguments.get::<CelMap>(0) else {
        return itself(arguments);
    };
    let mut keys = Vec::from_iter(map.keys());
    keys.sort();
    Ok(list(
        keys.into_iter().map(|key| key.inner().clone_as_boxed()),
    ))
}

/// The crate binds the keys itself here, unshared, so their length needs a bound.
fn entries<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    const LONGEST_KEY: usize = 320;
    pay_for_steps(arguments)?;
    let mut keys = arguments
        .get::<CelMap>(0)
        .into_iter()
        .flat_map(|map| map.keys());
    if keys.any(|key| bytes_of(key.inner()) > LONGEST_KEY) {
        return Err(Failure::OverBudget);
    }
    itself(arguments)
}
