//! `plimsoll check`.

use std::path::PathBuf;

use super::common::{Common, namespace_name, refuse_empty};
use super::failure::Failure;
use super::fix;
use super::profile::Profile;
use super::reporting::{Reporting, Stream};
use crate::check::{Checker, Overlays, Unwritten};
use crate::model::views::User;
use crate::policy::Config;
use crate::render::{self, Repository};

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input. Kustomizations and charts are rendered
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
    profile: Profile,
    #[command(flatten)]
    rendering: render::Options,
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
    let profile = options.profile.policy()?;
    let groups = options.requester.groups();
    let checker = Checker {
        config: &Config::new(loaded.resources.values().chain(&profile)),
        context: &loaded.facts,
        excluded: &common.exclude_namespace,
        user: &User::new(options.requester.name(), groups.iter().map(String::as_str)),
        namespace: &options.namespace,
        select: &options.reporting.select,
    };
    let mut repository = Repository::read(&options.paths, &options.rendering);
    let is_fixing = options.fix || options.diff;
    let mut write_errors = Vec::new();
    let mut unwritten = Unwritten::default();
    if is_fixing {
        let overlays = Overlays::of(&repository.preview(), &checker);
        let sources = &mut repository.manifests;
        unwritten = fix::run(
            &checker,
            sources,
            &overlays,
            options.diff,
            &mut write_errors,
        )?;
    }
    let has_standard_input = repository.manifests.iter().any(|it| it.path.is_none());
    let mut inputs = repository.render(&options.namespace);
    inputs.errors.append(&mut write_errors);
    refuse_empty(&options.paths, &mut inputs);

    let mut report = checker.report(&inputs);
    if !is_fixing {
        report.would_fix = checker.forecast(&inputs, &report);
    }
    for location in report.locations_mut() {
        unwritten.restore(location);
    }
    let is_output_taken = options.diff || options.fix && has_standard_input;
    let stream = if is_output_taken {
        Stream::Error
    } else {
        Stream::Output
    };
    options.reporting.print(&mut report, stream)
}
