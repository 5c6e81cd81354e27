use super::{CoreDnsRule, Part};
use crate::corefile::Corefile;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::model::words::listed;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/add-plugins",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds the missing recommended plugins to the Corefile.",
        why: "Opt-in, by coreDNS.addPlugins. It adds lines at the end of the main server block and changes no \
              other byte. It leaves alone a Corefile with any fault, and adds nothing that an unseen import could \
              repeat.",
        example: Example::new(super::COREFILE, ".:53 {\n    forward . /etc/resolv.conf\n}", ".:53 {\n    errors\n    health {\n        lameduck 5s\n    }\n    ready\n    prometheus :9153\n    forward . /etc/resolv.conf\n    cache 30\n    loop\n    reload\n    loadbalance\n}").policy("coreDNS: {addPlugins: true}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Config(config) = part else { return };
    let (corefile, enabled) = (
        &config.corefile,
        config.scope.settings.spec.core_dns.add_plugins == Some(true),
    );
    let Some((text, block)) = config
        .text
        .zip(corefile.main_block())
        .filter(|_| enabled && config.takes_advice() && corefile.faults.is_empty())
    else {
        return;
    };
    let Some(closing) = block
        .closing
        .as_ref()
        .filter(|brace| brace.file.is_none() && brace.starts_line)
    else {
        return;
    };

    // `loop` would stop a server that forwards to itself, where now it only struggles.
    let is_safe = |name: &str| match name {
        "health" | "ready" | "prometheus" if is_port_taken(corefile, name) => false,
        "loop" if !super::forward_loop::circular_upstreams(corefile).is_empty() => false,
        _ => !block.has_unseen_plugins || matches!(name, "health" | "reload" | "loadbalance"),
    };
    let added: Vec<_> = super::missing_plugin::lacking(corefile)
        .filter(|plugin| is_safe(plugin.name))
        .collect();
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let neighbour = block
        .plugins
        .iter()
        .map(|plugin| &plugin.name)
        .rfind(|name| name.file.is_none() && name.starts_line);
    let indentation = neighbour.map_or("    ", |name| &text[line_start(name.offset)..name.offset]);
    let (before, after) = text.split_at(line_start(closing.offset));
    let newline = if before.ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let lines: String = added
        .iter()
        .flat_map(|plugin| plugin.lines)
        .flat_map(|line| [indentation, line, newline])
        .collect();
    let patched = [before, &lines, after].concat();

    if !added.is_empty() && config.parse(&patched).faults.is_empty() {
        let names = listed(added.iter().map(|plugin| plugin.name));
        config
            .add(
                report,
                config.place(None),
                "the Corefile lacks recommended plugins",
                format!("add {names}"),
            )
            .edit("data.Corefile".into(), patched);
    }
}

fn is_port_taken(corefile: &Corefile, plugin: &str) -> bool {
    let port = Some(crate::corefile::default_port(plugin));
    ["health", "ready", "prometheus"]
        .into_iter()
        .any(|other| other != plugin && corefile.ports(other).contains(&port))
}
