//! Regular expressions in Go's syntax, and globs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;
use regex_syntax::escape;
use regorus::Value;

use super::function::{Function, array_of, fail, integer, text};
use crate::model::go::translate_regex;

const MOST_COMPILED_BYTES: usize = 4 << 20;
/// The compiled patterns are forgotten when they would take more than this together.
const MOST_KEPT_BYTES: usize = 4 << 20;
/// About what a pattern needs for searching, beyond its own size.
const BYTES_FOR_A_SEARCH: usize = 16 << 10;

pub const FUNCTIONS: &[Function] = &[
    ("glob.match", 3, glob_matches),
    ("re_match", 2, matches),
    ("regex.find_all_string_submatch_n", 3, find_groups),
    ("regex.find_n", 3, find),
    ("regex.is_valid", 1, |it| {
        Some(text(&it[0]).and_then(compile).is_some().into())
    }),
    ("regex.match", 2, matches),
    ("regex.replace", 3, replace),
    ("regex.split", 2, split),
];

thread_local! {
    /// The compiled patterns, and their size.
    static KEPT: RefCell<(HashMap<String, Rc<Regex>>, usize)> = RefCell::default();
}

fn compile(pattern: &str) -> Option<Rc<Regex>> {
    if let Some(known) = KEPT.with_borrow(|(kept, _)| kept.get(pattern).cloned()) {
        return Some(known);
    }
    let tree = syntax::parse_with(
        &translate_regex(pattern),
        &syntax::Config::new().octal(true),
    );
    let config = Config::new().nfa_size_limit(Some(MOST_COMPILED_BYTES));
    let built = Regex::builder()
        .configure(config)
        .build_from_hir(&tree.ok()?);
    let regex = Rc::new(built.unwrap_or_else(|_| fail("a regular expression is too large")));
    KEPT.with_borrow_mut(|(kept, bytes)| {
        *bytes += regex.memory_usage() + pattern.len() + BYTES_FOR_A_SEARCH;
        if *bytes > MOST_KEPT_BYTES {
            (*kept, *bytes) = Default::default();
        }
        kept.insert(pattern.to_owned(), regex.clone());
    });
    Some(regex)
}

/// The pattern and the text, which are the first two arguments.
fn search(arguments: &[Value]) -> Option<(Rc<Regex>, &str)> {
    Some((compile(text(&arguments[0])?)?, text(&arguments[1])?))
}

/// A negative number stands for no limit.
fn limit(value: &Value) -> Option<usize> {
    Some(integer(value)?.try_into().unwrap_or(usize::MAX))
}

fn matches(arguments: &[Value]) -> Option<Value> {
    let (regex, whole) = search(arguments)?;
    Some(regex.is_match(whole).into())
}

fn find(arguments: &[Value]) -> Option<Value> {
    let (regex, whole) = search(arguments)?;
    let found = regex.find_iter(whole).take(limit(&arguments[2])?);
    Some(array_of(found.map(|it| &whole[it.range()])))
}

fn find_groups(arguments: &[Value]) -> Option<Value> {
    let (regex, whole) = search(arguments)?;
    let found = regex.captures_iter(whole).take(limit(&arguments[2])?);
    Some(array_of(found.map(|groups| {
        array_of(groups.iter().map(|it| it.map_or("", |span| &whole[span])))
    })))
}

fn replace(arguments: &[Value]) -> Option<Value> {
    let [whole, pattern, new] = [0, 1, 2].map(|at| text(&arguments[at]));
    let (whole, regex, new) = (whole?, compile(pattern?)?, new?);
    let (mut result, mut copied) = (String::new(), 0);
    for groups in regex.captures_iter(whole) {
        let found = groups.get_match()?;
        result += &whole[copied..found.start()];
        groups.interpolate_string_into(whole, new, &mut result);
        copied = found.end();
    }
    Some((result + &whole[copied..]).into())
}

/// In Go, an empty match at either end of the text separates nothing.
fn split(arguments: &[Value]) -> Option<Value> {
    let (regex, whole) = search(arguments)?;
    if whole.is_empty() {
        return Some(array_of((!text(&arguments[0])?.is_empty()).then_some("")));
    }
    let separators = regex
        .find_iter(whole)
        .filter(|it| it.end() > 0 && it.start() < whole.len());
    let (mut parts, mut start) = (Vec::new(), 0);
    for separator in separators {
        parts.push(&whole[start..separator.start()]);
        start = separator.end();
    }
    Some(array_of(parts.into_iter().chain([&whole[start..]])))
}

fn glob_matches(arguments: &[Value]) -> Option<Value> {
    let delimiters = match &arguments[1] {
        Value::Null => String::new(),
        Value::Array(all) if all.is_empty() => ".".to_owned(),
        Value::Array(all) => all
            .iter()
            .map(|it| text(it).filter(|it| it.chars().count() == 1))
            .collect::<Option<_>>()?,
        _ => return None,
    };
    let (glob, whole) = (text(&arguments[0])?, text(&arguments[2])?);
    // In OPA, the two ends of a glob such as `a/**/b` may overlap.
    let is_plain = |part: &str| !part.contains(['*', '?', '[', '{', '\\']);
    let ends = glob
        .split_once("**")
        .or(glob.split_once('*').filter(|_| delimiters.is_empty()));
    if let Some((start, end)) = ends.filter(|(start, end)| is_plain(start) && is_plain(end)) {
        return Some((whole.starts_with(start) && whole.ends_with(end)).into());
    }
    Some(
        compile(&glob_as_regex(glob, &delimiters)?)?
            .is_match(whole)
            .into(),
    )
}

fn glob_as_regex(glob: &str, delimiters: &str) -> Option<String> {
    let literal = |letter: char| escape(&letter.to_string());
    let any = match delimiters {
        "" => ".".to_owned(),
        _ => format!("[^{}]", escape(delimiters)),
    };
    let (mut regex, mut depth) = ("(?s)^".to_owned(), 0);
    let mut rest = glob.chars().peekable();
    while let Some(letter) = rest.next() {
        match letter {
            '*' if rest.next_if_eq(&'*').is_some() => regex += ".*",
            '*' => regex += &format!("{any}*"),
            '?' => regex += &any,
            '\\' => regex.extend(rest.next().map(literal)),
            '[' => {
                regex += if rest.next_if_eq(&'!').is_some() {
                    "[^"
                } else {
                    "["
                };
                let members =
                    String::from_iter(std::iter::from_fn(|| rest.next_if(|it| *it != ']')));
                rest.next()?;
                // A class is one range, or else a list of characters.
                regex += &match Vec::from_iter(members.chars())[..] {
                    [low, '-', high] => format!("{}-{}]", literal(low), literal(high)),
                    [] | [_, '-', ..] => return None,
                    _ => format!("{}]", escape(&members.replace('\\', ""))),
                };
            }
            '{' => {
                depth += 1;
                regex += "(?:";
            }
            ',' if depth > 0 => regex += "|",
            '}' if depth > 0 => {
                depth -= 1;
                regex += ")";
            }
            _ => regex += &literal(letter),
        }
    }
    Some(format!("{regex}{}$", ")".repeat(depth)))
}
