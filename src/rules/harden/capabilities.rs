use serde_json::json;

use super::Hardening;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::{frames, pss};

pub(super) static RULE: Hardening = Hardening {
    rule: Rule {
        id: "harden/capabilities",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Drops all capabilities from a container that drops none.",
        why: "Capabilities that the container adds are kept. A privileged container, and one with its own drop \
              list, is left alone.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {}",
            "securityContext: {capabilities: {drop: [ALL]}}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    fill,
};

fn fill(pod: &Pod, _: &Scope, report: &mut Report) {
    for container in pod.containers() {
        if container.security.capabilities.drop.is_empty()
            && container.security.privileged != Some(true)
        {
            let path = container.path("securityContext.capabilities.drop");
            let message = format!("{container} drops no capabilities");
            report
                .fill(path, message, json!(["ALL"]))
                .of(container)
                .serving(&pss::capabilities::RULE.rule);
        }
    }
}
