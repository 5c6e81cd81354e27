use super::{CoreDnsRule, Part};
use crate::corefile::{Corefile, duration_seconds};
use crate::model::dns_server::DnsServer;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/lameduck",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "lameduck lasts as long as the pod's grace period.",
        why: "The kubelet then kills CoreDNS before it has shut down. A preStop sleep counts toward the grace \
              period too.",
        example: Example::new(
            super::IN_POD,
            "terminationGracePeriodSeconds: 10",
            "terminationGracePeriodSeconds: 30",
        )
        .given(super::config_map!(
            ".:53 {\n        health {\n            lameduck 10s\n        }\n    }"
        )),
    },
    check,
};

const FIX: &str = "shorten lameduck, or raise terminationGracePeriodSeconds";

fn check(part: Part, report: &mut Report) {
    match part {
        Part::Config(config) => {
            for message in config
                .servers()
                .filter_map(|(_, server)| overrun(server, &config.corefile))
            {
                config.add(
                    report,
                    config.place(config.corefile.lameduck()),
                    &message,
                    FIX,
                );
            }
        }
        Part::Server(server) => {
            if let Some(message) = server
                .corefile
                .as_ref()
                .and_then(|corefile| overrun(server.record, corefile))
            {
                report.add(
                    server.pod_path("terminationGracePeriodSeconds"),
                    message,
                    FIX,
                );
            }
        }
        Part::Service(..) => {}
    }
}

fn overrun(server: &DnsServer, corefile: &Corefile) -> Option<String> {
    let (lameduck, sleep, grace) = (
        &corefile.lameduck()?.text,
        server.pre_stop_seconds,
        server.grace_seconds,
    );
    let after_sleep = if sleep > 0 {
        format!(", after a preStop sleep of {sleep}s,")
    } else {
        String::new()
    };
    (duration_seconds(lameduck)? + sleep as f64 >= grace as f64).then(|| {
        format!("lameduck {lameduck}{after_sleep} uses up the pod's grace period of {grace}s")
    })
}
