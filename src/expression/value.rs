//! The values of expressions. A value borrows from the object and from the program where it can,
//! so that reading a field allocates nothing.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::Deref;
use std::sync::Arc;

use super::budget;

/// A CEL value of any type. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub enum Value<'v> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Shared<'v, str>),
    Bytes(Arc<[u8]>),
    List(Shared<'v, List<'v>>),
    Map(Shared<'v, Map<'v>>),
    Optional(Option<Shared<'v, Value<'v>>>),
    /// A type, by its name.
    Type(&'static str),
    Opaque(Arc<dyn Opaque>),
}

/// A part of a value that is either borrowed, or owned by all the values that hold it.
#[derive(Debug)]
pub enum Shared<'v, T: ?Sized> {
    Borrowed(&'v T),
    Counted(Arc<T>),
}

#[derive(Debug)]
pub struct List<'v> {
    items: Box<[Value<'v>]>,
    size: Size,
}

#[derive(Debug)]
pub struct Map<'v> {
    /// Sorted by key, so that one object always gets the same message.
    entries: Box<[(Value<'v>, Value<'v>)]>,
    size: Size,
}

/// The size of a value, and how deep it nests.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The cost of reading the whole value, in units of the cost budget.
    pub units: u32,
    pub depth: u32,
}

/// A value of one of the types that the library adds, such as a quantity. `opaque!` implements it.
pub trait Opaque: Any + Debug + Send + Sync {
    /// The name of the type in CEL.
    fn type_name(&self) -> &'static str;

    /// Whether `other` is of the same type, and equal.
    fn equals(&self, other: &dyn Any) -> bool;

    /// The order of two values, if `<` can compare them.
    fn compare(&self, _other: &dyn Any) -> Option<Ordering> {
        None
    }
}

/// Implements `Opaque` for a type. More of the trait's methods may follow the type's name.
macro_rules! opaque {
    ($type:ty, $name:expr $(, $($methods:tt)*)?) => {
        impl $crate::expression::value::Opaque for $type {
            fn type_name(&self) -> &'static str {
                $name
            }

            fn equals(&self, other: &dyn std::any::Any) -> bool {
                other.downcast_ref::<Self>() == Some(self)
            }

            $($($methods)*)?
        }
    };
}

pub(super) use opaque;

impl<T: ?Sized> Clone for Shared<'_, T> {
    fn clone(&self) -> Self {
        match self {
            Self::Borrowed(part) => Self::Borrowed(part),
            Self::Counted(part) => Self::Counted(part.clone()),
        }
    }
}

impl<T: ?Sized> Deref for Shared<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Borrowed(part) => part,
            Self::Counted(part) => part,
        }
    }
}

impl<'v, T: ?Sized> Shared<'v, T> {
    /// The value within this one that `find` chooses. It is borrowed if this one is.
    pub fn part(&self, find: impl FnOnce(&T) -> Option<&Value<'v>>) -> Option<Value<'v>> {
        match self {
            Self::Borrowed(whole) => find(whole).map(Value::borrowed),
            Self::Counted(whole) => find(whole).cloned(),
        }
    }

    /// Like `part`, but in the form in which an optional holds a value.
    pub fn held_part(
        &self,
        find: impl FnOnce(&T) -> Option<&Value<'v>>,
    ) -> Option<Shared<'v, Value<'v>>> {
        match self {
            Self::Borrowed(whole) => find(whole).map(Shared::Borrowed),
            Self::Counted(whole) => find(whole).map(|it| Shared::Counted(Arc::new(it.clone()))),
        }
    }

    /// Whether no other value holds this, which is true of what a function has just made.
    pub fn is_new(&self) -> bool {
        matches!(self, Self::Counted(part) if Arc::strong_count(part) == 1)
    }
}

impl<'v> Shared<'v, Value<'v>> {
    /// The value that an optional holds.
    pub fn value(&self) -> Value<'v> {
        match self {
            Self::Borrowed(value) => value.borrowed(),
            Self::Counted(value) => Value::clone(value),
        }
    }
}

impl<'v> Value<'v> {
    /// Makes a `string`.
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self::Text(Shared::Counted(text.into()))
    }

    /// Makes a `list`.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let items = Box::<[Self]>::from_iter(items);
        let size = Size::around(&items);
        Self::List(Shared::Counted(Arc::new(List { items, size })))
    }

    /// Makes a `map`. Of the entries with one key, the last is kept.
    pub fn map(mut entries: Vec<(Self, Self)>) -> Self {
        entries.reverse();
        entries.sort_by(|left, right| left.0.key().cmp(&right.0.key()));
        entries.dedup_by(|left, right| left.0.key() == right.0.key());
        let size = Size::around(entries.iter().flat_map(|(key, value)| [key, value]));
        let entries = entries.into();
        Self::Map(Shared::Counted(Arc::new(Map { entries, size })))
    }

    /// Makes an optional. `None` becomes `optional.none()`.
    pub fn optional(held: Option<Self>) -> Self {
        Self::Optional(held.map(|value| Shared::Counted(Arc::new(value))))
    }

    /// Makes a value of one of the library's types.
    pub fn opaque(value: impl Opaque) -> Self {
        Self::Opaque(Arc::new(value))
    }

    /// The same value, borrowing from this one.
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Shared::Borrowed(text)),
            Self::List(list) => Value::List(Shared::Borrowed(list)),
            Self::Map(map) => Value::Map(Shared::Borrowed(map)),
            other => other.clone(),
        }
    }

    /// A copy that borrows nothing.
    pub fn to_static(&self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => Value::Bool(*truth),
            Self::Int(number) => Value::Int(*number),
            Self::Uint(number) => Value::Uint(*number),
            Self::Double(number) => Value::Double(*number),
            Self::Text(text) => Value::text(&**text),
            Self::Bytes(bytes) => Value::Bytes(bytes.clone()),
            Self::List(list) => Value::list(list.iter().map(Self::to_static)),
            Self::Map(map) => {
                let copy = |(key, value): &(Self, Self)| (key.to_static(), value.to_static());
                Value::map(map.entries().iter().map(copy).collect())
            }
            Self::Optional(held) => Value::optional(held.as_ref().map(|it| it.to_static())),
            Self::Type(name) => Value::Type(name),
            Self::Opaque(value) => Value::Opaque(value.clone()),
        }
    }

    /// The text of a string.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value, if it is of the library's type `T`.
    pub fn as_opaque<T: Opaque>(&self) -> Option<&T> {
        match self {
            Self::Opaque(value) => (&**value as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    /// The name of the value's type in CEL.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::Text(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Opaque(value) => value.type_name(),
        }
    }

    /// The length of a string or of bytes. Zero for any other value.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// The size of the value. A list or a map knows its size.
    pub fn size(&self) -> Size {
        match self {
            Self::List(list) => list.size,
            Self::Map(map) => map.size,
            Self::Optional(held) => Size::around(held.as_deref()),
            other => Size {
                units: (1 + budget::for_bytes(other.bytes())).min(u32::MAX.into()) as u32,
                depth: 0,
            },
        }
    }

    /// The value as the key of a map. Equal numbers of different types are the same key.
    pub fn key(&self) -> Option<Key<'_>> {
        Some(match *self {
            Self::Text(ref text) => Key::Text(text),
            Self::Bool(truth) => Key::Bool(truth),
            Self::Int(number) => Key::Number(number.into()),
            Self::Uint(number) => Key::Number(number.into()),
            Self::Double(number) if number.fract() == 0.0 => Key::Number(number as i128),
            _ => return None,
        })
    }
}

/// What the entries of a map are sorted and found by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key<'a> {
    Bool(bool),
    Number(i128),
    Text(&'a str),
}

impl<'v> Deref for List<'v> {
    type Target = [Value<'v>];

    fn deref(&self) -> &[Value<'v>] {
        &self.items
    }
}

impl<'v> Map<'v> {
    /// The keys and their values, in the order of the keys.
    pub fn entries(&self) -> &[(Value<'v>, Value<'v>)] {
        &self.entries
    }

    /// These fields as a struct. Its type name is kept under the key null, which no map can have.
    pub fn with_type_name(&self, name: &'v str) -> Value<'v> {
        let named = (Value::Null, Value::Text(Shared::Borrowed(name)));
        Value::map(self.entries.iter().cloned().chain([named]).collect())
    }

    /// The type name, if this is a struct that keeps one, and the other entries.
    pub fn split_type_name(&self) -> (Option<&str>, &[(Value<'v>, Value<'v>)]) {
        match &*self.entries {
            [(Value::Null, name), fields @ ..] => (name.as_text(), fields),
            entries => (None, entries),
        }
    }

    /// The value at a key.
    pub fn get(&self, key: &Value) -> Option<&Value<'v>> {
        match key.key()? {
            Key::Text(name) => self.field(name),
            key => self.search(key),
        }
    }

    /// The value at a key that is a string.
    pub fn field(&self, name: &str) -> Option<&Value<'v>> {
        /// Up to this many keys, comparing each is quicker, since most differ in length.
        const FEW: usize = 16;
        if self.entries.len() > FEW {
            return self.search(Key::Text(name));
        }
        let mut entries = self.entries.iter();
        let found = entries.find(|(key, _)| key.as_text() == Some(name));
        found.map(|(_, value)| value)
    }

    fn search(&self, key: Key) -> Option<&Value<'v>> {
        let found = (self.entries).binary_search_by(|(own, _)| own.key().cmp(&Some(key)));
        Some(&self.entries[found.ok()?].1)
    }
}

impl Size {
    fn around<'p, 'v: 'p>(parts: impl IntoIterator<Item = &'p Value<'v>>) -> Self {
        let sizes = parts.into_iter().map(Value::size);
        sizes.fold(Self { units: 1, depth: 1 }, |whole, part| Self {
            units: whole.units.saturating_add(part.units),
            depth: whole.depth.max(part.depth + 1),
        })
    }
}
