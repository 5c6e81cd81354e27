//! Prometheus metrics. No label holds a namespace, a workload's name or anything else that a
//! request can choose.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts,
    Registry, TextEncoder,
};

use super::logging::Log;
use super::review::Review;
use super::route::Route;
use crate::certs::Served;
use crate::cluster::Store;
use crate::engine::Outcome;
use crate::model::findings::{Effect, RuleRef};
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::policy::custom::Operation;
use crate::registry::{self, Verifier};
use crate::rules::table;

const BUCKETS: [f64; 16] = [
    25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
    1.0, 2.5,
];
const REJECTIONS: [&str; 8] = [
    "internal",
    "malformed",
    "too_large",
    "busy",
    "slow",
    "handshake",
    "too_many_connections",
    "unread",
];

/// The Prometheus metrics of one replica.
pub struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    /// By route.
    durations: [Histogram; 2],
    findings: IntCounterVec,
    rejected: IntCounterVec,
    exception_uses: IntCounterVec,
    exception_expiry: IntGaugeVec,
    certificate_expiry: IntGauge,
    policy_errors: IntGaugeVec,
    cache_synced: IntGaugeVec,
    in_force: IntGaugeVec,
    ready: IntGauge,
    ca_bundle_errors: IntGauge,
    slow_reviews: IntCounter,
    registry_fetches: IntCounterVec,
    dropped_log_lines: IntCounter,
    with_series: Mutex<WithSeries>,
}

/// The Exceptions and rules that have series, so that the series can be removed with them.
#[derive(Default)]
struct WithSeries {
    exceptions: BTreeSet<String>,
    rules: HashSet<RuleRef>,
}

fn register<C: Collector + Clone + 'static>(
    registry: &Registry,
    collector: C,
) -> prometheus::Result<C> {
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

impl Metrics {
    /// Registers every metric, with the prefix `plimsoll_`.
    pub fn new() -> prometheus::Result<Self> {
        let registry = Registry::new_custom(Some("plimsoll".to_owned()), None)?;
        #[cfg(target_os = "linux")]
        registry.register(Box::new(
            prometheus::process_collector::ProcessCollector::for_self(),
        ))?;
        let counter = |name, help| register(&registry, IntCounter::new(name, help)?);
        let gauge = |name, help| register(&registry, IntGauge::new(name, help)?);
        let counters = |name, help, labels: &[&str]| {
            register(
                &registry,
                IntCounterVec::new(Opts::new(name, help), labels)?,
            )
        };
        let gauges = |name, help, labels: &[&str]| {
            register(&registry, IntGaugeVec::new(Opts::new(name, help), labels)?)
        };

        let build_info = gauges("build_info", "Always 1.", &["version"])?;
        build_info
            .with_label_values(&[env!("CARGO_PKG_VERSION")])
            .set(1);
        let options = HistogramOpts::new(
            "request_duration_seconds",
            "Time from an admission request's headers to its response.",
        );
        let durations = HistogramVec::new(options.buckets(BUCKETS.to_vec()), &["route"])?;
        let durations = register(&registry, durations)?;
        let metrics = Self {
            requests: counters(
                "requests_total",
                "Admission requests that got a response.",
                &["route", "kind", "operation", "decision"],
            )?,
            durations: Route::REPORTED.map(|route| durations.with_label_values(&[route.name()])),
            findings: counters("findings_total", "Findings reported.", &["rule", "action"])?,
            rejected: counters(
                "rejected_total",
                "Requests and connections that were refused without being checked.",
                &["reason"],
            )?,
            exception_uses: counters(
                "exception_uses_total",
                "Admission requests in which an Exception excused a violation.",
                &["exception"],
            )?,
            exception_expiry: gauges(
                "exception_expiry_timestamp_seconds",
                "When an Exception stops applying.",
                &["exception"],
            )?,
            certificate_expiry: gauge(
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate expires.",
            )?,
            policy_errors: gauges(
                "policy_errors",
                "Errors in the policy files, and invalid stored resources.",
                &["source"],
            )?,
            cache_synced: gauges(
                "cache_synced",
                "1 while the watch of a resource is up to date.",
                &["resource"],
            )?,
            in_force: gauges(
                "resources_in_force",
                "Policies, Rules, Exceptions and PodSecurityPolicies in force, from any source.",
                &["resource"],
            )?,
            ready: gauge(
                "ready",
                "1 while /readyz reports that the replica is ready.",
            )?,
            ca_bundle_errors: gauge(
                "ca_bundle_errors",
                "1 while the managed certificate's CA cannot be published.",
            )?,
            slow_reviews: counter(
                "slow_reviews_total",
                "Admission requests that were large or costly, and so were queued.",
            )?,
            registry_fetches: counters(
                "registry_fetches_total",
                "Fetches of an image's digest or signatures, by the registry that a Policy names.",
                &["registry", "result"],
            )?,
            dropped_log_lines: counter(
                "dropped_log_lines_total",
                "Log lines dropped because the output was too slow.",
            )?,
            with_series: Mutex::default(),
            registry,
        };
        // A series that starts at zero lets `rate` see its first event.
        for reason in REJECTIONS {
            metrics.rejected.with_label_values(&[reason]);
        }
        Ok(metrics)
    }

    /// The gauge that counts the errors in the `--policy` files.
    pub fn file_errors(&self) -> IntGauge {
        self.policy_errors.with_label_values(&["files"])
    }

    /// Counts a request or connection that was turned away unchecked. `reason` is in `REJECTIONS`.
    pub fn reject(&self, reason: &'static str) {
        self.rejected.with_label_values(&[reason]).inc();
    }

    /// Records how long a response took, unless the route is not reported.
    pub fn observe(&self, route: Route, duration: Duration) {
        if route.is_reported() {
            self.durations[route as usize].observe(duration.as_secs_f64());
        }
    }

    /// Counts a request that went to the slow lane, unless the route is not reported.
    pub fn note_slow_review(&self, route: Route) {
        if route.is_reported() {
            self.slow_reviews.inc();
        }
    }

    /// Sets the gauge that mirrors `/readyz`.
    pub fn set_ready(&self, is_ready: bool) {
        self.ready.set(is_ready.into());
    }

    /// Counts one admission request, its findings and the Exceptions that it used.
    pub fn count(&self, route: Route, review: &Review, outcome: &Outcome) {
        let kind = if review.kind.is_built_in() {
            review.kind.name()
        } else {
            "other"
        };
        let labels = [
            route.name(),
            kind,
            review.operation.name(),
            decision(outcome),
        ];
        self.requests.with_label_values(&labels).inc();
        for finding in &outcome.findings {
            let labels = [finding.violation.rule.id(), finding.effect.name()];
            self.findings.with_label_values(&labels).inc();
        }
        for (rule, effect, count) in &outcome.unlisted {
            let series = self.findings.with_label_values(&[rule.id(), effect.name()]);
            series.inc_by(*count as u64);
        }
        let used = outcome
            .excused
            .iter()
            .map(|excused| &excused.exception.name);
        for name in BTreeSet::from_iter(used) {
            self.exception_uses.with_label_values(&[name]).inc();
        }
    }

    /// The text for `/metrics`. Gauges are read from the server's state here, so that no module
    /// below `serve` depends on metrics.
    pub fn render(
        &self,
        store: &Store,
        verifier: &Verifier,
        certificate: &Served,
        log: &Log,
    ) -> String {
        // Held to the end, so that a second scrape never sees the series half rebuilt.
        let mut with_series = self
            .with_series
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let config = store.config();
        self.follow_exceptions(&config, &mut with_series.exceptions);
        self.follow_rules(&config, &mut with_series.rules);
        self.start_request_counts();
        self.count_fetches(&config, verifier);
        for kind in Kind::OWN {
            let errors = self.policy_errors.with_label_values(&[kind.plural()]);
            errors.set(store.invalid_resources(kind) as i64);
            let in_force = self.in_force.with_label_values(&[kind.plural()]);
            in_force.set(config.count(kind) as i64);
        }
        // Some kinds are watched only for as long as a Policy asks.
        self.cache_synced.reset();
        for (kind, is_synced) in store.sync_states() {
            self.cache_synced
                .with_label_values(&[kind.resource()])
                .set(is_synced.into());
        }
        self.certificate_expiry
            .set(certificate.expiry().unwrap_or(0));
        self.ca_bundle_errors
            .set(certificate.is_unpublished().into());
        self.dropped_log_lines.inc_by(log.take_dropped());
        TextEncoder::new()
            .encode_to_string(&self.registry.gather())
            .unwrap_or_default()
    }

    /// Creates the request counters at zero, so that `increase` sees the first denial.
    fn start_request_counts(&self) {
        let decisions = [
            (Route::Mutate, ["allowed", "warned", "patched"]),
            (Route::Validate, ["allowed", "warned", "denied"]),
        ];
        let kinds = Kind::BUILT_IN.iter().map(Kind::name).chain(["other"]);
        let writes = kinds.flat_map(|it| [(it, Operation::Create), (it, Operation::Update)]);
        for (kind, operation) in writes.chain([("other", Operation::Connect)]) {
            for (route, decisions) in decisions {
                for decision in decisions {
                    let labels = [route.name(), kind, operation.name(), decision];
                    self.requests.with_label_values(&labels);
                }
            }
        }
    }

    fn count_fetches(&self, config: &Config, verifier: &Verifier) {
        for host in config.signed_registries() {
            for result in registry::RESULTS {
                self.registry_fetches.with_label_values(&[host, result]);
            }
        }
        for ((host, result), count) in verifier.take_counts() {
            let series = self.registry_fetches.with_label_values(&[&*host, result]);
            series.inc_by(count);
        }
    }

    fn follow_rules(&self, config: &Config, with_series: &mut HashSet<RuleRef>) {
        let custom = config.custom_rules.iter().map(|it| it.rule.clone());
        let current = HashSet::from_iter(table::all_rules().into_iter().chain(custom));
        for deleted in with_series.difference(&current) {
            for effect in deleted.effects() {
                // An error means that the series is already gone.
                let _ = self
                    .findings
                    .remove_label_values(&[deleted.id(), effect.name()]);
            }
        }
        for rule in &current {
            for effect in rule.effects() {
                self.findings.with_label_values(&[rule.id(), effect.name()]);
            }
        }
        *with_series = current;
    }

    fn follow_exceptions(&self, config: &Config, with_series: &mut BTreeSet<String>) {
        let current = config
            .exceptions
            .iter()
            .map(|exception| exception.name.clone())
            .collect();
        for deleted in with_series.difference(&current) {
            // An error means that the series is already gone.
            let _ = self.exception_uses.remove_label_values(&[deleted]);
        }
        *with_series = current;
        self.exception_expiry.reset();
        for exception in &config.exceptions {
            let labels = [&exception.name];
            self.exception_uses.with_label_values(&labels);
            if let Some(expires) = exception.expires {
                self.exception_expiry
                    .with_label_values(&labels)
                    .set(expires.as_second());
            }
        }
    }
}

fn decision(outcome: &Outcome) -> &'static str {
    if outcome.has(Effect::Deny) {
        "denied"
    } else if outcome.has(Effect::Patch) {
        "patched"
    } else if outcome.has(Effect::Warn) {
        "warned"
    } else {
        "allowed"
    }
}
