//! What a rule is, apart from its logic.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::action::{Action, Effect};
use super::example::Example;
use crate::model::views::Metadata;

/// A rule's entry in the reference. One that is made at run time owns its text.
#[derive(Debug)]
pub struct Rule<Text = &'static str> {
    /// `family/name`. Public, so it never changes.
    pub id: Text,
    pub built_in: Action,
    pub nature: Nature,
    pub summary: Text,
    pub why: Text,
    pub example: Example,
}

impl Rule {
    /// Whether an object lists this rule among those that changed it.
    pub fn has_patched(&self, metadata: &Metadata) -> bool {
        metadata.patched_by().any(|id| id == self.id)
    }
}

/// Whether a rule judges or fills in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nature {
    Check,
    /// A check whose findings an Exception's `values` can tell apart.
    CheckValues,
    /// The same, where the values are few and fixed. An Exception that names none of them, and
    /// lists the rule by its id, excuses all.
    CheckAmong(&'static [&'static str]),
    /// A check that a family's entry in `rules` can only soften, so that a Policy which is older
    /// than the rule never comes to deny by it.
    CheckOnRequest,
    Patch,
}

/// A cheap handle on a rule. A finding holds one, and so may outlive the configuration that made
/// its rule.
#[derive(Clone, Debug)]
pub enum RuleRef {
    BuiltIn(&'static Rule),
    Loaded(Arc<Rule<String>>),
}

impl RuleRef {
    pub fn id(&self) -> &str {
        match self {
            RuleRef::BuiltIn(rule) => rule.id,
            RuleRef::Loaded(rule) => &rule.id,
        }
    }

    pub fn built_in(&self) -> Action {
        match self {
            RuleRef::BuiltIn(rule) => rule.built_in,
            RuleRef::Loaded(rule) => rule.built_in,
        }
    }

    pub fn nature(&self) -> Nature {
        match self {
            RuleRef::BuiltIn(rule) => rule.nature,
            RuleRef::Loaded(rule) => rule.nature,
        }
    }

    pub fn summary(&self) -> &str {
        match self {
            RuleRef::BuiltIn(rule) => rule.summary,
            RuleRef::Loaded(rule) => &rule.summary,
        }
    }

    pub fn why(&self) -> &str {
        match self {
            RuleRef::BuiltIn(rule) => rule.why,
            RuleRef::Loaded(rule) => &rule.why,
        }
    }

    pub fn example(&self) -> &Example {
        match self {
            RuleRef::BuiltIn(rule) => &rule.example,
            RuleRef::Loaded(rule) => &rule.example,
        }
    }

    /// What its findings can do.
    pub fn effects(&self) -> [Effect; 3] {
        match self.nature() {
            Nature::Patch => [Effect::Patch, Effect::Warn, Effect::Audit],
            _ => [Effect::Deny, Effect::Warn, Effect::Audit],
        }
    }

    /// The part of its id before the slash.
    pub fn family(&self) -> &str {
        self.id().split('/').next().unwrap_or_default()
    }

    /// Whether a name that a user wrote is this rule's id or family.
    pub fn answers_to(&self, name: &str) -> bool {
        self.id() == name || self.family() == name
    }
}

impl From<&'static Rule> for RuleRef {
    fn from(rule: &'static Rule) -> Self {
        RuleRef::BuiltIn(rule)
    }
}

impl From<Rule<String>> for RuleRef {
    fn from(rule: Rule<String>) -> Self {
        RuleRef::Loaded(Arc::new(rule))
    }
}

impl From<&RuleRef> for RuleRef {
    fn from(rule: &RuleRef) -> Self {
        rule.clone()
    }
}

impl PartialEq for RuleRef {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for RuleRef {}

impl PartialEq<Rule> for RuleRef {
    fn eq(&self, other: &Rule) -> bool {
        self.id() == other.id
    }
}

impl Hash for RuleRef {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id().hash(hasher);
    }
}

impl fmt::Display for RuleRef {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.id())
    }
}
