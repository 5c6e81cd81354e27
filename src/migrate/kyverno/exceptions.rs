//! Converts a PolicyException for ClusterPolicies and Policies to Exceptions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::block::Block;
use super::source::{Converted, Source};
use super::workloads::CONTROLLERS;
use super::{actions, kinds, pod_security, requester};
use crate::migrate::conversion::{Conversion, Origin, is_empty, items, texts};
use crate::model::apis;
use crate::model::kind::Kind;

/// The ids of the rules that an exception names, by the objects for which it names them.
type Rules<'a> = BTreeMap<Reach<'a>, BTreeSet<&'a str>>;

/// The objects that a rule's name stands for. `None` stands for every kind, or for every image.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reach<'a> {
    kinds: Option<Vec<&'static str>>,
    images: Option<&'a BTreeSet<String>>,
}

/// Adds an Exception for each filter of a PolicyException.
pub fn convert(source: &Source, converted: &[Converted], conversion: &mut Conversion) {
    if !source.has_shape("PolicyException", conversion) {
        return;
    }
    let (spec, name) = (source.spec(), source.document.name());
    let all = match rules(spec, converted).and_then(|rules| narrowed(&rules, &criteria(spec)?)) {
        Ok(all) => all,
        Err(reason) => return conversion.refuse(source.document, &reason),
    };
    let origin = Origin::of(source.document);
    let is_workload = |kind: &&str| CONTROLLERS.iter().any(|it| it.name() == *kind);
    if all
        .iter()
        .any(|(it, _)| it["selector"].is_object() && texts(&it["kinds"]).iter().any(is_workload))
    {
        conversion.differ(
            &origin,
            "for a workload, its selector reads the labels of the pod template",
        );
    }
    for (mut criteria, mut ids) in all {
        if !is_empty(&spec["podSecurity"]) && ids.remove("pss") {
            pod_security::add_exceptions(
                &spec["podSecurity"],
                &criteria,
                name,
                &origin,
                conversion,
            );
        }
        if !ids.is_empty() {
            criteria["rules"] = json!(ids);
            criteria["reason"] = format!("From {}.", origin.title).into();
            conversion.add_object(&origin, &Kind::Exception, name, criteria);
        }
    }
}

fn rules<'a>(spec: &Value, converted: &'a [Converted]) -> Result<Rules<'a>, String> {
    let mut rules = Rules::new();
    for exception in items(&spec["exceptions"]) {
        let (policy, names) = (&exception["policyName"], texts(&exception["ruleNames"]));
        let own = Vec::from_iter(
            converted
                .iter()
                .filter(|it| *policy == it.policy && it.rule.is_some()),
        );
        if let Some(rule) = names
            .iter()
            .find(|name| !own.iter().any(|it| it.is_named(name)))
        {
            return Err(format!(
                "rule {rule:?} of {policy} is not among those that are converted; pass that \
                    policy too"
            ));
        }
        for rule in own {
            let kinds = rule.kinds_named(&names);
            let mut plain = names.iter().filter(|it| !it.starts_with("autogen-"));
            if kinds.is_some() || plain.any(|it| rule.is_named(it)) {
                let images = rule.verified.as_ref().map(|it| &it.images);
                let ids = rules.entry(Reach { kinds, images }).or_default();
                match &rule.verified {
                    Some(verified) if verified.is_shared => {
                        return Err(format!(
                            "an Exception for the images of {policy} could also excuse them from \
                             the signers of another rule; write one if that is meant"
                        ));
                    }
                    Some(verified) => ids.extend(&verified.rules),
                    None => ids.extend([&*rule.id]),
                }
            }
        }
    }
    Ok(rules)
}

/// Each set of criteria with each set of rules, for the kinds that both of them mean.
fn narrowed<'a>(
    rules: &Rules<'a>,
    criteria: &[Value],
) -> Result<Vec<(Value, BTreeSet<&'a str>)>, String> {
    let mut all = Vec::new();
    for (Reach { kinds, images }, ids) in rules {
        for mut own in criteria.iter().cloned() {
            if let Some(images) = images {
                own["images"] = json!(images);
            }
            if let Some(kinds) = kinds {
                let listed = texts(&own["kinds"]);
                own["kinds"] = kinds
                    .iter()
                    .copied()
                    .filter(|it| listed.is_empty() || listed.contains(it))
                    .collect();
            }
            all.extend((own["kinds"] != json!([])).then(|| (own, ids.clone())));
        }
    }
    Some(all)
        .filter(|it| !it.is_empty())
        .ok_or("it excuses nothing, since none of its ruleNames is for one of its kinds".to_owned())
}

fn criteria(spec: &Value) -> Result<Vec<Value>, String> {
    let refusal = |what: &str| {
        format!(
            "an Exception cannot have {what}; add that to the exclude of the policy's rule, \
                and convert it again"
        )
    };
    let block = Block::of(&spec["match"]);
    if !is_empty(&spec["conditions"]) {
        return Err(
            "an Exception cannot have conditions; add them to the preconditions of the \
            policy's rule, and convert it again"
                .into(),
        );
    }
    if block.needs_all && block.filters.len() > 1 {
        return Err(refusal("several filters under all"));
    }
    let mut all = Vec::new();
    for filter in block.filters {
        let resources = &filter["resources"];
        let fields = [
            ("annotations", resources),
            ("roles", filter),
            ("clusterRoles", filter),
        ];
        if let Some((name, _)) = fields
            .iter()
            .find(|(name, holder)| !is_empty(&holder[name]))
        {
            return Err(refusal(name));
        }
        let mut shared = json!({});
        let kinds = Vec::from_iter(kinds::of(resources)?.iter().map(|it| it.kinds.kind));
        let names = [
            texts(&resources["names"]),
            Vec::from_iter(resources["name"].as_str()),
        ]
        .concat();
        for (field, listed) in [("kinds", &kinds), ("names", &names)] {
            if !listed.is_empty() && !listed.contains(&"*") {
                shared[field] = json!(listed);
            }
        }
        if resources["selector"].is_object() {
            shared["selector"] = resources["selector"].clone();
        }
        for place in places(resources, &kinds).ok_or(refusal("a wildcard in a namespace"))? {
            for requesters in requesters(filter) {
                let mut criteria = place.clone();
                [&shared, &requesters]
                    .into_iter()
                    .for_each(|it| json_patch::merge(&mut criteria, it));
                all.push(criteria);
            }
        }
    }
    Ok(all)
}

/// An Exception is either for some namespaces or for cluster-scoped objects.
fn places(resources: &Value, kinds: &[&str]) -> Option<Vec<Value>> {
    let (names, selector) = (
        texts(&resources["namespaces"]),
        actions::namespace_selector(resources)?,
    );
    let has = |is_cluster_scoped: bool| {
        kinds
            .iter()
            .any(|kind| apis::is_cluster_scoped(kind) == is_cluster_scoped)
    };
    let namespaced = match names.is_empty()
        || names.contains(&"*")
        || resources["namespaceSelector"].is_object()
    {
        true => json!({"namespaceSelector": selector}),
        false => json!({"namespaces": names}),
    };
    let of_cluster = (has(true) && selector == json!({})).then(|| json!({"cluster": true}));
    Some(
        of_cluster
            .clone()
            .into_iter()
            .chain((has(false) || of_cluster.is_none()).then_some(namespaced))
            .collect(),
    )
}

/// All criteria of an Exception must hold, so users and groups each get their own.
fn requesters(filter: &Value) -> Vec<Value> {
    let subjects = items(&filter["subjects"]);
    let users = Vec::from_iter(
        subjects
            .iter()
            .filter_map(requester::user_name)
            .map(Value::from),
    );
    let groups = Vec::from_iter(
        subjects
            .iter()
            .filter(|it| it["kind"] == "Group")
            .map(|it| it["name"].clone()),
    );
    let given = [("users", users), ("groups", groups)]
        .into_iter()
        .filter(|it| !it.1.is_empty());
    let all = given.map(|(field, names)| json!({field: names}));
    all.chain(subjects.is_empty().then(|| json!({}))).collect()
}
