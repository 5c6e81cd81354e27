use std::collections::BTreeMap;

use serde_json::Value;

use super::server::fill_keys;
use super::{CoreDnsRule, Part};
use crate::model::labels::{Requirement, Selector};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::pdb::World;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/scrape-annotations",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds Prometheus annotations to CoreDNS's Service.",
        why: "The Service must select CoreDNS's pods, or before those exist, be named for CoreDNS or expose port \
              9153. The old kube-dns has the same label, and is left alone.",
        example: Example::new(
            "apiVersion: v1\nkind: Service\nspec:\n  selector: {k8s-app: kube-dns}\n  ports: [{name: dns, port: 53, protocol: UDP}, {name: metrics, port: 9153}]\nmetadata:\n  name: kube-dns\n  namespace: kube-system\n  ",
            "annotations: {}",
            "annotations: {prometheus.io/scrape: \"true\", prometheus.io/port: \"9153\"}",
        ),
    },
    check,
};

const SCRAPE: &str = "prometheus.io/scrape";

fn check(part: Part, report: &mut Report) {
    let Part::Service(service, scope) = part else {
        return;
    };
    let (settings, present) = (
        &scope.settings.spec.core_dns.prometheus.service,
        &service["metadata"]["annotations"],
    );
    if let Some(port) = metrics_port(service, scope)
        .filter(|_| settings.enabled != Some(false) && present[SCRAPE] != "false")
    {
        let mut wanted = BTreeMap::from([
            (SCRAPE.to_owned(), "true".to_owned()),
            ("prometheus.io/port".to_owned(), port.to_string()),
        ]);
        wanted.extend(settings.annotations.clone().unwrap_or_default());
        fill_keys(present, "metadata.annotations".into(), &wanted, report);
    }
}

/// `None` if this is not CoreDNS's main Service.
fn metrics_port(service: &Value, scope: &Scope) -> Option<u16> {
    const USUAL_PORT: u16 = 9153;
    let (labels, selector) = (
        &service["metadata"]["labels"],
        service["spec"]["selector"]
            .as_object()
            .filter(|selector| !selector.is_empty())?,
    );
    // node-local-dns adds a second Service over the same pods, which would have them scraped twice.
    if service["metadata"]["name"]
        .as_str()
        .is_some_and(|name| name.ends_with("-upstream"))
    {
        return None;
    }
    let requirements = selector
        .iter()
        .map(|(key, value)| Requirement::equals(key, value.as_str().unwrap_or_default()));
    let members = World {
        facts: scope.facts,
        namespace: scope.namespace,
        change: None,
    }
    .selected_by(&Selector(requirements.collect()));
    if members.is_empty() {
        let names_coredns = |value: &Value| {
            value
                .as_str()
                .is_some_and(|text| text.to_lowercase().ends_with("coredns"))
        };
        let is_named = selector
            .values()
            .chain([&labels["kubernetes.io/name"], &labels["k8s-app"]])
            .any(names_coredns);
        let exposes_metrics = service["spec"]["ports"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|port| port["port"] == USUAL_PORT);
        return (is_named
            || exposes_metrics && service["spec"]["selector"]["k8s-app"] == "kube-dns")
            .then_some(USUAL_PORT);
    }
    let server = members.iter().find_map(|member| {
        scope
            .facts
            .workload(member.kind, scope.namespace, member.name)?
            .dns_server
            .as_deref()
    })?;
    Some(
        super::server::stored_corefile(server, scope)
            .and_then(|corefile| *corefile.ports("prometheus").first()?)
            .unwrap_or(USUAL_PORT),
    )
}
