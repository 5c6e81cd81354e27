//! How much of a JSON value expressions can observe. The rest need not be decoded.

use std::collections::BTreeMap;

use crate::model::json::{Path, Segment};

/// A scalar is always seen whole, and a list always has its length.
#[derive(Clone, Debug, Default)]
pub struct Extent {
    is_whole: bool,
    fields: BTreeMap<String, Extent>,
    /// Set if it is looped over, counted or indexed by something computed. For a map that means all
    /// of it.
    items: Option<Box<Extent>>,
}

static WHOLE: Extent = Extent {
    is_whole: true,
    fields: BTreeMap::new(),
    items: None,
};

static NOTHING: Extent = Extent {
    is_whole: false,
    fields: BTreeMap::new(),
    items: None,
};

impl Extent {
    pub fn whole() -> &'static Self {
        &WHOLE
    }

    /// What is seen of a map's field, if anything.
    pub fn of_field(&self, name: &str) -> Option<&Self> {
        if self.is_whole || self.items.is_some() {
            return Some(&WHOLE);
        }
        self.fields.get(name)
    }

    /// What is seen of each item of a list.
    pub fn of_items(&self) -> &Self {
        if self.is_whole {
            return &WHOLE;
        }
        self.items.as_deref().unwrap_or(&NOTHING)
    }

    /// Takes in a field, and gives its extent, to be widened.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.fields.entry(name.to_owned()).or_default()
    }

    /// The same for the items of a list.
    pub fn items(&mut self) -> &mut Self {
        self.items.get_or_insert_default()
    }

    /// The same for what a path leads to.
    pub fn at(&mut self, path: &Path) -> &mut Self {
        let segments = path.segments().iter();
        segments.fold(self, |extent, segment| match segment {
            Segment::Key(name) => extent.field(name),
            Segment::Index(_) | Segment::End => extent.items(),
        })
    }

    pub fn widen_by(&mut self, other: &Self) {
        self.is_whole |= other.is_whole;
        for (name, extent) in &other.fields {
            self.field(name).widen_by(extent);
        }
        if let Some(items) = &other.items {
            self.items().widen_by(items);
        }
    }
}
