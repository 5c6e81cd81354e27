//! What is wrong with a Corefile, and where.

use super::lexer::Token;

/// A mistake that stops CoreDNS from starting, or may.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The position among the imported files. `None` is the Corefile itself.
    pub file: Option<usize>,
    pub line: usize,
    pub message: String,
    pub fix: String,
    /// False where a newer or custom build, or a file that we cannot see, could make it right.
    pub certain: bool,
}

impl Fault {
    /// A certain fault on the line of `token`.
    pub(super) fn at(token: &Token, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            file: token.file,
            line: token.line,
            message: message.into(),
            fix: fix.into(),
            certain: true,
        }
    }

    /// The same fault, no longer certain.
    pub(super) fn doubtful(self) -> Self {
        Self {
            certain: false,
            ..self
        }
    }
}
