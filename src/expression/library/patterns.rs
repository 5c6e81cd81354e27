//! Regular expressions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;

use super::function::{Answer, Arguments, Function, function, method};
use super::re2;
use crate::expression::budget;
use crate::expression::failure::Failure;
use crate::expression::value::{boolean, list, opaque, text};
use crate::model::words::clip;

const LONGEST: usize = 8 << 10;
const MOST_COMPILED_BYTES: usize = 1 << 20;

pub const FUNCTIONS: &[Function] = &[
    function("matches", 2).by(matches),
    method("matches", 1).by(matches),
    method("find", 1).by(find),
    method("findAll", 1).by(find_all),
    method("findAll", 2).by(find_all),
];

thread_local! {
    /// Those that the running expression has made from values, such as its parameters.
    static COMPUTED: RefCell<HashMap<String, Pattern>> = RefCell::default();
}

/// Whether a function's second argument, counting any receiver, is a regular expression.
pub fn takes_pattern(function: &str) -> bool {
    FUNCTIONS.iter().any(|own| own.name == function)
}

/// Called after each expression, so that its cost never depends on an earlier one.
pub fn forget_patterns() {
    COMPUTED.with_borrow_mut(HashMap::clear);
}

#[derive(Clone, Debug)]
pub struct Pattern(Arc<Regex>);

opaque!(Pattern, Opaque "string");

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Pattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let refusal = |cause: &str| {
            format!(
                "{:?} is not a regular expression: {cause}",
                clip(written, 100)
            )
        };
        if written.len() > LONGEST {
            return Err(refusal("it is too long"));
        }
        let built = Regex::builder()
            .syntax(syntax::Config::new().octal(true).nest_limit(50))
            .configure(Config::new().nfa_size_limit(Some(MOST_COMPILED_BYTES)))
            .build(&re2::respell(written));
        match built {
            Ok(regex) => Ok(Self(Arc::new(regex))),
            Err(error) => Err(match error.syntax_error() {
                Some(regex_syntax::Error::Parse(error)) => refusal(&error.kind().to_string()),
                Some(regex_syntax::Error::Translate(error)) => refusal(&error.kind().to_string()),
                _ => refusal("it is too large"),
            }),
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.memory_usage()
    }

    fn of(arguments: &Arguments) -> Result<Self, Failure> {
        if let Ok(literal) = arguments.get::<Self>(1) {
            return Ok(literal.clone());
        }
        let written = arguments.text(1)?;
        if let Some(known) = COMPUTED.with_borrow(|all| all.get(written).cloned()) {
            return Ok(known);
        }
        budget::charge(500 + 50 * written.len() as u64)?;
        let compiled = Self::new(written);
        // One that turns out too large has taken as long as the largest.
        let bytes = compiled.as_ref().map_or(MOST_COMPILED_BYTES, Self::bytes);
        budget::charge(4 * budget::for_bytes(bytes))?;
        let pattern = compiled.map_err(Failure::Error)?;
        COMPUTED.with_borrow_mut(|all| all.insert(written.to_owned(), pattern.clone()));
        Ok(pattern)
    }

    /// At worst, every state of the pattern is tried at every byte.
    fn pay_for_search(&self, bytes: usize) -> Result<(), Failure> {
        let weight = 1 + self.bytes() as u64 / 512;
        budget::charge((1 + bytes as u64 / 2).saturating_mul(weight))
    }
}

fn matches<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, pattern) = (arguments.text(0)?, Pattern::of(arguments)?);
    pattern.pay_for_search(whole.len())?;
    Ok(boolean(pattern.0.is_match(whole)))
}

fn find<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, pattern) = (arguments.text(0)?, Pattern::of(arguments)?);
    pattern.pay_for_search(whole.len())?;
    let found = pattern.0.find(whole).and_then(|it| whole.get(it.range()));
    Ok(text(found.unwrap_or_default()))
}

fn find_all<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, pattern) = (arguments.text(0)?, Pattern::of(arguments)?);
    let limit = if arguments.has(2) {
        arguments.int(2)?
    } else {
        -1
    };
    pattern.pay_for_search(whole.len())?;
    let mut found = Vec::new();
    for one in pattern
        .0
        .find_iter(whole)
        .take(limit.try_into().unwrap_or(usize::MAX))
    {
        // The next search may again read all the rest.
        pattern.pay_for_search(whole.len() - one.end())?;
        found.extend(whole.get(one.range()).map(text));
    }
    Ok(list(found))
}
