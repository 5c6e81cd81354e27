//! One of Kyverno's documents, and what has become of it.

use std::collections::BTreeSet;

use serde_json::Value;
use wildmatch::WildMatch;

use super::shape;
use crate::manifest::Document;
use crate::migrate::conversion::{Conversion, Draft, Origin, has_part, title_of};
use crate::migrate::formula::{Formula, REQUEST_NAMESPACE};
use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::words::one_line;

/// A policy, an exception or a test.
pub struct Source<'a> {
    pub document: &'a Document,
    pub whole: Value,
    /// The namespace that a policy is confined to.
    pub home: Option<&'a str>,
}

/// A policy or a rule that has been converted.
pub struct Converted {
    /// The policy's name. For a namespaced policy, it is `namespace/name`.
    pub policy: String,
    /// `None` for a policy that has no rules.
    pub rule: Option<String>,
    /// The id or the family of the rules that do its job now.
    pub id: String,
    /// The JSON of the original.
    pub text: String,
    pub is_mutation: bool,
    /// The workload kinds to which a rule for pods is extended.
    pub controllers: Vec<&'static Kind>,
    /// What signers do in its place, if it verifies images.
    pub verified: Option<Verified>,
}

/// What an Exception needs to excuse an object from the signers of one rule.
pub struct Verified {
    pub rules: BTreeSet<&'static str>,
    pub images: BTreeSet<String>,
    /// Whether that Exception could also excuse it from the signers of another rule.
    pub is_shared: bool,
}

impl<'a> Source<'a> {
    /// `namespace` is for a namespaced policy that does not name one.
    pub fn new(document: &'a Document, namespace: &'a str) -> Self {
        let kind = document.kind.name();
        let is_namespaced = kind == "Policy" || kind.starts_with("Namespaced");
        let home = is_namespaced.then(|| document.metadata("namespace").unwrap_or(namespace));
        Self {
            document,
            whole: document.to_value(),
            home,
        }
    }

    /// The kind, without any `Namespaced` before it.
    pub fn kind(&self) -> &str {
        self.document.kind.name().trim_start_matches("Namespaced")
    }

    /// Whether the document belongs to the API group of the policies that are written in CEL.
    pub fn is_of_cel(&self) -> bool {
        self.document.kind.group() == "policies.kyverno.io"
    }

    /// The document's `spec`.
    pub fn spec(&self) -> &Value {
        &self.whole["spec"]
    }

    /// The document's name, after its namespace if it is confined to one.
    pub fn full_name(&self) -> String {
        let home = self.home.map(|it| format!("{it}/"));
        home.unwrap_or_default() + self.document.name()
    }

    /// A part of this document. `part` is the start of its title.
    pub fn origin(&self, place: Path, part: Option<String>) -> Origin<'a> {
        let title = part.unwrap_or_default() + &title_of(self.document);
        Origin {
            document: self.document,
            place,
            title,
        }
    }

    /// Whether the `spec` has a shape. If not, the conversion is told why.
    pub fn has_shape(&self, name: &str, conversion: &mut Conversion) -> bool {
        let refuse = |error: crate::model::json::FieldError| {
            conversion.add(
                &self.origin(error.path.clone(), None),
                Err(error.to_string()),
            )
        };
        shape::check(self.spec(), name).map_err(refuse).is_ok()
    }

    /// Whether the policy has `failurePolicy: Ignore`.
    pub fn ignores_errors(&self) -> bool {
        let holders = [self.spec(), &self.spec()["webhookConfiguration"]];
        holders.iter().any(|it| it["failurePolicy"] == "Ignore")
    }

    /// A draft with what every Rule takes from its policy.
    pub fn draft(&self, name: String) -> Draft {
        let description = &self.whole["metadata"]["annotations"]["policies.kyverno.io/description"];
        let mut draft = Draft {
            name,
            description: description.as_str().map(one_line),
            ignores_errors: self.ignores_errors(),
            comments: Vec::from_iter(super::library::advice(self.document.name())),
            ..Draft::default()
        };
        if let Some(home) = self.home {
            draft.require("namespace", Formula::is_one_of(REQUEST_NAMESPACE, [home]));
        }
        draft
    }
}

impl Converted {
    /// `None` if nothing does the job of the original.
    pub fn new(
        source: &Source,
        rule: Option<&str>,
        original: &Value,
        id: Option<String>,
    ) -> Option<Self> {
        Some(Self {
            policy: source.full_name(),
            rule: rule.map(str::to_owned),
            id: id?,
            text: original.to_string(),
            is_mutation: has_part(original, "mutate") || original["mutations"].is_array(),
            controllers: Vec::new(),
            verified: None,
        })
    }

    /// The kinds for which one of some names means this rule, or a rule that is generated from it.
    /// `None` for a rule that is not extended to workloads.
    pub fn kinds_named(&self, names: &[&str]) -> Option<Vec<&'static str>> {
        let own = self
            .rule
            .as_deref()
            .filter(|_| !self.controllers.is_empty())?;
        let is_named = |kind: &&Kind| {
            let prefix = match kind {
                Kind::Pod => "",
                Kind::CronJob => "autogen-cronjob-",
                _ => "autogen-",
            };
            let generated = format!("{prefix}{own}");
            let generated = &generated[..generated.floor_char_boundary(63)];
            names.iter().any(|it| WildMatch::new(it).matches(generated))
        };
        let all = [&Kind::Pod]
            .into_iter()
            .chain(self.controllers.iter().copied());
        Some(all.filter(is_named).map(Kind::name).collect())
    }

    /// Whether an exception or a test means this rule by a name, which may be that of a generated
    /// rule, and may have wildcards.
    pub fn is_named(&self, rule: &str) -> bool {
        let written = rule
            .trim_start_matches("autogen-cronjob-")
            .trim_start_matches("autogen-");
        self.rule
            .as_ref()
            .is_none_or(|own| WildMatch::new(written).matches(own))
    }
}
