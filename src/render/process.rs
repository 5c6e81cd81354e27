//! Runs one program within bounds, and leaves none of its processes behind.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::interrupts;

const MEBIBYTE: u64 = 1 << 20;
const PAUSE: Duration = Duration::from_millis(2);
/// The most bytes of a failed program's standard error that are read.
const LONGEST_COMPLAINT: u64 = 64 << 10;

/// How long a program may run, and how much it may write, before it is killed.
#[derive(Clone, Copy)]
pub struct Limits {
    pub seconds: u64,
    /// The limit on standard output and standard error together.
    pub mebibytes: u64,
}

/// Why a program gave no output. Each message completes a sentence that starts with the program's
/// name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("did not finish within {0} seconds")]
    TooSlow(u64),
    #[error("wrote more than {0} MiB")]
    TooLarge(u64),
    #[error("failed: {0}")]
    Failed(String),
}

/// Runs a program within `limits`, and returns its standard output.
pub fn output(command: &mut Command, limits: Limits) -> Result<Vec<u8>, Error> {
    // Unlike pipes, files need no reader while the program runs, and a process that keeps them open
    // cannot block the reading.
    let mut stdout = tempfile::tempfile()?;
    let mut stderr = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .process_group(0);
    // Ctrl-C does not reach the child in its own process group, so this process must outlive the
    // signal to kill the child.
    let _deferral = interrupts::defer();
    let status = supervise(command, [&stdout, &stderr], limits)?;
    if !status.success() {
        let said = read(&mut stderr, LONGEST_COMPLAINT)?;
        return Err(Error::Failed(complaint(&said, status)));
    }
    Ok(read(&mut stdout, limits.mebibytes * MEBIBYTE)?)
}

fn supervise(
    command: &mut Command,
    outputs: [&File; 2],
    limits: Limits,
) -> Result<ExitStatus, Error> {
    let mut child = command.spawn()?;
    let watched = watch(&child, outputs, limits);
    // The leader is not reaped yet, so the id is still that of its group.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let status = child.wait()?;
    watched.map(|()| status)
}

/// Returns once the child has ended, broken a limit, or is to be interrupted.
fn watch(child: &Child, [stdout, stderr]: [&File; 2], limits: Limits) -> Result<(), Error> {
    let deadline = Instant::now() + Duration::from_secs(limits.seconds);
    let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    loop {
        let ended = waitid(WaitId::Pid(Pid::from_child(child)), only_look);
        let has_ended = ended.map_err(io::Error::from)?.is_some();
        if stdout.metadata()?.len() + stderr.metadata()?.len() > limits.mebibytes * MEBIBYTE {
            return Err(Error::TooLarge(limits.mebibytes));
        }
        if has_ended || interrupts::received().is_some() {
            return Ok(());
        }
        if Instant::now() >= deadline {
            return Err(Error::TooSlow(limits.seconds));
        }
        std::thread::sleep(PAUSE);
    }
}

fn read(file: &mut File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The program's error message on one line, without the warnings that come before it and the advice
/// that follows it.
fn complaint(stderr: &[u8], status: ExitStatus) -> String {
    let text = String::from_utf8_lossy(stderr);
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let is_error = |line: &&str| {
        ["Error: ", "error: ", "fatal: "]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let first = lines.iter().position(is_error).unwrap_or(0);
    let is_cause = |line: &&str| !line.is_empty() && !line.starts_with("Use --debug");
    let kept: Vec<_> = lines[first..].iter().copied().filter(is_cause).collect();
    if kept.is_empty() {
        return status.to_string();
    }
    let line = kept.join(" ");
    let cause = line
        .strip_prefix("Error: ")
        .or(line.strip_prefix("error: "))
        .or(line.strip_prefix("fatal: "));
    cause.unwrap_or(&line).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_outlasts_its_time_is_ended() {
        let limits = Limits {
            seconds: 0,
            mebibytes: 1,
        };
        let error = output(Command::new("sleep").arg("100000"), limits).unwrap_err();
        assert_eq!(error.to_string(), "did not finish within 0 seconds");
    }
}
