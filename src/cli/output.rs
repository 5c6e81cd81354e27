//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use super::failure::Failure;
use crate::manifest::InputError;
use crate::report::text;

/// Writes to standard output, in colour on a terminal. A reader that leaves early, such as `head`,
/// is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    for warning in warnings {
        tell(&format!("warning: {warning}"));
    }
}

pub fn print_errors(errors: &[InputError]) {
    for error in errors {
        tell(&format!("{}\n", text::error(error)));
    }
}
