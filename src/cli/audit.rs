//! `plimsoll audit`.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use kube::Client;

use super::common::{Common, admission_policies, namespace_name};
use super::failure::Failure;
use super::output::warn;
use super::profile::Profile;
use super::reporting::{Reporting, Stream, require_loaded};
use crate::audit::{self, Audit, Finished, Schedule};
use crate::cluster::{self, Connection, InForce};
use crate::flags::{address, duration};
use crate::load::Loaded;
use crate::policy::Config;
use crate::policy::custom::AdmissionObject;
use crate::registry::{self, Verifier};
use crate::report::fold_repeats;
use crate::rules::table;

#[derive(clap::Args)]
pub struct Options {
    /// Scan only this namespace [default: all]
    #[arg(long, short, value_parser = namespace_name)]
    namespace: Option<String>,
    /// Scan all namespaces, which is the default
    #[arg(long, short = 'A', conflicts_with = "namespace", hide = true)]
    all_namespaces: bool,
    /// The namespace label that names a team. Reports and the findings metric group by it
    #[arg(long, value_name = "KEY")]
    team_label: Option<String>,
    /// The cluster's name in reports [default: the API server's address]
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// Store a PolicyReport in each namespace that has findings, and remove stale ones
    #[arg(long, conflicts_with = "select")]
    write_reports: bool,
    /// Also check against the cluster's ValidatingAdmissionPolicies
    #[arg(long)]
    admission_policies: bool,
    /// Scan at this interval, such as 10m, and serve Prometheus metrics instead of printing a
    /// report
    #[arg(long, value_name = "DURATION", value_parser = interval, requires = "metrics_listen")]
    #[arg(conflicts_with_all = ["output", "fail_on", "baseline"])]
    every: Option<Duration>,
    /// The plain HTTP address of /metrics and /healthz
    #[arg(long, value_name = "ADDRESS", value_parser = address, requires = "every")]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    registries: registry::CommandOptions,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let valid = Duration::from_secs(1)..=Duration::from_hours(24 * 7);
    let interval = Some(duration(text)?).filter(|it| valid.contains(it));
    interval.ok_or("it must be from 1s to 168h")
}

/// Runs one scan, or repeated scans with `--every`, and returns the exit status.
pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let from_files = common.load("default")?;
    match options.every.zip(options.metrics_listen) {
        Some((every, address)) => repeat(every, address, options, common).map(|()| 0),
        None => cluster::block_on(once(options, common, from_files))?,
    }
}

async fn once(options: &Options, common: &Common, from_files: Loaded) -> Result<u8, Failure> {
    let baseline = options.reporting.baseline()?;
    let (client, address) = options.connection.connect_with_address().await?;
    let mut report = scan(&client, &address, options, common, from_files)
        .await?
        .report;
    let only = options.namespace.as_deref();
    let status = (options.reporting).print(&mut report, baseline, Stream::Output)?;
    if options.write_reports {
        audit::write_reports(&client, &report, only).await?;
    }
    Ok(status)
}

fn repeat(
    every: Duration,
    address: SocketAddr,
    options: &Options,
    common: &Common,
) -> Result<(), Failure> {
    if !common
        .policy
        .iter()
        .all(|path| path.is_file() || path.is_dir())
    {
        let cause = "--every reads the --policy files for each scan, so they cannot be pipes";
        return Err(Failure::Usage(cause.to_owned()));
    }
    // A missing cluster configuration is a usage error, not an outage to wait out.
    cluster::block_on(options.connection.connect())??;
    let schedule = Schedule {
        every,
        address,
        has_teams: options.team_label.is_some(),
    };
    let scan = async || next_scan(options, common).await.map_err(Failure::causes);
    let ended = schedule.run(scan);
    ended.map_err(|error| Failure::Usage(format!("cannot serve on {address}: {error}")))
}

/// Runs one scan of `--every`. Reads the files and credentials again, since they may have changed.
async fn next_scan(options: &Options, common: &Common) -> Result<Finished, Failure> {
    let from_files = Loaded::read(&common.policy, "default")?;
    let (client, address) = options.connection.connect_with_address().await?;
    let mut finished = scan(&client, &address, options, common, from_files).await?;
    fold_repeats(&mut finished.report.objects);
    if options.write_reports {
        let only = options.namespace.as_deref();
        audit::write_reports(&client, &finished.report, only).await?;
    }
    Ok(finished)
}

async fn scan(
    client: &Client,
    address: &str,
    options: &Options,
    common: &Common,
    from_files: Loaded,
) -> Result<Finished, Failure> {
    let policy = InForce::read(client, &from_files, &common.exclude_namespace).await?;
    if options.every.is_none() {
        warn(policy.warnings_beside(&from_files));
    }
    let count_from_files = from_files.admission.len();
    let admission = match options.admission_policies {
        true => cluster::admission_objects(client, from_files.admission).await?,
        false => from_files.admission,
    };
    let (stored, of_files) = admission.split_at(admission.len() - count_from_files);
    let stored = HashSet::<_>::from_iter(stored.iter().filter_map(AdmissionObject::digest));
    let is_absent = |it: &&AdmissionObject| it.digest().is_some_and(|it| !stored.contains(&it));
    let absent = of_files
        .iter()
        .filter(is_absent)
        .map(AdmissionObject::title);
    let profile_flag = options.profile.level().map(|it| format!("--profile {it}"));
    let profile = options.profile.policy()?;
    let mut config = Config::new(policy.resources.values().chain(&profile));
    config.admission = admission_policies(&admission);
    let select = &options.reporting.select;
    require_loaded(select, &config)?;

    let of_admission = admission.iter().filter_map(AdmissionObject::digest);
    let verifier = Verifier::unless_offline(&options.registries).map_err(Failure::Usage)?;
    let audit = Audit {
        verifier: verifier.as_ref(),
        client,
        cluster: options.cluster_name.as_deref().unwrap_or(address),
        policy: &policy,
        config: &config,
        digest: policy.digest(of_admission.chain(options.profile.level())),
        not_applied: absent.chain(profile_flag).collect(),
        namespace: options.namespace.as_ref(),
        select,
        team_label: options.team_label.as_deref(),
    };
    let mut rules = table::all_rules();
    rules.extend(config.loaded_rules().cloned());
    rules.retain(|rule| select.is_empty() || select.iter().any(|it| rule.is_named_by(it)));
    let report = audit.run().await?;
    Ok(Finished { report, rules })
}
