//! Runs one program on the virtual machine of regorus.

use std::num::{NonZeroU32, NonZeroUsize};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::{ExecutionMode, VmError};
use regorus::rvm::{Program, RegoVM};
use regorus::{Engine, PolicyLengthConfig, Value};

use crate::model::words::clip;
use crate::rego::compiler::{self, ENTRY_POINT};
use crate::rego::library::{self, Fault};
use crate::rego::protocol::{Failure, Messages};
use crate::rego::reads::Reads;
use crate::rego::source::Mistake;

/// The most messages that are returned in all. Each definition can still return one more.
pub const MOST_MESSAGES: usize = 1000;
/// In characters.
const LONGEST_MESSAGE: usize = 2000;

/// A compiled program.
pub struct Machine {
    vm: RegoVM,
    pub reads: Reads,
}

impl Machine {
    /// Compiles a source and its libraries.
    pub fn compile(modules: &[String], parameters: &Value) -> Result<Self, Mistake> {
        let compile = || {
            let (module, reads) = compiler::compile(modules, parameters)?;
            let program = assemble(module.text.clone()).map_err(|error| Mistake {
                place: line_of(&error.to_string()).and_then(|line| module.place_of(line)),
                cause: "a definition is too long or nested too deeply; move a part of it into a \
                    function"
                    .to_owned(),
            })?;
            Ok(Self {
                vm: start(Arc::new(program)),
                reads,
            })
        };
        catch_unwind(AssertUnwindSafe(compile))
            .unwrap_or_else(|_| Err(Mistake::of_whole("cannot be compiled")))
    }

    /// The messages of each definition of `violation`. `roots` has what the program can read.
    pub fn run(&mut self, roots: Value, instructions: u64) -> Result<Messages, Failure> {
        self.vm.set_max_instructions(instructions as usize);
        self.vm.set_input(roots);
        let result = catch_unwind(AssertUnwindSafe(|| self.vm.execute()));
        self.vm.set_input(Value::Null);
        let failure = match result {
            Ok(Ok(violations)) => return messages(&violations),
            Ok(Err(VmError::InstructionLimitExceeded { .. })) => Failure::OverLimit,
            // The machine's own errors quote values, which may be those of a Secret.
            Ok(Err(_)) => Failure::Error("a value is too large or nested too deeply".to_owned()),
            Err(payload) => Failure::Error(match payload.downcast::<Fault>() {
                Ok(fault) => fault.0,
                Err(_) => "it cannot be evaluated".to_owned(),
            }),
        };
        self.vm = start(self.vm.get_program().clone());
        Err(failure)
    }
}

fn start(program: Arc<Program>) -> RegoVM {
    let mut vm = RegoVM::new();
    // In the other mode, calls may be only 16 deep.
    vm.set_execution_mode(ExecutionMode::Suspendable);
    vm.load_program(program);
    vm
}

/// Compiles the rewritten module. It fails if that exceeds the 255 registers that a rule has, or
/// the 32 levels of an expression.
fn assemble(module: String) -> Result<Program, Box<dyn std::error::Error>> {
    let mut engine = Engine::new();
    engine.set_policy_length_config(PolicyLengthConfig {
        max_col: NonZeroU32::MAX,
        max_file_bytes: NonZeroUsize::MAX,
        max_lines: NonZeroUsize::MAX,
    });
    engine.add_policy(String::new(), module)?;
    let policy = engine.compile_with_entrypoint(&ENTRY_POINT.into())?;
    let compiled = Compiler::compile_from_policy(&policy, &[ENTRY_POINT])?;
    let mut program = Arc::unwrap_or_clone(compiled);
    library::link(&mut program);
    Ok(program)
}

/// The line that an error of regorus points at, with `--> :LINE:COLUMN`.
fn line_of(error: &str) -> Option<usize> {
    error.split_once("--> :")?.1.split(':').next()?.parse().ok()
}

fn messages(of_definitions: &Value) -> Result<Messages, Failure> {
    let mut count = 0;
    let mut all = Vec::new();
    for violations in library::items(of_definitions).into_iter().flatten() {
        let mut messages = Vec::new();
        for violation in library::items(violations).into_iter().flatten() {
            let Value::String(message) = &violation["msg"] else {
                let cause = "a violation must be an object whose msg is a string";
                return Err(Failure::Error(cause.to_owned()));
            };
            if count >= MOST_MESSAGES && !messages.is_empty() {
                break;
            }
            count += 1;
            messages.push(clip(message, LONGEST_MESSAGE));
        }
        all.push(messages);
    }
    Ok(all)
}
