//! Borrowed views of JSON. A view names only the fields that rules read, and is never written back.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::path::Path;

/// Declares views. Unlike serde's derive, a view reads null as absent, as the API server does, refuses a list in
/// place of a map, and records in `present` whether it was there, which a patch must know of its parents.
macro_rules! view {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime $(, $part:ident)?>)? {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty = $key:literal),* $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Debug, Default)]
        $visibility struct $name $(<$lifetime $(, $part)?>)? {
            #[allow(dead_code, reason = "only the parents of patched fields are asked")]
            pub present: bool,
            $($(#[$field_attribute])* pub $field: $type),*
        }

        impl<'a $($(, $part: serde::Deserialize<'a> + Default)?)?> serde::Deserialize<'a> for $name $(<$lifetime $(, $part)?>)? {
            fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
                struct Reader<View>(std::marker::PhantomData<View>);
                impl<'a $($(, $part: serde::Deserialize<'a> + Default)?)?> serde::de::Visitor<'a>
                    for Reader<$name $(<$lifetime $(, $part)?>)?>
                {
                    type Value = $name $(<$lifetime $(, $part)?>)?;

                    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                        formatter.write_str("a map")
                    }

                    fn visit_map<M: serde::de::MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                        let mut view = $name { present: true, ..Default::default() };
                        while let Some(key) = map.next_key::<$crate::model::view::Text>()? {
                            match &*key {
                                $($key => view.$field = map.next_value::<Option<_>>()?.unwrap_or_default(),)*
                                _ => drop(map.next_value::<serde::de::IgnoredAny>()?),
                            }
                        }
                        Ok(view)
                    }
                }
                deserializer.deserialize_map(Reader::<Self>(std::marker::PhantomData))
            }
        }
    )*};
}
pub(crate) use view;

/// A value that does not fit its field.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{cause}", if .path.is_root() { String::new() } else { format!("{}: ", .path) })]
pub struct FieldError {
    pub path: Path,
    pub cause: String,
}

impl FieldError {
    pub fn new(path: impl Into<Path>, cause: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            cause: cause.into(),
        }
    }
}

impl From<serde_path_to_error::Error<serde_json::Error>> for FieldError {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        use serde_path_to_error::Segment;
        let path = error
            .path()
            .iter()
            .fold(Path::default(), |path, segment| match segment {
                Segment::Seq { index } => path.index(*index),
                Segment::Map { key } => path.key(key.clone()),
                Segment::Enum { .. } | Segment::Unknown => path,
            });
        // The position is within JSON that the user never saw.
        let cause = error.inner().to_string();
        let position = format!(
            " at line {} column {}",
            error.inner().line(),
            error.inner().column()
        );
        Self::new(
            path,
            super::words::printable(cause.trim_end_matches(&position)),
        )
    }
}

/// What the lists of one decoded document may take. A `{}` of two bytes can become a view of hundreds.
const VIEW_BYTES: usize = 8 << 20;

thread_local! {
    static VIEW_BYTES_LEFT: Cell<usize> = const { Cell::new(VIEW_BYTES) };
}

fn spend<T, E: de::Error>() -> Result<(), E> {
    let left = VIEW_BYTES_LEFT.get().checked_sub(size_of::<T>());
    left.map(|left| VIEW_BYTES_LEFT.set(left))
        .ok_or_else(|| E::custom("too many entries to judge"))
}

/// Decodes without tracking paths, for callers that have no use for the cause.
pub fn try_decode<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    VIEW_BYTES_LEFT.set(VIEW_BYTES);
    serde_json::from_str(json)
}

/// Decodes a view. Only a failure pays for finding the field at fault.
pub fn decode<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, FieldError> {
    try_decode(json).map_err(|error| {
        VIEW_BYTES_LEFT.set(VIEW_BYTES);
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(
            json,
        )) {
            Err(located) => located.into(),
            Ok(_) => FieldError::new(Path::default(), error.to_string()),
        }
    })
}

/// Some rules decode an object whole, where a value of two bytes can take hundreds. No real object comes near this.
pub fn refuse_too_wide(json: &str) -> Result<(), FieldError> {
    const MOST_VALUES: usize = 150_000;
    let (mut in_string, mut escaped, mut values) = (false, false, 0);
    if json.len() <= MOST_VALUES {
        return Ok(());
    }
    for byte in json.bytes() {
        values += usize::from(!in_string && matches!(byte, b',' | b'[' | b'{'));
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
    }
    if values > MOST_VALUES {
        Err(FieldError::new("spec", "too many entries to judge"))
    } else {
        Ok(())
    }
}

/// A string that borrows from the JSON unless it holds escapes. Absent reads as empty.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    pub fn non_empty(&self) -> Option<&str> {
        Some(&**self).filter(|text| !text.is_empty())
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(Cow::Borrowed(text))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&**self, formatter)
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self)
    }
}

impl<'a> Deserialize<'a> for Text<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Borrowing;
        impl<'a> Visitor<'a> for Borrowing {
            type Value = Text<'a>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self::Value, E> {
                Ok(text.into())
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Text(Cow::Owned(text.to_owned())))
            }
        }
        deserializer.deserialize_str(Borrowing)
    }
}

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

/// A part that few requests need, left undecoded until one does.
pub type Raw<'a> = Option<&'a serde_json::value::RawValue>;

/// Decodes a part that only advice depends on: one that is absent or malformed reads as empty.
pub fn peek<'a, T: Deserialize<'a> + Default>(raw: Raw<'a>) -> T {
    raw.and_then(|raw| try_decode(raw.get()).ok())
        .unwrap_or_default()
}
