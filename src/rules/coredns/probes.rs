use serde_json::json;

use super::server::is_unset;
use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/probes",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds coreDNS.livenessProbe and readinessProbe.",
        why: "Opt-in, and only once the stored Corefile has health or ready, on whose port the probe then asks.",
        example: Example::new(
            super::IN_CONTAINER,
            "args: []",
            "readinessProbe: {httpGet: {path: /ready, port: 8181}}",
        )
        .policy("coreDNS: {readinessProbe: {periodSeconds: 5}}")
        .given(super::config_map!(".:53 {\n        ready\n    }")),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let (Some(corefile), settings) = (&server.corefile, server.settings) else {
        return;
    };
    for (field, plugin, wanted) in [
        ("livenessProbe", "health", &settings.liveness_probe),
        ("readinessProbe", "ready", &settings.readiness_probe),
    ] {
        let wanted = wanted
            .as_ref()
            .filter(|probe| probe.enabled != Some(false) && is_unset(&server.container()[field]));
        // The kubelet cannot reach a plugin that listens on loopback.
        let on_loopback = corefile
            .plugins(plugin)
            .flat_map(|found| found.arguments())
            .any(|address| {
                ["localhost:", "127.", "[::1]"]
                    .iter()
                    .any(|host| address.text.starts_with(host))
            });
        if let Some((timing, port)) = wanted
            .zip(corefile.ports(plugin).into_iter().flatten().next())
            .filter(|_| !on_loopback)
        {
            let mut probe =
                json!({"httpGet": {"path": format!("/{plugin}"), "port": port, "scheme": "HTTP"}});
            json_patch::merge(&mut probe, &json!(timing));
            report.fill(
                server.container_path(field),
                format!("CoreDNS has no {field}"),
                probe,
            );
        }
    }
}
