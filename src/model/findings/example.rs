//! The examples of the rule reference.

/// A manifest that draws the rule's finding and one that does not. They differ only in their last
/// lines.
#[derive(Debug, Default)]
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

    /// The frame, completed by `bad` or `good`.
    pub fn manifest(&self, ending: &str) -> String {
        let indentation = self.frame.rsplit('\n').next().unwrap_or_default();
        let ending = ending.trim_end().replace('\n', &format!("\n{indentation}"));
        format!("{}{ending}\n", self.frame)
    }

    /// The file to pass as `--policy`.
    pub fn configuration(&self) -> Option<String> {
        let mut documents = Vec::new();
        if !self.policy.is_empty() {
            let head = "apiVersion: plimsoll.dev/v1\nkind: Policy\nmetadata: {name: example}";
            let spec = self.policy.replace('\n', "\n  ");
            documents.push(format!("{head}\nspec:\n  {spec}\n"));
        }
        if !self.given.is_empty() {
            documents.push(format!("{}\n", self.given.trim_end()));
        }
        (!documents.is_empty()).then(|| documents.join("---\n"))
    }
}
