//! Converts Kyverno's patterns for images and subjects to globs.

use crate::model::views::Image;

/// A signer's globs for Kyverno's, which match the tag too.
pub fn of_repositories(written: &[&str]) -> Result<Vec<String>, String> {
    let convert = |pattern: &&str| {
        let glob = pattern
            .trim_end_matches(":*")
            .trim_end_matches("@sha256:*")
            .trim_end_matches("@*");
        let first = glob.split_once('/').map_or("", |it| it.0);
        if first.contains(['*', '?']) || !(first.contains(['.', ':']) || first == "localhost") {
            return Err(format!(
                "{pattern:?} does not start with the exact host of a registry, which Plimsoll \
                 would contact; list each registry, as in registry.example.com/*"
            ));
        }
        if !pattern.ends_with('*') || Image::parse(glob).has_tag() || glob.contains('@') {
            return Err(format!(
                "{pattern:?} is not for every tag, and a signer covers whole repositories; end it \
                 with :*"
            ));
        }
        Ok(glob.to_owned())
    };
    match written {
        [] => {
            Err("it names no images; list each registry, as in registry.example.com/*".to_owned())
        }
        _ => written.iter().map(convert).collect(),
    }
}

/// An Exception's glob for all images of a signer's glob.
pub fn with_any_tag(glob: &str) -> String {
    match glob.ends_with('*') {
        true => glob.to_owned(),
        false => format!("{glob}:*"),
    }
}

/// Whether two globs may match one image. It is false only if they cannot.
pub fn may_overlap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|glob| {
        let image = Image::parse(glob);
        // The end of a repository's name is marked, so that `web` does not overlap with `website`.
        let mut start = format!("{}/{}:", image.registry, image.repository);
        start.truncate(start.find(['*', '?']).unwrap_or(start.len()));
        if glob.starts_with('*') {
            String::new()
        } else {
            start
        }
    });
    one.starts_with(&other) || other.starts_with(&one)
}

/// The glob of a subject for a regular expression, and whether the two match the same names.
pub fn of_regular_expression(expression: &str) -> Result<(String, bool), String> {
    let refusal = || format!("the subjectRegExp {expression:?} is no glob; write it as a subject");
    let mut glob = String::from(if expression.starts_with('^') {
        ""
    } else {
        "**"
    });
    let mut letters = expression
        .strip_prefix('^')
        .unwrap_or(expression)
        .chars()
        .peekable();
    let (mut is_exact, mut is_open) = (true, true);
    while let Some(letter) = letters.next() {
        match letter {
            '$' if letters.peek().is_none() => is_open = false,
            '.' => match letters.next_if(|it| "*+".contains(*it)) {
                Some(repetition) => {
                    is_exact &= repetition == '*';
                    glob += if glob.ends_with('*') { "" } else { "**" };
                }
                None => {
                    is_exact = false;
                    glob.push('.');
                }
            },
            '\\' => glob.push(
                letters
                    .next_if(|it| "./-@+_:".contains(*it))
                    .ok_or_else(refusal)?,
            ),
            _ if "^$*+?()[]{}|".contains(letter) => return Err(refusal()),
            _ => glob.push(letter),
        }
    }
    if is_open && !glob.ends_with('*') {
        glob += "**";
    }
    Ok((glob, is_exact))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::signing::NameGlob;
    use crate::policy::image_pattern::ImagePattern;

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn an_exact_glob_matches_what_its_expression_matches(
            expression in r"\^?(a|/|@|\\\.|\.\*|\.|\.\+|b\+){1,4}\$?",
            names in prop::collection::vec("[a/@.]{0,4}", 40),
        ) {
            if let Ok((glob, true)) = of_regular_expression(&expression) {
                let regex = regex::bytes::RegexBuilder::new(&expression).unicode(false).build()?;
                let glob: NameGlob = glob.parse().unwrap();
                for name in names {
                    let expected = regex.is_match(name.as_bytes());
                    prop_assert_eq!(glob.matches(&name), expected, "{}", name);
                }
            }
        }

        #[test]
        fn globs_that_match_one_image_may_overlap(
            globs in prop::array::uniform2(
                r"(\*|(docker\.io/(library/)?|a\.io/|\*/)[ab*?]{1,2}(:1)?)"
            ),
        ) {
            let patterns = globs.each_ref().map(|it| it.parse::<ImagePattern>().unwrap());
            for name in ["a:1", "ab:1", "b/a:1", "a.io/a:1", "a.io/ab:1", "a.io/ba:1", "a.io/b:1"] {
                let is_shared = patterns.iter().all(|it| it.names(&Image::parse(name)));
                prop_assert!(!is_shared || may_overlap(&globs[0], &globs[1]), "{}", name);
            }
        }
    }
}
