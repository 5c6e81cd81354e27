//! What a loop goes over, and how it combines its steps.

use crate::expression::failure::Failure;
use crate::expression::tree::LoopForm;
use crate::expression::value::Value;

/// The number of steps in a loop over a value.
pub fn steps_in(range: &Value) -> Result<usize, Failure> {
    match range {
        Value::List(list) => Ok(list.len()),
        Value::Map(map) => Ok(map.entries().len()),
        other => Err(format!("no loop goes over a {}", other.type_name()).into()),
    }
}

/// The position in a list, or the key in a map, at one step.
pub fn key_at<'v>(range: &Value<'v>, step: usize) -> Value<'v> {
    match range {
        Value::Map(map) => map
            .part(|it| Some(&it.entries()[step].0))
            .unwrap_or_default(),
        _ => Value::Int(step as i64),
    }
}

/// The item of a list, or the value in a map, at one step.
pub fn value_at<'v>(range: &Value<'v>, step: usize) -> Value<'v> {
    let found = match range {
        Value::List(list) => list.part(|it| it.get(step)),
        Value::Map(map) => map.part(|it| Some(&it.entries()[step].1)),
        _ => None,
    };
    found.unwrap_or_default()
}

/// The state of `&&`, `||`, `all` or `exists`. An operand that decides the result outranks the
/// errors of the others.
pub struct Verdict {
    deciding: bool,
    failure: Option<Failure>,
}

impl Verdict {
    /// `deciding` is the value that ends the evaluation: false for `&&`, and true for `||`.
    pub fn decided_by(deciding: bool) -> Self {
        Self {
            deciding,
            failure: None,
        }
    }

    /// Takes in one operand. Returns the result if the operand decides it.
    pub fn add(&mut self, operand: Result<bool, Failure>) -> Option<Result<bool, Failure>> {
        match operand {
            Ok(truth) => (truth == self.deciding).then_some(Ok(truth)),
            Err(Failure::OverBudget) => Some(Err(Failure::OverBudget)),
            Err(failure) => {
                self.failure.get_or_insert(failure);
                None
            }
        }
    }

    /// The result if no operand has decided it.
    pub fn undecided(self) -> Result<bool, Failure> {
        self.failure.map_or(Ok(!self.deciding), Err)
    }
}

/// The result of a loop that runs every step, from the key and the value of each step that counts.
pub fn collected<'v>(
    form: LoopForm,
    keys: Vec<Value<'v>>,
    values: Vec<Value<'v>>,
) -> Result<Value<'v>, Failure> {
    Ok(match form {
        LoopForm::ExistsOne => Value::Bool(values.len() == 1),
        LoopForm::Map => Value::map(keys.into_iter().zip(values).collect()),
        LoopForm::Entries => {
            let mut entries = Vec::new();
            for value in &values {
                let Value::Map(_) = value else {
                    return Err("each step of transformMapEntry must give a map".into());
                };
                let steps = 0..steps_in(value)?;
                entries.extend(steps.map(|step| (key_at(value, step), value_at(value, step))));
            }
            let (count, map) = (entries.len(), Value::map(entries));
            if steps_in(&map)? < count {
                return Err("a key of the map is repeated".into());
            }
            map
        }
        _ => Value::list(values),
    })
}
