use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/selinux",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "An SELinux user, role or non-container type is set.",
        why: "Other types, such as spc_t, lift the container's SELinux confinement. Forbidden at baseline.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {seLinuxOptions: {type: spc_t}}",
            "securityContext: {seLinuxOptions: {type: container_t}}",
        ),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    for (holder, security) in pod.security_contexts() {
        let Some(options) = &security.selinux else {
            continue;
        };
        let confined = matches!(
            &*options.kind,
            "" | "container_t" | "container_init_t" | "container_kvm_t"
        ) || options.kind == "container_engine_t" && standard.since(31);
        for (field, value, allowed) in [
            ("type", &options.kind, confined),
            ("user", &options.user, options.user.is_empty()),
            ("role", &options.role, options.role.is_empty()),
        ] {
            if !allowed {
                let message = format!("{holder} sets the SELinux {field} {value:?}");
                let fix = format!("remove seLinuxOptions.{field}");
                report
                    .add(holder.path("seLinuxOptions").key(field), message, fix)
                    .of(holder);
            }
        }
    }
}
