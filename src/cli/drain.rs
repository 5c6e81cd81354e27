//! `plimsoll drain`.

use jiff::Timestamp;
use kube::Client;

use super::common::Common;
use super::failure::Failure;
use super::output::{print, warn};
use crate::audit::Context;
use crate::cluster::{self, Connection};
use crate::drain::{self, Admission, Forecast, Ignored, Survey};
use crate::engine::Snapshot;
use crate::model::facts::Facts;
use crate::model::words::unknown;
use crate::policy::Config;
use crate::registry::{self, Verifier};

#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if a node would not drain.")]
pub struct Options {
    /// Nodes that you would drain together [default: check each node by itself]
    #[arg(value_name = "NODE", conflicts_with = "selector")]
    nodes: Vec<String>,
    /// A label selector for nodes that you would drain together
    #[arg(long, short = 'l')]
    selector: Option<String>,
    /// Do not count this cause as blocking a drain (repeatable)
    #[arg(long, value_enum, value_name = "CAUSE", value_delimiter = ',')]
    ignore: Vec<Ignored>,
    /// The namespace label that names a team
    #[arg(long, value_name = "KEY")]
    team_label: Option<String>,
    /// The format of the report
    #[arg(long, short, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    registries: registry::CommandOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Prints whether the nodes would drain, and returns exit status 1 if any would not.
pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let forecast = cluster::block_on(forecast(options, common))??;
    print(|out| match options.output {
        Format::Text => forecast.write_text(out),
        Format::Json => forecast.write_json(out),
    })?;
    Ok((!forecast.all_drain()).into())
}

async fn forecast(options: &Options, common: &Common) -> Result<Forecast, Failure> {
    let from_files = common.load("default")?;
    let client = options.connection.connect().await?;
    let mut survey = Survey::of_nodes(&client, options.selector.as_deref()).await?;
    // kubectl takes node/NAME too.
    let named = Vec::from_iter(
        options
            .nodes
            .iter()
            .map(|it| it.trim_start_matches("node/").trim_start_matches("nodes/")),
    );
    if let Some(missing) = named
        .iter()
        .find(|it| survey.nodes().all(|node| node != **it))
    {
        return Err(Failure::Usage(unknown("node", missing, survey.nodes())));
    }
    if !named.is_empty() {
        survey.keep_only(&named);
    }
    if survey.nodes().next().is_none() {
        let cause = match options.selector {
            Some(_) => "no node has those labels",
            None => "the cluster has no nodes",
        };
        return Err(Failure::Usage(cause.to_owned()));
    }

    let policy = common.in_force(&client, &from_files).await?;
    let config = Config::new(policy.resources.values());
    let is_enforced = policy.webhook.is_some() || !common.policy.is_empty();
    let facts = match is_enforced {
        true => Some(read_facts(&client, &config, &mut survey.gaps).await?),
        false => None,
    };
    if is_enforced || policy.is_withheld {
        let unread = policy.errors.iter().chain(&policy.notices);
        survey.gaps.extend(unread.map(ToString::to_string));
    }
    let verifier = Verifier::unless_offline(&options.registries).map_err(Failure::Usage)?;
    if is_enforced && verifier.is_none() && !config.signed_registries().is_empty() {
        let gap = "the result leaves out the signatures of images, because of --offline";
        survey.gaps.push(gap.to_owned());
    }
    let admission = facts.as_ref().map(|facts| Admission {
        snapshot: Snapshot {
            are_pods_patched: policy.are_pods_patched,
            ..Snapshot::new(&config, facts, &policy.excluded, Timestamp::now())
        },
        verifier: verifier.as_ref(),
    });
    let team_label = options.team_label.as_deref();
    survey
        .read_pods(&client, team_label, admission.as_ref())
        .await?;
    warn(&survey.gaps);
    let is_together = !named.is_empty() || options.selector.is_some();
    Ok(drain::forecast(&mut survey, is_together, &options.ignore))
}

/// The objects on which the admission of a pod depends.
async fn read_facts(
    client: &Client,
    config: &Config,
    gaps: &mut Vec<String>,
) -> Result<Facts, Failure> {
    let (context, notice) = Context::around(client, config, None).await?;
    gaps.extend(notice.map(|it| it.to_string()));
    Ok(context.facts)
}
