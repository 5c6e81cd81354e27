//! Equality and order.

use std::any::Any;
use std::cmp::Ordering;

use crate::expression::data::Data;
use crate::expression::failure::Failure;
use crate::expression::value::Value;

impl PartialEq for Data<'_> {
    fn eq(&self, other: &Self) -> bool {
        are_equal(&self.0, &other.0)
    }
}

/// Implements `==`. Numbers of different types can be equal, and other values cannot.
pub fn are_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => **left == **right,
        (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
        (Value::List(left), Value::List(right)) => {
            let mut pairs = left.iter().zip(right.iter());
            left.len() == right.len() && pairs.all(|(left, right)| are_equal(left, right))
        }
        (Value::Map(left), Value::Map(right)) => {
            let (left, right) = (left.entries(), right.entries());
            let mut pairs = left.iter().zip(right);
            left.len() == right.len()
                && pairs.all(|(left, right)| {
                    are_equal(&left.0, &right.0) && are_equal(&left.1, &right.1)
                })
        }
        (Value::Optional(Some(left)), Value::Optional(Some(right))) => are_equal(left, right),
        (Value::Type(left), Value::Type(right)) => left == right,
        (Value::Opaque(left), Value::Opaque(right)) => left.equals(&**right as &dyn Any),
        _ => order_of(left, right) == Some(Ordering::Equal),
    }
}

/// Orders two values as `<` does. Fails for NaN, and for types that cannot be compared.
pub fn compare(left: &Value, right: &Value) -> Result<Ordering, Failure> {
    let is_nan = |value: &Value| matches!(value, Value::Double(number) if number.is_nan());
    order_of(left, right).ok_or_else(|| match is_nan(left) || is_nan(right) {
        true => "NaN values cannot be ordered".into(),
        false => Failure::Mismatch,
    })
}

/// Whether `<` takes values of this type.
pub fn is_comparable(value: &Value) -> bool {
    matches!(value, Value::Double(_)) || order_of(value, value).is_some()
}

fn order_of(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some(str::cmp(left, right)),
        (Value::Bytes(left), Value::Bytes(right)) => Some(left.cmp(right)),
        (Value::Opaque(left), Value::Opaque(right)) => left.compare(&**right as &dyn Any),
        (Value::Double(_), _) | (_, Value::Double(_)) => {
            as_double(left)?.partial_cmp(&as_double(right)?)
        }
        _ => Some(as_integer(left)?.cmp(&as_integer(right)?)),
    }
}

/// The value of an int or a uint.
pub fn as_integer(value: &Value) -> Option<i128> {
    match *value {
        Value::Int(number) => Some(number.into()),
        Value::Uint(number) => Some(number.into()),
        _ => None,
    }
}

/// The value of a number of any type.
pub fn as_double(value: &Value) -> Option<f64> {
    match *value {
        Value::Double(number) => Some(number),
        _ => as_integer(value).map(|number| number as f64),
    }
}
