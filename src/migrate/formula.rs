//! Builds the text of CEL expressions.

use serde_json::Value;

use crate::expression::{Evaluation, Program, RESERVED_WORDS, Scope};
use crate::model::labels::{Operator, Requirement, Selector};

/// CEL for a request's namespace. It gives a Namespace's own name, and `''` for other
/// cluster-scoped objects.
pub const REQUEST_NAMESPACE: &str = "request.?namespace.orValue('')";

/// A boolean CEL expression. Parts whose value is already known are simplified out of its text.
#[derive(Clone, PartialEq)]
pub enum Formula {
    Known(bool),
    /// A call or the like, which needs no parentheses.
    Term(String),
    /// A comparison.
    Relation(String),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    /// Joins the parts with `&&`. True if there are no parts.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, true)
    }

    /// Joins the parts with `||`. False if there are no parts.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, false)
    }

    /// `neutral` is the value that changes nothing: true for `&&`.
    fn joined(parts: impl IntoIterator<Item = Self>, neutral: bool) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match (part, neutral) {
                (Self::Known(value), _) if value == neutral => {}
                (decisive @ Self::Known(_), _) => return decisive,
                (Self::All(more), true) | (Self::Any(more), false) => kept.extend(more),
                (other, _) => kept.push(other),
            }
        }
        match (kept.len(), neutral) {
            (0, _) => Self::Known(neutral),
            (1, _) => kept.remove(0),
            (_, true) => Self::All(kept),
            (_, false) => Self::Any(kept),
        }
    }

    /// `self && other`
    pub fn and(self, other: Self) -> Self {
        Self::all([self, other])
    }

    /// `self || other`
    pub fn or(self, other: Self) -> Self {
        Self::any([self, other])
    }

    /// `!self`
    pub fn negated(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    /// Whether `test` holds for each `item` of a list.
    pub fn for_all(list: &str, item: &str, test: Self) -> Self {
        match test {
            Self::Known(true) => test,
            _ => Self::Term(format!("{list}.all({item}, {test})")),
        }
    }

    /// Whether `test` holds for at least one `item` of a list.
    pub fn for_some(list: &str, item: &str, test: Self) -> Self {
        match test {
            Self::Known(false) => test,
            _ => Self::Term(format!("{list}.exists({item}, {test})")),
        }
    }

    /// Whether the expression `value` equals one of some strings.
    pub fn is_one_of<'a>(value: &str, texts: impl IntoIterator<Item = &'a str>) -> Self {
        match &Vec::from_iter(texts.into_iter().map(quoted))[..] {
            [] => Self::Known(false),
            [one] => Self::Relation(format!("{value} == {one}")),
            several => Self::Relation(format!("{value} in [{}]", several.join(", "))),
        }
    }

    /// Whether a string matches one of some globs, in which `*` and `?` are wildcards.
    pub fn is_like<'a>(value: &str, globs: impl IntoIterator<Item = &'a str>) -> Self {
        let (wild, plain): (Vec<_>, Vec<_>) =
            globs.into_iter().partition(|it| it.contains(['*', '?']));
        let matches = |glob: &str| {
            let call = |name, part| Self::Term(format!("{value}.{name}({})", quoted(part)));
            let core = glob.trim_matches('*');
            match (glob.starts_with('*'), glob.ends_with('*')) {
                _ if core.is_empty() => Self::Known(true),
                _ if core == "?" && glob != core => Self::Relation(format!("{value} != ''")),
                _ if core.contains(['*', '?']) => {
                    let pattern = regex_syntax::escape(glob)
                        .replace("\\*", ".*")
                        .replace("\\?", ".");
                    Self::Term(format!(
                        "{value}.matches({})",
                        quoted(&format!("(?s)^{pattern}$"))
                    ))
                }
                (true, true) => call("contains", core),
                (true, false) => call("endsWith", core),
                (false, _) => call("startsWith", core),
            }
        };
        Self::is_one_of(value, plain).or(Self::any(wild.into_iter().map(matches)))
    }

    /// Whether an object has labels that a selector asks for.
    pub fn is_selected(object: &str, selector: &Selector) -> Self {
        let holds = |requirement: &Requirement| {
            let label = format!("{object}.?metadata.?labels[?{}]", quoted(&requirement.key));
            let is_set = Self::Term(format!("{label}.hasValue()"));
            let values = requirement.values().iter().map(String::as_str);
            // A space is never a label's value, so it can stand for a missing label.
            let is_listed = Self::is_one_of(&format!("{label}.orValue(' ')"), values);
            match requirement.operator {
                Operator::In => is_listed,
                Operator::NotIn => is_listed.negated(),
                Operator::Exists => is_set,
                Operator::DoesNotExist => is_set.negated(),
            }
        };
        Self::all(selector.0.iter().map(holds))
    }

    /// Evaluates a formula that reads no inputs, and returns whether it is true.
    pub fn holds(&self) -> bool {
        let scope = Scope {
            is_of_rule: true,
            ..Scope::default()
        };
        let program = Program::compile(&self.to_string(), &scope);
        program.is_ok_and(|program| Evaluation::new(&[]).truth(&program) == Ok(true))
    }
}

impl std::fmt::Display for Formula {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let joined = |parts: &[Self], mark| {
            let enclosed = |part: &Self| match part {
                Self::All(_) | Self::Any(_) => format!("({part})"),
                _ => part.to_string(),
            };
            Vec::from_iter(parts.iter().map(enclosed)).join(mark)
        };
        match self {
            Self::Known(value) => write!(formatter, "{value}"),
            Self::Term(text) | Self::Relation(text) => formatter.write_str(text),
            Self::Not(inner) if matches!(**inner, Self::Term(_)) => write!(formatter, "!{inner}"),
            Self::Not(inner) => write!(formatter, "!({inner})"),
            Self::All(parts) => formatter.write_str(&joined(parts, " && ")),
            Self::Any(parts) => formatter.write_str(&joined(parts, " || ")),
        }
    }
}

/// The text as a CEL string literal.
pub fn quoted(text: &str) -> String {
    let json = Value::from(text).to_string();
    let inner = &json[1..json.len() - 1];
    format!("'{}'", inner.replace('\'', "\\'"))
}

/// The CEL for a field of a map, as an optional.
pub fn optional_field(map: &str, name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !RESERVED_WORDS.contains(&name);
    match is_plain {
        true => format!("{map}.?{name}"),
        false => format!("{map}[?{}]", quoted(name)),
    }
}
