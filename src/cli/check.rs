//! `plimsoll check`.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Common, Failure};
use crate::check::Checker;
use crate::manifest::{self, InputError, Inputs, Role, Source};
use crate::model::request::User;
use crate::report::{FailOn, Format, Report};

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(long, short, default_value = "default", value_parser = super::namespace_name)]
    namespace: String,
    /// Write the defaults and hardening into the files, then report what is left. For -, print the fixed text
    #[arg(long)]
    fix: bool,
    /// Print what --fix would change, and write nothing
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    requester: Requester,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(clap::Args)]
struct Requester {
    /// The user who applies the objects
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user, beside system:authenticated (repeatable)
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
}

#[derive(clap::Args)]
pub(super) struct Reporting {
    /// Report only this family or rule (repeatable)
    #[arg(long, value_name = "FAMILY_OR_RULE", value_delimiter = ',', value_parser = rule_name)]
    pub select: Vec<String>,
    /// The format of the report
    #[arg(long, short, value_enum, default_value = "text")]
    pub output: Format,
    /// The weakest finding that gives exit status 1
    #[arg(long, value_enum, default_value = "deny")]
    pub fail_on: FailOn,
}

fn rule_name(name: &str) -> Result<String, String> {
    let rules: Vec<_> = crate::rules::all().collect();
    crate::policy::check_rule_name(name, &rules, Default::default())
        .map(|()| name.to_owned())
        .map_err(|error| error.cause)
}

impl Reporting {
    pub fn print(&self, report: &mut Report, to_stderr: bool) -> Result<u8, Failure> {
        report.fail_on = self.fail_on;
        super::print_errors(&report.errors);
        if to_stderr {
            report.write(self.output, &mut anstream::stderr())?;
        } else {
            super::print(|out| report.write(self.output, out))?;
        }
        Ok(report.exit_status())
    }
}

impl Requester {
    /// With the groups that the API server adds when kubectl impersonates.
    fn groups(&self) -> Vec<String> {
        let account = self
            .user
            .as_deref()
            .and_then(|user| user.strip_prefix("system:serviceaccount:")?.split_once(':'));
        let of_account = account.into_iter().flat_map(|(namespace, _)| {
            [
                "system:serviceaccounts".to_owned(),
                format!("system:serviceaccounts:{namespace}"),
            ]
        });
        self.groups
            .iter()
            .cloned()
            .chain(of_account)
            .chain(["system:authenticated".to_owned()])
            .collect()
    }
}

/// An empty input is an error, as it is for kubectl: it is what a failed `helm template` leaves in a pipe.
fn parse(paths: &[PathBuf], sources: &[Arc<Source>], mut inputs: Inputs) -> Inputs {
    sources
        .iter()
        .for_each(|source| manifest::parse(source, Role::Manifests, &mut inputs));
    if inputs.documents.is_empty() && inputs.errors.is_empty() {
        let names = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect::<Vec<_>>()
            .join(", ");
        inputs
            .errors
            .push(InputError::in_file(&names, "no Kubernetes objects found"));
    }
    inputs
}

pub(super) fn read_manifests(paths: &[PathBuf]) -> Inputs {
    let mut inputs = Inputs::default();
    parse(paths, &manifest::read_sources(paths, &mut inputs), inputs)
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let (loaded, config) = common.load(&options.namespace)?;
    let groups = options.requester.groups();
    let checker = Checker {
        config: &config,
        context: &loaded.facts,
        excluded: &common.exclude_namespace,
        user: &User::new(
            options.requester.user.as_deref().unwrap_or_default(),
            groups.iter().map(String::as_str),
        ),
        namespace: &options.namespace,
        select: &options.reporting.select,
    };
    let mut inputs = Inputs::default();
    let mut sources = manifest::read_sources(&options.paths, &mut inputs);
    if options.fix || options.diff {
        super::fix::run(&checker, &mut sources, options.diff, &mut inputs.errors)?;
    }
    let mut report = checker.report(&parse(&options.paths, &sources, inputs));
    // Standard output is taken by the diff, or by the fixed text.
    let to_stderr =
        options.diff || options.fix && sources.iter().any(|source| source.path.is_none());
    options.reporting.print(&mut report, to_stderr)
}
