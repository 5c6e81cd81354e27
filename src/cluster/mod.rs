//! Everything that talks to the API server for facts: watches, lists, access reviews and statuses.

mod api;
mod authorizer;
mod status;
mod store;
mod watch;

pub use api::{
    Connection, Error, RawObject, api, block_on, call, fetch_namespace, list, stored_resources,
};
pub use authorizer::Authorizer;
pub use store::Store;
pub use watch::{WATCHED, notify_of_changes, start_watches};
