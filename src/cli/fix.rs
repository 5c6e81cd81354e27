//! `check --fix` and `check --diff`.

use std::io::{self, Write};
use std::sync::Arc;

use similar::TextDiff;

use super::failure::Failure;
use super::output::tell;
use crate::check::{Checker, fix};
use crate::manifest::{InputError, Source};
use crate::model::words::printable;

/// Leaves in `sources` what the files now hold, or with `diff_only`, would hold.
pub(super) fn run(
    checker: &Checker,
    sources: &mut [Arc<Source>],
    diff_only: bool,
    errors: &mut Vec<InputError>,
) -> Result<(), Failure> {
    let fixed = checker.fix(sources);
    for (old, new) in sources.iter_mut().zip(fixed.sources) {
        match &old.path {
            _ if diff_only => print_diff(old, &new)?,
            None => io::stdout().write_all(&new.to_bytes())?,
            Some(_) if old.text == new.text => {}
            Some(path) => {
                if let Err(error) = fix::write_atomically(path, old, &new) {
                    let cause = format!("cannot write the fix: {error}");
                    errors.push(InputError::in_file(&old.name, cause));
                    continue;
                }
                tell(&printable(format!("fixed {}", old.name)));
            }
        }
        *old = new;
    }
    for note in fixed.left {
        tell(&printable(format!("not fixed: {note}")));
    }
    Ok(())
}

fn print_diff(old: &Source, new: &Source) -> io::Result<()> {
    let diff = TextDiff::from_lines(&old.text, &new.text);
    write!(
        io::stdout(),
        "{}",
        diff.unified_diff().header(&old.name, &new.name)
    )
}
