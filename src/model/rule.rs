//! What a rule is, apart from its logic.

use std::fmt;

/// What a Policy makes of a rule. Ordered from weakest to strongest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, schemars::JsonSchema,
)]
pub enum Action {
    Skip,
    Audit,
    Warn,
    Enforce,
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Debug)]
pub struct Rule {
    /// `family/name`. Public, so it never changes.
    pub id: &'static str,
    pub built_in: Action,
    pub nature: Nature,
    pub summary: &'static str,
    pub why: &'static str,
    pub example: Example,
}

#[derive(Debug, PartialEq)]
pub enum Nature {
    Check,
    /// A check whose findings an Exception's `values` can tell apart.
    CheckValues,
    Patch,
}

impl Rule {
    pub fn family(&self) -> &'static str {
        self.id
            .split_once('/')
            .map_or(self.id, |(family, _)| family)
    }

    /// Whether `name` is this rule's id or family.
    pub fn answers_to(&self, name: &str) -> bool {
        self.id == name || self.family() == name
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A manifest that draws the rule's finding and one that does not. They differ only in their last lines.
#[derive(Debug)]
pub struct Example {
    /// The `spec` of a Policy that the example needs, or nothing.
    pub policy: &'static str,
    /// Whole objects to load beside that Policy, or nothing.
    pub given: &'static str,
    /// The start of both manifests, up to the indentation of the lines that differ.
    pub frame: &'static str,
    pub bad: &'static str,
    pub good: &'static str,
}

impl Example {
    pub const fn new(frame: &'static str, bad: &'static str, good: &'static str) -> Self {
        Self {
            policy: "",
            given: "",
            frame,
            bad,
            good,
        }
    }

    pub const fn policy(self, policy: &'static str) -> Self {
        Self { policy, ..self }
    }

    pub const fn given(self, given: &'static str) -> Self {
        Self { given, ..self }
    }

    pub fn manifest(&self, ending: &str) -> String {
        let indentation = self.frame.rsplit('\n').next().unwrap_or_default();
        format!(
            "{}{}\n",
            self.frame,
            ending.replace('\n', &format!("\n{indentation}"))
        )
    }

    /// The file to pass as `--policy`.
    pub fn configuration(&self) -> Option<String> {
        let head =
            "apiVersion: plimsoll.dev/v1\nkind: Policy\nmetadata: {name: example}\nspec:\n  ";
        let policy = (!self.policy.is_empty())
            .then(|| format!("{head}{}\n", self.policy.replace('\n', "\n  ")));
        let given = (!self.given.is_empty()).then(|| format!("{}\n", self.given));
        policy
            .into_iter()
            .chain(given)
            .reduce(|policy, given| format!("{policy}---\n{given}"))
    }
}
