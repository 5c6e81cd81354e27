//! Regular expressions.

use std::borrow::Cow;
use std::sync::Arc;

use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use super::function::{Answer, Arguments, Function, boolean, function, method, text};
use crate::expression::budget;
use crate::expression::failure::Failure;
use crate::expression::value::{Value, opaque};
use crate::model::go::translate_regex;
use crate::model::words::clip;

const LONGEST: usize = 8 << 10;
const MOST_COMPILED_BYTES: usize = 1 << 20;
/// A literal pattern that compiles to more than this is kept only in its form for ASCII text.
const MOST_KEPT_BYTES: usize = 16 << 10;

/// The functions that take a regular expression.
pub const FUNCTIONS: &[Function] = &[
    function("matches", &["string", "string"], "bool", matches),
    method("matches", &["string", "string"], "bool", matches),
    method("find", &["string", "string"], "string", find),
    method("findAll", &["string", "string"], "list(string)", find_all),
    method(
        "findAll",
        &["string", "string", "int"],
        "list(string)",
        find_all,
    ),
];

/// Whether a function's second argument, counting any receiver, is a regular expression.
pub fn takes_pattern(function: &str) -> bool {
    FUNCTIONS.iter().any(|own| own.name == function)
}

/// A compiled regular expression.
#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Arc<Regex>,
    /// The pattern as it was written, if `regex` is right only for ASCII text.
    uncompiled: Option<Arc<str>>,
}

opaque!(Pattern, "string");

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.regex, &other.regex)
    }
}

impl Pattern {
    /// Compiles a literal pattern, which stays in memory as long as its Rule does.
    ///
    /// A repeated Unicode class, such as `\p{L}{1,63}`, compiles to a megabyte. Nearly all text in
    /// Kubernetes objects is ASCII, so only the ASCII part of such a pattern is kept. For other
    /// text the whole pattern is compiled again, and charged like a computed one.
    pub fn new(written: &str) -> Result<Self, String> {
        let tree = parse(written)?;
        let whole = Self::compile(&tree, written)?;
        if whole.bytes() <= MOST_KEPT_BYTES {
            return Ok(whole);
        }
        Ok(Self {
            uncompiled: Some(written.into()),
            ..Self::compile(&ascii_part(tree), written)?
        })
    }

    fn compile(tree: &Hir, written: &str) -> Result<Self, String> {
        let built = Regex::builder()
            .configure(Config::new().nfa_size_limit(Some(MOST_COMPILED_BYTES)))
            .build_from_hir(tree);
        let regex = built.map_err(|_| refusal(written, "it is too large"))?;
        Ok(Self {
            regex: Arc::new(regex),
            uncompiled: None,
        })
    }

    /// The memory that the compiled pattern takes.
    pub fn bytes(&self) -> usize {
        self.regex.memory_usage()
    }

    /// The pattern among a call's arguments, in a form that is right for the text to be searched.
    fn of<'a>(arguments: &Arguments<'a, '_>) -> Result<Cow<'a, Self>, Failure> {
        let Ok(literal) = arguments.get::<Self>(1) else {
            return Self::computed(arguments.text(1)?, arguments).map(Cow::Owned);
        };
        match &literal.uncompiled {
            Some(written) if !arguments.text(0)?.is_ascii() => {
                Self::computed(written, arguments).map(Cow::Owned)
            }
            _ => Ok(Cow::Borrowed(literal)),
        }
    }

    pub fn computed(written: &str, arguments: &Arguments) -> Result<Self, Failure> {
        let mut memo = arguments.memo.borrow_mut();
        if let Some(known) = memo.get(written).and_then(Value::as_opaque::<Self>) {
            return Ok(known.clone());
        }
        arguments.charge(500 + 50 * written.len() as u64)?;
        let compiled = parse(written).and_then(|tree| Self::compile(&tree, written));
        // A pattern that turns out too large has taken as long to compile as the largest allowed.
        let bytes = compiled.as_ref().map_or(MOST_COMPILED_BYTES, Self::bytes);
        arguments.charge(4 * budget::for_bytes(bytes))?;
        let pattern = compiled?;
        memo.insert(written.to_owned(), Value::opaque(pattern.clone()));
        Ok(pattern)
    }

    /// At worst, every state of the pattern is tried at every byte.
    fn cost_of_search(&self, bytes: usize) -> u64 {
        let weight = 1 + self.bytes() as u64 / 512;
        (1 + bytes as u64 / 2).saturating_mul(weight)
    }

    /// Whether some part of a text matches.
    pub fn is_in(&self, whole: &str, arguments: &Arguments) -> Result<bool, Failure> {
        arguments.charge(self.cost_of_search(whole.len()))?;
        Ok(self.regex.is_match(whole))
    }

    /// Replaces each match. In `new`, `$1` and `${name}` stand for groups.
    pub fn replace_all(
        &self,
        whole: &str,
        new: &str,
        arguments: &Arguments,
    ) -> Result<String, Failure> {
        let (mut result, mut copied) = (String::new(), 0);
        arguments.charge(self.cost_of_search(whole.len()))?;
        for groups in self.regex.captures_iter(whole) {
            let found = groups.get_match().map_or(0..0, |it| it.range());
            let most = new.len() + new.matches('$').count() * found.len();
            arguments
                .charge(self.cost_of_search(whole.len() - found.end) + budget::for_bytes(most))?;
            result += whole.get(copied..found.start).unwrap_or_default();
            groups.interpolate_string_into(whole, new, &mut result);
            copied = found.end;
        }
        Ok(result + whole.get(copied..).unwrap_or_default())
    }
}

fn parse(written: &str) -> Result<Hir, String> {
    if written.len() > LONGEST {
        return Err(refusal(written, "it is too long"));
    }
    let dialect = syntax::Config::new().octal(true).nest_limit(50);
    syntax::parse_with(&translate_regex(written), &dialect).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => refusal(written, &error.kind().to_string()),
        regex_syntax::Error::Translate(error) => refusal(written, &error.kind().to_string()),
        other => refusal(written, &other.to_string()),
    })
}

fn refusal(written: &str, cause: &str) -> String {
    let written = clip(written, 100);
    format!("{written:?} is not a regular expression: {cause}")
}

/// A pattern that finds the same matches in ASCII text, with only ASCII left in its classes.
fn ascii_part(tree: Hir) -> Hir {
    let of_each = |parts: Vec<Hir>| parts.into_iter().map(ascii_part).collect();
    match tree.into_kind() {
        HirKind::Class(Class::Unicode(mut class)) => {
            class.intersect(&ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(ascii_part(*repetition.sub)),
            ..repetition
        }),
        // No function returns a group's text.
        HirKind::Capture(group) => ascii_part(*group.sub),
        HirKind::Concat(parts) => Hir::concat(of_each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(of_each(parts)),
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Empty => Hir::empty(),
    }
}

fn matches<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, pattern) = (arguments.text(0)?, Pattern::of(arguments)?);
    boolean(pattern.is_in(whole, arguments)?)
}

fn find<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, pattern) = (arguments.text(0)?, Pattern::of(arguments)?);
    arguments.charge(pattern.cost_of_search(whole.len()))?;
    let found = pattern
        .regex
        .find(whole)
        .and_then(|it| whole.get(it.range()));
    text(found.unwrap_or_default())
}

fn find_all<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, pattern) = (arguments.text(0)?, Pattern::of(arguments)?);
    let limit = arguments.limit(2)?;
    arguments.charge(pattern.cost_of_search(whole.len()))?;
    let mut found = Vec::new();
    for one in pattern.regex.find_iter(whole).take(limit) {
        // The next search may again read all the rest.
        arguments.charge(pattern.cost_of_search(whole.len() - one.end()))?;
        found.extend(whole.get(one.range()).map(Value::text));
    }
    Ok(Value::list(found))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_repeated_unicode_class_is_kept_small() {
        let pattern = Pattern::new(r"^[\p{L}\p{N}-]{1,16}$").unwrap();
        assert!(pattern.bytes() < MOST_KEPT_BYTES, "{}", pattern.bytes());
    }

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        r"\p{L}", r"\P{L}", r"\p{Greek}", r"[^é]", ".", "é", "(?i:k)", "a", "1", "(a|é|)", "|", "^",
        "$", r"\b", r"\pL+", r"\pN*?", r"(\pL{2}|-)?",
    ];

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn the_ascii_part_of_a_pattern_finds_the_same_in_ascii_text(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 1..5),
            text in "[aK1 -]{0,8}",
        ) {
            let written = pieces.concat();
            let tree = parse(&written).unwrap();
            let matches_of = |tree: &Hir| {
                let pattern = Pattern::compile(tree, &written).unwrap();
                Vec::from_iter(pattern.regex.find_iter(&text).map(|it| it.range()))
            };
            prop_assert_eq!(matches_of(&tree), matches_of(&ascii_part(tree.clone())));
        }
    }
}
