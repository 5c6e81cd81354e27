use serde_json::Value;

use super::server::is_unset;
use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/tolerations",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds tolerations to CoreDNS.",
        why: "Built in: CriticalAddonsOnly, the taint of nodes that are kept for system pods. A key that the pod \
              already tolerates is left alone.",
        example: Example::new(
            super::IN_POD,
            "tolerations: []",
            "tolerations: [{key: CriticalAddonsOnly, operator: Exists}]",
        ),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let present = server.pod()["tolerations"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    for wanted in server
        .settings
        .tolerations
        .iter()
        .flatten()
        .map(|fields| Value::Object(fields.clone()))
    {
        let covers = |own: &Value| {
            let any_key = is_unset(&own["key"]) && own["operator"] == "Exists";
            let same_effect = is_unset(&own["effect"]) || own["effect"] == wanted["effect"];
            any_key && same_effect
                || own["key"] == wanted["key"] && (same_effect || is_unset(&wanted["effect"]))
        };
        if !present.iter().any(covers) {
            report.append(
                server.pod_path("tolerations"),
                format!("CoreDNS does not tolerate {}", wanted["key"]),
                wanted,
            );
        }
    }
}
