use super::{CoreDnsRule, Part};
use crate::corefile::Corefile;
use crate::model::dns_server::{DnsServer, Probe};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/probe-mismatch",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A probe asks for a port that the Corefile does not serve.",
        why: "A readiness probe without the ready plugin leaves every new DNS pod unready, and a liveness probe \
              without health restarts it for ever. Either side can add the fault.",
        example: Example::new(
            super::IN_CONTAINER,
            "readinessProbe: {httpGet: {path: /ready, port: 8181}}",
            "readinessProbe: {httpGet: {path: /health, port: 8080}}",
        )
        .given(super::config_map!(".:53 {\n        health\n    }")),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    match part {
        Part::Config(config) => {
            for (name, server) in config.servers() {
                for probe in unserved(server, &config.corefile) {
                    let message = format!(
                        "the {} of Deployment {name:?} needs {} on port {}, which this Corefile lacks",
                        probe.field, probe.plugin, probe.port
                    );
                    config
                        .add(
                            report,
                            config.place(None),
                            &message,
                            format!(
                                "add \"{} :{}\", or remove the probe first",
                                probe.plugin, probe.port
                            ),
                        )
                        .at_most(cap(&config.corefile));
                }
            }
        }
        Part::Server(server) => {
            let Some(corefile) = &server.corefile else {
                return;
            };
            for Probe {
                field,
                plugin,
                port,
            } in unserved(server.record, corefile)
            {
                let message =
                    format!("the {field} needs {plugin} on port {port}, which the Corefile lacks");
                report
                    .add(
                        server.container_path(field),
                        message,
                        format!("add \"{plugin} :{port}\" to the Corefile first"),
                    )
                    .at_most(cap(corefile));
            }
        }
        Part::Service(..) => {}
    }
}

fn unserved<'a>(server: &'a DnsServer, corefile: &'a Corefile) -> impl Iterator<Item = &'a Probe> {
    server.probes.iter().filter(|probe| {
        corefile
            .ports(probe.plugin)
            .iter()
            .all(|port| port.is_some_and(|port| u64::from(port) != probe.port))
    })
}

/// A file that we cannot see may hold the plugin.
fn cap(corefile: &Corefile) -> Action {
    if corefile.has_unseen_blocks || corefile.blocks.iter().any(|block| block.has_unseen_plugins) {
        Action::Warn
    } else {
        Action::Enforce
    }
}
