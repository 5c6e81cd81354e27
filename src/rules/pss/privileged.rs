use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/privileged",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container runs privileged.",
        why: "A privileged container has every capability and the node's devices, so it is root on the node. \
              Forbidden at baseline.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {privileged: true}",
            "securityContext: {privileged: false}",
        ),
    },
    check,
};

fn check(pod: &Pod, _: Standard, report: &mut Report) {
    for container in pod
        .containers()
        .filter(|container| container.security.privileged == Some(true))
    {
        let message = format!("{container} runs privileged");
        report
            .add(
                container.path("securityContext.privileged"),
                message,
                "remove privileged: true",
            )
            .of(container);
    }
}
