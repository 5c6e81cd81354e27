//! The writes that a Rule needs to be sent, beyond those of the chart's fixed entries.

use crate::model::kind::{Kind, OWN_GROUP};
use crate::model::kind_name::KindName;
use crate::policy::custom::{CONNECTIONS, Constraints, Operation, ResourceRule};
use crate::rules::terms::Write;

pub struct Named {
    pub kind: KindName,
    pub version: Option<String>,
    pub write: Write,
}

pub fn named_by(constraints: &Constraints) -> Vec<Named> {
    let mut named = Vec::new();
    for rule in &constraints.rules {
        let groups = rule.api_groups.iter().filter(|group| *group != OWN_GROUP);
        let resources = groups.flat_map(|group| rule.split_resources().map(move |it| (group, it)));
        for (group, (plural, subresource)) in resources {
            for kind in KindName::of_resource(group, plural) {
                add_kind(&mut named, rule, &kind, subresource);
            }
        }
    }
    named
}

fn add_kind(named: &mut Vec<Named>, rule: &ResourceRule, kind: &KindName, subresource: &str) {
    let writes = match kind.built_in() {
        Some(Kind::Pod) => writes_of_pods(rule, subresource),
        _ if ["", "*"].contains(&subresource) => Vec::from_iter(write_of_objects(rule)),
        _ => Vec::new(),
    };
    // The API server converts an object to the version that its entry names.
    let is_usual = |version: &&String| {
        *version == "*" || kind.built_in().is_some_and(|it| it.version() == *version)
    };
    let version = match rule.api_versions.iter().any(|it| is_usual(&it)) {
        true => None,
        false => rule.api_versions.first(),
    };
    named.extend(writes.into_iter().map(|write| Named {
        kind: kind.clone(),
        version: version.cloned(),
        write,
    }));
}

fn write_of_objects(rule: &ResourceRule) -> Option<Write> {
    match [Operation::Create, Operation::Update].map(|it| rule.has_operation(it)) {
        [true, true] => Some(Write::Any),
        [true, false] => Some(Write::Create),
        [false, true] => Some(Write::Update),
        [false, false] => None,
    }
}

/// New pods, their debug containers and their new images are always sent.
fn writes_of_pods(rule: &ResourceRule, subresource: &str) -> Vec<Write> {
    let updates = [("", Write::Update), ("resize", Write::Resize)];
    let updates = updates
        .into_iter()
        .filter(|_| rule.has_operation(Operation::Update));
    let connections = CONNECTIONS.map(|name| (name, Write::Connection(name)));
    let connections = connections
        .into_iter()
        .filter(|_| rule.has_operation(Operation::Connect));
    let all = updates.chain(connections);
    let meant = all.filter(|(own, _)| subresource == *own || subresource == "*");
    meant.map(|(_, write)| write).collect()
}

/// A repair of Plimsoll may take these kinds, and a running pod can always be relabelled.
pub fn may_fail_closed(kind: &KindName, write: Write) -> bool {
    const FOR_REPAIRS: [&str; 3] = [
        "ClusterRole",
        "ClusterRoleBinding",
        "CustomResourceDefinition",
    ];
    let is_relabelling = kind.built_in() == Some(&Kind::Pod) && write == Write::Update;
    let is_for_repairs = kind.is_of_kubernetes() && FOR_REPAIRS.contains(&&*kind.kind);
    !is_relabelling && !is_for_repairs
}
