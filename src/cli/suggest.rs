//! `plimsoll suggest`.

use std::path::PathBuf;

use super::{Common, Failure};
use crate::audit::Audit;
use crate::check::Checker;
use crate::cluster::{self, Connection};
use crate::load::Resources;
use crate::model::request::User;
use crate::suggest;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    paths: Vec<PathBuf>,
    /// For files, the namespace of objects that name none. For a cluster, the only one to scan
    #[arg(long, short, value_parser = super::namespace_name)]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let (namespace, excluded) = (options.namespace.as_deref(), &common.exclude_namespace);
    let (loaded, _) = common.load(namespace.unwrap_or("default"))?;
    let mut priority = 0;
    let configure = |mut resources: Resources| {
        resources.extend(loaded.resources);
        priority = suggest::priority_above(&resources);
        suggest::probe(resources)
    };
    let report = if options.paths.is_empty() {
        cluster::block_on(async {
            let client = options.connection.connect().await?;
            Audit {
                client,
                namespace,
                excluded,
                select: &[],
                team_label: None,
            }
            .run(configure)
            .await
        })??
    } else {
        let (config, user, namespace) = (
            configure(Resources::new()),
            User::new("", ["system:authenticated"]),
            namespace.unwrap_or("default"),
        );
        Checker {
            config: &config,
            context: &loaded.facts,
            excluded,
            user: &user,
            namespace,
            select: &[],
        }
        .report(&super::check::read_manifests(&options.paths))
    };
    // A suggestion from part of the input would deny the rest.
    if !report.errors.is_empty() {
        return Err(report.errors.into());
    }
    let suggestion = suggest::suggest(&report, excluded, priority);
    suggestion
        .warnings
        .iter()
        .for_each(|warning| super::tell(&format!("warning: {warning}")));
    super::print(|out| out.write_all(suggestion.yaml.as_bytes()))?;
    Ok(0)
}
