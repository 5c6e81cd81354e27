use super::case::{Case, Check};
use super::ndots;
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::json::{List, Path, Text, peek};
use crate::model::views::Pair;
use crate::model::words::is_dns_subdomain;
use crate::policy::Scope;
use crate::rules::frames;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "dns/short-names",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A Policy's low ndots breaks a name in the pod's settings on musl.",
        why: "musl (Alpine) never tries the search domains for a name with ndots dots or more. The \
              rule reads env values, commands and arguments, and looks for names that end in .svc \
              or in a namespace.",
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

fn check(case: &Case, report: &mut Report) {
    let Some(ndots) = lowered_ndots(case) else {
        return;
    };
    let policy = case.scope.settings.spec.dns.ndots.origin();
    for container in case.pod.containers() {
        let mut scan = |text: &str, path: &dyn Fn() -> Path| {
            let text = with_references_as_labels(text);
            let Some(name) = host_names(&text).find(|name| breaks(name, ndots, case.scope)) else {
                return;
            };
            let message = format!(
                "with ndots: {ndots}, {name:?} in {container} will not resolve on musl (Alpine)"
            );
            report
                .add(path(), message, fix_for(name))
                .of(container)
                .under(policy);
        };
        for (index, variable) in peek::<List<Pair>>(container.env).iter().enumerate() {
            let path = || container.path("env").index(index).key("value");
            scan(&variable.value, &path);
        }
        for (field, words) in [("command", container.command), ("args", container.args)] {
            for (index, word) in peek::<List<Text>>(words).iter().enumerate() {
                scan(word, &|| container.path(field).index(index));
            }
        }
    }
}

/// The ndots that the pod will run with, where a Policy sets an unsafe one.
fn lowered_ndots(case: &Case) -> Option<usize> {
    let settings = case.scope.settings;
    let configured = usize::from(settings.spec.dns.ndots.value()?);
    if configured >= SAFE_NDOTS || !case.uses_cluster_dns() {
        return None;
    }
    // The last entry wins, and by now it is ours unless the pod brought its own.
    let options = &case.pod.spec.dns_config.options;
    if let Some(option) = options.iter().rfind(|option| option.name == "ndots") {
        return option.value.parse().ok();
    }
    let is_enforced = settings.action(&ndots::RULE.rule) == Action::Enforce;
    let is_patched_later = case.pod.is_template() && is_enforced;
    is_patched_later.then_some(configured)
}

/// A reference such as `$(POD_NAMESPACE)` stands for one label, so it becomes `pod-namespace`.
fn with_references_as_labels(text: &str) -> String {
    let mut parts = text.split("$(");
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(')') {
            Some((variable, rest)) => {
                replaced += &variable.to_lowercase().replace('_', "-");
                replaced += rest;
            }
            None => replaced += part,
        }
    }
    replaced
}

fn host_names(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '-' | '_');
    text.split(is_separator)
        .filter(|word| word.contains('.') && is_dns_subdomain(word))
}

/// Whether it is an in-cluster name that needs a search domain, and will not get one.
fn breaks(name: &str, ndots: usize, scope: &Scope) -> bool {
    let dots = name.matches('.').count();
    if !(ndots..SAFE_NDOTS).contains(&dots) {
        return false;
    }
    let last = name.rsplit('.').next().unwrap_or_default();
    last == "svc" || dots <= 2 && is_namespace(last, scope)
}

fn is_namespace(name: &str, scope: &Scope) -> bool {
    let surely_there = ["default", "kube-system", scope.namespace];
    surely_there.contains(&name) || scope.facts.namespace(name).is_some()
}

fn fix_for(name: &str) -> String {
    let suffix = if name.ends_with(".svc") { "" } else { ".svc" };
    format!("write {name}{suffix}.cluster.local, or set ndots: {SAFE_NDOTS} in the pod's dnsConfig")
}
