use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/run-as-user",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The pod or a container sets user 0.",
        why: "Forbidden at restricted from v1.23. From v1.35, a pod with hostUsers: false is spared.",
        example: Example::new(
            frames::POD,
            "securityContext: {runAsUser: 0}",
            "securityContext: {runAsUser: 10001}",
        )
        .policy("podSecurity: {enforce: restricted}"),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    if !standard.restricted_since(23) || super::spares_user_namespace(pod, standard) {
        return;
    }
    // Where only new containers are judged, each answers for the user that it inherits.
    let inherited = pod.spec.security.run_as_user.filter(|_| !pod.is_whole());
    for (holder, _) in pod
        .security_contexts()
        .filter(|(_, security)| security.run_as_user.or(inherited) == Some(0))
    {
        let message = format!("{holder} runs as user 0");
        report
            .add(
                holder.path("runAsUser"),
                message,
                "set runAsUser to a non-zero id",
            )
            .of(holder);
    }
}
