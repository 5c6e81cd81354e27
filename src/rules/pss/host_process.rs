use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/host-process",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A Windows container runs as a host process.",
        why: "A HostProcess container has the rights of a Windows service on the node. Forbidden at baseline.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {windowsOptions: {hostProcess: true}}",
            "securityContext: {windowsOptions: {hostProcess: false}}",
        ),
    },
    check,
};

fn check(pod: &Pod, _: Standard, report: &mut Report) {
    for (holder, _) in pod
        .security_contexts()
        .filter(|(_, security)| security.windows.host_process)
    {
        let message = format!("{holder} runs as a Windows host process");
        report
            .add(
                holder.path("windowsOptions.hostProcess"),
                message,
                "remove hostProcess: true",
            )
            .of(holder);
    }
}
