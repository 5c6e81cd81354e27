//! `plimsoll drain`.

use super::failure::Failure;
use super::output::print;
use crate::cluster::{self, Connection};
use crate::drain::{Forecast, Ignored, Survey};
use crate::model::words::unknown;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if a node would not drain.")]
pub struct Options {
    /// Nodes to drain together [default: each node by itself]
    #[arg(value_name = "NODE", conflicts_with = "selector")]
    nodes: Vec<String>,
    /// The nodes with these labels, together
    #[arg(long, short = 'l')]
    selector: Option<String>,
    /// A cause that does not stop your way of draining (repeatable)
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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(options: &Options) -> Result<u8, Failure> {
    let forecast = cluster::block_on(forecast(options))??;
    print(|out| match options.output {
        Format::Text => forecast.write_text(out),
        Format::Json => forecast.write_json(out),
    })?;
    Ok((!forecast.all_drain()).into())
}

async fn forecast(options: &Options) -> Result<Forecast, Failure> {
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
    survey
        .read_pods(&client, options.team_label.as_deref())
        .await?;
    let is_together = !named.is_empty() || options.selector.is_some();
    Ok(survey.forecast(is_together, &options.ignore))
}
