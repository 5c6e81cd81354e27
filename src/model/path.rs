//! The place of a field in an object.

use std::borrow::Cow;
use std::fmt;

use json_patch::jsonptr::PointerBuf;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Key(Cow<'static, str>),
    Index(usize),
    /// After the last item of a list.
    End,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(Vec<Segment>);

impl Path {
    /// Appends field names separated by dots.
    pub fn join(mut self, fields: &'static str) -> Self {
        self.0.extend(
            fields
                .split('.')
                .filter(|field| !field.is_empty())
                .map(|field| Segment::Key(field.into())),
        );
        self
    }

    /// Appends one key, which may hold dots.
    pub fn key(mut self, key: impl Into<Cow<'static, str>>) -> Self {
        self.0.push(Segment::Key(key.into()));
        self
    }

    pub fn index(mut self, index: usize) -> Self {
        self.0.push(Segment::Index(index));
        self
    }

    pub fn end(mut self) -> Self {
        self.0.push(Segment::End);
        self
    }

    pub fn below(mut self, parent: &Path) -> Self {
        self.0.splice(0..0, parent.0.iter().cloned());
        self
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub fn pointer(&self) -> PointerBuf {
        let mut pointer = PointerBuf::new();
        for segment in &self.0 {
            match segment {
                Segment::Key(key) => pointer.push_back(&**key),
                Segment::Index(index) => pointer.push_back(*index),
                Segment::End => pointer.push_back("-"),
            }
        }
        pointer
    }
}

impl From<&'static str> for Path {
    fn from(fields: &'static str) -> Self {
        Self(Vec::with_capacity(8)).join(fields)
    }
}

impl From<&[Segment]> for Path {
    fn from(segments: &[Segment]) -> Self {
        Self(segments.to_vec())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |key: &str| {
            !key.is_empty() && key.len() < 64 && key.bytes().all(|b| b.is_ascii_alphanumeric())
        };
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if !is_plain(key) => {
                    write!(formatter, "[{:?}]", super::words::clip(key, 320))?
                }
                Segment::Key(key) if position == 0 => formatter.write_str(key)?,
                Segment::Key(key) => write!(formatter, ".{key}")?,
                Segment::Index(index) => write!(formatter, "[{index}]")?,
                Segment::End => {}
            }
        }
        Ok(())
    }
}
