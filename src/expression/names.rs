//! What the names of macros and fields mean, and what to say of a call whose name means nothing.

use super::library;
use super::tree::{Loop, LoopForm, Operation};
use crate::model::words::unknown;

/// The calls that are not functions of the library, and that a misspelt name may mean.
#[rustfmt::skip]
const MACROS: [&str; 14] = [
    "all", "exists", "existsOne", "exists_one", "filter", "has", "map", "optFlatMap", "optMap",
    "or", "orValue", "transformList", "transformMap", "transformMapEntry",
];

/// The words that cannot be the name of a field in CEL.
#[rustfmt::skip]
pub const RESERVED_WORDS: [&str; 21] = [
    "as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in",
    "let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while",
];

/// The operation of a macro that binds names, and the number of those names.
pub fn binding_macro(name: &str, arguments: usize) -> Option<(Operation, usize)> {
    let (form, names) = match (name, arguments) {
        ("optMap", 2) => return Some((Operation::OptionalMap { is_flat: false }, 1)),
        ("optFlatMap", 2) => return Some((Operation::OptionalMap { is_flat: true }, 1)),
        ("all", 2 | 3) => (LoopForm::All, arguments - 1),
        ("exists", 2 | 3) => (LoopForm::Exists, arguments - 1),
        ("exists_one" | "existsOne", 2 | 3) => (LoopForm::ExistsOne, arguments - 1),
        ("filter", 2) => (LoopForm::Filter, 1),
        ("map", 2 | 3) => (LoopForm::List, 1),
        ("transformList", 3 | 4) => (LoopForm::List, 2),
        ("transformMap", 3 | 4) => (LoopForm::Map, 2),
        ("transformMapEntry", 3 | 4) => (LoopForm::Entries, 2),
        _ => return None,
    };
    let written = Loop {
        form,
        has_two_names: names == 2,
        price: 0,
    };
    Some((Operation::Loop(written), names))
}

/// The name of a field without the escapes that Kubernetes' schemas use, if it has any.
pub fn unescaped(name: &str) -> Option<Box<str>> {
    let word = name.strip_prefix("__").and_then(|it| it.strip_suffix("__"));
    let plain = match word.filter(|word| RESERVED_WORDS.contains(word)) {
        Some(word) => word.to_owned(),
        None => (name.replace("__dash__", "-").replace("__dot__", "."))
            .replace("__slash__", "/")
            .replace("__underscores__", "__"),
    };
    (plain != name).then(|| plain.into())
}

/// The error message for a call that matches no function and no macro.
pub fn fault_of_call(name: &str, is_method: bool) -> String {
    let example = match name {
        "has" => "has(object.field)".to_owned(),
        "or" | "orValue" => format!("optional.{name}(x)"),
        "optMap" | "optFlatMap" => format!("optional.{name}(x, ...)"),
        _ if name.starts_with("transform") => format!("list.{name}(i, x, ...)"),
        _ => format!("list.{name}(x, ...)"),
    };
    if MACROS.contains(&name) {
        return format!("{name} is written as {example}");
    }
    let namesakes = Vec::from_iter(library::all().filter(|it| it.name == name));
    if namesakes.is_empty() {
        let names = library::all().map(|it| it.name);
        let spelt = names.filter(|own| own.starts_with(char::is_alphabetic));
        return unknown("function", name, spelt.chain(MACROS));
    }
    let alike = namesakes.iter().filter(|it| it.is_method == is_method);
    let counts = Vec::from_iter(alike.map(|it| (it.arity - usize::from(is_method)).to_string()));
    match (&counts[..], is_method) {
        ([], true) => format!("{name} is written as {name}(x)"),
        ([], false) => format!("{name} is written as x.{name}(...)"),
        ([one], _) if one == "1" => format!("{name} takes 1 argument"),
        _ => format!("{name} takes {} arguments", counts.join(" or ")),
    }
}
