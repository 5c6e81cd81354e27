use serde::Deserialize;
use serde_json::{Value, json};

use super::{CoreDnsRule, Part, Server};
use crate::model::budget::Amount;
use crate::model::patch::value_at;
use crate::model::path::Path;
use crate::model::quantity::Quantity;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/give-way",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adjusts an earlier patch that the user's own change contradicts.",
        why: "A patched field stays when a manifest is applied again. A request above a new limit, a sleep beyond a new \
              grace period or a second probe handler would make the API server refuse the user's valid change.",
        example: Example::new(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: coredns\n  namespace: kube-system\n  \
             annotations: {plimsoll.dev/patched: coredns/resources}\nspec:\n  template:\n    \
             metadata: {labels: {k8s-app: kube-dns}}\n    spec:\n      containers:\n        - name: coredns\n          \
             image: example.com/coredns:1.12.1\n          ",
            "resources: {requests: {memory: 70Mi}, limits: {memory: 64Mi}}",
            "resources: {requests: {memory: 64Mi}, limits: {memory: 64Mi}}",
        ),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let container = server.container();
    // Of two fields that contradict each other, the first that is ours takes the value beside it.
    let mut settle = |choices: Vec<(&str, Path, Value)>| {
        if let Some((_, path, value)) = choices
            .into_iter()
            .find(|(rule, path, _)| is_leftover(server, rule, path))
        {
            report.fill(path, "an earlier patch contradicts this change", value);
        }
    };

    for (name, limit) in container["resources"]["limits"]
        .as_object()
        .into_iter()
        .flatten()
    {
        let request = &container["resources"]["requests"][name];
        if Quantity::deserialize(request)
            .ok()
            .zip(Quantity::deserialize(limit).ok())
            .is_some_and(|(request, limit)| request > limit)
        {
            let path = |side| server.container_path(side).key(name.clone());
            settle(vec![
                ("resources", path("resources.requests"), limit.clone()),
                ("resources", path("resources.limits"), request.clone()),
            ]);
        }
    }
    let (sleep, grace) = (server.record.pre_stop_seconds, server.record.grace_seconds);
    if sleep > grace {
        settle(vec![
            (
                "pre-stop",
                server.container_path("lifecycle.preStop.sleep.seconds"),
                json!(grace.div_ceil(2)),
            ),
            (
                "grace-period",
                server.pod_path("terminationGracePeriodSeconds"),
                json!(sleep),
            ),
        ]);
    }
    let (rolling, fields) = (
        &server.deployment["spec"]["strategy"]["rollingUpdate"],
        ["maxSurge", "maxUnavailable"],
    );
    if fields
        .iter()
        .all(|field| Amount::deserialize(&rolling[field]).is_ok_and(|amount| amount.of(1) == 0))
    {
        settle(
            fields
                .map(|field| {
                    (
                        "rolling-update",
                        Path::from("spec.strategy.rollingUpdate").key(field),
                        json!("25%"),
                    )
                })
                .into(),
        );
    }
    for field in ["livenessProbe", "readinessProbe"] {
        if ["exec", "tcpSocket", "grpc"]
            .iter()
            .any(|handler| container[field][handler].is_object())
        {
            settle(vec![(
                "probes",
                server.container_path(field).key("httpGet"),
                Value::Null,
            )]);
        }
    }
}

/// Whether a rule of ours has patched this Deployment, and this write leaves the field as it was.
fn is_leftover(server: &Server, rule: &str, path: &Path) -> bool {
    let patched = server
        .scope
        .subject
        .metadata
        .annotation(crate::model::metadata::PATCHED_ANNOTATION)
        .unwrap_or_default();
    let value = value_at(server.deployment, path.segments());
    patched
        .split(',')
        .any(|id| id.strip_prefix("coredns/") == Some(rule))
        && value.is_some()
        && server
            .old
            .is_none_or(|old| value_at(old, path.segments()) == value)
}
