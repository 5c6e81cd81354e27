//! The ranges of `semver_compare`, such as `>=1.2.0 <2.0.0 || 3.1.x`.

use semver::Version;

use crate::expression::library::kyverno::scalar::satisfies;

const MARKS: [char; 4] = ['<', '>', '=', '!'];

/// `None` if the range is malformed. A malformed version counts as 0.0.0.
pub fn is_in_range(version: &str, range: &str) -> Option<bool> {
    let version = Version::parse(version).unwrap_or(Version::new(0, 0, 0));
    let mut is_in_any = false;
    for alternative in range.split("||") {
        let mut words = alternative.split_whitespace().peekable();
        let mut is_in_all = words.peek().map(|_| true)?;
        while let Some(word) = words.next() {
            let bound = word.trim_start_matches(MARKS);
            let operator = &word[..word.len() - bound.len()];
            let bound = if bound.is_empty() {
                words.next()?
            } else {
                bound
            };
            is_in_all &= holds(&version, operator, bound)?;
        }
        is_in_any |= is_in_all;
    }
    Some(is_in_any)
}

fn holds(version: &Version, operator: &str, bound: &str) -> Option<bool> {
    ["", "=", "==", "!", "!=", "<", "<=", ">", ">="]
        .contains(&operator)
        .then_some(())?;
    let Some((fixed, _)) = bound.split_once(".x") else {
        return Some(satisfies(
            version.cmp_precedence(&Version::parse(bound).ok()?),
            operator,
        ));
    };
    let (lowest, above) = match fixed.split_once('.') {
        Some((major, minor)) => {
            let (major, minor): (u64, u64) = (major.parse().ok()?, minor.parse().ok()?);
            ((major, minor), (major, minor.checked_add(1)?))
        }
        None => (
            (fixed.parse().ok()?, 0),
            (fixed.parse::<u64>().ok()?.checked_add(1)?, 0),
        ),
    };
    let [is_below, is_not_above] =
        [lowest, above].map(|it| version.cmp_precedence(&Version::new(it.0, it.1, 0)).is_lt());
    Some(match operator {
        "<" => is_below,
        "<=" => is_not_above,
        ">" => !is_not_above,
        ">=" => !is_below,
        // Kyverno requires both that the version is below the range and that it is above it.
        "!" | "!=" => false,
        _ => !is_below && is_not_above,
    })
}
