//! A file's text, and places in it.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::model::words::printable;

#[derive(Debug, PartialEq)]
pub struct Source {
    pub name: String,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// Found by walking a folder, and not named by the user.
    pub walked: bool,
    pub text: String,
    /// The encoding that the file's byte order mark declares, if it has one.
    pub marked: Option<&'static Encoding>,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(
        name: String,
        path: Option<PathBuf>,
        walked: bool,
        bytes: &[u8],
    ) -> Result<Self, InputError> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let line_starts = line_starts(&text);
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let source = Self {
            name,
            path,
            walked,
            text: text.into_owned(),
            marked,
            line_starts,
        };
        match source
            .text
            .find(|character| character == '\0' || malformed && character == '\u{fffd}')
        {
            Some(at) => Err(InputError::in_file(
                &source.name,
                format!(
                    "line {} is not UTF-8 text; save the file as UTF-8",
                    source.line_of(at)
                ),
            )),
            None => Ok(source),
        }
    }

    /// The same file with other text.
    pub fn with_text(&self, text: String) -> Self {
        Self {
            name: self.name.clone(),
            path: self.path.clone(),
            line_starts: line_starts(&text),
            text,
            ..*self
        }
    }

    /// The text in the file's own encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let marked = || format!("\u{feff}{}", self.text);
        match self.marked {
            None => self.text.clone().into_bytes(),
            Some(encoding) if encoding == encoding_rs::UTF_16LE => {
                marked().encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == encoding_rs::UTF_16BE => {
                marked().encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked().into_bytes(),
        }
    }

    /// Counted from one.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line that holds `offset`, without its ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let line = self.line_of(offset);
        let (start, next) = (
            self.line_starts[line - 1],
            self.line_starts
                .get(line)
                .copied()
                .unwrap_or(self.text.len()),
        );
        start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len()
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter()
        .chain(text.match_indices('\n').map(|(at, _)| at + 1))
        .collect()
}

#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Location {
    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start)
    }
}

/// Input that cannot be used, with its place and cause.
#[derive(Clone, Debug)]
pub struct InputError {
    pub file: String,
    pub location: Option<Location>,
    pub cause: String,
}

impl InputError {
    pub fn in_file(file: &str, cause: impl fmt::Display) -> Self {
        Self {
            file: file.to_owned(),
            location: None,
            cause: printable(cause.to_string()),
        }
    }

    pub fn at(location: Location, cause: impl fmt::Display) -> Self {
        Self {
            file: location.source.name.clone(),
            location: Some(location),
            cause: printable(cause.to_string()),
        }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self
            .location
            .as_ref()
            .map(|location| format!(":{}", location.line()))
            .unwrap_or_default();
        write!(
            formatter,
            "{}{line}: {}",
            printable(&*self.file),
            self.cause
        )
    }
}
