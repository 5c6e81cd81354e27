//! The types of expressions.

use std::fmt;
use std::rc::Rc;

use crate::expression::data::Data;
use crate::expression::library;
use crate::expression::value::{Map, Value};
use crate::model::schema::{self, ObjectSchema, Schema};

/// A larger type becomes `Dyn`, since each variable can double the size of a type.
const MOST_PARTS: usize = 200;
/// The most values of a string that are remembered.
const MOST_TEXTS: usize = 64;

/// What is known of a value before an expression runs.
#[derive(Clone, Debug)]
pub enum Type<'s> {
    /// Any value.
    Dyn,
    /// `Some` if the value is always the same.
    Bool(Option<bool>),
    Text(Texts<'s>),
    /// A type without parts, by the name that signatures use, such as `int`, `null` or `quantity`.
    Named(&'static str),
    List(Rc<Type<'s>>),
    /// The type of the keys, and of the values.
    Map(Rc<[Type<'s>; 2]>),
    Optional(Rc<Type<'s>>),
    Object(&'s ObjectSchema),
    /// A map in a Rule's `params`.
    Parameters(&'s Map<'s>),
    /// One of several types. With none, it is the type of the items of an empty list.
    Union(Vec<Type<'s>>),
}

/// What is known of a string.
#[derive(Clone, Debug, PartialEq)]
pub enum Texts<'s> {
    Any,
    /// It spells a quantity.
    Quantity,
    OneOf(Vec<&'s str>),
}

impl<'s> Type<'s> {
    pub(super) const BOOL: Self = Self::Bool(None);
    pub(super) const INT: Self = Self::Named("int");
    pub(super) const TEXT: Self = Self::Text(Texts::Any);
    /// The type of `null`.
    pub const NULL: Self = Self::Named("null");
    /// The type that no value has. `or` it with other types to collect them.
    pub const NONE: Self = Self::Union(Vec::new());

    /// The type of the values that a schema allows.
    pub fn of_schema(schema: &'s Schema) -> Self {
        match schema::resolved(schema) {
            Schema::Any | Schema::Reference(_) => Self::Dyn,
            Schema::Boolean => Self::BOOL,
            Schema::Integer => Self::INT,
            Schema::Number => Self::Named("double"),
            Schema::String(values) if values.is_empty() => Self::TEXT,
            Schema::String(values) => {
                Self::Text(Texts::OneOf(values.iter().map(|it| &**it).collect()))
            }
            Schema::Time => Self::Named("timestamp"),
            Schema::Quantity => Self::Text(Texts::Quantity),
            Schema::IntOrString => Self::INT.or(Self::TEXT),
            Schema::List(items, _) => Self::list(Self::of_schema(items)),
            Schema::Map(values, _) => Self::map(Self::TEXT, Self::of_schema(values)),
            Schema::Object(object) => Self::Object(object),
        }
    }

    /// The type of a Rule's `params`.
    pub fn of_parameters(Data(value): &'s Data<'s>) -> Self {
        match value {
            Value::Null => Self::NULL,
            value => Self::of_parameter(value),
        }
    }

    /// A parameter stands for the other values that its author may give it.
    pub(super) fn of_parameter(value: &'s Value<'s>) -> Self {
        match value {
            Value::Bool(_) => Self::BOOL,
            Value::Int(_) | Value::Double(_) => Self::INT.or(Self::Named("double")),
            Value::Text(_) => Self::TEXT,
            Value::List(items) if items.len() > MOST_PARTS => Self::list(Self::Dyn),
            Value::List(items) => Self::list(Self::any_of(items.iter().map(Self::of_parameter))),
            Value::Map(map) => Self::Parameters(map),
            _ => Self::Dyn,
        }
    }

    pub(super) fn of_constant(value: &'s Value<'s>) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(truth) => Self::Bool(Some(*truth)),
            Value::Text(text) => Self::Text(Texts::OneOf(vec![text])),
            Value::List(items) => Self::list(Self::any_of(items.iter().map(Self::of_constant))),
            Value::Map(map) => {
                let entries = || map.entries().iter();
                Self::map(
                    Self::any_of(entries().map(|(key, _)| Self::of_constant(key))),
                    Self::any_of(entries().map(|(_, value)| Self::of_constant(value))),
                )
            }
            Value::Optional(held) => {
                Self::optional(held.as_deref().map_or(Self::NONE, Self::of_constant))
            }
            other => Self::named(library::short_name(other.type_name())),
        }
    }

    pub(super) fn named(name: &'static str) -> Self {
        match name {
            "dyn" => Self::Dyn,
            "bool" => Self::BOOL,
            "string" => Self::TEXT,
            other => Self::Named(other),
        }
    }

    /// The type of a list with these items.
    pub fn list(items: Self) -> Self {
        Self::List(Rc::new(items)).bounded()
    }

    pub(super) fn map(keys: Self, values: Self) -> Self {
        Self::Map(Rc::new([keys, values])).bounded()
    }

    pub(super) fn optional(held: Self) -> Self {
        Self::Optional(Rc::new(held)).bounded()
    }

    /// The type of a value that has one of these types.
    pub fn any_of(types: impl IntoIterator<Item = Self>) -> Self {
        types.into_iter().fold(Self::NONE, Self::or)
    }

    /// The type of a value that has either type.
    pub fn or(self, other: Self) -> Self {
        let mut members = self.members().to_vec();
        for added in other.members() {
            let mut own = members.iter().enumerate();
            match own.find_map(|(position, own)| Some((position, own.merged(added)?))) {
                Some((position, merged)) => members[position] = merged,
                None => members.push(added.clone()),
            }
        }
        match &members[..] {
            _ if members.iter().any(|it| matches!(it, Self::Dyn)) => Self::Dyn,
            [only] => only.clone(),
            _ => Self::Union(members).bounded(),
        }
    }

    /// One type that covers two which are alike. An empty `[]` or `{}` is a common default for any
    /// list, map or object, and must not hide what is known of that.
    fn merged(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Bool(own), Self::Bool(others)) => Self::Bool(own.filter(|_| own == others)),
            (Self::Text(own), Self::Text(others)) => Self::Text(own.or(others)),
            (Self::Named(own), Self::Named(others)) if own == others => self.clone(),
            (Self::List(own), Self::List(others)) => {
                Self::list(Self::clone(own).or(Self::clone(others)))
            }
            (Self::Map(own), Self::Map(others)) => {
                let [keys, values] = [0, 1].map(|it| own[it].clone().or(others[it].clone()));
                Self::map(keys, values)
            }
            (Self::Optional(own), Self::Optional(others)) => {
                Self::optional(Self::clone(own).or(Self::clone(others)))
            }
            (Self::Object(own), Self::Object(others)) if std::ptr::eq(*own, *others) => {
                self.clone()
            }
            (Self::Object(_), empty) if empty.is_empty_literal() => self.clone(),
            (empty, Self::Object(_)) if empty.is_empty_literal() => other.clone(),
            _ => return None,
        })
    }

    fn is_empty_literal(&self) -> bool {
        match self {
            Self::List(items) => items.is_none(),
            Self::Map(parts) => parts[1].is_none(),
            _ => false,
        }
    }

    /// Whether no value has this type.
    pub(super) fn is_none(&self) -> bool {
        self.members().is_empty()
    }

    /// The types of a union, or else the type itself.
    pub(super) fn members(&self) -> &[Self] {
        match self {
            Self::Union(members) => members,
            other => std::slice::from_ref(other),
        }
    }

    /// Applies an operation to each member, and joins the results. `None` if it fits no member.
    pub(super) fn apply(&self, operation: impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        match self {
            Self::Dyn => Some(Self::Dyn),
            _ if self.is_none() => Some(Self::NONE),
            _ => self.members().iter().filter_map(operation).reduce(Self::or),
        }
    }

    /// Whether a value of this type can be equal to a value of the other.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let overlap = |own: &Self, others: &Self| match (own, others) {
            (Self::Dyn, _) | (_, Self::Dyn) => true,
            (Self::List(own), Self::List(others))
            | (Self::Optional(own), Self::Optional(others)) => own.overlaps(others),
            (Self::Optional(_), _) | (_, Self::Optional(_)) => false,
            (Self::Named("null"), _) | (_, Self::Named("null")) => true,
            (Self::Named(own), Self::Named(others)) => own == others,
            (Self::Map(own), Self::Map(others)) => own[1].overlaps(&others[1]),
            (Self::Bool(_), Self::Bool(_)) | (Self::Text(_), Self::Text(_)) => true,
            _ => own.is_map() && others.is_map(),
        };
        let mut members = self.members().iter();
        self.is_none()
            || other.is_none()
            || members.any(|own| other.members().iter().any(|others| overlap(own, others)))
    }

    pub(super) fn is_map(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_) | Self::Parameters(_))
    }

    /// The value, if it is a bool that is always the same.
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Self::Bool(truth) => *truth,
            _ => None,
        }
    }

    /// The values that the string may have, if they are known.
    pub(super) fn texts(&self) -> Option<&[&'s str]> {
        match self {
            Self::Text(Texts::OneOf(texts)) => Some(texts),
            _ => None,
        }
    }

    fn bounded(self) -> Self {
        if self.parts() > MOST_PARTS {
            Self::Dyn
        } else {
            self
        }
    }

    fn parts(&self) -> usize {
        1 + match self {
            Self::List(part) | Self::Optional(part) => part.parts(),
            Self::Map(parts) => parts.iter().map(Self::parts).sum(),
            Self::Union(members) => members.iter().map(Self::parts).sum(),
            _ => 0,
        }
    }
}

impl Texts<'_> {
    fn or(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::OneOf(own), Self::OneOf(others)) if own.len() + others.len() <= MOST_TEXTS => {
                let added = others.iter().filter(|it| !own.contains(it));
                Self::OneOf(own.iter().chain(added).copied().collect())
            }
            (Self::Quantity, Self::Quantity | Self::OneOf(_))
            | (Self::OneOf(_), Self::Quantity) => Self::Quantity,
            _ => Self::Any,
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(_) => formatter.write_str("bool"),
            Self::Text(_) => formatter.write_str("string"),
            Self::Named(name) => formatter.write_str(name),
            Self::List(items) => write!(formatter, "list({items})"),
            Self::Map(parts) => write!(formatter, "map({}, {})", parts[0], parts[1]),
            Self::Optional(held) => write!(formatter, "optional({held})"),
            Self::Object(object) if object.name.is_empty() => formatter.write_str("object"),
            Self::Object(object) => formatter.write_str(&object.name),
            Self::Parameters(_) => formatter.write_str("map"),
            Self::Union(members) if !members.is_empty() => {
                let names = members.iter().map(Self::to_string);
                let mut names = Vec::from_iter(names.filter(|it| it != "null"));
                names.dedup();
                formatter.write_str(&names.join(" or "))
            }
            Self::Dyn | Self::Union(_) => formatter.write_str("dyn"),
        }
    }
}
