//! A finding as a report stores it. A scan keeps a whole cluster's findings, so each must be small.

use std::collections::HashSet;
use std::sync::Arc;

use super::fingerprint::{Fingerprint, Fingerprinter};
use crate::engine::Finding;
use crate::manifest::Location;
use crate::model::findings::{ActionSource, Cause, Effect, RuleRef};
use crate::rules::controls;

/// A finding, with its location if it is in a file. Most fields are copied from `Finding` and
/// `Violation`, and are documented there.
pub struct Placed {
    pub rule: RuleRef,
    pub effect: Effect,
    pub action_source: ActionSource,
    /// Empty for the whole object.
    pub field: Arc<str>,
    pub message: Box<str>,
    pub fix: Arc<str>,
    pub excerpt: Option<Box<[String; 2]>>,
    pub image: Option<Arc<str>>,
    pub value: Option<Arc<str>>,
    pub cause: Option<Box<Cause>>,
    pub policy: Option<Arc<str>>,
    pub contact: Option<Arc<str>>,
    pub is_binding: bool,
    pub is_error: bool,
    pub is_read_only: bool,
    pub is_apart_from_pods: bool,
    pub location: Option<Location>,
    pub fingerprint: Fingerprint,
    pub input_digest: Option<Fingerprint>,
    /// Whether the baseline has this finding.
    pub is_known: bool,
    /// The further builds that have the same finding, and under which it is not listed.
    pub also_in: Vec<String>,
}

impl Placed {
    /// Whether the finding only says that a registry could not be asked.
    pub fn is_failure_of_registry(&self) -> bool {
        self.is_error && matches!(self.rule, RuleRef::BuiltIn(_))
    }

    /// Converts a finding for a report: computes its fingerprint, and shares its repeated texts.
    pub fn new(
        finding: Finding,
        location: Option<Location>,
        prints: &Fingerprinter,
        texts: &mut SharedTexts,
    ) -> Self {
        let violation = finding.violation;
        Self {
            fingerprint: prints.take(&violation),
            input_digest: prints.input_digest(&violation),
            is_binding: violation.is_binding(),
            rule: violation.rule,
            effect: finding.effect,
            action_source: violation.action_source,
            field: texts.share(&violation.path.to_string()),
            message: violation.message.into(),
            fix: texts.share(&violation.fix),
            excerpt: violation.excerpt,
            image: violation.image.map(|it| texts.share(&it)),
            value: violation.value.map(|it| texts.share(&it)),
            cause: violation.cause.map(Box::new),
            policy: finding.policy,
            contact: finding.contact,
            is_error: violation.is_error,
            is_read_only: violation.is_read_only,
            is_apart_from_pods: finding.circumstances.is_apart_from_pods,
            location,
            is_known: false,
            also_in: Vec::new(),
        }
    }

    /// Whether it is one of the DNS settings that nearly every pod is given.
    pub fn is_dns_patch(&self) -> bool {
        self.effect == Effect::Patch && self.rule.family() == "dns"
    }

    /// The ids of the compliance controls that this finding violates.
    pub fn controls(&self) -> Vec<&'static str> {
        controls::broken_by(&self.rule, self.value.as_deref())
    }
}

/// One copy of each text that many findings repeat.
#[derive(Default)]
pub struct SharedTexts(HashSet<Arc<str>>);

impl SharedTexts {
    fn share(&mut self, text: &str) -> Arc<str> {
        if let Some(shared) = self.0.get(text) {
            return shared.clone();
        }
        let shared = Arc::<str>::from(text);
        self.0.insert(shared.clone());
        shared
    }
}
