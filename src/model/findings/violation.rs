//! What a rule states about an object: what is wrong, where, and how to fix it. The engine adds the
//! `Circumstances`, and `DecisionContext::decide` says whether it denies, patches or warns.

use std::sync::Arc;

use serde_json::Value;

use super::action::Action;
use super::rule::RuleRef;
use crate::model::json::Path;
use crate::model::json::patch::Edit;
use crate::model::views::Holder;
use crate::model::words::printable;
use crate::model::work;

/// The `value` of a violation for a field that is unset. It tells such a violation from one in
/// which the field is set to something unsafe.
pub const UNSET: &str = "unset";

/// One way in which an object breaks a rule, or one default that the object lacks.
#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: RuleRef,
    pub path: Path,
    /// If the field holds a file, such as a Corefile, the number of the line within that file.
    pub line_in_value: Option<usize>,
    pub message: String,
    pub fix: String,
    /// For a problem within a text value: the line, and below it a caret that points at the
    /// problem.
    pub excerpt: Option<Box<[String; 2]>>,
    /// Whether the check gave no result, because an expression ended in an error or a registry
    /// could not be asked.
    pub is_error: bool,
    /// The edits that fix the violation, for a mutating rule.
    pub edits: Vec<Edit>,
    /// Whether the edits may change what the author wrote, as is needed to undo or to keep
    /// Plimsoll's own earlier changes.
    pub may_overwrite: bool,
    /// Whether the violation is a default that nearly every object lacks.
    pub is_routine: bool,
    /// The image of the container at fault. `None` for a violation of the whole object.
    pub image: Option<String>,
    /// The value that an Exception's `values` can name, such as the capability or host at fault.
    pub value: Option<String>,
    /// Whether the host path in `value` is only ever mounted read-only.
    pub is_read_only: bool,
    pub identity: Identity,
    /// For a failed expression, a digest of the values that it read. Set only for reports.
    pub input_digest: Option<[u8; 16]>,
    pub cause: Option<Cause>,
    pub action_source: ActionSource,
    pub warn_only: Option<WarnOnly>,
    /// Whether the violation is left out of the response if it existed before the update.
    pub is_hidden_if_old: bool,
    /// For a default, the validating rule that it serves. If an Exception excuses that rule, the
    /// default is not applied.
    pub purpose: Option<Purpose>,
    /// The Policy whose setting makes this a violation, if one does.
    pub policy: Option<Arc<str>>,
}

/// What tells a violation from the other violations of its rule, before and after an update.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    Path,
    /// A text that stays the same where the path would not, as when a list is reordered.
    Text(String),
    /// The violation is about the update itself, so it never counts as having existed before.
    New,
}

/// A problem that is reported on each of several objects in a namespace. It lets a report show the
/// problem once.
#[derive(Clone, Debug)]
pub struct Cause {
    pub name: String,
    /// Whether this object is the best place to show the problem.
    pub is_own: bool,
}

/// What decides the action for a violation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ActionSource {
    /// The action that Policies give the violation's rule.
    Rule,
    /// The action with which a Pod Security level is required.
    Level(Action),
    /// The action of the signer that an image does not satisfy.
    Signer(Action),
    /// Kubernetes would reject the object too, or the object could never work, so no setting can
    /// allow it.
    Binding,
    /// The action of the binding of a ValidatingAdmissionPolicy.
    Kubernetes(Action),
    /// The object could not be checked, so the rules that are enforced on its kind decide.
    Unchecked,
    /// Nothing is wrong, but the author gets a warning, whatever Policies say.
    Notice,
}

/// A rule's reason why one of its violations must not deny, even where the rule is enforced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WarnOnly {
    /// The violation depends on an object that could not be read, or that may still be created.
    Uncertain,
    /// The rule found that the old object had this violation or a worse one, such as a higher
    /// limit.
    Ratcheted,
    /// The same change ends an outage.
    Repairing,
    /// An operator owns the object. Database operators block drains on purpose, and denying their
    /// writes can break a failover.
    OperatorOwned,
    /// The field can no longer be changed.
    Immutable,
    /// The request scales a workload, which is never denied.
    Scaling,
}

/// How a default relates to a validating rule.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// The default helps an object to pass this rule. If an Exception excuses the rule, the default
    /// is left out, and that does not count as a use of the Exception.
    Prepares(RuleRef),
    /// This rule requires the default.
    PartOf(RuleRef),
}

impl Purpose {
    /// The validating rule that the default serves.
    pub fn check(&self) -> &RuleRef {
        match self {
            Purpose::Prepares(check) | Purpose::PartOf(check) => check,
        }
    }
}

impl Violation {
    /// A violation that follows the action of its rule. `fix` tells the user what to do.
    pub fn new(
        rule: impl Into<RuleRef>,
        path: Path,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        let message = message.into();
        work::count(work::FOR_A_VIOLATION);
        // The message is made printable, and then copied into the response and the log.
        work::count_bytes(4 * message.len());
        Self {
            rule: rule.into(),
            path,
            line_in_value: None,
            message: printable(message),
            fix: printable(fix),
            excerpt: None,
            is_error: false,
            edits: Vec::new(),
            may_overwrite: false,
            is_routine: false,
            image: None,
            is_read_only: false,
            value: None,
            identity: Identity::Path,
            input_digest: None,
            cause: None,
            action_source: ActionSource::Rule,
            warn_only: None,
            is_hidden_if_old: false,
            purpose: None,
            policy: None,
        }
    }

    /// A placeholder violation, for asking what effect a violation of this rule would have.
    pub fn supposed(rule: impl Into<RuleRef>) -> Self {
        Self::new(rule, Path::default(), "", "")
    }

    /// If `holder` is a container, attributes the violation to it, so that an Exception's `images`
    /// can match.
    pub fn of<'a>(&mut self, holder: impl Into<Holder<'a>>) -> &mut Self {
        if let Holder::Container(container) = holder.into() {
            self.image = Some(container.image.to_string());
        }
        self
    }

    /// Sets the value that an Exception's `values` can name.
    pub fn value(&mut self, value: impl ToString) -> &mut Self {
        self.value = Some(value.to_string());
        self
    }

    /// Records whether the host path at fault is only mounted read-only.
    pub fn read_only_if(&mut self, is_read_only: bool) -> &mut Self {
        self.is_read_only = is_read_only;
        self
    }

    /// Sets the text that identifies the violation across an update, in place of its path.
    pub fn identity(&mut self, identity: impl ToString) -> &mut Self {
        self.identity = Identity::Text(identity.to_string());
        self
    }

    /// What tells the violation apart from the others of its rule. `None` if it is always new.
    pub fn key_within_rule(&self) -> Option<String> {
        match &self.identity {
            Identity::Path => Some(self.path.to_string()),
            Identity::Text(text) => Some(text.clone()),
            Identity::New => None,
        }
    }

    /// Sets what decides the violation's action.
    pub fn with_action_source(&mut self, action_source: ActionSource) -> &mut Self {
        self.action_source = action_source;
        self
    }

    /// Limits the violation to a warning, for the reason `why`.
    pub fn only_warn(&mut self, why: WarnOnly) -> &mut Self {
        self.warn_only = Some(why);
        self
    }

    /// Like `only_warn`, but only if `applies` is true.
    pub fn only_warn_if(&mut self, applies: bool, why: WarnOnly) -> &mut Self {
        if applies { self.only_warn(why) } else { self }
    }

    /// Marks a default as one that helps to pass `check`.
    pub fn prepares(&mut self, check: impl Into<RuleRef>) -> &mut Self {
        self.purpose = Some(Purpose::Prepares(check.into()));
        self
    }

    /// Records the Policy whose setting is violated. `None` means a built-in setting.
    pub fn under(&mut self, policy: Option<&Arc<str>>) -> &mut Self {
        self.policy = policy.cloned();
        self
    }

    /// Adds an edit that fixes the violation.
    pub fn edit(&mut self, path: Path, value: impl Into<Value>) -> &mut Self {
        self.edits.push(Edit::set(path, value));
        self
    }

    /// Whether the violation belongs to one container, and not to the whole object.
    pub fn is_of_container(&self) -> bool {
        self.image.is_some()
    }

    /// Whether neither a Policy's `rules` nor an Exception can change the violation's action.
    pub fn is_binding(&self) -> bool {
        matches!(
            self.action_source,
            ActionSource::Binding
                | ActionSource::Kubernetes(_)
                | ActionSource::Unchecked
                | ActionSource::Notice
        )
    }

    /// The rule that the violation is about: for a default that has a `purpose`, the validating
    /// rule that it serves, and otherwise its own rule.
    pub fn check(&self) -> &RuleRef {
        self.purpose.as_ref().map_or(&self.rule, Purpose::check)
    }

    /// Whether one of `others` has the same rule and path.
    pub fn is_among(&self, others: &[Violation]) -> bool {
        others
            .iter()
            .any(|other| other.rule == self.rule && other.path == self.path)
    }
}
