//! Collects the Rules that a migration produces, and what it could not convert.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::formula::Formula;
use crate::manifest::{Document, InputError, emit};
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::model::labels::Selector;
use crate::model::words::clip;
use crate::policy::custom::CUSTOM_FAMILY;
use crate::policy::{API_VERSION, Config, Resource, compile_selector};
use crate::rules::requirements::WebhookRequirements;
use crate::rules::table::CATALOG;

/// The result of converting Gatekeeper's or Kyverno's policies.
#[derive(Default)]
pub struct Conversion {
    pub yaml: String,
    /// What was left out, or was not converted exactly.
    pub losses: Vec<InputError>,
    /// What the user should verify.
    pub warnings: Vec<InputError>,
    /// The kind and name of each object in `yaml`.
    names: BTreeSet<(String, String)>,
    /// By the place of each document, what has become of its parts.
    fates: BTreeMap<String, Fate>,
}

#[derive(Default)]
struct Fate {
    has_output: bool,
    has_loss: bool,
}

/// The policy, or the part of one, from which something is converted.
pub(super) struct Origin<'a> {
    pub document: &'a Document,
    pub place: Path,
    /// How messages name it.
    pub title: String,
}

/// A Rule that is being built from another product's policy.
#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    pub description: Option<String>,
    pub action: &'static str,
    pub ignores_errors: bool,
    pub constraints: Value,
    /// The group and the plural of each resource that it matches, but in which it can find nothing
    /// in a cluster. It makes no difference whether the webhook receives those.
    pub idle_resources: Vec<(String, String)>,
    pub conditions: Vec<Value>,
    /// The kinds of workload whose pod templates the Rule must also check.
    pub controllers: Vec<&'static Kind>,
    /// Whether a Rule for pods is to check the pods that workloads would make.
    pub checks_made_pods: bool,
    pub params: Value,
    pub lookups: Map<String, Value>,
    pub variables: Vec<Value>,
    pub mutations: Vec<Value>,
    pub validations: Vec<Value>,
    pub rego: Value,
    pub comments: Vec<String>,
    /// How the Rule behaves differently from the original policy.
    pub differences: Vec<String>,
    pub doubts: Vec<String>,
}

impl Draft {
    /// Adds a match condition, unless the condition is always true.
    pub fn require(&mut self, name: &str, condition: Formula) {
        if condition != Formula::Known(true) {
            self.conditions
                .push(json!({"name": name, "expression": condition.to_string()}));
        }
    }

    /// The `spec` of the Rule.
    pub fn spec(&self) -> Value {
        let names_pods = |rule: &Value| texts(&rule["resources"]).contains(&"pods");
        let is_for_pods = items(&self.constraints["resourceRules"])
            .iter()
            .any(names_pods);
        let checks_workloads = self.checks_made_pods || !self.controllers.is_empty();
        let mut spec = json!({
            "description": self.description,
            "action": self.action,
            "matchConstraints": self.constraints,
            "matchConditions": self.conditions,
            "workloads": (is_for_pods && !checks_workloads).then_some(false),
            "failurePolicy": self.ignores_errors.then_some("Ignore"),
            "params": self.params,
            "lookups": (!self.lookups.is_empty()).then_some(&self.lookups),
            "variables": self.variables,
            "mutations": self.mutations,
            "validations": self.validations,
            "rego": self.rego,
        });
        if let Some(fields) = spec.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && *value != json!([]));
        }
        spec
    }

    /// `None` if the Rule would then match nothing.
    fn without_idle_resources(&self, mut spec: Value) -> Option<Value> {
        let is_idle = |rule: &Value| {
            let is_it = |(group, plural): &(String, String)| {
                rule["apiGroups"] == json!([group]) && rule["resources"] == json!([plural])
            };
            self.idle_resources.iter().any(is_it)
        };
        let rules = spec["matchConstraints"]["resourceRules"].as_array_mut()?;
        rules.retain(|it| !is_idle(it));
        (!rules.is_empty()).then_some(spec)
    }
}

impl Conversion {
    /// Adds a drafted Rule and returns its id, or records why there is none.
    pub(super) fn add(&mut self, origin: &Origin, draft: Result<Draft, String>) -> Option<String> {
        let finished = draft.and_then(|draft| self.finish(origin, draft));
        let refuse = |reason| self.lose(origin, &format!("is not converted: {reason}"));
        finished.map_err(refuse).ok()
    }

    /// Adds a Policy or an Exception, and returns whether Plimsoll could load it.
    pub(super) fn add_object(
        &mut self,
        origin: &Origin,
        kind: &Kind,
        name: &str,
        spec: Value,
    ) -> bool {
        if let Err(error) = load(kind, &self.free_name(kind, name), &spec) {
            self.lose(origin, &format!("is not converted: {error}"));
            return false;
        }
        self.count(origin.document);
        self.write(kind, name, spec, &[format!("From {}.", origin.title)]);
        true
    }

    /// Appends an object to the YAML, and returns the name that it gets.
    pub(super) fn write(
        &mut self,
        kind: &Kind,
        name: &str,
        spec: Value,
        comments: &[String],
    ) -> String {
        let name = self.free_name(kind, name);
        self.yaml += &emit::document(comments, &object(kind, &name, &spec));
        self.names.insert((kind.to_string(), name.clone()));
        name
    }

    /// Records that a whole document is not converted, and why.
    pub(super) fn refuse(&mut self, document: &Document, reason: &str) {
        self.add(&Origin::of(document), Err(reason.to_owned()));
    }

    /// Records how the result differs from its origin.
    pub(super) fn differ(&mut self, origin: &Origin, difference: &str) {
        self.lose(origin, &format!("is not converted exactly: {difference}"));
    }

    /// Records what the user should verify.
    pub(super) fn doubt(&mut self, origin: &Origin, doubt: &str) {
        self.warnings.push(origin.remark(doubt));
    }

    /// Records that something has been made of a document.
    pub(super) fn count(&mut self, document: &Document) {
        self.fate(document).has_output = true;
    }

    /// How many documents were converted exactly, with a difference, and not at all.
    pub fn tally(&self) -> [usize; 3] {
        let count = |wanted| {
            self.fates
                .values()
                .filter(|it| (it.has_output, it.has_loss) == wanted)
                .count()
        };
        [(true, false), (true, true), (false, true)].map(count)
    }

    fn lose(&mut self, origin: &Origin, text: &str) {
        self.fate(origin.document).has_loss = true;
        self.losses.push(origin.remark(text));
    }

    fn fate(&mut self, document: &Document) -> &mut Fate {
        let place = format!("{}:{}", document.source.name, document.root.span.start);
        self.fates.entry(place).or_default()
    }

    /// Appends the Rule to the YAML, and returns its id. Fails if Plimsoll could not load the Rule.
    fn finish(&mut self, origin: &Origin, mut draft: Draft) -> Result<String, String> {
        let spec = draft.spec();
        let name = self.free_name(&Kind::Rule, &draft.name);
        let mut loaded = Some(load(&Kind::Rule, &name, &spec)?);
        if !draft.idle_resources.is_empty() {
            let active = draft.without_idle_resources(spec.clone());
            loaded = active.map(|it| load(&Kind::Rule, &name, &it)).transpose()?;
        }
        if let Some(loaded) = &loaded {
            draft.differences.extend(loaded.warning());
            (draft.differences)
                .extend(WebhookRequirements::of(&Config::new([loaded])).shortfalls(None));
        }
        let mut seen = BTreeSet::new();
        draft.differences.retain(|it| seen.insert(it.clone()));
        draft.doubts.retain(|it| seen.insert(it.clone()));

        let mut comments = vec![format!("From {}.", origin.title)];
        comments.extend(draft.comments);
        for difference in &draft.differences {
            comments.push(format!("Not exact: {difference}."));
            self.differ(origin, difference);
        }
        self.warnings
            .extend(draft.doubts.iter().map(|it| origin.remark(it)));
        self.count(origin.document);
        Ok(format!(
            "{CUSTOM_FAMILY}/{}",
            self.write(&Kind::Rule, &draft.name, spec, &comments)
        ))
    }

    fn free_name(&self, kind: &Kind, wanted: &str) -> String {
        let lowered = clip(wanted, 200).to_lowercase();
        let words = lowered.split(|letter: char| !letter.is_ascii_alphanumeric());
        let stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut candidates = std::iter::once(stem.clone()).chain(numbered);
        candidates
            .find(|name| !self.names.contains(&(kind.to_string(), name.clone())))
            .unwrap_or_default()
    }
}

impl<'a> Origin<'a> {
    /// A whole document.
    pub fn of(document: &'a Document) -> Self {
        Self {
            document,
            place: Path::default(),
            title: title_of(document),
        }
    }

    fn remark(&self, text: &str) -> InputError {
        InputError::at(
            self.document.locate(&self.place),
            format!("{} {text}", self.title),
        )
    }
}

fn object(kind: &Kind, name: &str, spec: &Value) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": kind.name(),
        "metadata": {"name": name},
        "spec": spec,
    })
}

fn load(kind: &Kind, name: &str, spec: &Value) -> Result<Resource, String> {
    let loaded = Resource::parse(kind, &object(kind, name, spec).to_string(), &CATALOG);
    loaded.map_err(|error: FieldError| format!("the {kind} would have the fault {error}"))
}

/// Why Plimsoll could not load an object with this `spec`, if it could not.
pub(super) fn fault_of(kind: &Kind, spec: &Value) -> Option<String> {
    load(kind, "trial", spec).err()
}

/// How messages name a document, such as `ClusterPolicy "require-labels"`.
pub(super) fn title_of(document: &Document) -> String {
    format!("{} {:?}", document.kind, document.name())
}

/// The comment that names a built-in rule which does a policy's job, and its setting.
pub(super) fn counterpart(rule: &str, setting: &str) -> String {
    format!(
        "The built-in {rule} has the same purpose, and is simpler to keep. See {setting} in a \
            Policy."
    )
}

/// The items of a JSON list. Empty for any other value.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The strings in a JSON list. Empty for any other value.
pub(super) fn texts(list: &Value) -> Vec<&str> {
    items(list).iter().filter_map(Value::as_str).collect()
}

/// Fails if the map has a field outside `known`, whose meaning the conversion would lose. An empty
/// field has no meaning, and is accepted.
pub(super) fn allow_only(map: &Value, known: &[&str]) -> Result<(), String> {
    let mut fields = map.as_object().into_iter().flatten();
    match fields.find(|(name, value)| !known.contains(&name.as_str()) && !is_empty(value)) {
        Some((name, _)) => Err(format!("a Rule has nothing like {name}")),
        None => Ok(()),
    }
}

/// Whether a value is null, an empty list, or a map of such values.
pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_empty),
        _ => value.is_null() || *value == json!([]),
    }
}

/// Whether a field is a map with some entry. An export from a cluster can have empty maps.
pub(super) fn has_part(holder: &Value, name: &str) -> bool {
    holder[name].as_object().is_some_and(|it| !it.is_empty())
}

/// Compiles a label selector. The error is worded as a reason for not converting a policy.
pub(super) fn selector(written: &Value) -> Result<Selector, String> {
    compile_selector(written).map_err(|error| format!("in a selector, {}", error.cause))
}
