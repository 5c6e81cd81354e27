//! `plimsoll suggest`.

use std::path::PathBuf;

use super::common::{Common, namespace_name, read_manifests};
use super::failure::Failure;
use super::output::{print, warn};
use crate::audit::Audit;
use crate::check::Checker;
use crate::cluster::{self, Connection, InForce};
use crate::load::{Loaded, Resources};
use crate::model::views::User;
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
    let (report, resources, excluded) = if options.paths.is_empty() {
        cluster::block_on(scan(options, common, &loaded))??
    } else {
        let checker = Checker {
            config: &suggest::probe(loaded.resources.clone()),
            context: &loaded.facts,
            excluded: &common.exclude_namespace,
            user: &User::new("", ["system:authenticated"]),
            namespace,
            select: &[],
        };
        let inputs = read_manifests(&options.paths, &options.rendering, namespace);
        (
            checker.report(&inputs),
            loaded.resources,
            common.exclude_namespace.clone(),
        )
    };
    // A suggestion from part of the input would deny the rest.
    if !report.errors.is_empty() {
        return Err(report.errors.into());
    }
    let suggestion = suggest::suggest(&report, &excluded, &suggest::outranking(&resources));
    warn(&suggestion.warnings);
    print(|out| out.write_all(suggestion.yaml.as_bytes()))
}

/// The report, with the resources and the excluded namespaces that were in force.
async fn scan(
    options: &Options,
    common: &Common,
    from_files: &Loaded,
) -> Result<(Report, Resources, Vec<String>), cluster::Error> {
    let client = options.connection.connect().await?;
    let policy = InForce::read(&client, from_files, &common.exclude_namespace).await?;
    warn(&policy.notices);
    let scan = Audit {
        client: &client,
        cluster: "",
        policy: &policy,
        config: &suggest::probe(policy.resources.clone()),
        digest: String::new(),
        namespace: options.namespace.as_ref(),
        select: &[],
        team_label: None,
    };
    let report = scan.run().await?;
    Ok((report, policy.resources, policy.excluded))
}
