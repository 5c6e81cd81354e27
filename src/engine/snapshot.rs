//! Everything that an outcome depends on, apart from the request.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::model::facts::{Facts, Fetch, FetchResult, Fetched, Namespace};
use crate::model::findings::RuleRef;
use crate::model::kind::Kind;
use crate::model::signing::KnownImages;
use crate::policy::Config;
use crate::policy::level::Level;
use crate::rules::input::ImageAnswers;
use crate::rules::table;

/// The cluster and its configuration, at one moment.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub config: &'a Config,
    pub facts: &'a Facts,
    /// Namespaces, beside `kube-system`, in which only the `coredns` family runs.
    pub excluded: &'a [String],
    pub now: Timestamp,
    /// Why the policy for the request's namespace could not be read.
    pub policy_unread: Option<&'a str>,
    /// What was fetched for the needs of earlier outcomes of this request.
    pub fetched: &'a Fetched,
    /// The cache of what registries have answered for earlier requests.
    pub known_images: KnownImages<'a>,
    /// How many findings of each effect the caller can show. The rest are only counted.
    pub most_listed: usize,
    /// The Pod Security level whose pods the API server admits by itself while no replica responds.
    pub outage_level: Option<Level>,
    /// Whether new pods are sent to the mutating webhook, so that a template may rely on defaults.
    pub are_pods_patched: bool,
    /// The Rules and admission policies whose expressions' values are recorded in the outcome.
    pub traced: &'a [RuleRef],
    /// Whether mutations also run a second time, to find any that change the object again.
    pub tests_mutations: bool,
    /// The ids and families of the rules whose mutations are to be in the patch. Empty means all.
    pub selected: &'a [String],
}

impl<'a> Snapshot<'a> {
    /// A snapshot for which nothing has been fetched, and whose outcomes list every finding.
    pub fn new(
        config: &'a Config,
        facts: &'a Facts,
        excluded: &'a [String],
        now: Timestamp,
    ) -> Self {
        Self {
            config,
            facts,
            excluded,
            now,
            policy_unread: None,
            fetched: Fetched::NOTHING,
            known_images: &|_| None,
            most_listed: usize::MAX,
            outage_level: None,
            are_pods_patched: true,
            traced: &[],
            tests_mutations: false,
            selected: &[],
        }
    }

    /// The request's namespace, from the watch or else from a fetch. `name` must be its name.
    pub(super) fn namespace(&self, name: &str) -> Option<&'a Namespace> {
        let fetched = || match self.fetched.results.get(&Fetch::Namespace)? {
            FetchResult::Namespace(namespace) => namespace.as_ref(),
            _ => None,
        };
        self.facts.namespace_record(name).or_else(fetched)
    }

    /// What registries have answered.
    pub(super) fn image_answers(&self) -> ImageAnswers<'a> {
        ImageAnswers {
            fetched: self.fetched,
            known: self.known_images,
        }
    }

    /// Why the request's namespace could not be fetched.
    pub(super) fn namespace_error(&self) -> Option<&'a str> {
        match self.fetched.results.get(&Fetch::Namespace)? {
            FetchResult::Failed(cause) => Some(cause),
            _ => None,
        }
    }

    /// The facts, in which each ConfigMap that was fetched replaces the watched ConfigMap.
    pub(super) fn facts_with_fetched(&self, namespace: &str) -> Cow<'a, Facts> {
        let mut facts = Cow::Borrowed(self.facts);
        for result in &self.fetched.results {
            if let (Fetch::Object(kind @ Kind::ConfigMap, name), FetchResult::Object(Some(json))) =
                result
                && let Ok(fact) = table::fact_of(kind, json, namespace)
            {
                facts.to_mut().set(kind, namespace, name, fact);
            }
        }
        facts
    }
}

/// Whether only the `coredns` rules run in a namespace. `kube-system` is always excluded, so that
/// no Policy can keep the control plane from starting.
pub fn is_excluded(excluded: &[String], namespace: &str) -> bool {
    namespace == "kube-system" || excluded.iter().any(|name| name == namespace)
}
