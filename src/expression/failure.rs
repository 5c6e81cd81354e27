//! Why an expression gave no value.

use cel::ExecutionError;

use crate::model::words::clip;

/// Why a function gave no value.
pub enum Failure {
    /// It takes other types, which another function of its name may take.
    Mismatch,
    /// Unlike other errors, `||` and `all` do not absorb this.
    OverBudget,
    Error(String),
}

impl Failure {
    /// `text` is not `what`, such as "a quantity".
    pub fn is_not(text: &str, what: &str) -> Self {
        Self::Error(format!("{:?} is not {what}", clip(text, 100)))
    }
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Self {
        Self::Error(cause.to_owned())
    }
}

impl From<ExecutionError> for Failure {
    fn from(error: ExecutionError) -> Self {
        match error {
            ExecutionError::NoSuchOverload(_)
            | ExecutionError::UnsupportedBinaryOperator(..)
            | ExecutionError::ValuesNotComparable(..) => Self::Mismatch,
            ExecutionError::Interrupted => Self::OverBudget,
            other => Self::Error(describe(&other)),
        }
    }
}

/// In the API server's words where they are few, and never with a whole value in it.
pub fn describe(error: &ExecutionError) -> String {
    use ExecutionError::*;
    match error {
        NoSuchKey(key) => format!("no such key: {}", clip(key, 320)),
        FunctionError { message, .. } => clip(message, 400),
        Interrupted => "it takes more work or memory than an expression may".to_owned(),
        DivisionByZero(_) => "division by zero".to_owned(),
        RemainderByZero(_) => "modulus by zero".to_owned(),
        Overflow(..) => "integer overflow".to_owned(),
        IndexOutOfBounds(cel::Value::Int(index)) => format!("index out of bounds: {index}"),
        IndexOutOfBounds(_) => "index out of bounds".to_owned(),
        DuplicateKey(_) => "a key of the map is repeated".to_owned(),
        UnexpectedType { got, want } => format!("no such overload: {got} in place of {want}"),
        NoSuchOverload(overload) => overload.to_string(),
        _ => "no such overload".to_owned(),
    }
}
