//! `check --fix` and `check --diff`.

use std::io::Write;
use std::sync::Arc;

use super::Failure;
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
            _ if diff_only => {
                let diff = similar::TextDiff::from_lines(&old.text, &new.text);
                write!(
                    std::io::stdout(),
                    "{}",
                    diff.unified_diff().header(&old.name, &new.name)
                )?;
            }
            None => std::io::stdout().write_all(&new.to_bytes())?,
            Some(_) if old.text == new.text => {}
            Some(path) => {
                if let Err(error) = fix::write_atomically(path, old, &new) {
                    errors.push(InputError::in_file(
                        &old.name,
                        format!("cannot write the fix: {error}"),
                    ));
                    continue;
                }
                super::tell(&printable(format!("fixed {}", old.name)));
            }
        }
        *old = new;
    }
    fixed
        .left
        .iter()
        .for_each(|note| super::tell(&printable(format!("not fixed: {note}"))));
    Ok(())
}
