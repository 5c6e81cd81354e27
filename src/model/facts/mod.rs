//! What is known of the cluster around a request. Watches, files and scans fill it the same way.

mod access;
mod autoscaler;
mod budget;
mod config_files;
mod custom_resource;
mod data_source;
mod dns_mounts;
mod dns_server;
mod dns_service;
mod namespace;
mod node;
mod owners;
mod rbac;
mod storage;
mod store;
mod table;
mod workload;

pub use access::{Answers, Question, as_service_account};
pub use autoscaler::Autoscaler;
pub use budget::{Budget, Limit};
pub use config_files::ConfigFiles;
pub use custom_resource::CustomResource;
pub use data_source::{SnapshotClass, StoredClaim, VolumeSnapshot};
pub use dns_mounts::{MountedConfigMap, VolumeMount};
pub use dns_server::{DEFAULT_GRACE_SECONDS, DnsServer, Probe};
pub use dns_service::{DNS_PORT, DnsService, ServicePort, Target};
pub use node::Node;
pub use rbac::{Account, Binding, POLICY_GROUPS, Permit, Rbac, Role, Subject};
pub use storage::{PersistentVolume, StorageClass};
pub use store::{Fact, Facts};
pub use table::{Record, tag};
pub use workload::{PodCount, Workload};
