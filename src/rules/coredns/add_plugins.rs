use super::case::{Case, Check};
use super::missing_plugin::{self, Recommended};
use super::{examples, forward_loop};
use crate::corefile::{Block, Corefile, Token, default_port};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::words::listed;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "coredns/add-plugins",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds the missing recommended plugins to the Corefile.",
        why: "Opt-in, by coreDNS.addPlugins. It adds lines at the end of the main server block and \
              changes no other byte. It leaves alone a Corefile with any fault, and adds nothing \
              that an unseen import could repeat.",
        example: Example::new(
            examples::COREFILE,
            examples::BARE_COREFILE,
            examples::RECOMMENDED_COREFILE,
        )
        .policy("coreDNS: {addPlugins: true}"),
    },
    check,
};

const LISTENERS: [&str; 3] = ["health", "ready", "prometheus"];

fn check(case: &Case, report: &mut Report) {
    let Case::ConfigMap(config_map) = case else {
        return;
    };
    let corefile = &config_map.corefile;
    let is_wanted = config_map.scope.settings.spec.core_dns.add_plugins.is_on();
    if !is_wanted || !config_map.takes_advice() || !corefile.faults.is_empty() {
        return;
    }
    let (Some(text), Some(block)) = (&config_map.text, corefile.main_block()) else {
        return;
    };
    let mut added = missing_plugin::lacking(corefile);
    added.retain(|plugin| is_safe_to_add(plugin.name, block, corefile));
    let Some(patched) = with_plugins(text, block, &added) else {
        return;
    };
    if !added.is_empty() && config_map.parse(&patched).faults.is_empty() {
        let message = "the Corefile lacks recommended plugins";
        let fix = format!("add {}", listed(added.iter().map(|plugin| plugin.name)));
        let violation = config_map.add(report, config_map.main_place(), message, fix);
        // The Corefile is always its author's, and the Policy has asked for it to be edited.
        violation
            .edit("data.Corefile".into(), patched)
            .may_overwrite = true;
    }
}

fn is_safe_to_add(plugin: &str, block: &Block, corefile: &Corefile) -> bool {
    if LISTENERS.contains(&plugin) && is_port_taken(corefile, plugin) {
        return false;
    }
    // `loop` would stop a server that forwards to itself, where now it only struggles.
    if plugin == "loop" && !forward_loop::circular_upstreams(corefile).is_empty() {
        return false;
    }
    // An import that we cannot see may have the plugin too, and only these can be repeated.
    !block.has_unseen_plugins || matches!(plugin, "health" | "reload" | "loadbalance")
}

fn is_port_taken(corefile: &Corefile, plugin: &str) -> bool {
    let port = Some(default_port(plugin));
    let mut others = LISTENERS.into_iter().filter(|other| *other != plugin);
    others.any(|other| corefile.ports(other).contains(&port))
}

/// `None` unless the block's closing brace starts a line of the Corefile itself.
fn with_plugins(text: &str, block: &Block, plugins: &[&Recommended]) -> Option<String> {
    let starts_own_line = |token: &&Token| token.file.is_none() && token.starts_line;
    let line_start = |token: &Token| text[..token.offset].rfind('\n').map_or(0, |at| at + 1);
    let closing = block.closing.as_ref().filter(starts_own_line)?;
    let neighbour = block
        .plugins
        .iter()
        .map(|plugin| &plugin.name)
        .rfind(starts_own_line);
    let indentation = neighbour.map_or("    ", |name| &text[line_start(name)..name.offset]);

    let (before, after) = text.split_at(line_start(closing));
    let newline = if before.ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let mut patched = before.to_owned();
    for line in plugins.iter().flat_map(|plugin| plugin.lines) {
        patched.extend([indentation, line, newline]);
    }
    Some(patched + after)
}
