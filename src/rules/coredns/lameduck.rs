use super::case::{Case, Check};
use super::config_map::Place;
use super::examples;
use crate::corefile::{Corefile, Token, duration_seconds};
use crate::model::facts::DnsServer;
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "coredns/lameduck",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "lameduck lasts as long as the pod's grace period.",
        why: "The kubelet then kills CoreDNS before it has shut down. A preStop sleep counts \
              toward the grace period too.",
        example: Example::new(
            examples::IN_POD,
            "terminationGracePeriodSeconds: 10",
            "terminationGracePeriodSeconds: 30",
        )
        .given(examples::config_map!(
            ".:53 {\n        health {\n            lameduck 10s\n        }\n    }"
        )),
    },
    check,
};

const FIX: &str = "shorten lameduck, or raise terminationGracePeriodSeconds";

fn check(case: &Case, report: &mut Report) {
    match case {
        Case::ConfigMap(config_map) => {
            let Some(lameduck) = config_map.corefile.lameduck() else {
                return;
            };
            for (_, server) in config_map.servers() {
                if let Some(message) = overrun(server, lameduck) {
                    config_map.add(report, Place::from(lameduck), &message, FIX);
                }
            }
        }
        Case::Server(server) => {
            let Some(lameduck) = server.corefile.as_ref().and_then(Corefile::lameduck) else {
                return;
            };
            if let Some(message) = overrun(&server.record, lameduck) {
                report.add(
                    server.pod_path("terminationGracePeriodSeconds"),
                    message,
                    FIX,
                );
            }
        }
        Case::Service(..) => {}
    }
}

fn overrun(server: &DnsServer, lameduck: &Token) -> Option<String> {
    let duration = &lameduck.text;
    let sleep = server.pre_stop_seconds;
    let grace = server.grace_seconds;
    if duration_seconds(duration)? + (sleep as f64) < grace as f64 {
        return None;
    }
    let after_sleep = match sleep {
        0 => String::new(),
        _ => format!(", after a preStop sleep of {sleep}s,"),
    };
    Some(format!(
        "lameduck {duration}{after_sleep} uses up the pod's grace period of {grace}s"
    ))
}
