//! The messages between Plimsoll and a worker. Each is a header in JSON and a body, after the
//! length of each. The body is JSON that Plimsoll has as text already.

use std::io::{self, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::reads::Reads;
use super::source::Mistake;

/// The hidden command that runs a worker.
pub const WORKER_COMMAND: &str = "rego-worker";
/// The exit status of a worker that has used up its time for one request.
pub const OUT_OF_TIME: i32 = 124;

/// Tells the programs of one Plimsoll process apart.
pub type ProgramId = u64;

/// What a worker is to do. Only `Describe` and `Run` get a reply.
#[derive(Deserialize, Serialize)]
pub enum Request {
    /// Compiles a program, and forgets all others except those in `keep`. The body has the
    /// parameters.
    Load {
        program: ProgramId,
        modules: Vec<String>,
        keep: Vec<ProgramId>,
    },
    /// The body is the program's `data.inventory` from now on.
    SetInventory(ProgramId),
    /// The body is `input.review.object` from now on.
    SetObject,
    /// The body is `input.review.oldObject` from now on.
    SetOldObject,
    Describe(ProgramId),
    /// The body has the other fields of `input.review`.
    Run(Run),
}

/// The evaluation of some programs on one request.
#[derive(Deserialize, Serialize)]
pub struct Run {
    /// Each program, and the path of an object that is left out of its `data.inventory`.
    pub programs: Vec<(ProgramId, Option<Vec<String>>)>,
    /// The most instructions that each may take.
    pub instructions: u64,
    /// In nanoseconds since 1970.
    pub now: i64,
}

/// The messages of each definition of `violation`.
pub type Messages = Vec<Vec<String>>;

#[derive(Deserialize, Serialize)]
pub enum Reply {
    Described(Result<Reads, Mistake>),
    /// The results of the programs, in their order. A worker leaves out the later ones once it has
    /// many messages.
    Ran(Vec<Result<Messages, Failure>>),
}

/// Why a program gave no result.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, thiserror::Error)]
pub enum Failure {
    #[error("it takes more work or memory than a Rule may")]
    OverLimit,
    /// The Rego has an error that shows only on some objects, such as a rule with two values.
    #[error("{0}")]
    Error(String),
    #[error("the process that runs Rego is not available: {0}")]
    Unavailable(String),
}

/// Appends one message.
pub fn write(out: &mut Vec<u8>, header: &impl Serialize, body: &str) {
    // No header has a map whose keys are not strings, so this cannot fail.
    let header = serde_json::to_vec(header).unwrap_or_default();
    for part in [&header, body.as_bytes()] {
        out.extend((part.len() as u64).to_le_bytes());
        out.extend(part);
    }
}

/// Reads one message.
pub fn read<Header: DeserializeOwned>(from: &mut impl Read) -> io::Result<(Header, String)> {
    let mut part = || {
        let mut length = [0; 8];
        from.read_exact(&mut length)?;
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        from.read_exact(&mut bytes)?;
        String::from_utf8(bytes).map_err(io::Error::other)
    };
    Ok((serde_json::from_str(&part()?)?, part()?))
}
