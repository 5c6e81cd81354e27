use super::{Case, ClaimRule};
use crate::model::kind::Kind;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::table::tag;
use crate::model::violation::Report;
use crate::model::words::nearest;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/unknown-class",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The class does not exist.",
        why: "The API server accepts such a claim, and it stays Pending. A name that only volumes carry counts as \
              existing. Files are judged only if they hold a StorageClass.",
        example: Example::new(
            frames::CLAIM,
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: fsat",
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: fast",
        )
        .given(
            "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: fast}\nprovisioner: disk.example.com",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let facts = case.scope.facts;
    let Some(class) = case.new_class().filter(|class| !class.is_empty()) else {
        return;
    };
    let names = || facts.classes.within("").map(|(name, _)| name);
    let decidable = facts.knows(Kind::StorageClass) && (facts.live || names().next().is_some());
    let exists = facts.classes.get("", class).is_some()
        || facts
            .volumes
            .tagged("", tag("", "class", class))
            .next()
            .is_some();
    if decidable && !exists && case.claim.spec.volume_name.is_empty() {
        let fix = nearest(class, names()).map_or("create it".to_owned(), |(name, _)| {
            format!("create it, or use one that exists, such as {name:?}")
        });
        let cap = if facts.knows(Kind::PersistentVolume) {
            Action::Enforce
        } else {
            Action::Warn
        };
        report
            .add(
                case.class_path(),
                format!("there is no StorageClass {class:?}, so the claim would stay Pending"),
                fix,
            )
            .at_most(cap);
    }
}
