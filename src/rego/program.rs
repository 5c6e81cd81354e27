//! A Rule's Rego, which is compiled and run in a worker process.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use jiff::Timestamp;
use serde_json::Value;

use super::protocol::{self, Failure, ProgramId, Reply, Request, Run};
use super::reads::Reads;
use super::source::Mistake;
use super::supervisor::{Loaded, Process, Silence, Workers};
use crate::expression::SharedBudget;
use crate::model::work;

/// The most bytes in a Rule's source and libraries together.
const LONGEST: usize = 512 << 10;

/// Rego that has been found fit to run.
pub struct Program {
    id: ProgramId,
    /// The source, and then the libraries.
    modules: Arc<Vec<String>>,
    parameters: String,
    workers: Arc<Workers>,
    pub reads: Reads,
}

/// The parts of `input.review`, in JSON.
pub struct Review<'a> {
    pub object: &'a str,
    pub old_object: &'a str,
    /// A map of the other fields.
    pub others: &'a str,
    pub now: Timestamp,
}

/// The value of `data.inventory`.
pub struct Inventory<'a> {
    /// It differs whenever the objects do, and is empty only if there is no lookup. A worker keeps
    /// the objects until it changes.
    pub version: String,
    pub to_json: &'a dyn Fn() -> String,
    /// The path of an object that is left out.
    pub left_out: Option<Vec<String>>,
}

impl Program {
    /// Compiles a source and its libraries. As in Gatekeeper, null `parameters` are an empty map.
    pub fn compile(modules: Vec<String>, parameters: &Value) -> Result<Self, Mistake> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if modules.iter().map(String::len).sum::<usize>() > LONGEST {
            let cause = format!("is longer than {} KiB, with its libs", LONGEST >> 10);
            return Err(Mistake::of_whole(cause));
        }
        work::need_slow_thread();
        let mut program = Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            modules: Arc::new(modules),
            parameters: if parameters.is_null() {
                "{}".to_owned()
            } else {
                parameters.to_string()
            },
            workers: Workers::shared(),
            reads: Reads::everything(),
        };
        let reply = program.workers.lock(false).ask(|process| {
            let mut messages = program.loading(process);
            protocol::write(&mut messages, &Request::Describe(program.id), "");
            messages
        });
        match reply {
            Ok(Reply::Described(reads)) => program.reads = reads?,
            Err(Silence::Failed(Failure::OverLimit)) => {
                let cause = "takes too much time or memory to compile";
                return Err(Mistake::of_whole(cause));
            }
            // The Rule is not at fault, and works as soon as a worker can be started.
            _ => {}
        }
        Ok(program)
    }

    /// The messages of each definition of `violation`.
    pub fn run(
        &self,
        review: &Review,
        inventory: &Inventory,
        budget: &SharedBudget,
    ) -> Result<Vec<Vec<String>>, Failure> {
        let steps_left = work::steps_left();
        let run = Request::Run(Run {
            program: self.id,
            instructions: budget.share().min(steps_left.unwrap_or(u64::MAX)),
            now: review.now.as_nanosecond().try_into().unwrap_or_default(),
            left_out: inventory.left_out.clone(),
        });
        let started = Instant::now();
        let reply = self.workers.lock(steps_left.is_some()).ask(|process| {
            // This can be abandoned, so it comes before anything is recorded as sent.
            let loaded = process.programs.get(&self.id);
            let is_current = loaded.is_some_and(|it| it.inventory == inventory.version);
            let objects = (!is_current).then(inventory.to_json);
            let mut messages = self.loading(process);
            if let Some((objects, loaded)) = objects.zip(process.programs.get_mut(&self.id)) {
                protocol::write(&mut messages, &Request::SetInventory(self.id), &objects);
                loaded.inventory.clone_from(&inventory.version);
            }
            for (request, sent, wanted) in [
                (Request::SetObject, &mut process.object, review.object),
                (
                    Request::SetOldObject,
                    &mut process.old_object,
                    review.old_object,
                ),
            ] {
                if sent != wanted {
                    protocol::write(&mut messages, &request, wanted);
                    *sent = wanted.to_owned();
                }
            }
            protocol::write(&mut messages, &run, review.others);
            messages
        });
        work::count_time(started.elapsed());
        let result = match reply {
            Ok(Reply::Ran(result)) => result,
            Err(Silence::Failed(failure)) => Err(failure),
            Ok(Reply::Described(_)) | Err(Silence::Busy) => Err(Failure::OverLimit),
        };
        if let Err(Failure::OverLimit | Failure::Unavailable(_)) = result {
            // Only the patient worker's limits decide a result.
            work::need_slow_thread();
        }
        if result == Err(Failure::OverLimit) {
            budget.spend(budget.share());
        }
        result
    }

    /// The message that gives a worker this program, unless it has the program already.
    fn loading(&self, process: &mut Process) -> Vec<u8> {
        let mut messages = Vec::new();
        if process.programs.contains_key(&self.id) {
            return messages;
        }
        (process.programs).retain(|_, it| it.modules.strong_count() > 0);
        let load = Request::Load {
            program: self.id,
            modules: self.modules.to_vec(),
            keep: process.programs.keys().copied().collect(),
        };
        protocol::write(&mut messages, &load, &self.parameters);
        let loaded = Loaded {
            modules: Arc::downgrade(&self.modules),
            inventory: String::new(),
        };
        process.programs.insert(self.id, loaded);
        messages
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.modules.fmt(formatter)
    }
}
