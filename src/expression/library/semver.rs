//! Semantic versions.

use std::cmp::Ordering;

use super::function::{Answer, Arguments, Function, boolean, function, int, method};
use crate::expression::failure::Failure;
use crate::expression::value::{Value, opaque};

/// The limit on a version's length, because copying and comparing a version is not charged for.
const LONGEST: usize = 256;

const ONE: &[&str] = &["semver"];
const TWO: &[&str] = &["semver", "semver"];

/// `semver()`, `isSemver()` and the methods of a version.
pub const FUNCTIONS: &[Function] = &[
    function("semver", &["string"], "semver", semver),
    function("semver", &["string", "bool"], "semver", semver),
    function("isSemver", &["string"], "bool", |it| {
        boolean(parse(it)?.is_some())
    }),
    function("isSemver", &["string", "bool"], "bool", |it| {
        boolean(parse(it)?.is_some())
    }),
    method("major", ONE, "int", |it| {
        int(it.get::<Version>(0)?.0.major as i64)
    }),
    method("minor", ONE, "int", |it| {
        int(it.get::<Version>(0)?.0.minor as i64)
    }),
    method("patch", ONE, "int", |it| {
        int(it.get::<Version>(0)?.0.patch as i64)
    }),
    method("compareTo", TWO, "int", |it| int(compare(it)? as i8)),
    method("isGreaterThan", TWO, "bool", |it| {
        boolean(compare(it)?.is_gt())
    }),
    method("isLessThan", TWO, "bool", |it| {
        boolean(compare(it)?.is_lt())
    }),
];

#[derive(Clone, Debug)]
struct Version(::semver::Version);

opaque!(Version, "kubernetes.Semver");

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.0.cmp_precedence(&other.0).is_eq()
    }
}

fn parse(arguments: &Arguments) -> Result<Option<Version>, Failure> {
    let written = arguments.text(0)?;
    let is_lenient = match arguments.values.get(1) {
        None => false,
        Some(Value::Bool(is_lenient)) => *is_lenient,
        Some(_) => return Err(Failure::Mismatch),
    };
    let parsed = match is_lenient {
        _ if written.len() > LONGEST => None,
        true => normalise(written).and_then(|full| full.parse().ok()),
        false => written.parse().ok(),
    };
    Ok(parsed.map(Version))
}

/// Drops a `v` and leading zeros, and adds a missing minor and patch.
fn normalise(written: &str) -> Option<String> {
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() < 2 => part.to_owned(),
        rest if rest.starts_with(|first: char| first.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let bare = written.strip_prefix('v').unwrap_or(written);
    let mut parts: Vec<_> = bare.splitn(3, '.').map(without_zeros).collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}

fn semver<'v>(arguments: &Arguments) -> Answer<'v> {
    match parse(arguments)? {
        Some(version) => Ok(Value::opaque(version)),
        None => Err(Failure::is_not(arguments.text(0)?, "a semantic version")),
    }
}

fn compare(arguments: &Arguments) -> Result<Ordering, Failure> {
    let (left, right): (&Version, &Version) = (arguments.get(0)?, arguments.get(1)?);
    Ok(left.0.cmp_precedence(&right.0))
}
