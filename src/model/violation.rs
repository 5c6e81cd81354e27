//! What rules report. Whether a violation denies, patches or warns is the engine's to decide.

use std::collections::HashSet;

use serde_json::Value;

use super::patch::Edit;
use super::path::Path;
use super::pod::Holder;
use super::rule::{Action, Rule};
use super::words::printable;

#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: &'static Rule,
    pub path: Path,
    /// Where the field holds a file, the line within it.
    pub line_in_value: Option<usize>,
    pub message: String,
    pub fix: String,
    /// The changes that cure it, for a rule that fills in defaults.
    pub edits: Vec<Edit>,
    /// The image of the container at fault. None for a fault of the whole object.
    pub image: Option<String>,
    /// The capability, host path, host port or sysctl at fault.
    pub value: Option<String>,
    /// What tells it from the rule's other violations across an update, where the path would not.
    pub identity: Option<String>,
    /// The strongest action that it may get.
    pub cap: Action,
    /// The check that a default serves. Where that is excused, the default is left out.
    pub serves: Option<&'static Rule>,
    /// The Policy setting that makes this a violation, if one does.
    pub setting: Option<&'static str>,
    /// Kubernetes refuses it too, so no setting of ours can let it through.
    pub binding: bool,
}

impl Violation {
    pub fn new(
        rule: &'static Rule,
        path: Path,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            path,
            line_in_value: None,
            message: printable(message),
            fix: printable(fix),
            edits: Vec::new(),
            image: None,
            value: None,
            identity: None,
            cap: Action::Enforce,
            serves: None,
            setting: None,
            binding: false,
        }
    }

    pub fn of<'a>(&mut self, holder: impl Into<Holder<'a>>) -> &mut Self {
        if let Holder::Container(container) = holder.into() {
            self.image = Some(container.image.to_string());
        }
        self
    }

    pub fn value(&mut self, value: impl ToString) -> &mut Self {
        self.value = Some(value.to_string());
        self
    }

    pub fn identity(&mut self, identity: impl ToString) -> &mut Self {
        self.identity = Some(identity.to_string());
        self
    }

    pub fn at_most(&mut self, cap: Action) -> &mut Self {
        self.cap = self.cap.min(cap);
        self
    }

    pub fn serving(&mut self, check: &'static Rule) -> &mut Self {
        self.serves = Some(check);
        self
    }

    pub fn under(&mut self, setting: &'static str) -> &mut Self {
        self.setting = Some(setting);
        self
    }

    pub fn edit(&mut self, path: Path, value: impl Into<Value>) -> &mut Self {
        self.edits.push(Edit {
            path,
            value: value.into(),
        });
        self
    }

    /// Lets those that were there before an update warn at most, so that an old fault never blocks a change.
    pub fn spare_existing(after: &mut [Violation], before: &[Violation]) {
        let key = |violation: &Violation| {
            (
                violation.rule.id,
                violation
                    .identity
                    .clone()
                    .unwrap_or_else(|| violation.path.to_string()),
            )
        };
        let existing: HashSet<_> = before.iter().map(key).collect();
        for violation in after
            .iter_mut()
            .filter(|violation| existing.contains(&key(violation)))
        {
            violation.at_most(Action::Warn);
        }
    }
}

/// Collects one rule's violations. A passing object costs no path and no message.
pub struct Report<'a> {
    rule: &'static Rule,
    found: &'a mut Vec<Violation>,
}

impl<'a> Report<'a> {
    pub fn new(rule: &'static Rule, found: &'a mut Vec<Violation>) -> Self {
        Self { rule, found }
    }

    pub fn add(
        &mut self,
        path: Path,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> &mut Violation {
        self.found
            .push_mut(Violation::new(self.rule, path, message, fix))
    }

    /// Reports an unset field, with the value to give it.
    pub fn fill(
        &mut self,
        path: Path,
        message: impl Into<String>,
        value: impl Into<Value>,
    ) -> &mut Violation {
        let value = value.into();
        self.add(path.clone(), message, format!("set it to {value}"))
            .edit(path, value)
    }

    /// Reports a list that lacks an item.
    pub fn append(
        &mut self,
        list: Path,
        message: impl Into<String>,
        item: Value,
    ) -> &mut Violation {
        self.add(list.clone(), message, format!("add {item}"))
            .edit(list.end(), item)
    }
}
