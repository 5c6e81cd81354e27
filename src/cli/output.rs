//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use super::failure::Failure;
use crate::manifest::InputError;
use crate::model::words::{escape_deceptive, printable_up_to};
use crate::report::text;

/// Writes to standard output, in colour on a terminal. A reader that leaves early, such as `head`,
/// is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = Escaping(BufWriter::new(anstream::stdout().lock()));
    unless_closed(write(&mut out).and_then(|()| out.flush()))
}

/// Like `print`, for a file's own bytes, none of which is a colour to strip. A terminal is shown
/// its control characters, which it would otherwise obey.
pub fn print_verbatim(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        let text = String::from_utf8_lossy(bytes);
        let shown = |part: &str| printable_up_to(part.to_owned(), usize::MAX);
        let line = |line: &str| Vec::from_iter(line.split('\t').map(shown)).join("\t");
        return unless_closed(
            text.lines()
                .try_for_each(|it| writeln!(out, "{}", line(it))),
        );
    }
    unless_closed(out.write_all(bytes).and_then(|()| out.flush()))
}

/// Like `print`, to standard error.
pub fn print_aside(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = Escaping(BufWriter::new(anstream::stderr().lock()));
    unless_closed(write(&mut out).and_then(|()| out.flush()))
}

/// Keeps users' text from steering a terminal, in whichever format it is written. Each write must
/// be of whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write_all(&escape_deceptive(text))?;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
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
    let _ = writeln!(Escaping(anstream::stderr()), "{text}");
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
