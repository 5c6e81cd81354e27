use super::{CoreDnsRule, Part};
use crate::corefile::Corefile;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/missing-plugin",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The Corefile lacks a plugin that upstream ships.",
        why: "They are errors, health with lameduck, ready, prometheus, cache, loop, reload and loadbalance. \
              node-local-dns and fragments are not advised.",
        example: Example::new(
            super::COREFILE,
            ".:53 {\n    forward . /etc/resolv.conf\n}",
            ".:53 {\n    errors\n    health {\n        lameduck 5s\n    }\n    ready\n    prometheus :9153\n    forward . /etc/resolv.conf\n    cache 30\n    loop\n    reload\n    loadbalance\n}",
        ),
    },
    check,
};

pub(super) struct Recommended {
    pub name: &'static str,
    pub lines: &'static [&'static str],
    /// One use serves the whole process, whichever block has it.
    process_wide: bool,
    without: &'static str,
}

const RECOMMENDED: [Recommended; 8] = [
    Recommended {
        name: "errors",
        lines: &["errors"],
        process_wide: false,
        without: "failures are not logged",
    },
    Recommended {
        name: "health",
        lines: &["health {", "    lameduck 5s", "}"],
        process_wide: true,
        without: "a hung server is never restarted",
    },
    Recommended {
        name: "ready",
        lines: &["ready"],
        process_wide: true,
        without: "a new pod gets queries before it can answer",
    },
    Recommended {
        name: "prometheus",
        lines: &["prometheus :9153"],
        process_wide: false,
        without: "there are no metrics",
    },
    Recommended {
        name: "cache",
        lines: &["cache 30"],
        process_wide: false,
        without: "every query goes upstream",
    },
    Recommended {
        name: "loop",
        lines: &["loop"],
        process_wide: false,
        without: "a forwarding loop goes unnoticed until memory runs out",
    },
    Recommended {
        name: "reload",
        lines: &["reload"],
        process_wide: true,
        without: "edits wait for a restart",
    },
    Recommended {
        name: "loadbalance",
        lines: &["loadbalance"],
        process_wide: false,
        without: "clients all pick the same address",
    },
];

pub(super) fn lacking(corefile: &Corefile) -> impl Iterator<Item = &'static Recommended> {
    let in_main_block = |name| {
        corefile
            .main_block()
            .is_some_and(|block| block.plugin(name).is_some())
    };
    RECOMMENDED.iter().filter(move |plugin| {
        if plugin.process_wide {
            corefile.plugins(plugin.name).next().is_none()
        } else {
            !in_main_block(plugin.name)
        }
    })
}

fn check(part: Part, report: &mut Report) {
    let Part::Config(config) = part else { return };
    if !config.takes_advice() {
        return;
    }
    for Recommended { name, without, .. } in lacking(&config.corefile) {
        config.add(
            report,
            config.place(None),
            &format!("without the {name} plugin, {without}"),
            format!("add {name} to this server block"),
        );
    }
    if let Some(health) = config
        .corefile
        .plugins("health")
        .next()
        .filter(|_| config.corefile.lameduck().is_none())
    {
        let message =
            "without lameduck in health, a stopping pod drops the queries that still reach it";
        config.add(
            report,
            config.place(Some(&health.name)),
            message,
            "give health a block with lameduck 5s on a line of its own",
        );
    }
}
