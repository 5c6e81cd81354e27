//! `plimsoll audit`: judges what a cluster holds, a page at a time. Memory grows with workloads, never with pods.

mod drains;
mod policy_reports;
mod results;

use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use kube::Client;

pub use policy_reports::write_reports;

use crate::cluster::{self, RawObject};
use crate::engine::Snapshot;
use crate::load::Resources;
use crate::manifest::InputError;
use crate::model::facts::{Fact, Facts};
use crate::model::kind::Kind::{self, *};
use crate::policy::Config;
use crate::report::{ExceptionNote, Report, Scanned};

/// Workloads come before pods, which are reported under them, and budgets too, whose status says who blocks a drain.
const JUDGED: [Kind; 17] = [
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    Job,
    ReplicaSet,
    ReplicationController,
    PodTemplate,
    PodDisruptionBudget,
    HorizontalPodAutoscaler,
    Pod,
    PersistentVolumeClaim,
    ConfigMap,
    Service,
    Policy,
    Exception,
    PodSecurityPolicy,
];

pub struct Audit<'a> {
    pub client: Client,
    /// `None` scans all.
    pub namespace: Option<&'a str>,
    pub excluded: &'a [String],
    pub select: &'a [String],
    pub team_label: Option<&'a str>,
}

/// The kinds that could not be listed, each named once.
#[derive(Default)]
struct Gaps(Vec<InputError>);

impl Gaps {
    /// A refusal leaves a gap in the report. Any other failure, such as a lost connection, ends the scan.
    fn note(
        &mut self,
        kind: &str,
        listed: Result<(), cluster::Error>,
    ) -> Result<bool, cluster::Error> {
        match listed {
            Err(error) if matches!(error.code(), Some(403 | 404)) => {
                if self.0.iter().all(|gap| gap.file != kind) {
                    self.0
                        .push(InputError::in_file(kind, format!("not scanned: {error}")));
                }
                Ok(false)
            }
            other => other.map(|()| true),
        }
    }
}

impl Audit<'_> {
    /// `configure` turns the cluster's own resources into the configuration to judge by.
    pub async fn run(
        &self,
        configure: impl FnOnce(Resources) -> Config,
    ) -> Result<Report, cluster::Error> {
        let (mut gaps, mut stored) = (Gaps::default(), Resources::new());
        gaps.note(
            "policies",
            cluster::stored_resources(&self.client)
                .await
                .map(|found| stored = found),
        )?;
        let config = configure(stored);

        let for_grants = |kind: &Kind| {
            matches!(
                kind,
                Role | ClusterRole | RoleBinding | ClusterRoleBinding | ServiceAccount
            )
        };
        let wanted = cluster::WATCHED
            .iter()
            .copied()
            .chain([Pod, ServiceAccount, Node]);
        let wanted: Vec<_> = wanted
            .filter(|kind| {
                if *kind == Node {
                    config.counts_nodes()
                } else {
                    !for_grants(kind) || config.enables_security_policies()
                }
            })
            .collect();
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let progress = ProgressBar::new((wanted.len() + JUDGED.len()) as u64)
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);

        let mut facts = Facts {
            live: true,
            ..Facts::default()
        };
        for kind in wanted {
            let listed = match self.namespace.filter(|_| kind == Namespace) {
                Some(name) => cluster::fetch_namespace(&self.client, name)
                    .await
                    .map(|labels| facts.set(kind, "", name, labels.map(Fact::Namespace))),
                None => {
                    self.list(kind, &config, &progress, |object| {
                        facts.set(kind, object.namespace(), object.name(), object.fact(kind))
                    })
                    .await
                }
            };
            if !gaps.note(kind.plural(), listed)? {
                facts.unknown.insert(kind);
            }
        }
        if let Some(name) = self
            .namespace
            .filter(|name| facts.knows(Namespace) && facts.namespaces.get("", name).is_none())
        {
            gaps.0.push(InputError::in_file(name, "no such namespace"));
        }

        let snapshot = Snapshot::new(&config, &facts, self.excluded, Timestamp::now());
        let mut results = results::Results::new(snapshot, self.select, self.team_label);
        for kind in JUDGED
            .into_iter()
            .filter(|kind| kind.is_namespaced() || self.namespace.is_none())
        {
            let listed = self
                .list(kind, &config, &progress, |object| {
                    results.judge(kind, &object)
                })
                .await;
            // A definition that is not installed is no gap, and one that may not be listed was noted above.
            if !Kind::OWN.contains(&kind) {
                gaps.note(kind.plural(), listed)?;
            }
        }
        let exceptions = self.exception_notes(&snapshot, &results);
        let (objects, drain_blockers) = results.finish();
        Ok(Report {
            objects,
            errors: gaps.0,
            scanned: Some(Scanned {
                drain_blockers,
                exceptions,
            }),
            ..Report::default()
        })
    }

    async fn list(
        &self,
        kind: Kind,
        config: &Config,
        progress: &ProgressBar,
        mut visit: impl FnMut(RawObject),
    ) -> Result<(), cluster::Error> {
        let mut scopes = vec![self.namespace];
        if matches!(kind, ConfigMap | Service) {
            let names = config
                .coredns_namespaces()
                .filter(|name| self.namespace.is_none_or(|only| only == *name));
            scopes = names
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .map(Some)
                .collect();
        }
        let mut count = 0_u64;
        progress.inc(1);
        for scope in scopes {
            let counted = |object| {
                if count.is_multiple_of(100) {
                    progress.set_message(format!("{}: {count}", kind.plural()));
                }
                count += 1;
                visit(object);
            };
            cluster::list(&self.client, kind, scope, counted).await?;
        }
        Ok(())
    }

    fn exception_notes(
        &self,
        snapshot: &Snapshot,
        results: &results::Results,
    ) -> Vec<ExceptionNote> {
        let mut notes = Vec::new();
        for exception in &snapshot.config.exceptions {
            // A scan does not know who made each object, and of one namespace, knows nothing of the others.
            let personal = !exception.users.is_empty() || !exception.groups.is_empty();
            let seen_whole = self
                .namespace
                .is_none_or(|only| exception.namespaces == [only])
                && snapshot.facts.unknown.is_empty();
            let used = results.has_used(&exception.name);
            let concerns_scan = used
                || self
                    .namespace
                    .is_none_or(|only| exception.namespaces.iter().any(|name| name == only));
            let expired = exception.is_expired(snapshot.now);
            let states = [
                ("expired", expired),
                ("expiring", !expired && exception.expires_soon(snapshot.now)),
                ("unused", !expired && !used && !personal && seen_whole),
            ];
            notes.extend(
                states
                    .into_iter()
                    .filter(|(_, holds)| *holds && concerns_scan)
                    .map(|(state, _)| ExceptionNote {
                        name: exception.name.clone(),
                        state,
                        expires: exception.expires.map(|time| time.to_string()),
                        reason: exception.reason.clone(),
                    }),
            );
        }
        notes
    }
}
