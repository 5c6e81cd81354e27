//! Finds the functions that a call may mean.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use super::function::{Answer, Arguments, Function};
use super::{
    conversions, formats, interpolation, kyverno, lists, network, operators, optionals, patterns,
    quantity, semver, strings, time, url,
};
use crate::expression::failure::Failure;

/// If two functions can take a call, the function in the earlier table is tried first.
const TABLES: [&[Function]; 14] = [
    operators::FUNCTIONS,
    conversions::FUNCTIONS,
    time::FUNCTIONS,
    time::PARTS,
    optionals::FUNCTIONS,
    strings::FUNCTIONS,
    interpolation::FUNCTIONS,
    patterns::FUNCTIONS,
    lists::FUNCTIONS,
    network::FUNCTIONS,
    quantity::FUNCTIONS,
    semver::FUNCTIONS,
    url::FUNCTIONS,
    formats::FUNCTIONS,
];

/// The types that an expression can name, as in `type(x) == string`.
#[rustfmt::skip]
const TYPES: [&str; 15] = [
    "bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type",
    "uint", time::DURATION, time::TIMESTAMP, network::IP, network::CIDR,
];

/// The functions that have one name and one number of arguments.
pub struct Overloads {
    pub name: &'static str,
    pub is_method: bool,
    /// The number of arguments, counting any receiver.
    pub arity: usize,
    pub functions: Vec<&'static Function>,
}

static ALL: LazyLock<Vec<Overloads>> = LazyLock::new(|| {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for function in TABLES.into_iter().chain(kyverno::TABLES).flatten() {
        let key = (function.name, function.is_method, function.parameters.len());
        all.entry(key).or_default().push(function);
    }
    let group = |((name, is_method, arity), functions)| Overloads {
        name,
        is_method,
        arity,
        functions,
    };
    all.into_iter().map(group).collect()
});

/// Every way in which a call can be written.
pub fn all() -> impl Iterator<Item = &'static Overloads> {
    ALL.iter()
}

/// The functions that a call may mean. `arity` counts any receiver.
pub fn overloads(name: &str, is_method: bool, arity: usize) -> Option<&'static Overloads> {
    let found = ALL.binary_search_by_key(&(name, is_method, arity), |it| {
        (it.name, it.is_method, it.arity)
    });
    Some(&ALL[found.ok()?])
}

/// Whether this is the first part of some function's name, as `sets` is of `sets.contains`.
pub fn is_namespace(name: &str) -> bool {
    all().any(|it| it.name.split_once('.').is_some_and(|(own, _)| own == name))
}

/// The type that has this name, such as `string` or `google.protobuf.Duration`.
pub fn type_named(name: &str) -> Option<&'static str> {
    TYPES.into_iter().find(|own| *own == name)
}

/// The name that signatures use for the type with this name in CEL.
pub fn short_name(name: &'static str) -> &'static str {
    match name {
        time::DURATION => "duration",
        time::TIMESTAMP => "timestamp",
        network::IP => "ip",
        network::CIDR => "cidr",
        "kubernetes.NamedFormat" => "format",
        "kubernetes.Quantity" => "quantity",
        "kubernetes.Semver" => "semver",
        "kubernetes.URL" => "url",
        other => other,
    }
}

impl Overloads {
    /// Whether Kubernetes has these functions too. If not, only a Rule may call them.
    pub fn is_of_kubernetes(&self) -> bool {
        TABLES.into_iter().flatten().any(|it| it.name == self.name)
    }

    /// Calls the first function that takes the arguments.
    pub fn call<'v>(&self, arguments: &Arguments<'_, 'v>) -> Answer<'v> {
        for function in &self.functions {
            arguments.charge((function.cost)(arguments))?;
            match (function.body)(arguments) {
                Err(Failure::Mismatch) => {}
                result => return result,
            }
        }
        Err(Failure::Mismatch)
    }

    /// A call as it is written, with the names of types in place of its arguments.
    pub fn spelt_with(&self, types: &[impl AsRef<str>]) -> String {
        let types = Vec::from_iter(types.iter().map(AsRef::as_ref));
        let symbol = self.name.trim_matches(['_', '@']);
        match &types[..] {
            [left, right] if symbol != self.name => format!("{left} {symbol} {right}"),
            [operand] if symbol != self.name => format!("{symbol}{operand}"),
            [receiver, rest @ ..] if self.is_method => {
                format!("{receiver}.{symbol}({})", rest.join(", "))
            }
            all => format!("{symbol}({})", all.join(", ")),
        }
    }
}

impl fmt::Debug for Overloads {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expression::library::MOST_ARGUMENTS;

    #[test]
    fn the_interpreter_has_room_for_the_arguments_of_every_function() {
        assert_eq!(all().map(|it| it.arity).max(), Some(MOST_ARGUMENTS));
    }
}
