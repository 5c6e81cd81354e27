//! Converts a Kyverno rule's `match` and `exclude`.

use serde_json::{Value, json};

use super::block::Block;
use super::kinds::{self, Selected};
use super::source::Source;
use super::{requester, workloads};
use crate::migrate::conversion::{Draft, selector, texts};
use crate::migrate::formula::{Formula, REQUEST_NAMESPACE};
use crate::model::apis;
use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::schema::{self, Schema};

/// The requests that a rule matches.
pub struct Scope<'a> {
    /// The kinds that reach the Rule, apart from the workloads in the draft's `controllers`.
    sent: Vec<Selected<'a>>,
    operations: Vec<&'static str>,
    /// For each of `SUBJECTS`: whether it meets `match`, and whether it escapes `exclude`.
    formulas: Vec<[Formula; 2]>,
}

/// The CEL for the objects that a filter can be tried on.
const SUBJECTS: [&str; 3] = ["object", "oldObject", "it"];

impl<'a> Scope<'a> {
    /// Gives the draft its resource rules, and the workload kinds to which Kyverno would extend it.
    /// `usual` are the operations on which the rule's body has an effect.
    pub fn of(
        source: &Source,
        rule: &'a Value,
        usual: Vec<&'static str>,
        crds: &Facts,
        draft: &mut Draft,
    ) -> Result<Self, String> {
        let blocks = ["match", "exclude"].map(|it| Block::of(&rule[it]));
        let mut scope = Self {
            sent: Vec::new(),
            operations: operations(&blocks, usual),
            formulas: Vec::new(),
        };
        for written in blocks[0].filters {
            let own = kinds::of(&written["resources"])?;
            if own.is_empty() && !blocks[0].needs_all {
                return Err("a part of its match names no kinds".to_owned());
            }
            if texts(&written["resources"]["namespaces"]).contains(&"kube-system") {
                draft
                    .differences
                    .push("it never checks kube-system".to_owned());
            }
            let new: Vec<_> = own
                .into_iter()
                .filter(|it| !scope.sent.contains(it))
                .collect();
            scope.sent.extend(new);
        }
        let rules = Vec::from_iter(
            scope
                .sent
                .iter()
                .filter_map(|it| scope.resource_rule(it, crds, draft)),
        );
        if rules.is_empty() {
            return Err("it matches no request on which it has an effect".to_owned());
        }
        draft.constraints = json!({"resourceRules": rules});

        if scope.sent.iter().any(Selected::is_pod) {
            draft.controllers = workloads::of_rule(source, &blocks[1], draft)?;
        }
        if !scope.sent.iter().all(Selected::is_pod)
            && !std::mem::take(&mut draft.controllers).is_empty()
        {
            draft
                .differences
                .push("it does not check workloads; give pods a rule of their own".to_owned());
        }
        for subject in SUBJECTS {
            let [matched, excluded] = blocks
                .each_ref()
                .map(|it| scope.formula(it, subject, draft));
            scope.formulas.push([matched?, excluded?.negated()]);
        }
        Ok(scope)
    }

    /// Whether the Rule gets requests with this operation.
    pub fn has(&self, operation: &str) -> bool {
        self.operations.contains(&operation)
    }

    /// Adds the match conditions. In Kyverno an update also matches if its old object does, which
    /// `with_old_object` asks for. That would make plain validations apply to every update.
    pub fn require(&self, draft: &mut Draft, with_old_object: bool) {
        let needs_both = self.has("DELETE") || with_old_object && self.has("UPDATE");
        if needs_both && self.formulas[0] != self.formulas[1] {
            let exists = Formula::Relation("it != null".to_owned());
            let is_matched = exists.and(Formula::all(self.formulas[2].clone()));
            return draft.require(
                "match",
                Formula::for_some("[object, oldObject]", "it", is_matched),
            );
        }
        for (name, formula) in ["match", "exclude"].into_iter().zip(&self.formulas[0]) {
            draft.require(name, formula.clone());
        }
    }

    /// Whether the old object of an update is matched, if that can differ from the new object.
    pub fn matches_old_object(&self) -> Option<Formula> {
        let exists = Formula::Relation("oldObject != null".to_owned());
        let can_differ = self.has("UPDATE") && self.formulas[0] != self.formulas[1];
        can_differ.then(|| exists.and(Formula::all(self.formulas[1].clone())))
    }

    /// The schema of the objects, if they are of one of Kubernetes' own kinds.
    pub fn schema(&self) -> Option<&'static Schema> {
        let [
            Selected {
                kinds,
                subresource: "",
            },
        ] = self.sent[..]
        else {
            return None;
        };
        let is_it = |(version, kind): &(&str, &str)| {
            *kind == kinds.kind && ["*", apis::group_of(version)].contains(&kinds.group)
        };
        let (version, kind) = apis::served().find(is_it).filter(|_| !self.has("DELETE"))?;
        schema::of_kind(version, kind)
    }

    fn resource_rule(&self, selected: &Selected, crds: &Facts, draft: &mut Draft) -> Option<Value> {
        let mut operations = self.operations.clone();
        operations.retain(|it| (*it == "CONNECT") == selected.is_connection());
        let mut rule =
            (!operations.is_empty()).then(|| selected.kinds.rule(&operations, crds, draft))?;
        if !selected.subresource.is_empty() {
            rule["resources"][0] = format!(
                "{}/{}",
                rule["resources"][0].as_str()?,
                selected.subresource
            )
            .into();
        }
        Some(rule)
    }

    fn formula(&self, block: &Block, subject: &str, draft: &mut Draft) -> Result<Formula, String> {
        let each = block
            .filters
            .iter()
            .map(|it| self.filter(it, subject, draft));
        let each = each.collect::<Result<Vec<_>, _>>()?;
        Ok(if block.needs_all {
            Formula::all(each)
        } else {
            Formula::any(each)
        })
    }

    fn filter(&self, written: &Value, subject: &str, draft: &mut Draft) -> Result<Formula, String> {
        let resources = &written["resources"];
        let kinds = kinds::of(resources)?;
        let mut parts = Vec::from_iter((!kinds.is_empty()).then(|| self.is_of(&kinds, draft)));

        let name = format!(
            "{subject}.metadata.?name.orValue({subject}.metadata.?generateName.orValue(''))"
        );
        let name = if self.sent.iter().any(Selected::is_connection) {
            "request.name"
        } else {
            &name
        };
        let globs = [
            (name, texts(&resources["names"])),
            (
                name,
                Vec::from_iter(resources["name"].as_str().filter(|it| !it.is_empty())),
            ),
            (REQUEST_NAMESPACE, texts(&resources["namespaces"])),
        ];
        let given = globs.into_iter().filter(|it| !it.1.is_empty());
        parts.extend(given.map(|(value, globs)| Formula::is_like(value, globs)));
        let listed = texts(&resources["operations"]);
        if !listed.is_empty() {
            let possible = Vec::from_iter(listed.into_iter().filter(|it| self.has(it)));
            let has_all = self.operations.iter().all(|it| possible.contains(it));
            parts.push(
                Formula::Known(has_all).or(Formula::is_one_of("request.operation", possible)),
            );
        }

        let annotations = resources["annotations"].as_object().into_iter().flatten();
        parts.extend(annotations.map(|pair| has_pair(subject, "annotations", pair)));
        if !resources["selector"].is_null() {
            parts.push(is_selected(subject, &resources["selector"])?);
        }
        if !resources["namespaceSelector"].is_null() {
            let may_be_namespace = self
                .sent
                .iter()
                .any(|it| ["Namespace", "*"].contains(&it.kinds.kind));
            let is_namespace = Formula::Known(may_be_namespace)
                .and(Formula::is_one_of("request.kind.kind", ["Namespace"]));
            let is_selected = is_selected("namespaceObject", &resources["namespaceSelector"])?;
            parts.push(is_namespace.negated().and(is_selected));
        }
        parts.extend(requester::of(written, draft));
        // An empty filter matches nothing.
        Ok(Formula::Known(!parts.is_empty()).and(Formula::all(parts)))
    }

    /// In the rules that Kyverno generates, `Pod` means the workloads, and every kind means
    /// CronJob.
    fn is_of(&self, kinds: &[Selected], draft: &Draft) -> Formula {
        let is_extended = !draft.controllers.is_empty() && kinds.iter().any(Selected::is_pod);
        let has_subresources = self
            .sent
            .iter()
            .chain(kinds)
            .any(|it| !it.subresource.is_empty());
        let is_cron_job = Formula::Known(draft.controllers.contains(&&Kind::CronJob))
            .and(Formula::is_one_of("request.kind.kind", ["CronJob"]));
        let has_all = is_extended || self.sent.iter().all(|it| kinds.contains(it));
        Formula::any(
            kinds
                .iter()
                .map(|it| it.formula(has_subresources))
                .chain([Formula::Known(has_all), is_cron_job]),
        )
    }
}

/// Those of the usual operations that some filter matches, and that no filter excludes outright.
fn operations([matched, excluded]: &[Block; 2], mut usual: Vec<&'static str>) -> Vec<&'static str> {
    let has = |filter: &Value, operation: &str| {
        let listed = texts(&filter["resources"]["operations"]);
        listed.is_empty() || listed.contains(&operation)
    };
    usual.retain(|operation| match matched.needs_all {
        true => matched.filters.iter().all(|it| has(it, operation)),
        false => matched.filters.iter().any(|it| has(it, operation)),
    });
    for filter in excluded.filters.iter().filter(|_| !excluded.needs_all) {
        let listed = &filter["resources"]["operations"];
        if *filter == json!({"resources": {"operations": listed}}) {
            usual.retain(|it| !texts(listed).contains(it));
        }
    }
    usual
}

/// Kyverno allows wildcards in `matchLabels`.
fn is_selected(object: &str, written: &Value) -> Result<Formula, String> {
    let is_wild = |(key, value): &(&String, &Value)| {
        let mut parts = [key.as_str(), value.as_str().unwrap_or_default()].into_iter();
        parts.any(|it| it.contains(['*', '?']))
    };
    let mut plain = written.clone();
    if let Some(Value::Object(labels)) = plain.get_mut("matchLabels") {
        labels.retain(|key, value| !is_wild(&(key, value)));
    }
    let labels = written["matchLabels"].as_object().into_iter().flatten();
    let wild = labels.filter(is_wild);
    let has_wild = Formula::all(wild.map(|pair| has_pair(object, "labels", pair)));
    Ok(Formula::is_selected(object, &selector(&plain)?).and(has_wild))
}

/// Whether an object has a label or an annotation whose key and value match these globs.
fn has_pair(object: &str, map: &str, (key, value): (&String, &Value)) -> Formula {
    let has_value = Formula::is_like(&format!("{object}.metadata.{map}[key]"), value.as_str());
    let is_it = Formula::is_like("key", [&**key]).and(has_value);
    let pairs = format!("{object}.?metadata.?{map}.orValue({{}})");
    Formula::for_some(&pairs, "key", is_it)
}
