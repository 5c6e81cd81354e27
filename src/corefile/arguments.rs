//! Reads the arguments of a plugin or option the way its setup code does, which decides where a
//! brace may stand.

use super::fault::Fault;
use super::lexer::{Token, on_this_line};
use super::values::Value;
use crate::model::words::counted;

/// No limit on the number of words.
pub(super) const MANY: usize = usize::MAX;

/// What a plugin or option reads after its name.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    /// The rest of the line, a closing brace included: at least and at most this many words, of
    /// these kinds. The last kind stands for all further words.
    Line(usize, usize, &'static [Value]),
    /// One word, so that a closing brace may follow on the same line.
    Word(Value),
    /// Reads nothing, and takes whatever follows for the next option.
    Nothing,
    /// An option that no longer exists, and since when.
    Removed(&'static str),
}

impl Takes {
    /// Checks what follows `owner`, and returns the number of words that it reads.
    pub fn read(self, owner: &Token, following: &[Token]) -> Result<usize, Fault> {
        let line = on_this_line(following);
        match self {
            Takes::Line(min, max, kinds) => {
                check_count(owner, line, min, max)?;
                check_kinds(owner, line, kinds)?;
                Ok(line.len())
            }
            Takes::Word(kind) => {
                let first = line.get(..1).unwrap_or_default();
                check_count(owner, first, 1, 1)?;
                check_kinds(owner, first, &[kind])?;
                Ok(1)
            }
            Takes::Nothing => Ok(0),
            Takes::Removed(release) => Err(Fault::at(
                owner,
                format!("the option {} was removed in {release}", owner.text),
                "delete it",
            )),
        }
    }
}

fn check_count(owner: &Token, words: &[Token], min: usize, max: usize) -> Result<(), Fault> {
    let count = words.len();
    if (min..=max).contains(&count) {
        return Ok(());
    }
    let has_too_few = count < min;
    let limit = if has_too_few {
        format!("at least {}", counted(min, "argument"))
    } else {
        format!("at most {}", counted(max, "argument"))
    };
    let fix = if words.last().is_some_and(|last| last.text == "}") {
        "put the } on a line of its own"
    } else if has_too_few {
        "add what is missing"
    } else {
        "put each plugin and option on its own line, and options inside braces"
    };
    let message = format!("{} takes {limit}, and has {count}", owner.text);
    Err(Fault::at(owner, message, fix))
}

/// Fails with the first certain fault, or else with the first doubtful one.
fn check_kinds(owner: &Token, words: &[Token], kinds: &[Value]) -> Result<(), Fault> {
    let mut first_doubt = None;
    for (position, word) in words.iter().enumerate() {
        let kind = kinds.get(position).or(kinds.last()).unwrap_or(&Value::Any);
        if let Err(fault) = kind.check(word, &owner.text) {
            if fault.certain {
                return Err(fault);
            }
            first_doubt.get_or_insert(fault);
        }
    }
    first_doubt.map_or(Ok(()), Err)
}
