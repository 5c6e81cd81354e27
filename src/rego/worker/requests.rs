//! Answers a worker's requests, and keeps what they have sent.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use regorus::Value;

use super::limits::{self, Watchdog};
use super::machine::{MOST_MESSAGES, Machine};
use crate::rego::compiler::{INPUT, INVENTORY, NOW};
use crate::rego::library::{from_json, object_of};
use crate::rego::protocol::{self, Failure, Messages, ProgramId, Reply, Request, Run};
use crate::rego::source::Mistake;

/// A value, or why its JSON could not be read.
type Sent = Result<Value, Failure>;

struct State {
    programs: HashMap<ProgramId, Loaded>,
    object: Sent,
    old_object: Sent,
}

struct Loaded {
    machine: Result<Machine, Mistake>,
    parameters: Sent,
    inventory: Sent,
}

/// Runs this process as a worker, and returns its exit status.
pub fn run_worker(memory_mebibytes: u64) -> u8 {
    match answer_all(memory_mebibytes) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => 2,
        _ => 0,
    }
}

fn answer_all(memory_mebibytes: u64) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::with_capacity(64 << 10, &socket);
    let watchdog = Watchdog::start()?;
    limits::confine(memory_mebibytes)?;
    let mut state = State {
        programs: HashMap::new(),
        object: Ok(Value::Null),
        old_object: Ok(Value::Null),
    };
    loop {
        let (request, body) = protocol::read(&mut requests)?;
        if let Some(reply) = state.answer(request, &body, &watchdog) {
            let mut message = Vec::new();
            protocol::write(&mut message, &reply, "");
            (&socket).write_all(&message)?;
        }
    }
}

impl State {
    fn answer(&mut self, request: Request, body: &str, watchdog: &Watchdog) -> Option<Reply> {
        match request {
            Request::Load {
                program,
                modules,
                keep,
            } => {
                self.programs.retain(|id, _| keep.contains(id));
                let parameters = decode(body);
                let known = parameters.as_ref().unwrap_or(&Value::Null);
                let loaded = Loaded {
                    machine: watchdog.watch(|| Machine::compile(&modules, known)),
                    parameters,
                    inventory: Ok(Value::new_object()),
                };
                self.programs.insert(program, loaded);
            }
            Request::SetInventory(program) => {
                let inventory = &mut self.programs.get_mut(&program)?.inventory;
                // The old objects are freed first, since there may be no room for both.
                *inventory = Ok(Value::Null);
                *inventory = decode(body);
            }
            Request::SetObject => self.object = decode(body),
            Request::SetOldObject => self.old_object = decode(body),
            Request::Describe(program) => {
                let machine = self.programs.get(&program)?.machine.as_ref();
                let reads = machine.map(|it| it.reads.clone()).map_err(Mistake::clone);
                return Some(Reply::Described(reads));
            }
            Request::Run(run) => return Some(Reply::Ran(watchdog.watch(|| self.run(&run, body)))),
        }
        None
    }

    fn run(&mut self, run: &Run, others: &str) -> Vec<Result<Messages, Failure>> {
        let review = self.review(others);
        let (mut results, mut count) = (Vec::new(), 0);
        for (program, left_out) in &run.programs {
            let result = match self.programs.get_mut(program) {
                Some(loaded) => loaded.run(&review, left_out.as_deref().unwrap_or_default(), run),
                None => Err(Failure::Unavailable("it has lost the Rule".to_owned())),
            };
            count += result.iter().flatten().map(Vec::len).sum::<usize>();
            results.push(result);
            if count >= MOST_MESSAGES {
                break;
            }
        }
        results
    }

    fn review(&self, others: &str) -> Sent {
        let mut review = decode(others)?;
        if let Ok(fields) = review.as_object_mut() {
            fields.insert("object".into(), self.object.clone()?);
            fields.insert("oldObject".into(), self.old_object.clone()?);
        }
        Ok(review)
    }
}

impl Loaded {
    fn run(&mut self, review: &Sent, left_out: &[String], run: &Run) -> Result<Messages, Failure> {
        let input = [
            ("review", review.clone()?),
            ("parameters", self.parameters.clone()?),
        ];
        let mut inventory = self.inventory.clone()?;
        remove(&mut inventory, left_out);
        let roots = [
            (INPUT, object_of(input)),
            (INVENTORY, inventory),
            (NOW, run.now.into()),
        ];
        match &mut self.machine {
            Ok(machine) => machine.run(object_of(roots), run.instructions),
            Err(mistake) => Err(Failure::Error(mistake.cause.clone())),
        }
    }
}

fn decode(json: &str) -> Sent {
    from_json(json).ok_or_else(|| Failure::Error("an object is nested too deeply".to_owned()))
}

/// Removes the value at a path, and each map that is then empty.
fn remove(value: &mut Value, path: &[String]) {
    let (Some((key, rest)), Ok(fields)) = (path.split_first(), value.as_object_mut()) else {
        return;
    };
    let key = Value::from(&**key);
    if let Some(below) = fields.get_mut(&key) {
        remove(below, rest);
        if rest.is_empty() || below.as_object().is_ok_and(|it| it.is_empty()) {
            fields.remove(&key);
        }
    }
}
