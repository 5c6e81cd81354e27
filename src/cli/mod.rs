//! Flags, dispatch and exit statuses.

mod audit;
mod check;
mod common;
mod drain;
mod explain;
mod failure;
mod fix;
mod migrate;
mod output;
mod policy;
mod profile;
mod reporting;
mod requester;
mod rules;
mod suggest;
mod surroundings;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use crate::manifest::emit;
use crate::model::words::printable;
use crate::policy::crd;
use crate::rules::chart_lists;
use crate::{rego, serve};
use common::Common;
use failure::Failure;
use output::{print, print_errors, tell};

/// A Kubernetes admission webhook for pod security, PodDisruptionBudgets, PVC defaults and DNS.
#[derive(Parser)]
#[command(
    version,
    after_help = "The exit status is 0 if nothing is denied, 1 if something is denied, and 2 for \
        bad usage or unreadable input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Run the webhook
    Serve(serve::Options),
    /// Check manifests, kustomizations and charts before you apply them
    Check(check::Options),
    /// Test your policies against manifests that say which rules must deny them
    Test(test::Options),
    /// Check the objects that are already in a cluster
    Audit(audit::Options),
    /// Show whether nodes would drain, and which pods would block them. Nothing is evicted
    Drain(drain::Options),
    /// Print the strictest Policy and the narrowest Exceptions that admit your manifests or your
    /// cluster's workloads
    Suggest(suggest::Options),
    /// Convert PodSecurityPolicies, Gatekeeper constraints or Kyverno policies to Plimsoll's
    /// resources
    Migrate(migrate::Options),
    /// List the rules, or explain one
    Rules(rules::Options),
    /// Print a namespace's effective policy, and where each value came from
    Policy(policy::Options),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print the lists that the Helm chart is built from
    #[command(hide = true)]
    ChartLists,
    /// Run Rego for the Plimsoll process that started this one
    #[command(hide = true, name = rego::WORKER_COMMAND)]
    RegoWorker { memory_mebibytes: u64 },
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    if let Err(cause) = crate::render::run_as_helm_guard() {
        tell(&format!("Error: {}", printable(cause)));
        return ExitCode::from(2);
    }
    let Cli { command, common } = parse();
    // This fails only if a crypto provider is already installed.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    match dispatch(command, common) {
        Ok(status) => return ExitCode::from(status),
        Err(Failure::Input(errors)) => print_errors(&errors),
        Err(other) => tell(&format!("error: {}", printable(other.to_string()))),
    }
    ExitCode::from(2)
}

/// Parses the arguments. When run as a kubectl plugin, help and errors say `kubectl plimsoll`.
fn parse() -> Cli {
    let program = std::env::args_os().next().map(PathBuf::from);
    let mut command = Cli::command();
    if program.is_some_and(|path| path.ends_with("kubectl-plimsoll")) {
        command = command.bin_name("kubectl plimsoll");
    }
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

/// Runs a command, and returns its exit status.
fn dispatch(command: Command, common: Common) -> Result<u8, Failure> {
    match command {
        Command::Check(options) => return check::run(&options, &common),
        Command::Test(options) => return test::run(&options, &common),
        Command::Audit(options) => return audit::run(&options, &common),
        Command::Drain(options) => return drain::run(&options, &common),
        Command::Policy(options) => return policy::run(&options, &common),
        Command::Migrate(options) => return migrate::run(&options, &common),
        Command::Serve(options) => serve::run(options, common.policy, common.exclude_namespace)?,
        Command::Suggest(options) => suggest::run(&options, &common)?,
        Command::Rules(options) => rules::run(&options, &common)?,
        Command::Crds => print_crds()?,
        Command::ChartLists => print_chart_lists()?,
        Command::RegoWorker { memory_mebibytes } => return Ok(rego::run_worker(memory_mebibytes)),
        Command::Completions { shell } => print_completions(shell)?,
    }
    Ok(0)
}

fn print_crds() -> Result<(), Failure> {
    let documents = crd::crds().into_iter().map(|crd| emit::document(&[], &crd));
    let yaml: String = documents.collect();
    print(|out| out.write_all(yaml.as_bytes()))
}

fn print_chart_lists() -> Result<(), Failure> {
    let note = ["scripts/generate writes this file from the list of checks.".to_owned()];
    let yaml = emit::document(&note, &chart_lists::all());
    print(|out| out.write_all(yaml.as_bytes()))
}

fn print_completions(shell: Shell) -> Result<(), Failure> {
    // The generator panics if it cannot write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "plimsoll", &mut script);
    print(|out| out.write_all(&script))
}
