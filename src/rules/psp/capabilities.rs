use std::collections::BTreeSet;

use serde_json::json;

use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::words::listed;
use crate::policy::psp::admits;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/capabilities",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A container adds a capability that is not allowed.",
        why: "Follows allowedCapabilities. defaultAddCapabilities and requiredDropCapabilities are filled in. \
              Names are plain strings, so ALL is no wildcard.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {capabilities: {add: [SYS_ADMIN]}}",
            "securityContext: {capabilities: {add: [NET_ADMIN]}}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!("allowedCapabilities: [NET_ADMIN]")),
    },
    check,
};

fn check(trial: &mut Trial) {
    let spec = trial.spec;
    for container in trial.pod.containers() {
        let written = &container.security.capabilities;
        for (index, name) in written.add.iter().enumerate() {
            if !admits(&spec.allowed_capabilities, name)
                && spec
                    .default_add_capabilities
                    .iter()
                    .all(|added| **added != **name)
            {
                let path = container
                    .path("securityContext.capabilities.add")
                    .index(index);
                let fix = format!(
                    "remove it; allowed capabilities: {}",
                    listed(
                        spec.allowed_capabilities
                            .iter()
                            .chain(&spec.default_add_capabilities)
                    )
                );
                trial
                    .fail(
                        path,
                        format!("{container} adds the capability {name:?}"),
                        fix,
                    )
                    .of(container)
                    .value(name);
            }
        }
        let adds = spec
            .default_add_capabilities
            .iter()
            .filter(|name| !written.drop.has(name) && !written.add.has(name));
        let drops = spec
            .required_drop_capabilities
            .iter()
            .filter(|name| !written.drop.has(name));
        let gains: [Vec<_>; 2] = [adds.collect(), drops.collect()];
        if gains.iter().all(Vec::is_empty) {
            continue;
        }
        // If either list gains a name, the plugin sorted both and dropped their repeats.
        for ((field, list), gained) in [
            ("capabilities.add", &written.add),
            ("capabilities.drop", &written.drop),
        ]
        .into_iter()
        .zip(gains)
        {
            let names: BTreeSet<&str> = list
                .iter()
                .map(|name| &**name)
                .chain(gained.into_iter().map(String::as_str))
                .collect();
            if !names.iter().copied().eq(list.iter().map(|name| &**name)) {
                trial.default(container.into(), field, json!(names));
            }
        }
    }
}
