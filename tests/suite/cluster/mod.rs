//! Behind a real API server and controller manager, through kubectl and helm.

mod add_ons;
mod audit;
mod budgets;
mod coredns;
mod coredns_queries;
mod differential;
mod discovery;
mod harmless;
mod install;
mod monitoring;
mod pods;
mod released;
mod resources;
mod security_policies;
mod storage;
mod watches;
