use indoc::indoc;

use super::case::{Case, Check};
use super::examples;
use crate::model::facts::Facts;
use crate::model::findings::{Action, Example, Leniency, Nature, Report, Rule};
use crate::model::kind::Kind;
use crate::model::words::nearest;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pvc/unknown-class",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The class does not exist.",
        why: "The API server accepts such a claim, and it stays Pending. A name that only volumes \
              carry counts as existing. Files are judged only if they hold a StorageClass.",
        example: Example::new(
            examples::CLAIM,
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: fsat",
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: fast",
        )
        .given(indoc! {"
            apiVersion: storage.k8s.io/v1
            kind: StorageClass
            metadata: {name: fast}
            provisioner: disk.example.com
        "}),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(class) = case.new_class() else {
        return;
    };
    let facts = case.scope.facts;
    let needs_class = !class.is_empty() && case.claim.spec.volume_name.is_empty();
    if !needs_class || !are_classes_known(facts) {
        return;
    }
    if facts.classes().get("", class).is_some() || facts.has_volume_of_class(class) {
        return;
    }
    let message = format!("there is no StorageClass {class:?}, so the claim would stay Pending");
    let fix = match nearest(class, class_names(facts)) {
        Some((name, _)) => format!("create it, or use one that exists, such as {name:?}"),
        None => "create it".to_owned(),
    };
    let volume_may_have_it = !facts.knows(&Kind::PersistentVolume);
    report
        .add(case.class_path(), message, fix)
        .lenient_if(volume_may_have_it, Leniency::Uncertain);
}

fn are_classes_known(facts: &Facts) -> bool {
    facts.knows(&Kind::StorageClass) && (facts.live || class_names(facts).next().is_some())
}

fn class_names(facts: &Facts) -> impl Iterator<Item = &str> {
    facts.classes().within("").map(|(name, _)| name)
}
