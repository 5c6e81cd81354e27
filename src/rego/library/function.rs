//! What the functions of the library have in common.

use std::collections::BTreeMap;
use std::panic::resume_unwind;

use regorus::Value;

/// The name of a function, the number of its arguments, and its code. That gives `None` where OPA's
/// result is undefined, as it is for an argument of the wrong type.
pub type Function = (&'static str, usize, fn(&[Value]) -> Option<Value>);

/// An error that ends the evaluation. Its text must not quote a value, which may be a Secret's.
pub struct Fault(pub String);

/// Ends the evaluation. It unwinds, since the machine takes a function's error for undefined.
pub fn fail(cause: impl Into<String>) -> ! {
    resume_unwind(Box::new(Fault(cause.into())))
}

/// The text of a string.
pub fn text(value: &Value) -> Option<&str> {
    value.as_string().ok().map(|it| &**it)
}

/// The value of a whole number that has at most 64 bits.
pub fn integer(value: &Value) -> Option<i64> {
    value.as_number().ok()?.as_i64()
}

/// The items of an array or a set.
pub fn items(value: &Value) -> Option<Box<dyn Iterator<Item = &Value> + '_>> {
    match value {
        Value::Array(array) => Some(Box::new(array.iter())),
        Value::Set(set) => Some(Box::new(set.iter())),
        _ => None,
    }
}

/// An array of these items.
pub fn array_of(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    Vec::from_iter(items.into_iter().map(Into::into)).into()
}

/// An object with these fields.
pub fn object_of<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    BTreeMap::from_iter(fields.into_iter().map(|(key, value)| (key.into(), value))).into()
}
