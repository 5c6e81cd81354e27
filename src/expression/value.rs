//! Short ways to make and read the crate's values.

use std::cmp::Ordering;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelOptional, CelString, Kind};
use cel::common::value::Val;

use super::failure::Failure;

pub type Value<'v> = Box<dyn Val + 'v>;

pub fn boolean<'v>(value: bool) -> Value<'v> {
    Box::new(CelBool::from(value))
}

pub fn int<'v>(value: impl Into<i64>) -> Value<'v> {
    Box::new(CelInt::from(value.into()))
}

pub fn double<'v>(value: f64) -> Value<'v> {
    Box::new(CelDouble::from(value))
}

pub fn text<'v>(value: impl Into<String>) -> Value<'v> {
    Box::new(CelString::from(value.into()))
}

pub fn list<'v>(items: impl IntoIterator<Item = Value<'v>>) -> Value<'v> {
    Box::new(CelList::from(Vec::from_iter(items)))
}

pub fn optional<'v>(value: Option<Value<'v>>) -> Value<'v> {
    Box::new(CelOptional::from(value))
}

/// -1, 0 or 1.
pub fn order<'v>(ordering: Ordering) -> Value<'v> {
    int(ordering as i8)
}

pub fn kind_of(value: &dyn Val) -> Kind {
    value.get_type().kind()
}

/// The crate copies all of such a value into its errors, so none is given to its operators.
pub fn holds_others(value: &dyn Val) -> bool {
    matches!(kind_of(value), Kind::List | Kind::Map)
        || value.downcast_ref::<CelOptional>().is_some()
}

pub fn compare(left: &dyn Val, right: &dyn Val) -> Result<Ordering, Failure> {
    let is_nan = |value: &dyn Val| {
        value
            .downcast_ref::<CelDouble>()
            .is_some_and(|it| it.is_nan())
    };
    if is_nan(left) || is_nan(right) {
        return Err("NaN values cannot be ordered".into());
    }
    let comparer = left.as_comparer().filter(|_| !holds_others(right));
    Ok(comparer.ok_or(Failure::Mismatch)?.compare(right)?)
}

/// Makes a type of ours a value of the crate's. It may be given further methods of `Val`.
macro_rules! opaque {
    ($type:ty, $kind:ident $name:literal $(, $($methods:tt)*)?) => {
        const _: () = {
            use cel::common::types::{Kind, Type};
            use cel::common::value::{StaticVal, Val};

            static TYPE: Type = Type::simple_type(Kind::$kind, $name);

            impl StaticVal for $type {}

            impl Val for $type {
                fn get_type(&self) -> &Type {
                    &TYPE
                }

                fn cel_type() -> &'static Type {
                    &TYPE
                }

                fn equals(&self, other: &dyn Val) -> bool {
                    other.downcast_ref::<Self>() == Some(self)
                }

                fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
                    Box::new(Clone::clone(self))
                }

                fn as_any(&self) -> Option<&dyn std::any::Any> {
                    Some(self)
                }

                $($($methods)*)?
            }
        };
    };
}

pub(super) use opaque;
