//! The vocabulary of every other module: borrowed views of objects, cluster facts, violations and edits.

pub mod budget;
pub mod claim;
pub mod dns_server;
pub mod facts;
pub mod kind;
pub mod labels;
pub mod metadata;
pub mod patch;
pub mod path;
pub mod pod;
pub mod quantity;
pub mod rbac;
pub mod request;
pub mod rule;
pub mod table;
pub mod view;
pub mod violation;
pub mod volume;
pub mod words;
pub mod workload;
