//! `plimsoll check`.

use std::path::PathBuf;

use super::common::{Common, namespace_name, parse_manifests};
use super::failure::Failure;
use super::fix;
use super::reporting::{Reporting, Stream};
use crate::check::Checker;
use crate::manifest::{self, Inputs};
use crate::model::views::User;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(long, short, default_value = "default", value_parser = namespace_name)]
    namespace: String,
    /// Write the defaults and hardening into the files, then report what is left. For -, print the
    /// fixed text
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

impl Requester {
    fn name(&self) -> &str {
        self.user.as_deref().unwrap_or_default()
    }

    /// With the groups that the API server adds when kubectl impersonates.
    fn groups(&self) -> Vec<String> {
        let mut groups = self.groups.clone();
        if let Some(account) = self.name().strip_prefix("system:serviceaccount:")
            && let Some((namespace, _)) = account.split_once(':')
        {
            groups.push("system:serviceaccounts".to_owned());
            groups.push(format!("system:serviceaccounts:{namespace}"));
        }
        groups.push("system:authenticated".to_owned());
        groups
    }
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let loaded = common.load(&options.namespace)?;
    let groups = options.requester.groups();
    let checker = Checker {
        config: &loaded.config(),
        context: &loaded.facts,
        excluded: &common.exclude_namespace,
        user: &User::new(options.requester.name(), groups.iter().map(String::as_str)),
        namespace: &options.namespace,
        select: &options.reporting.select,
    };
    let mut inputs = Inputs::default();
    let mut sources = manifest::read_sources(&options.paths, &mut inputs);
    if options.fix || options.diff {
        fix::run(&checker, &mut sources, options.diff, &mut inputs.errors)?;
    }
    parse_manifests(&options.paths, &sources, &mut inputs);

    let prints_fixed_text = options.fix && sources.iter().any(|source| source.path.is_none());
    let is_output_taken = options.diff || prints_fixed_text;
    let stream = if is_output_taken {
        Stream::Error
    } else {
        Stream::Output
    };
    options
        .reporting
        .print(&mut checker.report(&inputs), stream)
}
