//! `plimsoll suggest`.

use std::path::PathBuf;
use std::sync::Arc;

use super::common::{Common, namespace_name, read_manifests};
use super::failure::Failure;
use super::output::{print, warn};
use super::surroundings::{self, Surroundings};
use crate::audit::Audit;
use crate::check::{Checker, Purpose};
use crate::cluster::{self, Connection};
use crate::load::{Loaded, Resources};
use crate::model::views::User;
use crate::registry::{self, Verifier};
use crate::report::Report;
use crate::suggest;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// With files, the namespace for objects that do not name one. With a cluster, the only
    /// namespace to scan
    #[arg(long, short, value_parser = namespace_name)]
    namespace: Option<String>,
    /// With files, also take the cluster's policies and objects into account
    #[arg(long)]
    cluster: bool,
    #[command(flatten)]
    rendering: crate::render::Options,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    registries: registry::Options,
}

/// The report, with the resources and the excluded namespaces that were in force.
type Probed = (Report, Resources, Vec<String>);

/// Prints suggested Policies and Exceptions for the files, or for the cluster if there are no
/// paths.
pub(super) fn run(options: &Options, common: &Common) -> Result<(), Failure> {
    let verifier = Verifier::for_command(&options.registries).map_err(Failure::Usage)?;
    let (report, resources, excluded) = if options.paths.is_empty() {
        let namespace = options.namespace.as_deref().unwrap_or("default");
        cluster::block_on(scan(options, common, &common.load(namespace)?, &verifier))??
    } else {
        check_files(options, common, &verifier)?
    };
    // A suggestion from part of the input would deny the rest.
    if !report.errors.is_empty() {
        return Err(report.errors.into());
    }
    let suggestion = suggest::suggest(&report, &excluded, &suggest::outranking(&resources));
    warn(&suggestion.warnings);
    print(|out| out.write_all(suggestion.yaml.as_bytes()))
}

fn check_files(
    options: &Options,
    common: &Common,
    verifier: &Arc<Verifier>,
) -> Result<Probed, Failure> {
    if options.connection.is_named() && !options.cluster {
        let cause = "for files, suggest reads a cluster only with --cluster";
        return Err(Failure::Usage(cause.to_owned()));
    }
    let (namespace, connection) = (options.namespace.clone(), options.connection.clone());
    let flags = surroundings::Options::new(namespace, options.cluster, connection);
    let around = Surroundings::new(&flags, common)?;
    let config = suggest::probe(around.loaded.resources.clone());
    let mut inputs = read_manifests(&options.paths, &options.rendering, around.target()?);
    inputs.errors.extend_from_slice(&around.errors);
    let (context, unread) = around.context(&config, &[&inputs])?;
    warn(around.notices.iter().chain(&unread));
    let checker = Checker {
        purpose: Purpose::default(),
        config: &config,
        context: &context,
        excluded: &around.excluded,
        // An Exception for one user must not hide what others are denied.
        user: &User::new("", ["system:authenticated"]),
        namespace: &around.namespace,
        select: &[],
        are_pods_patched: around.are_pods_patched,
        verifier: Some(verifier),
    };
    let report = checker.report(&inputs);
    Ok((report, around.loaded.resources, around.excluded))
}

async fn scan(
    options: &Options,
    common: &Common,
    from_files: &Loaded,
    verifier: &Arc<Verifier>,
) -> Result<Probed, cluster::Error> {
    let client = options.connection.connect().await?;
    let policy = common.in_force(&client, from_files).await?;
    warn(&policy.notices);
    let scan = Audit {
        verifier: Some(verifier),
        client: &client,
        cluster: "",
        policy: &policy,
        config: &suggest::probe(policy.resources.clone()),
        digest: String::new(),
        not_applied: Vec::new(),
        namespace: options.namespace.as_ref(),
        select: &[],
        team_label: None,
    };
    let report = scan.run().await?;
    Ok((report, policy.resources, policy.excluded))
}
