use super::server::fill_keys;
use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/pod-annotations",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds coreDNS.podAnnotations to the pod template.",
        why: "Opt-in. A key that the template sets is kept.",
        example: Example::new("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: coredns, namespace: kube-system}\nspec:\n  selector: {matchLabels: {k8s-app: kube-dns}}\n  template:\n    spec: {containers: [{name: coredns, image: example.com/coredns:1.12.1}]}\n    metadata:\n      labels: {k8s-app: kube-dns}\n      ", "annotations: {}", "annotations: {example.com/team: platform}").policy("coreDNS: {podAnnotations: {example.com/team: platform}}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    if let Some(annotations) = &server.settings.pod_annotations {
        let present = &server.deployment["spec"]["template"]["metadata"]["annotations"];
        fill_keys(
            present,
            "spec.template.metadata.annotations".into(),
            annotations,
            report,
        );
    }
}
