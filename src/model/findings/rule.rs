//! The description of a rule, apart from its logic: its id, default action and documentation.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::action::{Action, Effect};
use super::example::Example;
use crate::model::views::Metadata;

/// A rule's entry in the rule reference. A rule that is loaded at run time owns its text, as a
/// `Rule<String>`.
#[derive(Debug)]
pub struct Rule<Text = &'static str> {
    /// `family/name`. Users refer to the rule by this id, so it never changes.
    pub id: Text,
    pub built_in: Action,
    pub rule_type: RuleType,
    pub summary: Text,
    pub why: Text,
    pub example: Example,
}

impl Rule {
    /// Whether an object's `plimsoll.dev/patched` annotation lists this rule.
    pub fn has_patched(&self, metadata: &Metadata) -> bool {
        metadata.patched_by().any(|id| id == self.id)
    }
}

/// Whether a rule validates or mutates, and how Policies and Exceptions may refer to it.
#[derive(Clone, Copy, Debug)]
pub struct RuleType {
    /// Whether the rule only mutates.
    pub is_mutating: bool,
    /// Whether users wrote mutations for the rule. It can then both patch and deny.
    pub has_mutations: bool,
    pub exception_values: ExceptionValues,
    /// Whether a family's entry in a Policy's `rules` can only weaken the rule. A Policy that was
    /// written before the rule existed then never starts to deny because of it.
    pub is_raised_only_by_id: bool,
}

/// What an Exception's `values` can name of a rule's violations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExceptionValues {
    None,
    /// Any value, such as a capability or a host.
    Any,
    /// Only one of the listed values. An Exception that names none of them, and lists the rule by
    /// its id, excuses all of the rule's violations.
    OneOf(&'static [&'static str]),
}

impl RuleType {
    /// A rule that reports what is wrong.
    pub const VALIDATING: Self = Self {
        is_mutating: false,
        has_mutations: false,
        exception_values: ExceptionValues::None,
        is_raised_only_by_id: false,
    };

    /// A rule that sets defaults.
    pub const MUTATING: Self = Self {
        is_mutating: true,
        ..Self::VALIDATING
    };

    /// Records whether users wrote mutations for the rule.
    pub const fn patching_if(self, has_mutations: bool) -> Self {
        Self {
            has_mutations,
            ..self
        }
    }

    /// Lets an Exception's `values` name any value that the rule reports.
    pub const fn with_any_values(self) -> Self {
        Self {
            exception_values: ExceptionValues::Any,
            ..self
        }
    }

    /// Lets an Exception's `values` name only these values.
    pub const fn with_values(self, values: &'static [&'static str]) -> Self {
        Self {
            exception_values: ExceptionValues::OneOf(values),
            ..self
        }
    }

    /// Keeps a family's entry in a Policy's `rules` from making the rule stricter.
    pub const fn raised_only_by_id(self) -> Self {
        Self {
            is_raised_only_by_id: true,
            ..self
        }
    }
}

/// A handle on a rule that is cheap to clone. A finding holds this handle, so the finding can
/// outlive the configuration that defined the rule.
#[derive(Clone, Debug)]
pub enum RuleRef {
    BuiltIn(&'static Rule),
    Loaded(Arc<Rule<String>>),
}

impl RuleRef {
    /// The rule's id, as `family/name`.
    pub fn id(&self) -> &str {
        match self {
            RuleRef::BuiltIn(rule) => rule.id,
            RuleRef::Loaded(rule) => &rule.id,
        }
    }

    /// The rule's action where no Policy sets another.
    pub fn built_in(&self) -> Action {
        match self {
            RuleRef::BuiltIn(rule) => rule.built_in,
            RuleRef::Loaded(rule) => rule.built_in,
        }
    }

    /// Whether the rule validates or mutates, and how Policies and Exceptions may refer to it.
    pub fn rule_type(&self) -> RuleType {
        match self {
            RuleRef::BuiltIn(rule) => rule.rule_type,
            RuleRef::Loaded(rule) => rule.rule_type,
        }
    }

    /// The rule's short description in the rule reference.
    pub fn summary(&self) -> &str {
        match self {
            RuleRef::BuiltIn(rule) => rule.summary,
            RuleRef::Loaded(rule) => &rule.summary,
        }
    }

    /// The reason for the rule, as the rule reference gives it.
    pub fn why(&self) -> &str {
        match self {
            RuleRef::BuiltIn(rule) => rule.why,
            RuleRef::Loaded(rule) => &rule.why,
        }
    }

    /// The rule's example in the rule reference.
    pub fn example(&self) -> &Example {
        match self {
            RuleRef::BuiltIn(rule) => &rule.example,
            RuleRef::Loaded(rule) => &rule.example,
        }
    }

    /// The effects that the rule's findings can have, from strongest to weakest.
    pub fn effects(&self) -> Vec<Effect> {
        let RuleType {
            is_mutating,
            has_mutations,
            ..
        } = self.rule_type();
        let denies = (!is_mutating || has_mutations).then_some(Effect::Deny);
        let patches = (is_mutating || has_mutations).then_some(Effect::Patch);
        denies
            .into_iter()
            .chain(patches)
            .chain([Effect::Warn, Effect::Audit])
            .collect()
    }

    /// The part of the rule's id before the slash.
    pub fn family(&self) -> &str {
        self.id().split('/').next().unwrap_or_default()
    }

    /// Whether a name that a user wrote is this rule's id or family.
    pub fn is_named_by(&self, name: &str) -> bool {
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
