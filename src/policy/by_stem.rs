//! Finds the globs that may match a text, among many.

use std::collections::{BTreeMap, HashMap};

/// What a glob starts with, ahead of any wildcard.
pub(super) fn stem(glob: &str) -> &str {
    &glob[..glob.find(['*', '?']).unwrap_or(glob.len())]
}

/// Items filed under the stems of their globs.
#[derive(Debug)]
pub(super) struct ByStem<T> {
    /// By the stem's length, so that a text needs one look for each length in use.
    filed: BTreeMap<usize, HashMap<String, Vec<T>>>,
}

impl<T> Default for ByStem<T> {
    fn default() -> Self {
        Self {
            filed: BTreeMap::new(),
        }
    }
}

impl<T> ByStem<T> {
    pub fn insert(&mut self, stem: &str, item: T) {
        let of_length = self.filed.entry(stem.len()).or_default();
        of_length.entry(stem.to_owned()).or_default().push(item);
    }

    pub fn is_empty(&self) -> bool {
        self.filed.is_empty()
    }

    /// How many items have exactly this stem.
    pub fn crowding(&self, stem: &str) -> usize {
        let of_length = self.filed.get(&stem.len());
        of_length.and_then(|it| it.get(stem)).map_or(0, Vec::len)
    }

    pub fn stems(&self) -> impl Iterator<Item = &str> {
        self.filed
            .values()
            .flat_map(HashMap::keys)
            .map(String::as_str)
    }

    /// Every item whose stem the text starts with.
    pub fn near<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a T> {
        let short_enough = self.filed.range(..=text.len());
        let filed = short_enough.filter_map(|(&length, stems)| stems.get(text.get(..length)?));
        filed.flatten()
    }
}
