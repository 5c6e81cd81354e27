//! Finds functions by name, and connects them to a compiled program.

use std::sync::LazyLock;

use regorus::Value;
use regorus::rvm::Program;
use regorus::unstable::BUILTINS;

use super::function::{Function, integer};
use super::{
    collections, encodings, formatting, network, numbers, objects, patterns, strings, time,
};
use crate::model::words::nearest;

/// The functions of regorus that agree with OPA's.
#[rustfmt::skip]
const OF_REGORUS: &[&str] = &[
    "abs", "array.concat", "array.reverse", "array.slice", "bits.and", "bits.lsh", "bits.negate",
    "bits.or", "bits.rsh", "bits.xor", "ceil", "concat", "contains", "endswith", "floor",
    "format_int", "intersection", "is_array", "is_boolean", "is_null", "is_number", "is_object",
    "is_set", "is_string", "max", "min", "numbers.range_step", "object.filter", "object.get",
    "object.keys", "object.remove", "object.union", "object.union_n", "replace", "round", "sort",
    "split", "startswith", "strings.any_prefix_match", "strings.any_suffix_match", "strings.count",
    "strings.reverse", "trim", "trim_left", "trim_prefix", "trim_right", "trim_space",
    "trim_suffix", "type_name", "union",
];

/// The functions that the machine has instructions for, with their operators.
const OPERATORS: [(&str, &str); 6] = [
    ("equal", "=="),
    ("neq", "!="),
    ("lt", "<"),
    ("lte", "<="),
    ("gt", ">"),
    ("gte", ">="),
];

/// The machine has no way to add a function. So each of ours is called through this one of regorus,
/// with its position in `OWN` and an array of its arguments, and `link` replaces the code.
const CARRIER: &str = "__builtin_sets.union";

static OWN: LazyLock<Vec<Function>> = LazyLock::new(|| {
    [
        collections::FUNCTIONS,
        encodings::FUNCTIONS,
        formatting::FUNCTIONS,
        network::FUNCTIONS,
        numbers::FUNCTIONS,
        objects::FUNCTIONS,
        patterns::FUNCTIONS,
        strings::FUNCTIONS,
        time::FUNCTIONS,
    ]
    .concat()
});

/// Every function that a source may call, with the number of its arguments.
fn all() -> impl Iterator<Item = (&'static str, usize)> {
    let own = OWN.iter().map(|(name, arity, _)| (*name, *arity));
    let of_regorus = OF_REGORUS
        .iter()
        .filter_map(|it| Some((*it, BUILTINS.get(it)?.1.into())));
    let operators = OPERATORS.iter().map(|(name, _)| (*name, 2));
    own.filter(|(name, _)| !name.starts_with("internal."))
        .chain(of_regorus)
        .chain(operators)
}

/// The name of a function that a source may call, and the number of its arguments.
pub fn find(name: &str) -> Option<(&'static str, usize)> {
    all().find(|(own, _)| *own == name)
}

/// Why a source may not call the function with this name.
pub fn refusal(name: &str) -> String {
    if ["http.send", "external_data", "net.lookup_ip_addr"].contains(&name) {
        return format!("{name} is not available, since Rego may not reach the network");
    }
    let cause =
        format!("{name} is not defined here, and is not among the functions that Plimsoll has");
    match nearest(name, all().map(|(name, _)| name)) {
        Some((other, ..=2)) => format!("{cause}; did you mean {other}?"),
        _ => cause,
    }
}

/// The text of a call in the rewritten module.
pub fn spell_call(name: &str, arguments: &[String]) -> String {
    if let Some((_, operator)) = OPERATORS.iter().find(|(own, _)| *own == name) {
        return format!("({})", arguments.join(&format!(" {operator} ")));
    }
    match OWN.iter().position(|(own, ..)| *own == name) {
        Some(position) => format!("{CARRIER}({position}, [{}])", arguments.join(", ")),
        None => format!("{name}({})", arguments.join(", ")),
    }
}

/// Makes a program's calls of our functions reach them.
pub fn link(program: &mut Program) {
    let functions = program
        .builtin_info_table
        .iter()
        .zip(&mut program.resolved_builtins);
    for (_, (code, _)) in functions.filter(|(info, _)| info.name == CARRIER) {
        *code = |_, _, arguments, _| Ok(call(arguments).unwrap_or(Value::Undefined));
    }
}

fn call(arguments: &[Value]) -> Option<Value> {
    let (_, _, code) = OWN.get(usize::try_from(integer(&arguments[0])?).ok()?)?;
    code(arguments[1].as_array().ok()?.as_slice())
}
