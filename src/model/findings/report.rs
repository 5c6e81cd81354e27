//! Where a rule puts what it finds.

use serde_json::Value;

use super::rule::RuleRef;
use super::violation::Violation;
use crate::model::json::Path;

/// Collects one rule's violations. A passing object costs no path and no message.
pub struct Report<'a> {
    rule: RuleRef,
    found: &'a mut Vec<Violation>,
}

impl<'a> Report<'a> {
    pub fn new(rule: impl Into<RuleRef>, found: &'a mut Vec<Violation>) -> Self {
        Self {
            rule: rule.into(),
            found,
        }
    }

    /// Reports a fault, with its remedy.
    pub fn add(
        &mut self,
        path: Path,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> &mut Violation {
        self.found
            .push_mut(Violation::new(&self.rule, path, message, fix))
    }

    /// Reports an unset field, with the value to give it.
    pub fn fill(
        &mut self,
        path: Path,
        message: impl Into<String>,
        value: impl Into<Value>,
    ) -> &mut Violation {
        let value = value.into();
        let fix = format!("set it to {value}");
        self.add(path.clone(), message, fix).edit(path, value)
    }

    /// Reports a list that lacks an item.
    pub fn append(
        &mut self,
        list: Path,
        message: impl Into<String>,
        item: Value,
    ) -> &mut Violation {
        let fix = format!("add {item}");
        self.add(list.clone(), message, fix).edit(list.end(), item)
    }
}
