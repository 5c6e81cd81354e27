use super::DnsRule;
use crate::model::path::Path;
use crate::model::pod::{Pair, Pod};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::view::{List, Text, peek};
use crate::model::violation::Report;
use crate::model::words::is_dns_subdomain;
use crate::policy::Scope;
use crate::rules::frames;

pub(super) static RULE: DnsRule = DnsRule {
    rule: Rule {
        id: "dns/short-names",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A Policy's low ndots breaks a name in the pod's settings on musl.",
        why: "musl (Alpine) never tries the search domains for a name with ndots dots or more. The rule reads env \
              values, commands and arguments, and looks for names that end in .svc or in a namespace.",
        example: Example::new(
            frames::CONTAINER,
            "env: [{name: DB, value: db.prod.svc}]",
            "env: [{name: DB, value: db.prod.svc.cluster.local}]",
        )
        .policy("dns: {ndots: 2}"),
    },
    check,
};

/// At this ndots and above, every in-cluster form of a name is searched for.
const SAFE_NDOTS: usize = 4;

fn check(pod: &Pod, scope: &Scope, report: &mut Report) {
    let Some(configured) = scope
        .settings
        .spec
        .dns
        .ndots
        .map(usize::from)
        .filter(|&ndots| ndots < SAFE_NDOTS)
    else {
        return;
    };
    // The last entry wins, and by now it is ours unless the pod brought its own.
    let set = pod
        .spec
        .dns_config
        .options
        .iter()
        .rfind(|option| option.name == "ndots");
    let patched_later =
        pod.is_template() && scope.settings.action(&super::ndots::RULE.rule) == Action::Enforce;
    let ndots = set.map_or(patched_later.then_some(configured), |option| {
        option.value.parse().ok()
    });
    let Some(ndots) = ndots.filter(|_| super::uses_cluster_dns(pod)) else {
        return;
    };

    for container in pod.containers() {
        let mut scan = |text: &str, path: &dyn Fn() -> Path| {
            // A reference such as $(NAMESPACE) stands for one label.
            let text = text
                .split("$(")
                .enumerate()
                .map(|(index, part)| {
                    part.split_once(')')
                        .filter(|_| index > 0)
                        .map_or(part.to_owned(), |(name, rest)| {
                            name.to_lowercase().replace('_', "-") + rest
                        })
                })
                .collect::<String>();
            if let Some(name) = host_names(&text).find(|name| breaks(name, ndots, scope)) {
                let message = format!(
                    "with ndots: {ndots}, {name:?} in {container} will not resolve on musl (Alpine)"
                );
                let suffix = if name.ends_with(".svc") { "" } else { ".svc" };
                let fix = format!(
                    "write {name}{suffix}.cluster.local, or set ndots: {SAFE_NDOTS} in the pod's dnsConfig"
                );
                report
                    .add(path(), message, fix)
                    .of(container)
                    .under("dns.ndots");
            }
        };
        for (index, variable) in peek::<List<Pair>>(container.env).iter().enumerate() {
            scan(&variable.value, &|| {
                container.path("env").index(index).key("value")
            });
        }
        for (field, words) in [("command", container.command), ("args", container.args)] {
            for (index, word) in peek::<List<Text>>(words).iter().enumerate() {
                scan(word, &|| container.path(field).index(index));
            }
        }
    }
}

fn host_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_')));
    words.filter(|word| word.contains('.') && is_dns_subdomain(word))
}

fn breaks(name: &str, ndots: usize, scope: &Scope) -> bool {
    let (dots, last) = (
        name.matches('.').count(),
        name.rsplit('.').next().unwrap_or_default(),
    );
    let is_namespace = || {
        ["default", "kube-system", scope.namespace].contains(&last)
            || scope.facts.namespaces.get("", last).is_some()
    };
    (ndots..SAFE_NDOTS).contains(&dots) && (last == "svc" || dots <= 2 && is_namespace())
}
