//! A Rule's Rego, which is compiled in a worker process.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use super::protocol::{self, Failure, ProgramId, Reply, Request};
use super::reads::Reads;
use super::source::Mistake;
use super::supervisor::{Loaded, Process, Silence, Workers};
use crate::model::work;

/// The most bytes in a Rule's source and libraries together.
const LONGEST: usize = 512 << 10;

/// Rego that has been found fit to run.
pub struct Program {
    pub id: ProgramId,
    /// The source, and then the libraries.
    modules: Arc<Vec<String>>,
    parameters: String,
    pub(super) workers: Arc<Workers>,
    pub reads: Reads,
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

    /// The message that gives a worker this program, unless it has the program already.
    pub(super) fn loading(&self, process: &mut Process) -> Vec<u8> {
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
