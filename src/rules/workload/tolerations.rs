use super::case::{Case, Check};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::kind::Kind;
use crate::model::views::{Origin, Toleration};
use crate::rules::frames;
use crate::rules::terms::{Sees, Terms, Write};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "workload/tolerations",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A pod tolerates one of the Policy's workloads.deniedTaints.",
        why: "Taints keep tenants off the control plane and dedicated nodes. A toleration without \
              a key tolerates every key, and one can be added to a running pod.",
        example: Example::new(
            frames::POD,
            "tolerations: [{operator: Exists}]",
            "tolerations: [{key: example.com/spot, operator: Exists}]",
        )
        .policy("workloads: {deniedTaints: [node-role.kubernetes.io/control-plane]}"),
    },
    terms: Terms::security(Sees::PodsAnd(Write::Update))
        .when(|spec| !spec.workloads.denied_taints.items().is_empty()),
    check,
};

/// What the DaemonSet controller makes its pods tolerate, whatever their template says.
const DAEMONS_TOLERATE: [&str; 5] = [
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/unschedulable",
];

fn check(case: &Case, report: &mut Report) {
    let setting = &case.spec.workloads.denied_taints;
    for (index, toleration) in case.tolerations.iter().enumerate() {
        let Toleration {
            key,
            operator,
            value,
            effect,
            ..
        } = toleration;
        for denied in setting.items() {
            let (how, fix) = match &**key {
                "" => (
                    ", by a toleration without a key",
                    "remove it, or give it the key that it is for",
                ),
                key if key == denied && !is_daemons_own(case, key) => ("", "remove it"),
                _ => continue,
            };
            let path = case.pod.path("spec.tolerations").index(index);
            report
                .add(
                    path,
                    format!("the pod tolerates the taint {denied}{how}"),
                    fix,
                )
                .value(denied)
                .identity(format!("{denied} {:?}", [key, operator, value, effect]))
                .under(setting.origin());
        }
    }
}

fn is_daemons_own(case: &Case, key: &str) -> bool {
    let request = case.context.request;
    // Anyone can write an owner reference.
    let is_trusted = request.origin == Origin::Stored || request.user.is_workload_controller();
    let is_daemon = || {
        case.pod
            .metadata
            .controller()
            .is_some_and(|it| it.kind == Kind::DaemonSet)
    };
    DAEMONS_TOLERATE.contains(&key) && is_trusted && is_daemon()
}
