//! Lists and maps in views.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::decode::spend;
use super::text::Text;

/// A list that knows whether it was written.
#[derive(Debug)]
pub struct List<T> {
    pub present: bool,
    items: Vec<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self {
            present: false,
            items: Vec::new(),
        }
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self {
            present: true,
            items: items.into_iter().collect(),
        }
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl List<Text<'_>> {
    pub fn has(&self, wanted: &str) -> bool {
        self.iter().any(|item| *item == wanted)
    }

    pub fn to_strings(&self) -> Vec<String> {
        self.iter().map(Text::to_string).collect()
    }
}

impl<'a, T: Deserialize<'a>> Deserialize<'a> for List<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);
        impl<'a, T: Deserialize<'a>> Visitor<'a> for Items<T> {
            type Value = List<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a list")
            }

            fn visit_seq<S: SeqAccess<'a>>(self, mut sequence: S) -> Result<Self::Value, S::Error> {
                let mut items = Vec::new();
                while let Some(item) = sequence.next_element()? {
                    spend::<T, S::Error>()?;
                    if items.is_empty() {
                        // Most lists have one item, and `Vec` would start with room for four.
                        items.reserve_exact(1);
                    }
                    items.push(item);
                }
                Ok(List {
                    present: true,
                    items,
                })
            }
        }
        deserializer.deserialize_seq(Items(PhantomData))
    }
}

/// A map with free keys, in the order written. A null value reads as `V`'s default.
#[derive(Debug)]
pub struct Map<'a, V = Text<'a>> {
    pub present: bool,
    entries: Vec<(Text<'a>, V)>,
}

impl<V> Default for Map<'_, V> {
    fn default() -> Self {
        Self {
            present: false,
            entries: Vec::new(),
        }
    }
}

impl<V> Map<'_, V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        self.iter()
            .find_map(|(name, value)| (name == key).then_some(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        self.entries.iter().map(|(key, value)| (&**key, value))
    }
}

impl<'a, V: Deserialize<'a> + Default> Deserialize<'a> for Map<'a, V> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<V>(PhantomData<V>);
        impl<'a, V: Deserialize<'a> + Default> Visitor<'a> for Entries<V> {
            type Value = Map<'a, V>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a map")
            }

            fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let mut entries = Vec::new();
                while let Some((key, value)) = map.next_entry::<Text, Option<V>>()? {
                    spend::<(Text, V), M::Error>()?;
                    entries.push((key, value.unwrap_or_default()));
                }
                Ok(Map {
                    present: true,
                    entries,
                })
            }
        }
        deserializer.deserialize_map(Entries(PhantomData))
    }
}
