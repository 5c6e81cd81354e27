//! Everything that talks to the API server for facts: watches, lists, access reviews and statuses.

mod api;
mod authorizer;
mod connection;
mod error;
mod raw_object;
mod status;
mod store;
mod stored;
mod watch;

pub use api::{api, call, fetch_namespace, is_not_installed, list, stored_resources};
pub use authorizer::Authorizer;
pub use connection::{Connection, block_on};
pub use error::Error;
pub use raw_object::RawObject;
pub use store::Store;
pub use watch::{notify_of_changes, start_watches};
