//! Behind a real API server and controller manager, through kubectl and helm.

mod add_ons;
mod audit;
mod budgets;
mod common_policies;
mod continuous;
mod coredns;
mod coredns_queries;
mod custom_rules;
mod differential;
mod discovery;
mod drain;
mod evidence;
mod further_kinds;
mod harmless;
mod install;
mod installation;
mod monitoring;
mod pods;
mod released;
mod resources;
mod security_policies;
mod self_service;
mod storage;
mod watches;
