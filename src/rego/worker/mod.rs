//! The worker process, in which all Rego is compiled and run. It answers the requests that arrive
//! on its standard input, which is a socket, and ends when that is closed.

mod limits;
mod machine;
mod requests;

pub use requests::run_worker;
