use super::case::{Case, Check};
use super::config_map::ConfigMap;
use super::examples;
use super::server::Server;
use crate::corefile::Corefile;
use crate::model::facts::{DnsServer, Probe};
use crate::model::findings::{Action, Example, Leniency, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "coredns/probe-mismatch",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A probe asks for a port that the Corefile does not serve.",
        why: "A readiness probe without the ready plugin leaves every new DNS pod unready, and a \
              liveness probe without health restarts it for ever. Either side can add the fault.",
        example: Example::new(
            examples::IN_CONTAINER,
            "readinessProbe: {httpGet: {path: /ready, port: 8181}}",
            "readinessProbe: {httpGet: {path: /health, port: 8080}}",
        )
        .given(examples::config_map!(".:53 {\n        health\n    }")),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    match case {
        Case::ConfigMap(config_map) => check_corefile(config_map, report),
        Case::Server(server) => check_deployment(server, report),
        Case::Service(..) => {}
    }
}

fn check_corefile(config_map: &ConfigMap, report: &mut Report) {
    let corefile = &config_map.corefile;
    for (name, server) in config_map.servers() {
        for Probe {
            field,
            plugin,
            port,
        } in unserved(server, corefile)
        {
            let message = format!(
                "the {field} of Deployment {name:?} needs {plugin} on port {port}, which this \
                 Corefile lacks"
            );
            let fix = format!("add \"{plugin} :{port}\", or remove the probe first");
            let violation = config_map.add(report, config_map.main_place(), &message, fix);
            violation.lenient_if(has_unseen_parts(corefile), Leniency::Uncertain);
        }
    }
}

fn check_deployment(server: &Server, report: &mut Report) {
    let Some(corefile) = &server.corefile else {
        return;
    };
    for Probe {
        field,
        plugin,
        port,
    } in unserved(&server.record, corefile)
    {
        let message =
            format!("the {field} needs {plugin} on port {port}, which the Corefile lacks");
        let fix = format!("add \"{plugin} :{port}\" to the Corefile first");
        let violation = report.add(server.container_path(field), message, fix);
        violation.lenient_if(has_unseen_parts(corefile), Leniency::Uncertain);
    }
}

fn unserved<'a>(server: &'a DnsServer, corefile: &'a Corefile) -> impl Iterator<Item = &'a Probe> {
    server.probes.iter().filter(|probe| {
        // A port that comes from a variable may be any.
        let may_serve = |port: &Option<u16>| port.is_none_or(|port| u64::from(port) == probe.port);
        !corefile.ports(probe.plugin).iter().any(may_serve)
    })
}

/// A file that we cannot see may hold the plugin.
fn has_unseen_parts(corefile: &Corefile) -> bool {
    corefile.has_unseen_blocks || corefile.blocks.iter().any(|block| block.has_unseen_plugins)
}
