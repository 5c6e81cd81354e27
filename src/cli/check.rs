//! `plimsoll check`.

use std::path::PathBuf;

use super::common::{Common, admission_policies, namespace_name, refuse_empty};
use super::failure::Failure;
use super::fix;
use super::profile::Profile;
use super::reporting::{Reporting, Stream, require_loaded};
use super::requester::Requester;
use crate::check::{Checker, Overlays, Unwritten};
use crate::cluster::{self, Connection};
use crate::load::Loaded;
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
    /// Judge by the cluster's ValidatingAdmissionPolicies too, and read its namespaces
    #[arg(long)]
    admission_policies: bool,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    rendering: render::Options,
    #[command(flatten)]
    requester: Requester,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    connection: Connection,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let mut loaded = common.load(&options.namespace)?;
    if options.admission_policies {
        cluster::block_on(read_cluster(&options.connection, &mut loaded))??;
    } else if options.connection.is_named() {
        let cause = "check reads a cluster only with --admission-policies";
        return Err(Failure::Usage(cause.to_owned()));
    }
    let profile = options.profile.policy()?;
    let mut config = Config::new(loaded.resources.values().chain(&profile));
    config.admission = admission_policies(&loaded.admission);
    require_loaded(&options.reporting.select, &config)?;
    let groups = options.requester.groups();
    let checker = Checker {
        config: &config,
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

async fn read_cluster(connection: &Connection, loaded: &mut Loaded) -> Result<(), cluster::Error> {
    let client = connection.connect().await?;
    let from_files = std::mem::take(&mut loaded.admission);
    loaded.admission = cluster::admission_objects(&client, from_files).await?;
    cluster::add_namespaces(&client, &mut loaded.facts).await
}
