//! Runs programs on a request.

use std::time::Instant;

use jiff::Timestamp;

use super::program::Program;
use super::protocol::{self, Failure, Messages, ProgramId, Reply, Request, Run};
use super::supervisor::{Process, Silence, Worker};
use crate::expression::SharedBudget;
use crate::model::work;

/// The parts of `input.review`, in JSON.
pub struct Review<'a> {
    pub object: &'a str,
    pub old_object: &'a str,
    /// A map of the other fields.
    pub others: String,
    pub now: Timestamp,
}

/// A program, with the value of `data.inventory` that it gets for one request.
pub struct Job<'a> {
    pub program: &'a Program,
    /// It differs whenever the inventory does, and is empty only if there is no lookup. A worker
    /// keeps the inventory until this changes.
    pub inventory_version: String,
    pub inventory_json: Box<dyn Fn() -> String + 'a>,
    /// The path of an object that is left out of the inventory.
    pub left_out: Option<Vec<String>>,
}

impl Job<'_> {
    /// Runs the program by itself, so that any failure is its own.
    pub fn run(self, review: &Review, budget: &SharedBudget) -> Result<Messages, Failure> {
        let steps_left = work::steps_left();
        let instructions = budget.share().min(steps_left.unwrap_or(u64::MAX));
        let mut worker = self.program.workers.lock(steps_left.is_some());
        let result = ask(&mut worker, &[self], review, instructions).remove(0);
        if result == Err(Failure::OverLimit) {
            budget.spend(budget.share());
        }
        result
    }

    /// Runs several programs with one message, since a message costs more than most programs do.
    /// Only the programs that the quick worker has already, and that succeed, get a result.
    pub fn run_together(mut jobs: Vec<Self>, review: &Review) -> Vec<(ProgramId, Messages)> {
        let (Some(first), Some(steps_left)) = (jobs.first(), work::steps_left()) else {
            return Vec::new();
        };
        let mut worker = first.program.workers.lock(true);
        jobs.retain(|job| worker.process().is_some_and(|it| job.is_known_to(it)));
        if jobs.is_empty() {
            return Vec::new();
        }
        let results = jobs.iter().zip(ask(&mut worker, &jobs, review, steps_left));
        (results.filter_map(|(job, result)| Some((job.program.id, result.ok()?)))).collect()
    }

    fn is_known_to(&self, process: &Process) -> bool {
        let loaded = process.programs.get(&self.program.id);
        loaded.is_some_and(|it| it.inventory == self.inventory_version)
    }

    /// The messages that give a worker the program and its inventory, as far as it lacks them.
    fn loading(&self, process: &mut Process) -> Vec<u8> {
        if self.is_known_to(process) {
            return Vec::new();
        }
        // This can be abandoned, so it comes before anything is recorded as sent.
        let inventory = (self.inventory_json)();
        let (id, mut messages) = (self.program.id, self.program.loading(process));
        protocol::write(&mut messages, &Request::SetInventory(id), &inventory);
        if let Some(loaded) = process.programs.get_mut(&id) {
            loaded.inventory.clone_from(&self.inventory_version);
        }
        messages
    }
}

/// The results of the first jobs, and always of at least one.
fn ask(
    worker: &mut Worker,
    jobs: &[Job],
    review: &Review,
    instructions: u64,
) -> Vec<Result<Messages, Failure>> {
    let run = Request::Run(Run {
        programs: Vec::from_iter(jobs.iter().map(|it| (it.program.id, it.left_out.clone()))),
        instructions,
        now: review.now.as_nanosecond().try_into().unwrap_or_default(),
    });
    let started = Instant::now();
    let reply = worker.ask(|process| {
        // A worker that has just been replaced gets only the first program. The others fail.
        let mut messages = jobs[0].loading(process);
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
        protocol::write(&mut messages, &run, &review.others);
        messages
    });
    work::count_time(started.elapsed());
    let results = match reply {
        Ok(Reply::Ran(results)) if !results.is_empty() => results,
        Err(Silence::Failed(failure)) => vec![Err(failure)],
        _ => vec![Err(Failure::OverLimit)],
    };
    if (results.iter()).any(|it| matches!(it, Err(Failure::OverLimit | Failure::Unavailable(_)))) {
        // Only the patient worker's limits decide a result.
        work::need_slow_thread();
    }
    results
}
