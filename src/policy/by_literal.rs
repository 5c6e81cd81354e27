//! Finds the globs that may match a text, among many.

use std::collections::{BTreeMap, HashMap};

use crate::model::work;

/// A part of a glob that every match holds.
#[derive(Clone, Debug)]
pub(super) struct Literal {
    text: String,
    is_at_start: bool,
}

impl Literal {
    /// Its longest run without a wildcard.
    pub fn of_glob(glob: &str) -> Self {
        let runs = glob.split(['*', '?']).enumerate();
        let longest = runs.min_by_key(|(_, run)| usize::MAX - run.len());
        let (position, text) = longest.unwrap_or_default();
        Self {
            text: text.to_owned(),
            is_at_start: position == 0,
        }
    }

    pub fn of_word(word: &str) -> Self {
        Self {
            text: word.to_owned(),
            is_at_start: true,
        }
    }
}

/// By the literal's length, so that a place in a text needs one look for each length in use.
type Filed<T> = BTreeMap<usize, HashMap<String, Vec<T>>>;

/// Items filed under literals.
#[derive(Debug)]
pub(super) struct ByLiteral<T> {
    at_start: Filed<T>,
    anywhere: Filed<T>,
}

impl<T> Default for ByLiteral<T> {
    fn default() -> Self {
        Self {
            at_start: Filed::new(),
            anywhere: Filed::new(),
        }
    }
}

impl<T> ByLiteral<T> {
    pub fn insert(&mut self, literal: Literal, item: T) {
        let filed = match literal.is_at_start {
            true => &mut self.at_start,
            false => &mut self.anywhere,
        };
        let of_length = filed.entry(literal.text.len()).or_default();
        of_length.entry(literal.text).or_default().push(item);
    }

    /// How many items are filed under exactly this one.
    pub fn crowding(&self, literal: &Literal) -> usize {
        let filed = match literal.is_at_start {
            true => &self.at_start,
            false => &self.anywhere,
        };
        let of_length = filed.get(&literal.text.len());
        of_length
            .and_then(|it| it.get(&literal.text))
            .map_or(0, Vec::len)
    }

    /// Every item whose literal the text holds, perhaps more than once.
    pub fn near<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a T> {
        let places = text
            .char_indices()
            .take_while(|_| !self.anywhere.is_empty());
        let within = places.flat_map(|(at, _)| starting(&self.anywhere, &text[at..]));
        starting(&self.at_start, text).chain(within)
    }
}

/// The items whose literals the text starts with.
fn starting<'a, T>(filed: &'a Filed<T>, text: &str) -> impl Iterator<Item = &'a T> {
    let found = filed
        .range(..=text.len())
        .filter_map(|(&length, literals)| {
            work::count(1);
            literals.get(text.get(..length)?)
        });
    found.flatten()
}
