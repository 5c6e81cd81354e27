//! The writes that the webhook must receive for a Rule, beyond what the chart's fixed webhooks
//! receive.

use super::presentation;
use crate::model::kind::{Kind, OWN_GROUP};
use crate::model::kind_name::KindName;
use crate::policy::custom::{
    AdmissionAttributes, CONNECTIONS, Constraints, CustomRule, Operation, ResourceRule,
};
use crate::rules::activation::MatchedOperation;

/// The group and name of each kind that Kubernetes' controllers create from a template which a user
/// wrote. The chart's condition for the control plane lists the same kinds, apart from pods.
pub const MADE_FROM_TEMPLATES: [(&str, &str); 5] = [
    ("", "Pod"),
    ("", "PersistentVolumeClaim"),
    ("apps", "ReplicaSet"),
    ("batch", "Job"),
    ("resource.k8s.io", "ResourceClaim"),
];

const EPHEMERAL_CONTAINERS: &str = "ephemeralcontainers";

/// Whether Rules check the objects of this kind that the control plane creates.
pub fn is_made_from_templates(kind: &Kind) -> bool {
    MADE_FROM_TEMPLATES.contains(&(kind.group(), kind.name()))
}

/// One operation on one kind that a Rule matches.
#[derive(Clone)]
pub struct Named {
    pub kind: KindName,
    /// The API versions that the Rule lists, or only `*`.
    pub versions: Vec<String>,
    pub write: MatchedOperation,
}

/// The writes that a Rule's `matchConstraints` name. This includes `pods/resize` if the Rule
/// matches pods and reads their requests or limits.
pub fn needed_by(custom: &CustomRule) -> Vec<Named> {
    let mut named = named_by(&custom.constraints);
    let is_for_pods = |rule: &ResourceRule| {
        let is_write =
            rule.has_operation(Operation::Create) || rule.has_operation(Operation::Update);
        is_write && rule.has_group("") && rule.split_resources().any(|it| it == ("pods", ""))
    };
    if custom.reads_pod_resources() && custom.constraints.rules.iter().any(is_for_pods) {
        named.push(Named {
            kind: (&Kind::Pod).into(),
            versions: vec!["*".to_owned()],
            write: MatchedOperation::Subresource("resize"),
        });
    }
    named
}

/// The writes on which a Rule's mutations run, with creations and updates apart.
pub fn mutated_by(custom: &CustomRule) -> Vec<Named> {
    use MatchedOperation::{Any, Create, PodSpec, Update};
    if custom.mutations().is_empty() {
        return Vec::new();
    }
    let mut mutated = Vec::new();
    for named in named_by(&custom.constraints) {
        let writes = [Create, Update]
            .into_iter()
            .filter(|it| [*it, Any].contains(&named.write));
        mutated.extend(writes.map(|write| Named {
            write,
            ..named.clone()
        }));
    }
    let mut of_pods = |write| {
        mutated.push(Named {
            kind: (&Kind::Pod).into(),
            versions: vec!["*".to_owned()],
            write,
        });
    };
    let matches = |write: &AdmissionAttributes| custom.constraints.may_match(write);
    let mut debugging = presentation::supposed(Operation::Update, &Kind::Pod, "");
    debugging.subresource = EPHEMERAL_CONTAINERS;
    if matches(&presentation::supposed(Operation::Create, &Kind::Pod, "")) {
        [Create, PodSpec].into_iter().for_each(of_pods);
    } else if matches(&debugging) {
        of_pods(MatchedOperation::Subresource(EPHEMERAL_CONTAINERS));
    }
    mutated
}

/// The writes that some `matchConstraints` name.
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
    let mut writes = match (kind.built_in(), subresource) {
        (Some(Kind::Pod), _) => writes_of_pods(rule, subresource),
        (_, "" | "*") => Vec::from_iter(write_of_objects(rule)),
        (_, "scale") if rule.has_operation(Operation::Update) => {
            vec![MatchedOperation::Subresource("scale")]
        }
        _ => Vec::new(),
    };
    if rule.names_deletion() && ["", "*"].contains(&subresource) {
        writes.push(MatchedOperation::Delete);
    }
    // The API server refuses a webhook rule that has an empty version, or that has both `*` and
    // other versions.
    let mut versions = rule.api_versions.clone();
    let has_wildcard = versions.iter().any(|version| version == "*");
    versions.retain(|version| !version.is_empty() && (version == "*") == has_wildcard);
    versions.dedup();
    if versions.is_empty() || kind.kind.is_empty() {
        return;
    }
    named.extend(writes.into_iter().map(|write| Named {
        kind: kind.clone(),
        versions: versions.clone(),
        write,
    }));
}

fn write_of_objects(rule: &ResourceRule) -> Option<MatchedOperation> {
    match [Operation::Create, Operation::Update].map(|it| rule.has_operation(it)) {
        [true, true] => Some(MatchedOperation::Any),
        [true, false] => Some(MatchedOperation::Create),
        [false, true] => Some(MatchedOperation::Update),
        [false, false] => None,
    }
}

/// The writes of pods that a resource rule adds. New pods, new ephemeral containers and new images
/// are always sent, and so are not listed.
fn writes_of_pods(rule: &ResourceRule, subresource: &str) -> Vec<MatchedOperation> {
    let updates = [
        ("", MatchedOperation::Update),
        ("resize", MatchedOperation::Subresource("resize")),
    ];
    let updates = updates
        .into_iter()
        .filter(|_| rule.has_operation(Operation::Update));
    let connections = CONNECTIONS.map(|name| (name, MatchedOperation::Connection(name)));
    let connections = connections
        .into_iter()
        .filter(|_| rule.has_operation(Operation::Connect));
    let all = updates.chain(connections);
    let meant = all.filter(|(own, _)| subresource == *own || subresource == "*");
    meant.map(|(_, write)| write).collect()
}

/// Whether writes of a kind may be refused while Plimsoll is down. False for the kinds that may
/// have to be written to repair Plimsoll.
pub fn may_fail_closed(kind: &KindName) -> bool {
    const FOR_REPAIRS: [&str; 3] = [
        "ClusterRole",
        "ClusterRoleBinding",
        "CustomResourceDefinition",
    ];
    !(kind.is_of_kubernetes() && FOR_REPAIRS.contains(&&*kind.kind))
}
