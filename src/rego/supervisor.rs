//! Starts a worker process when it is needed, and replaces it when it has ended.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use rustix::process::Signal;

use super::protocol::{self, Failure, ProgramId, Reply, WORKER_COMMAND};

/// How long a thread that serves many requests waits for a reply.
const SHORT_WAIT: Duration = Duration::from_millis(10);
/// A worker ends itself after a second of CPU time. This is for one that gets no CPU time.
const LONG_WAIT: Duration = Duration::from_secs(30);

/// The two workers. They end when the last program is dropped.
pub struct Workers {
    /// For the threads that serve many requests. It is never waited for long.
    quick: Mutex<Worker>,
    /// For the webhook's slow thread, for compiling, and for the commands.
    patient: Mutex<Worker>,
}

/// One worker, which may not be running.
pub struct Worker {
    memory_mebibytes: u64,
    wait: Duration,
    process: Option<Process>,
}

/// A running worker, and what it has been sent.
pub struct Process {
    child: Child,
    socket: BufReader<UnixStream>,
    /// Whether it still owes the reply to a request that nobody waits for any more.
    is_behind: bool,
    pub programs: BTreeMap<ProgramId, Loaded>,
    pub object: String,
    pub old_object: String,
}

/// A program that a worker has.
pub struct Loaded {
    /// It cannot be upgraded once the program has been dropped.
    pub modules: Weak<Vec<String>>,
    /// The version of the inventory that the worker has for it.
    pub inventory: String,
}

/// Why a worker gave no reply.
pub enum Silence {
    /// It is still at work.
    Busy,
    Failed(Failure),
}

impl Workers {
    /// The workers of this process. Neither starts before it is used.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Workers>> = Mutex::new(Weak::new());
        let worker = |memory_mebibytes, wait| {
            Mutex::new(Worker {
                memory_mebibytes,
                wait,
                process: None,
            })
        };
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let workers = shared.upgrade().unwrap_or_else(|| {
            Arc::new(Self {
                quick: worker(48, SHORT_WAIT),
                patient: worker(160, LONG_WAIT),
            })
        });
        *shared = Arc::downgrade(&workers);
        workers
    }

    /// Waits until no other thread uses the quick worker, or the patient one.
    pub fn lock(&self, is_quick: bool) -> MutexGuard<'_, Worker> {
        let worker = if is_quick { &self.quick } else { &self.patient };
        worker.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Worker {
    /// The worker's process, if it is running.
    pub fn process(&self) -> Option<&Process> {
        self.process.as_ref()
    }

    /// Sends the messages that `prepare` writes, of which only the last asks for a reply.
    pub fn ask(&mut self, prepare: impl Fn(&mut Process) -> Vec<u8>) -> Result<Reply, Silence> {
        let was_running = self.process.is_some();
        match self.ask_once(&prepare) {
            // Something else may have killed it while it was idle.
            Err(Silence::Failed(failure)) if was_running && failure != Failure::OverLimit => {
                self.ask_once(&prepare)
            }
            reply => reply,
        }
    }

    fn ask_once(&mut self, prepare: impl Fn(&mut Process) -> Vec<u8>) -> Result<Reply, Silence> {
        let unavailable = |error: io::Error| Failure::Unavailable(error.to_string());
        let process = match &mut self.process {
            Some(process) => process,
            None => {
                let started = Process::start(self.memory_mebibytes, self.wait);
                (self.process).insert(started.map_err(|it| Silence::Failed(unavailable(it)))?)
            }
        };
        let error = match process.exchange(prepare) {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        if process.is_behind && is_timeout(&error) && self.wait == SHORT_WAIT {
            return Err(Silence::Busy);
        }
        let has_hit_limit = !is_timeout(&error) && process.has_hit_limit();
        self.process = None;
        Err(Silence::Failed(match has_hit_limit {
            true => Failure::OverLimit,
            false => unavailable(error),
        }))
    }
}

impl Process {
    fn start(memory_mebibytes: u64, wait: Duration) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(wait))?;
        ours.set_write_timeout(Some(wait * 10))?;
        let child = Command::new(std::env::current_exe()?)
            .args([WORKER_COMMAND, &memory_mebibytes.to_string()])
            .env_clear()
            // The allocator would otherwise map a gibibyte before the worker sets its limit.
            .env("MIMALLOC_ARENA_EAGER_COMMIT", "0")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C must not end it while Plimsoll still answers requests.
            .process_group(0)
            .spawn()?;
        Ok(Self {
            child,
            socket: BufReader::new(ours),
            is_behind: false,
            programs: BTreeMap::new(),
            object: String::new(),
            old_object: String::new(),
        })
    }

    fn exchange(&mut self, prepare: impl Fn(&mut Self) -> Vec<u8>) -> io::Result<Reply> {
        if self.is_behind {
            self.socket.get_ref().set_nonblocking(true)?;
            let is_ready = self.socket.fill_buf().map(drop);
            self.socket.get_ref().set_nonblocking(false)?;
            is_ready?;
            self.receive()?;
        }
        let messages = prepare(self);
        self.socket.get_mut().write_all(&messages)?;
        self.is_behind = true;
        self.receive()
    }

    fn receive(&mut self) -> io::Result<Reply> {
        // A reply may be late, but one that was read in part cannot be taken up again.
        while let Err(error) = self.socket.fill_buf() {
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
        self.is_behind = false;
        Ok(protocol::read(&mut self.socket)?.0)
    }

    /// Whether it has ended itself, as it does when it runs out of time, memory or stack.
    fn has_hit_limit(&mut self) -> bool {
        let _ = self.child.kill();
        self.child.wait().is_ok_and(|status| {
            let signal = status.signal().and_then(Signal::from_named_raw);
            status.code() == Some(protocol::OUT_OF_TIME)
                || matches!(signal, Some(Signal::ABORT | Signal::SEGV))
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}
