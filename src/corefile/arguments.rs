//! Reads a plugin's arguments and options the way its setup code does, which decides where a brace may stand.

use super::values::Value;
use super::{Fault, Plugin, Token, names};
use crate::model::words::counted;

#[derive(Clone, Copy)]
pub(super) enum Takes {
    /// The rest of the line, a closing brace included: at least and at most this many words, of these kinds. The last
    /// kind stands for all further words.
    Line(usize, usize, &'static [Value]),
    /// One word, so that a closing brace may follow on the same line.
    Word(Value),
    /// Reads nothing, and takes whatever follows for the next option.
    Nothing,
    /// An option that no longer exists, and since when.
    Removed(&'static str),
}

/// Judges a word that is no option, given the options before it.
pub(super) type OtherLine = fn(&Token, &[&str]) -> Result<(), Fault>;

pub(super) const MANY: usize = usize::MAX;

pub(super) fn on_this_line(tokens: &[Token]) -> &[Token] {
    &tokens[..tokens
        .iter()
        .position(|token| token.starts_line || token.text == "{")
        .unwrap_or(tokens.len())]
}

impl Takes {
    /// Checks what follows `owner`, and returns the number of words that it reads.
    pub fn read(self, owner: &Token, following: &[Token]) -> Result<usize, Fault> {
        let (name, line) = (&*owner.text, on_this_line(following));
        let (words, min, max, kinds) = match &self {
            Takes::Line(min, max, kinds) => (line, *min, *max, *kinds),
            Takes::Word(kind) => (&line[..line.len().min(1)], 1, 1, std::slice::from_ref(kind)),
            Takes::Nothing => return Ok(0),
            Takes::Removed(release) => {
                return Err(Fault::at(
                    owner,
                    format!("the option {name} was removed in {release}"),
                    "delete it",
                ));
            }
        };
        if !(min..=max).contains(&words.len()) {
            let limit = if words.len() < min {
                format!("at least {}", counted(min, "argument"))
            } else {
                format!("at most {}", counted(max, "argument"))
            };
            let fix = match words.last().map(|word| &*word.text) {
                Some("}") => "put the } on a line of its own",
                _ if words.len() < min => "add what is missing",
                _ => "put each plugin and option on its own line, and options inside braces",
            };
            return Err(Fault::at(
                owner,
                format!("{name} takes {limit}, and has {}", words.len()),
                fix,
            ));
        }
        let faults = words
            .iter()
            .zip(kinds.iter().chain(kinds.last().into_iter().cycle()))
            .filter_map(|(word, kind)| kind.check(word, name).err());
        faults
            .min_by_key(|fault| !fault.certain)
            .map_or(Ok(words.len()), Err)
    }
}

/// Checks the block that follows a plugin's arguments.
pub(super) fn check_options(
    plugin: &Plugin,
    options: &[(&'static str, Takes)],
    other: Option<OtherLine>,
    faults: &mut Vec<Fault>,
) {
    let name = &plugin.name.text;
    let mut rest = match &plugin.rest[plugin.arguments().len()..] {
        [] => return,
        [opening, ..] if opening.starts_line => {
            return faults.push(Fault::at(
                opening,
                format!("this {{ is not on the line of {name}"),
                "move it to the end of that line",
            ));
        }
        [_, inner @ ..] => inner,
    };
    let mut seen = Vec::new();
    while let [word, following @ ..] = rest {
        if word.text == "}" {
            return faults.extend(following.first().map(|extra| {
                Fault::at(
                    extra,
                    format!("{:?} follows the block of {name}", extra.text),
                    "put it on its own line",
                )
            }));
        }
        let (whole_line, known) = (
            on_this_line(following).len(),
            options.iter().find(|(option, _)| *option == word.text),
        );
        let read = match (known, other) {
            (Some((_, takes)), _) => takes.read(word, following),
            _ if word.is_placeholder() => Ok(whole_line),
            (None, Some(other)) => other(word, &seen).map(|()| whole_line),
            (None, None) => Err(unknown_option(name, word, options)),
        };
        seen.extend(
            known
                .map(|(option, _)| *option)
                .filter(|option| !seen.contains(option)),
        );
        match read {
            Ok(count) => rest = &following[count..],
            Err(fault) => {
                let certain = fault.certain;
                faults.push(fault);
                // A newer option may have a block of its own, whose words we cannot judge.
                if certain
                    || following
                        .get(whole_line)
                        .is_some_and(|next| next.text == "{")
                {
                    return;
                }
                rest = &following[whole_line..];
            }
        }
    }
}

fn unknown_option(plugin: &str, word: &Token, options: &[(&'static str, Takes)]) -> Fault {
    let fault =
        |fix: String| Fault::at(word, format!("{plugin} has no option {:?}", word.text), fix);
    let current = options
        .iter()
        .filter(|(_, takes)| !matches!(takes, Takes::Removed(_)))
        .map(|(option, _)| *option);
    if let Some(option) = names::near_miss(&word.text, current) {
        fault(format!("did you mean {option:?}?"))
    } else if word.text == "lameduck" {
        fault("move it into the block of health".to_owned())
    } else if names::is_plugin(&word.text) {
        fault(format!("close the block of {plugin} with }} before it"))
    } else {
        Fault {
            certain: !names::is_name(&word.text),
            ..fault("remove it, unless your CoreDNS is new enough to have it".to_owned())
        }
    }
}
