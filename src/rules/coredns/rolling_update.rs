use serde::Deserialize;
use serde_json::json;

use super::{CoreDnsRule, Part};
use crate::model::budget::Amount;
use crate::model::path::Path;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/rolling-update",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets coreDNS.rollingUpdate.",
        why: "Opt-in. The API server fills in 25% before any webhook runs, so that value counts as unset.",
        example: Example::new(
            super::IN_DEPLOYMENT,
            "strategy: {}",
            "strategy: {rollingUpdate: {maxUnavailable: 1}}",
        )
        .policy("coreDNS: {rollingUpdate: {maxUnavailable: 1}}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let (strategy, wanted) = (
        &server.deployment["spec"]["strategy"],
        &server.settings.rolling_update,
    );
    let fields = [
        ("maxUnavailable", wanted.max_unavailable),
        ("maxSurge", wanted.max_surge),
    ]
    .map(|(field, wanted)| {
        let written = Amount::deserialize(&strategy["rollingUpdate"][field]).unwrap_or(API_DEFAULT);
        (
            field,
            written,
            wanted.filter(|wanted| written == API_DEFAULT && *wanted != API_DEFAULT),
        )
    });
    // The API server refuses a rollout that may neither add nor remove a pod.
    let stalls = fields
        .iter()
        .all(|(_, written, wanted)| wanted.unwrap_or(*written).of(1) == 0);
    for (field, _, wanted) in fields
        .into_iter()
        .filter(|_| !stalls && strategy["type"] != "Recreate")
    {
        let value = match wanted {
            Some(Amount::Count(count)) => json!(count),
            Some(percent) => json!(percent.to_string()),
            None => continue,
        };
        report.fill(
            Path::from("spec.strategy.rollingUpdate").key(field),
            format!("CoreDNS has the default {field}"),
            value,
        );
    }
}

const API_DEFAULT: Amount = Amount::Percent(25);
