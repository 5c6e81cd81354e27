//! JSON lines: decisions on standard output, all else on standard error. A thread writes them, and lines are dropped
//! when it falls behind, so that a blocked pipe never stalls admission.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const MOST_QUEUED: usize = 1024;

enum Message {
    Decision(Vec<u8>),
    Event(Vec<u8>),
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub struct Log {
    queue: SyncSender<Message>,
    dropped: Arc<AtomicU64>,
}

impl Log {
    pub fn start() -> io::Result<Self> {
        let (queue, messages) = mpsc::sync_channel(MOST_QUEUED);
        std::thread::Builder::new()
            .name("log".to_owned())
            .spawn(move || {
                for message in messages {
                    // A log that cannot be written has nowhere to say so.
                    match message {
                        Message::Decision(line) => drop(io::stdout().write_all(&line)),
                        Message::Event(line) => drop(io::stderr().write_all(&line)),
                        Message::Flush(done) => drop(done.send(())),
                    }
                }
            })?;
        let log = Self {
            queue,
            dropped: Arc::default(),
        };
        let writer = log.clone();
        let format = tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_target(false)
            .with_current_span(false)
            .with_span_list(false);
        let subscriber = format
            .with_writer(move || writer.clone())
            .finish()
            .with(Targets::new().with_target("plimsoll", Level::INFO));
        tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
        Ok(log)
    }

    pub fn decision(&self, line: Vec<u8>) {
        self.send(Message::Decision(line));
    }

    /// The number of lines dropped since the last call.
    pub fn take_dropped(&self) -> u64 {
        self.dropped.swap(0, Ordering::Relaxed)
    }

    pub fn flush(&self) {
        let (done, finished) = mpsc::sync_channel(1);
        self.send(Message::Flush(done));
        let _ = finished.recv_timeout(Duration::from_secs(2));
    }

    fn send(&self, message: Message) {
        if self.queue.try_send(message).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// The subscriber writes each event in one call.
impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.send(Message::Event(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
