//! Everything that talks to the API server: watches, lists, SubjectAccessReviews, statuses, and the
//! webhook rules that follow the Policies.

mod admission;
mod api;
mod api_groups;
mod authorizer;
mod connection;
mod discovery;
mod driver;
mod error;
mod feed;
mod fetch;
mod follower;
mod in_force;
mod installed;
mod kubeconfig;
mod lookups;
mod pages;
mod pauses;
mod raw_object;
mod registrar;
mod request_user;
mod retirement;
mod status;
mod store;
mod stored;
mod watch;
mod webhook_rules;
mod webhooks;

pub use admission::{add_namespaces, admission_objects};
pub use api::{
    api, call, fetch_namespace, is_not_installed, is_served, kubernetes_version, list,
    list_selected, own_user,
};
pub use api_groups::ApiGroups;
pub use authorizer::Authorizer;
pub use connection::{Connection, block_on, runtime};
pub use discovery::ServedKinds;
pub use driver::{Driver, Evaluation, Needs};
pub use error::Error;
pub use follower::follow_requirements;
pub use in_force::InForce;
pub use lookups::obstacle_to_secrets;
pub use raw_object::RawObject;
pub use store::Store;
pub use watch::{notify_of_changes, start_watches};
