//! `plimsoll check`.

use std::path::PathBuf;

use jiff::Timestamp;

use super::{Common, Failure};
use crate::check::{self, Checker};
use crate::engine::Snapshot;
use crate::manifest::{self, InputError, Inputs, Role};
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
    pub fn print(&self, mut report: Report) -> Result<u8, Failure> {
        report.fail_on = self.fail_on;
        super::print_errors(&report.errors);
        super::print(|out| report.write(self.output, out))?;
        Ok(report.exit_status())
    }
}

impl Requester {
    /// With the groups that the API server adds when kubectl impersonates.
    fn groups(&self) -> Vec<String> {
        let account =
            self.user.as_deref().and_then(|user| user.strip_prefix("system:serviceaccount:")?.split_once(':'));
        let of_account = account.into_iter().flat_map(|(namespace, _)| {
            ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]
        });
        self.groups.iter().cloned().chain(of_account).chain(["system:authenticated".to_owned()]).collect()
    }
}

/// An empty input is an error, as it is for kubectl: it is what a failed `helm template` leaves in a pipe.
pub(super) fn read_manifests(paths: &[PathBuf]) -> Inputs {
    let mut inputs = manifest::read(paths, Role::Manifests);
    if inputs.documents.is_empty() && inputs.errors.is_empty() {
        let names = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        inputs.errors.push(InputError::in_file(&names, "no Kubernetes objects found"));
    }
    inputs
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let (mut loaded, config) = common.load(&options.namespace)?;
    let mut inputs = read_manifests(&options.paths);
    check::gather(&mut inputs, &mut loaded.facts, &options.namespace);
    let groups = options.requester.groups();
    let checker = Checker {
        snapshot: Snapshot::new(&config, &loaded.facts, &common.exclude_namespace, Timestamp::now()),
        user: &User::new(options.requester.user.as_deref().unwrap_or_default(), groups.iter().map(String::as_str)),
        namespace: &options.namespace,
        select: &options.reporting.select,
    };
    options.reporting.print(checker.report(&inputs))
}
