//! `plimsoll audit`.

use super::common::{Common, admission_policies, namespace_name};
use super::failure::Failure;
use super::profile::Profile;
use super::reporting::{Reporting, Stream, require_loaded};
use crate::audit::{self, Audit};
use crate::cluster::{self, Connection};
use crate::load::{Loaded, Resources};
use crate::policy::Config;

#[derive(clap::Args)]
pub struct Options {
    /// Scan only this namespace [default: all]
    #[arg(long, short, value_parser = namespace_name)]
    namespace: Option<String>,
    /// The namespace label that names a team, for the HTML report's chart and filter
    #[arg(long, value_name = "KEY")]
    team_label: Option<String>,
    /// Store a PolicyReport in each namespace that has findings, and remove stale ones
    #[arg(long, conflicts_with = "select")]
    write_reports: bool,
    /// Judge by the cluster's ValidatingAdmissionPolicies too
    #[arg(long)]
    admission_policies: bool,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    connection: Connection,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let from_files = common.load("default")?;
    cluster::block_on(scan(options, common, from_files))?
}

async fn scan(options: &Options, common: &Common, from_files: Loaded) -> Result<u8, Failure> {
    let profile = options.profile.policy()?;
    let scan = Audit {
        client: options.connection.connect().await?,
        namespace: options.namespace.as_deref(),
        excluded: &common.exclude_namespace,
        select: &options.reporting.select,
        team_label: options.team_label.as_deref(),
    };
    let admission = match options.admission_policies {
        true => cluster::admission_objects(&scan.client, from_files.admission).await?,
        false => from_files.admission,
    };
    let mut selection = Ok(());
    let configure = |mut resources: Resources| {
        resources.extend(from_files.resources);
        let mut config = Config::new(resources.values().chain(&profile));
        config.admission = admission_policies(&admission);
        selection = require_loaded(scan.select, &config);
        config
    };
    let mut report = scan.run(configure).await?;
    selection?;
    let status = options.reporting.print(&mut report, Stream::Output)?;
    if options.write_reports {
        audit::write_reports(&scan.client, &report, scan.namespace).await?;
    }
    Ok(status)
}
