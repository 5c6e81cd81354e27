//! `plimsoll suggest`.

use std::path::PathBuf;

use super::common::{Common, namespace_name, read_manifests};
use super::failure::Failure;
use super::output::{print, warn};
use crate::audit::Audit;
use crate::check::Checker;
use crate::cluster::{self, Connection};
use crate::load::Resources;
use crate::model::views::User;
use crate::policy::Config;
use crate::report::Report;
use crate::suggest;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    paths: Vec<PathBuf>,
    /// For files, the namespace of objects that name none. For a cluster, the only one to scan
    #[arg(long, short, value_parser = namespace_name)]
    namespace: Option<String>,
    #[command(flatten)]
    rendering: crate::render::Options,
    #[command(flatten)]
    connection: Connection,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<(), Failure> {
    let namespace = options.namespace.as_deref().unwrap_or("default");
    let loaded = common.load(namespace)?;
    let mut outranking = Vec::new();
    let configure = |mut resources: Resources| {
        resources.extend(loaded.resources);
        outranking = suggest::outranking(&resources);
        suggest::probe(resources)
    };
    let report = if options.paths.is_empty() {
        cluster::block_on(scan(options, common, configure))??
    } else {
        let checker = Checker {
            config: &configure(Resources::new()),
            context: &loaded.facts,
            excluded: &common.exclude_namespace,
            user: &User::new("", ["system:authenticated"]),
            namespace,
            select: &[],
        };
        checker.report(&read_manifests(
            &options.paths,
            &options.rendering,
            namespace,
        ))
    };
    // A suggestion from part of the input would deny the rest.
    if !report.errors.is_empty() {
        return Err(report.errors.into());
    }
    let suggestion = suggest::suggest(&report, &common.exclude_namespace, &outranking);
    warn(&suggestion.warnings);
    print(|out| out.write_all(suggestion.yaml.as_bytes()))
}

async fn scan(
    options: &Options,
    common: &Common,
    configure: impl FnOnce(Resources) -> Config,
) -> Result<Report, cluster::Error> {
    let scan = Audit {
        client: options.connection.connect().await?,
        namespace: options.namespace.as_deref(),
        excluded: &common.exclude_namespace,
        select: &[],
        team_label: None,
    };
    scan.run(configure).await
}
