//! Kubernetes' functions on lists, and CEL's on sets.

use std::cmp::Ordering;

use super::comparison::{are_equal, as_double, compare, is_comparable};
use super::function::{Answer, Arguments, Function, boolean, function, int, method, reads_all};
use super::{operators, time};
use crate::expression::failure::Failure;
use crate::expression::value::Value;

const ORDERED: &[&str] = &["list(T:int|uint|double|bool|string|bytes|duration|timestamp)"];
const TWO_LISTS: &[&str] = &["list(T)", "list(T)"];

/// The list methods such as `isSorted()` and `sum()`, and the `sets` functions.
pub const FUNCTIONS: &[Function] = &[
    method("isSorted", ORDERED, "bool", is_sorted).costing(reads_all),
    method("min", ORDERED, "T", |it| extreme(it, Ordering::Greater)).costing(reads_all),
    method("max", ORDERED, "T", |it| extreme(it, Ordering::Less)).costing(reads_all),
    method("sum", &["list(T:int|uint|double|duration)"], "T", sum).costing(reads_all),
    method("indexOf", &["list(T)", "T"], "int", |it| {
        position(matches(it)?.next())
    })
    .costing(reads_all),
    method("lastIndexOf", &["list(T)", "T"], "int", |it| {
        position(matches(it)?.next_back())
    })
    .costing(reads_all),
    method("includes", &["dyn", "dyn"], "bool", includes).costing(reads_all),
    function("sets.contains", TWO_LISTS, "bool", |it| {
        boolean(has_all(it, 0, 1)?)
    })
    .costing(compares_all_pairs),
    function("sets.equivalent", TWO_LISTS, "bool", |it| {
        boolean(has_all(it, 0, 1)? && has_all(it, 1, 0)?)
    })
    .costing(compares_all_pairs),
    function("sets.intersects", TWO_LISTS, "bool", |it| {
        let (left, right) = (it.list(0)?, it.list(1)?);
        boolean(left.iter().any(|item| has(right, item)))
    })
    .costing(compares_all_pairs),
];

fn compares_all_pairs(arguments: &Arguments) -> u64 {
    let each_with = |items, other| {
        let items = arguments.list(items).map_or(0, <[_]>::len) as u64;
        items.saturating_mul(arguments.any(other).size().units.into())
    };
    each_with(0, 1).saturating_add(each_with(1, 0)) / 2
}

fn has(items: &[Value], wanted: &Value) -> bool {
    items.iter().any(|item| are_equal(item, wanted))
}

/// Whether the list at the position `whole` has every item of the list at `part`.
fn has_all(arguments: &Arguments, whole: usize, part: usize) -> Result<bool, Failure> {
    let (whole, part) = (arguments.list(whole)?, arguments.list(part)?);
    Ok(part.iter().all(|item| has(whole, item)))
}

/// The items of the list, if each has a type that can be ordered. The API server skips a pair of
/// items with different types.
fn comparable<'a, 'v>(arguments: &Arguments<'a, 'v>) -> Result<&'a [Value<'v>], Failure> {
    let items = arguments.list(0)?;
    let are_comparable = items.iter().all(is_comparable);
    are_comparable.then_some(items).ok_or(Failure::Mismatch)
}

fn is_sorted<'v>(arguments: &Arguments) -> Answer<'v> {
    let mut pairs = comparable(arguments)?.windows(2);
    let falls = |pair: &[Value]| compare(&pair[0], &pair[1]).is_ok_and(Ordering::is_gt);
    boolean(!pairs.any(falls))
}

/// The minimum or maximum of a list. `loses` is how an item compares with a better item.
fn extreme<'v>(arguments: &Arguments<'_, 'v>, loses: Ordering) -> Answer<'v> {
    let items = comparable(arguments)?.iter();
    let best = items.reduce(|best, next| match compare(best, next) {
        Ok(ordering) if ordering == loses => next,
        _ => best,
    });
    let best = best.ok_or("an empty list has no least or greatest item")?;
    Ok(best.clone())
}

fn sum<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    let Some((first, rest)) = arguments.list(0)?.split_first() else {
        return int(0);
    };
    let add = match first.as_opaque::<time::Duration>() {
        Some(_) => time::add,
        None if as_double(first).is_some() => operators::add,
        None => return Err(Failure::Mismatch),
    };
    (rest.iter()).try_fold(first.clone(), |total, next| add(&total, next))
}

/// Whether a list has an item. A value that is not a list includes only itself.
fn includes<'v>(arguments: &Arguments) -> Answer<'v> {
    let items = arguments.list(0).unwrap_or(&arguments.values[..1]);
    boolean(has(items, arguments.any(1)))
}

/// The positions of the second argument in the first.
fn matches(arguments: &Arguments) -> Result<impl DoubleEndedIterator<Item = usize>, Failure> {
    let (items, wanted) = (arguments.list(0)?, arguments.any(1));
    Ok((0..items.len()).filter(move |&position| are_equal(&items[position], wanted)))
}

fn position<'v>(found: Option<usize>) -> Answer<'v> {
    found.map_or(int(-1), int)
}
