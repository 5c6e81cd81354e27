use super::case::{Case, Check};
use super::outage::Outage;
use super::{examples, obstacles};
use crate::corefile::Releases;
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "coredns/broken-rollout",
        built_in: Action::Warn,
        nature: Nature::CheckOnRequest,
        summary: "New CoreDNS pods would crash on the stored Corefile.",
        why: "A new image may refuse what the old one took, and running pods hide a broken \
              Corefile, since reload keeps the last good one. Enforced, it denies only a change of \
              the pod template, so scaling works.",
        example: Example::new(
            examples::AT_IMAGE,
            "image: example.com/coredns/coredns:v1.12.4",
            "image: example.com/coredns/coredns:v1.12.3",
        )
        .given(examples::config_map!(
            ".:53 {\n        header {\n            set ra\n        }\n    }"
        )),
    },
    check,
};

/// The ConfigMap's own findings list the rest.
const MOST_FAULTS: usize = 3;

fn check(case: &Case, report: &mut Report) {
    let [installation] = case.installations() else {
        return;
    };
    if !case.is_workload() {
        return;
    }
    let build = installation.surroundings.build;
    let mut found: Vec<_> = installation.corefile.obstacles.iter().collect();
    found.sort_by_key(|obstacle| !obstacle.is_certain);
    for obstacle in found.into_iter().take(MOST_FAULTS) {
        let fault = &obstacle.fault;
        let consequence = obstacles::consequence(obstacle, build);
        let message = format!("{}, so {consequence} in the new pods", fault.message);
        let depends_on_release = obstacle.refused_by != Releases::ALL;
        let fix = format!("correct the ConfigMap first: {}", fault.fix);
        let (field, fix) = if depends_on_release {
            let accepting = obstacle.refused_by.others();
            let fix = format!("{fix}; or run a release that accepts it: {accepting}");
            ("image", fix)
        } else {
            ("volumeMounts", fix)
        };
        Outage::at(installation, fault.place, message, fix)
            .with_container(field)
            .uncertain_if(!obstacle.is_certain)
            .report(case, report);
    }
}
