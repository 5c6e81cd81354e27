use serde::Deserialize;

use super::{CoreDnsRule, Part};
use crate::model::quantity::Quantity;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/resources",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets CoreDNS's requests, and limits if a Policy gives them.",
        why: "Built in: 100m CPU and 70Mi memory, as kubeadm ships. A resource with a limit keeps its request, \
              which defaults to that limit.",
        example: Example::new(
            super::IN_CONTAINER,
            "resources: {}",
            "resources: {requests: {cpu: 100m, memory: 70Mi}}",
        ),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let (wanted, resources) = (&server.settings.resources, &server.container()["resources"]);
    let written = |side: &str, name: &str| Quantity::deserialize(resources[side].get(name)?).ok();
    for (name, request) in wanted.requests.iter().flatten() {
        let within_limit = wanted
            .limits
            .as_ref()
            .and_then(|limits| limits.get(name))
            .is_none_or(|limit| request <= limit);
        if written("requests", name)
            .or(written("limits", name))
            .is_none()
            && within_limit
        {
            report.fill(
                server
                    .container_path("resources.requests")
                    .key(name.clone()),
                format!("CoreDNS requests no {name}"),
                request.as_str(),
            );
        }
    }
    for (name, limit) in wanted.limits.iter().flatten() {
        if written("limits", name).is_none()
            && written("requests", name).is_none_or(|request| request <= *limit)
        {
            report.fill(
                server.container_path("resources.limits").key(name.clone()),
                format!("CoreDNS has no {name} limit"),
                limit.as_str(),
            );
        }
    }
}
