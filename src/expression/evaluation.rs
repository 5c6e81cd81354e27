//! Runs the expressions of one Rule or policy on one object.

use super::budget::{self, SharedBudget};
use super::data::Data;
use super::failure::Failure;
use super::inputs::Input;
use super::interpreter::{Interpreter, LookUp};
use super::program::{Program, Variable};
use super::value::Value;
use super::{json, library};
use crate::model::work;

/// The inputs, variables and remaining cost budget with which expressions run. Errors are returned
/// as messages for the user.
pub struct Evaluation<'v> {
    interpreter: Interpreter<'v>,
    variables: &'v [Variable],
}

impl<'v> Evaluation<'v> {
    /// Starts with no inputs and a full budget. `variables` must be the variables that the programs
    /// were compiled with.
    pub fn new(variables: &'v [Variable]) -> Self {
        let mut interpreter = Interpreter::default();
        let declared = variables.iter().map(|it| (&*it.name, &it.program.plan));
        interpreter.declared = declared.collect();
        interpreter.variables = vec![None; variables.len()];
        interpreter.units_left = budget::FOR_AN_EVALUATION;
        Self {
            interpreter,
            variables,
        }
    }

    /// Runs `evaluate` on what is left of a budget that several evaluations share.
    pub fn sharing<T>(
        &mut self,
        shared: &SharedBudget,
        evaluate: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let granted = shared.share();
        self.interpreter.units_left = granted;
        let result = evaluate(self);
        shared.spend(granted - self.interpreter.units_left);
        result
    }

    /// Sets or replaces the value of an input. Variables that read the input will be computed
    /// again.
    pub fn set(&mut self, input: Input, Data(value): &'v Data<'v>) {
        self.interpreter.inputs[input as usize] = Some(value.borrowed());
        for (variable, result) in self.variables.iter().zip(&mut self.interpreter.variables) {
            if variable.program.inputs().has(input) {
                *result = None;
            }
        }
    }

    /// Sets the source of the lookups. Each is asked for once, when an expression first reads it.
    pub fn set_lookups(&mut self, look_up: LookUp<'v>) {
        self.interpreter.look_up = Some(look_up);
    }

    /// Whether the budget is used up, so that no further expression can run.
    pub fn is_spent(&self) -> bool {
        self.interpreter.units_left == 0
    }

    /// Runs an expression that must give a bool.
    pub fn truth(&mut self, program: &'v Program) -> Result<bool, String> {
        match self.run(program)? {
            Value::Bool(truth) => Ok(truth),
            other => Err(wrong_type(&other, "true or false")),
        }
    }

    /// Runs an expression that must give a string or null. `None` stands for null.
    pub fn text(&mut self, program: &'v Program) -> Result<Option<String>, String> {
        match self.run(program)? {
            Value::Text(text) => Ok(Some(text.to_string())),
            Value::Null => Ok(None),
            other => Err(wrong_type(&other, "a string")),
        }
    }

    /// Runs a mutation, and returns its patch.
    pub fn patch(&mut self, program: &'v Program) -> Result<serde_json::Value, String> {
        let value = self.run(program)?;
        // A value can hold one part many times, and its JSON has a copy for each.
        let units = budget::for_items(value.size().units as usize);
        let granted = self.interpreter.units_left.min(budget::FOR_AN_EXPRESSION);
        self.interpreter.units_left -= units.min(granted);
        if units > granted {
            return Err(Failure::OverBudget.message());
        }
        work::count(units);
        program.plan.with_stack(|| match program.plan.is_of_rule {
            true => json::of_rule(&value),
            false => json::of_admission_policy(&value),
        })
    }

    /// Runs any expression, and returns the start of its value as a person would read it.
    pub fn shown(&mut self, program: &'v Program) -> Result<String, String> {
        self.run(program).map(|value| library::shown(&value))
    }

    fn run(&mut self, program: &'v Program) -> Result<Value<'v>, String> {
        let result = self.interpreter.run(&program.plan);
        result.map_err(|failure| failure.message())
    }
}

fn wrong_type(value: &Value, wanted: &str) -> String {
    let given = value.type_name();
    format!("it gives a value of type {given}, and not {wanted}")
}
