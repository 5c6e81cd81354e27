//! Prometheus metrics. No label holds a namespace, a workload's name or anything else that a request can choose.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts,
    Registry, TextEncoder,
};

use super::Server;
use super::review::Review;
use super::routes::Route;
use crate::engine::{Effect, Outcome};
use crate::model::kind::Kind;

const BUCKETS: [f64; 16] = [
    25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
    1.0, 2.5,
];
const REJECTIONS: [&str; 6] = [
    "malformed",
    "too_large",
    "busy",
    "slow",
    "handshake",
    "too_many_connections",
];

pub struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    durations: [Histogram; 2],
    findings: IntCounterVec,
    rejected: IntCounterVec,
    exception_uses: IntCounterVec,
    exception_expiry: IntGaugeVec,
    certificate_expiry: IntGauge,
    policy_errors: IntGaugeVec,
    cache_synced: IntGaugeVec,
    dropped_log_lines: IntCounter,
    /// The Exceptions that have series, so that those of a deleted one can go.
    exceptions: Mutex<BTreeSet<String>>,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        fn register<C: Collector + Clone + 'static>(
            registry: &Registry,
            collector: prometheus::Result<C>,
        ) -> prometheus::Result<C> {
            collector.and_then(|collector| {
                registry
                    .register(Box::new(collector.clone()))
                    .map(|()| collector)
            })
        }
        let registry = Registry::new_custom(Some("plimsoll".to_owned()), None)?;
        #[cfg(target_os = "linux")]
        registry.register(Box::new(
            prometheus::process_collector::ProcessCollector::for_self(),
        ))?;
        let counters = |name, help, labels: &[&str]| {
            register(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let gauges = |name, help, labels: &[&str]| {
            register(&registry, IntGaugeVec::new(Opts::new(name, help), labels))
        };

        gauges("build_info", "Always 1.", &["version"])?
            .with_label_values(&[env!("CARGO_PKG_VERSION")])
            .set(1);
        let options = HistogramOpts::new(
            "request_duration_seconds",
            "Time from a review's headers to its answer.",
        );
        let durations = register(
            &registry,
            HistogramVec::new(options.buckets(BUCKETS.to_vec()), &["route"]),
        )?;
        let metrics = Self {
            requests: counters(
                "requests_total",
                "Reviews answered.",
                &["route", "kind", "operation", "decision"],
            )?,
            durations: Route::ALL.map(|route| durations.with_label_values(&[route.name()])),
            findings: counters("findings_total", "Findings reported.", &["rule", "action"])?,
            rejected: counters(
                "rejected_total",
                "Requests and connections turned away unjudged.",
                &["reason"],
            )?,
            exception_uses: counters(
                "exception_uses_total",
                "Reviews in which an Exception excused something.",
                &["exception"],
            )?,
            exception_expiry: gauges(
                "exception_expiry_timestamp_seconds",
                "When an Exception stops applying.",
                &["exception"],
            )?,
            certificate_expiry: register(
                &registry,
                IntGauge::new(
                    "certificate_expiry_timestamp_seconds",
                    "When the serving certificate expires.",
                ),
            )?,
            policy_errors: gauges(
                "policy_errors",
                "Errors in the policy files, and invalid stored resources.",
                &["source"],
            )?,
            cache_synced: gauges(
                "cache_synced",
                "1 while the records of a resource are current.",
                &["resource"],
            )?,
            dropped_log_lines: register(
                &registry,
                IntCounter::new(
                    "dropped_log_lines_total",
                    "Log lines dropped because the output was too slow.",
                ),
            )?,
            exceptions: Mutex::default(),
            registry,
        };
        // A series that starts at zero lets `rate` see its first event.
        REJECTIONS
            .iter()
            .for_each(|reason| drop(metrics.rejected.with_label_values(&[reason])));
        Ok(metrics)
    }

    pub fn file_errors(&self) -> IntGauge {
        self.policy_errors.with_label_values(&["files"])
    }

    pub fn reject(&self, reason: &'static str) {
        self.rejected.with_label_values(&[reason]).inc();
    }

    pub fn observe(&self, route: Route, duration: Duration) {
        self.durations[route as usize].observe(duration.as_secs_f64());
    }

    pub fn count(&self, route: Route, review: &Review, outcome: &Outcome) {
        let decision = match () {
            () if outcome.has(Effect::Deny) => "denied",
            () if outcome.has(Effect::Patch) => "patched",
            () if outcome.has(Effect::Warn) => "warned",
            () => "allowed",
        };
        let kind = review.kind.map_or("other", Kind::name);
        self.requests
            .with_label_values(&[route.name(), kind, review.operation.name(), decision])
            .inc();
        for finding in &outcome.findings {
            self.findings
                .with_label_values(&[finding.violation.rule.id, finding.effect.name()])
                .inc();
        }
        for name in outcome
            .excused
            .iter()
            .map(|excused| &excused.exception.name)
            .collect::<BTreeSet<_>>()
        {
            self.exception_uses.with_label_values(&[name]).inc();
        }
    }

    /// Gauges are read off the server's state here, so that nothing below `serve` knows of metrics.
    pub(super) fn render(&self, server: &Server) -> String {
        let mut listed = self
            .exceptions
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        let config = server.store.config();
        let current: BTreeSet<_> = config
            .exceptions
            .iter()
            .map(|exception| exception.name.clone())
            .collect();
        listed
            .difference(&current)
            .for_each(|gone| drop(self.exception_uses.remove_label_values(&[gone])));
        *listed = current;
        self.exception_expiry.reset();
        for exception in &config.exceptions {
            self.exception_uses.with_label_values(&[&exception.name]);
            if let Some(expires) = exception.expires {
                self.exception_expiry
                    .with_label_values(&[&exception.name])
                    .set(expires.as_second());
            }
        }
        for kind in Kind::OWN {
            self.policy_errors
                .with_label_values(&[kind.plural()])
                .set(server.store.invalid_resources(kind) as i64);
        }
        for (kind, synced) in server.store.sync_states() {
            self.cache_synced
                .with_label_values(&[kind.plural()])
                .set(synced.into());
        }
        self.certificate_expiry
            .set(server.certificate.expiry().unwrap_or(0));
        self.dropped_log_lines.inc_by(server.log.take_dropped());
        TextEncoder::new()
            .encode_to_string(&self.registry.gather())
            .unwrap_or_default()
    }
}
