use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::kind::Kind;
use crate::model::words::{clip, listed};
use crate::rules::terms::{Sees, Terms};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "network/service-type",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A Service's type is not among the Policy's network.serviceTypes.",
        why: "NodePort opens a port on every node, past any gateway, and LoadBalancer can put a \
              workload on the internet. No type means ClusterIP.",
        example: Example::new(examples::SERVICE, "type: NodePort", "type: ClusterIP")
            .policy("network: {serviceTypes: [ClusterIP]}"),
    },
    terms: Terms::security(Sees::Kinds(&[Kind::Service]))
        .when(|spec| spec.network.service_types.get().is_some()),
    check,
};

fn check(case: &Case, report: &mut Report) {
    let setting = &case.scope.settings.spec.network.service_types;
    let allowed: Vec<_> = setting.items().iter().map(|it| it.name()).collect();
    let written = case.exposer.service_type.non_empty().unwrap_or("ClusterIP");
    if allowed.contains(&written) {
        return;
    }
    let message = format!("the type {:?} is not allowed here", clip(written, 40));
    let fix = match &allowed[..] {
        [] => "ask for an Exception: no Service is allowed here".to_owned(),
        _ => format!("set type to one of: {}", listed(allowed)),
    };
    report
        .add("spec.type".into(), message, fix)
        .value(written)
        .identity(written)
        .under(setting.origin());
}
