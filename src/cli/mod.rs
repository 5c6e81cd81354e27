//! Flags, dispatch and exit statuses.

mod audit;
mod check;
mod fix;
mod migrate;
mod policy;
mod rules;
mod suggest;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::load::Loaded;
use crate::manifest::{InputError, emit};
use crate::model::words::{is_dns_label, printable};
use crate::policy::Config;
use crate::report;

/// A Kubernetes admission webhook for pod security, disruption budgets, storage and DNS.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 nothing denied, 1 something denied, 2 bad usage or unreadable input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// A file or folder of Policies, Exceptions, PodSecurityPolicies and context such as Namespaces (repeatable)
    #[arg(long, global = true, value_name = "PATH")]
    policy: Vec<PathBuf>,
    /// A namespace where, as in kube-system, only the coredns rules run (repeatable)
    #[arg(long, global = true, value_name = "NAMESPACE", value_delimiter = ',', value_parser = namespace_name)]
    exclude_namespace: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the webhook
    Serve(crate::serve::Options),
    /// Judge manifests offline
    Check(check::Options),
    /// Judge what a cluster already holds
    Audit(audit::Options),
    /// Print the strictest Policy, with the narrowest Exceptions, that admits some files or a cluster
    Suggest(suggest::Options),
    /// Turn legacy PodSecurityPolicies and their RBAC into Plimsoll's objects
    Migrate(migrate::Options),
    /// List the rules, or explain one
    Rules(rules::Options),
    /// Print a namespace's effective policy, and where each value came from
    Policy(policy::Options),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the input cannot be used")]
    Input(Vec<InputError>),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Serve(#[from] crate::serve::Error),
    #[error(transparent)]
    Cluster(#[from] crate::cluster::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl From<Vec<InputError>> for Failure {
    fn from(errors: Vec<InputError>) -> Self {
        Self::Input(errors)
    }
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    // Failing means that one is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let outcome = match command {
        Command::Serve(options) => {
            crate::serve::run(options, common.policy, common.exclude_namespace)
                .map(|()| 0)
                .map_err(|error| match error {
                    crate::serve::Error::Policy(errors) => Failure::Input(errors),
                    other => other.into(),
                })
        }
        Command::Check(options) => check::run(&options, &common),
        Command::Audit(options) => audit::run(&options, &common),
        Command::Suggest(options) => suggest::run(&options, &common),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "plimsoll", &mut script);
            print(|out| out.write_all(&script)).map(|()| 0)
        }
        Command::Migrate(options) => migrate::run(&options, &common),
        Command::Rules(options) => rules::run(&options, &common),
        Command::Policy(options) => policy::run(&options, &common),
        Command::Crds => print(|out| {
            crate::policy::crd::definitions()
                .iter()
                .try_for_each(|crd| write!(out, "{}", emit::document(&[], crd)))
        })
        .map(|()| 0),
    };
    ExitCode::from(outcome.unwrap_or_else(|failure| {
        match failure {
            Failure::Input(errors) => print_errors(&errors),
            other => tell(&format!("error: {}", printable(other.to_string()))),
        }
        2
    }))
}

impl Common {
    /// The `--policy` files. `namespace` is for their objects that name none.
    fn load(&self, namespace: &str) -> Result<(Loaded, Config), Failure> {
        let loaded = Loaded::read(&self.policy, namespace)?;
        let config = loaded.config();
        for warning in loaded.warnings.iter().chain(&config.warning()) {
            tell(&format!("warning: {warning}"));
        }
        Ok((loaded, config))
    }
}

fn namespace_name(name: &str) -> Result<String, &'static str> {
    is_dns_label(name)
        .then(|| name.to_owned())
        .ok_or("a namespace's name has lower-case letters, digits and '-'")
}

/// Writes to standard output, in colour on a terminal. A reader that leaves early, such as `head`, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

fn print_errors(errors: &[InputError]) {
    errors
        .iter()
        .for_each(|error| tell(&format!("{}\n", report::text::error(error))));
}
