//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use super::failure::Failure;
use crate::manifest::InputError;
use crate::report::text;

/// Writes to standard output, in colour on a terminal. A reader that leaves early, such as `head`,
/// is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    unless_closed(write(&mut out).and_then(|()| out.flush()))
}

/// Like `print`, for a file's own bytes, none of which is a colour to strip.
pub fn print_verbatim(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    unless_closed(out.write_all(bytes).and_then(|()| out.flush()))
}

/// Like `print`, to standard error.
pub fn print_aside(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(anstream::stderr().lock());
    unless_closed(write(&mut out).and_then(|()| out.flush()))
}

fn unless_closed(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        tell(&format!("warning: {warning}"));
    }
}

pub fn print_errors(errors: &[InputError]) {
    for error in errors {
        tell(&format!("{}\n", text::error(error)));
    }
}
