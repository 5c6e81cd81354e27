//! `plimsoll audit`.

use super::check::Reporting;
use super::{Common, Failure};
use crate::audit::{self, Audit};
use crate::cluster::{self, Connection};
use crate::load::Resources;
use crate::policy::Config;

#[derive(clap::Args)]
pub struct Options {
    /// Scan only this namespace [default: all]
    #[arg(long, short, value_parser = super::namespace_name)]
    namespace: Option<String>,
    /// The namespace label that names a team, for the HTML report's chart and filter
    #[arg(long, value_name = "KEY")]
    team_label: Option<String>,
    /// Store a PolicyReport in each namespace that has findings, and remove stale ones
    #[arg(long, conflicts_with = "select")]
    write_reports: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    connection: Connection,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let (loaded, _) = common.load("default")?;
    let configure = |mut resources: Resources| {
        resources.extend(loaded.resources);
        Config::new(resources.values())
    };
    cluster::block_on(async {
        let (client, namespace) = (
            options.connection.connect().await?,
            options.namespace.as_deref(),
        );
        let (select, team_label) = (&options.reporting.select, options.team_label.as_deref());
        let scan = Audit {
            client: client.clone(),
            namespace,
            excluded: &common.exclude_namespace,
            select,
            team_label,
        };
        let mut report = scan.run(configure).await?;
        let status = options.reporting.print(&mut report, false)?;
        if options.write_reports {
            audit::write_reports(&client, &report, namespace).await?;
        }
        Ok(status)
    })?
}
