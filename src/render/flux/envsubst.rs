//! The syntax of Flux's post-build variables: `${NAME}`, `${NAME:=DEFAULT}` and bash's functions on
//! strings.

use wildmatch::WildMatch;

use crate::model::words::clip;

/// How deeply defaults may be nested.
const MOST_DEPTH: usize = 20;
/// The most bytes that a text may grow to. The API server stores no object nearly as large.
const MOST_BYTES: usize = 16 << 20;
/// Trimming tries each length of a value, so it is refused for a longer value than this.
const LONGEST_TRIMMED: usize = 4096;

/// In the order in which they are tried, so that each comes before its own beginning.
const OPERATORS: [&str; 19] = [
    ":=", ":-", ":?", ":+", "=", "-", ":", "##", "#", "%%", "%", "//", "/#", "/%", "/", ",,", ",",
    "^^", "^",
];

/// What is known of a variable.
pub enum Lookup {
    Set(String),
    Unset,
    /// It is set to a value that cannot be known.
    Unknown,
}

/// Gives the variables' values.
pub trait Environment {
    /// What is known of one variable.
    fn look_up(&self, name: &str) -> Lookup;
    /// Is told that a variable which is not set has taken its default.
    fn note_default(&mut self, name: &str);
    /// The text that stands for a variable whose value is needed and is not known.
    fn placeholder(&mut self, name: &str) -> String;
}

/// Replaces the variables in a text. The error says what is wrong with its syntax.
pub fn substitute(text: &str, environment: &mut dyn Environment) -> Result<String, String> {
    let mut reader = Reader {
        rest: text,
        environment,
    };
    reader.text(&[], 0, true)
}

struct Reader<'a> {
    rest: &'a str,
    environment: &'a mut dyn Environment,
}

impl Reader<'_> {
    /// Expands the text up to one of `ends`. If `is_used` is false, the text is only skipped.
    fn text(&mut self, ends: &[char], depth: usize, is_used: bool) -> Result<String, String> {
        let mut expanded = String::new();
        loop {
            if self.take("$$") {
                expanded.push('$');
            } else if self.take("${") {
                expanded += &self.expression(depth, is_used)?;
            } else if !ends.is_empty() && self.take("\\/") {
                expanded.push('/');
            } else if let Some(next) = self.rest.chars().next().filter(|it| !ends.contains(it)) {
                expanded.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            } else {
                return Ok(expanded);
            }
            if expanded.len() > MOST_BYTES {
                return Err(format!("it grows to more than {} MiB", MOST_BYTES >> 20));
            }
        }
    }

    /// Expands what follows `${`, up to and with its `}`.
    fn expression(&mut self, depth: usize, is_used: bool) -> Result<String, String> {
        let start = self.rest;
        let refusal = || {
            let shown = start.lines().next().unwrap_or_default();
            format!(
                "${{{} is not a variable; to keep it as it is, write $${{",
                clip(shown, 30)
            )
        };
        let wants_length = self.take("#");
        let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
        let length = self
            .rest
            .find(|it| !is_in_name(it))
            .unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        if name.is_empty() || depth >= MOST_DEPTH {
            return Err(refusal());
        }
        let operator = OPERATORS
            .into_iter()
            .find(|it| self.take(it))
            .unwrap_or_default();
        let value = self.environment.look_up(name);
        let has_default = OPERATORS[..6].contains(&operator);
        let needs_default = has_default
            && match &value {
                Lookup::Set(text) => text.is_empty(),
                Lookup::Unset => true,
                Lookup::Unknown => false,
            };
        let is_argument_used = is_used && (needs_default || !has_default);
        let (mut first, mut second) = (String::new(), String::new());
        if !operator.is_empty() {
            let ends: &[char] = if operator.starts_with('/') {
                &['/', '}']
            } else {
                &['}']
            };
            first = self.text(ends, depth + 1, is_argument_used)?;
            if self.take("/") {
                second = self.text(&['}'], depth + 1, is_argument_used)?;
            }
        }
        if !self.take("}") {
            return Err(refusal());
        }
        match value {
            _ if !is_used => Ok(String::new()),
            Lookup::Unset if needs_default => {
                self.environment.note_default(name);
                Ok(first)
            }
            _ if needs_default => Ok(first),
            Lookup::Set(text) if wants_length => Ok(text.len().to_string()),
            Lookup::Set(text) => apply(operator, &text, &first, &second)
                .ok_or_else(|| format!("the value of {name} is too long for {operator}")),
            Lookup::Unset | Lookup::Unknown => Ok(self.environment.placeholder(name)),
        }
    }

    fn take(&mut self, start: &str) -> bool {
        let rest = self.rest.strip_prefix(start);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

/// `None` if the result would cost too much.
fn apply(operator: &str, value: &str, first: &str, second: &str) -> Option<String> {
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    Some(match operator {
        "," => head.to_lowercase() + tail,
        ",," => value.to_lowercase(),
        "^" => head.to_uppercase() + tail,
        "^^" => value.to_uppercase(),
        ":" => slice(value, first),
        "/" => value.replacen(first, second, 1),
        "//" if value.len().saturating_mul(second.len()) > MOST_BYTES => return None,
        "//" => value.replace(first, second),
        "/#" => (value.strip_prefix(first)).map_or(value.into(), |rest| format!("{second}{rest}")),
        "/%" => (value.strip_suffix(first)).map_or(value.into(), |rest| format!("{rest}{second}")),
        "#" | "##" | "%" | "%%" if value.len() > LONGEST_TRIMMED => return None,
        "#" | "##" | "%" | "%%" => trim(operator, value, first).to_owned(),
        _ => value.to_owned(),
    })
}

/// `bounds` is `OFFSET` or `OFFSET:LENGTH`. A negative offset counts from the end.
fn slice(value: &str, bounds: &str) -> String {
    let (offset, length) = bounds.split_once(':').unwrap_or((bounds, ""));
    let Ok(offset) = offset.trim().parse::<isize>() else {
        return value.to_owned();
    };
    let from_end = || value.chars().count().saturating_add_signed(offset);
    let rest = value
        .chars()
        .skip(usize::try_from(offset).unwrap_or_else(|_| from_end()));
    rest.take(length.trim().parse().unwrap_or(usize::MAX))
        .collect()
}

/// Removes the shortest or the longest start (`#`, `##`) or end (`%`, `%%`) that matches.
fn trim<'v>(operator: &str, value: &'v str, pattern: &str) -> &'v str {
    let pattern = WildMatch::new(pattern);
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let mut starts = cuts
        .clone()
        .filter(|it| pattern.matches(it.0))
        .map(|it| it.1);
    let mut ends = cuts.filter(|it| pattern.matches(it.1)).map(|it| it.0);
    let trimmed = match operator {
        "#" => starts.next(),
        "##" => starts.next_back(),
        "%" => ends.next_back(),
        _ => ends.next(),
    };
    trimmed.unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Notes each variable whose placeholder is asked for.
    #[derive(Default)]
    struct Sample(Vec<String>);

    impl Environment for Sample {
        fn look_up(&self, name: &str) -> Lookup {
            match name {
                "HOST" => Lookup::Set("web.shop.example".to_owned()),
                "EMPTY" => Lookup::Set(String::new()),
                "SECRET" => Lookup::Unknown,
                _ => Lookup::Unset,
            }
        }

        fn note_default(&mut self, _: &str) {}

        fn placeholder(&mut self, name: &str) -> String {
            self.0.push(name.to_owned());
            format!("<{name}>")
        }
    }

    #[test]
    fn each_form_gives_its_value() {
        for (text, expected) in [
            (
                "a ${HOST} $HOST $${HOST} $$",
                "a web.shop.example $HOST ${HOST} $",
            ),
            (
                "${NONE:=5Gi} ${EMPTY:-x} ${HOST=x} ${NONE:=}",
                "5Gi x web.shop.example ",
            ),
            ("${NONE:=a/${OTHER:=b}}", "a/b"),
            (
                "${NONE} ${SECRET:=x} ${SECRET^^}",
                "<NONE> <SECRET> <SECRET>",
            ),
            (
                "${#HOST} ${HOST^} ${HOST^^}",
                "16 Web.shop.example WEB.SHOP.EXAMPLE",
            ),
            (
                "${HOST:4} ${HOST:4:4} ${HOST: -7}",
                "shop.example shop example",
            ),
            (
                "${HOST#*.} ${HOST##*.} ${HOST%.*} ${HOST%%.*}",
                "shop.example example web.shop web",
            ),
            (
                "${HOST/./-} ${HOST//./-} ${HOST//./}",
                "web-shop.example web-shop-example webshopexample",
            ),
            (
                "${HOST/#web/db} ${HOST/%example/\\/}",
                "db.shop.example web.shop./",
            ),
        ] {
            assert_eq!(substitute(text, &mut Sample::default()).unwrap(), expected);
        }
    }

    #[test]
    fn a_default_that_is_not_used_needs_no_variable() {
        let mut sample = Sample::default();
        substitute("${HOST:=${NONE}}", &mut sample).unwrap();
        assert!(sample.0.is_empty());
    }

    #[test]
    fn bad_syntax_is_refused() {
        for text in [
            "${",
            "${}",
            "${HOST",
            "${a.b}",
            "${list[@]}",
            &"${A:=".repeat(10_000),
        ] {
            let error = substitute(text, &mut Sample::default()).unwrap_err();
            assert!(error.contains("is not a variable"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_text_is_survived_and_comes_back_whole_if_it_is_escaped(
            text in r"(\$\{|\$|\}|HOST|SECRET|[:=#%/,^*é\\ 0-9-]){0,12}",
        ) {
            let _ = substitute(&text, &mut Sample::default());
            let escaped = text.replace('$', "$$");
            prop_assert_eq!(substitute(&escaped, &mut Sample::default()), Ok(text));
        }
    }
}
