//! Prepares a tree to run. It compiles the literal regular expressions, computes the parts that
//! read no input, and prices the rest.

use super::budget;
use super::interpreter::Interpreter;
use super::library::{self, Pattern};
use super::tree::{LoopForm, Mistake, Node, Operation, Plan};
use super::value::Value;

const MOST_PATTERN_BYTES: usize = 2 << 20;
/// The most units that computing the constants of one expression may use. The rest of them are
/// computed in each run.
const FOR_CONSTANTS: u64 = 50_000;

/// Prepares a tree. Fails for a literal that its function can never take.
pub fn plan(mut tree: Node, is_of_rule: bool, is_patch: bool) -> Result<Plan, Mistake> {
    let mut planner = Planner {
        is_patch,
        pattern_bytes: 0,
        units_left: FOR_CONSTANTS,
    };
    Ok(Plan {
        units: planner.plan(&mut tree)?,
        depth: tree.depth(),
        tree,
        is_of_rule,
    })
}

struct Planner {
    is_patch: bool,
    pattern_bytes: usize,
    units_left: u64,
}

impl Planner {
    /// Changes a node in place, and returns its cost.
    fn plan(&mut self, node: &mut Node) -> Result<u64, Mistake> {
        if let Operation::Call(function) = node.operation {
            for (position, argument) in node.operands.iter_mut().enumerate() {
                let offset = argument.offset;
                let prepared = self.prepare_literal(function.name, position, argument);
                prepared.map_err(|cause| Mistake { offset, cause })?;
            }
        }
        let costs = node.operands.iter_mut().map(|operand| self.plan(operand));
        let costs: Vec<_> = costs.collect::<Result<_, _>>()?;
        if let Some(value) = self.constant_value(node) {
            node.operation = Operation::Constant(value);
            node.operands = Vec::new();
            return Ok(1);
        }
        let of_operands: u64 = costs.iter().sum();
        Ok(1 + match &mut node.operation {
            Operation::Field(field, _) => of_operands + budget::for_bytes(field.name.len()),
            Operation::Loop(written) => {
                let of_result = match written.form {
                    LoopForm::All | LoopForm::Exists | LoopForm::ExistsOne => 0,
                    LoopForm::Filter | LoopForm::List => budget::PER_ITEM,
                    LoopForm::Map | LoopForm::Entries => 2 * budget::PER_ITEM,
                };
                written.price = 1 + of_result + of_operands - costs[0];
                costs[0]
            }
            _ => of_operands,
        })
    }

    /// Refuses a literal argument that the function can never take, and compiles a pattern.
    fn prepare_literal(
        &mut self,
        function: &str,
        position: usize,
        argument: &mut Node,
    ) -> Result<(), String> {
        let Some(text) = argument.constant_text() else {
            return Ok(());
        };
        if position != 1 || !library::takes_pattern(function) {
            return library::check_literal(function, text);
        }
        let pattern = Pattern::new(text)?;
        self.pattern_bytes += pattern.bytes();
        if self.pattern_bytes > MOST_PATTERN_BYTES {
            return Err("its regular expressions are too large".to_owned());
        }
        argument.operation = Operation::Constant(Value::opaque(pattern));
        Ok(())
    }

    /// The value of a list, map or call whose operands are constants, unless it fails.
    fn constant_value(&mut self, node: &Node) -> Option<Value<'static>> {
        let may_be_constant = match node.operation {
            // The type checker must still see each field of a patch.
            Operation::List(_) | Operation::Map(_) => !self.is_patch,
            // The type checker must still see `dyn`.
            Operation::Call(function) => function.name != "dyn",
            _ => false,
        };
        if !may_be_constant || node.operands.iter().any(|it| it.constant().is_none()) {
            return None;
        }
        let mut interpreter = Interpreter::default();
        interpreter.units_left = self.units_left;
        let value = interpreter.run_node(node, 0);
        self.units_left = interpreter.units_left;
        Some(value.ok()?.to_static())
    }
}
