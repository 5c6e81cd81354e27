use super::case::{Case, Check};
use super::copy::Source;
use super::examples;
use crate::model::facts::{PersistentVolume, StorageClass};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::json::Text;
use crate::model::kind::Kind;
use crate::model::labels::Selector;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pvc/never-binds",
        built_in: Action::Warn,
        nature: Nature::CheckOnRequest,
        summary: "Nothing can provision the claim, and no volume fits it.",
        why: "Provisioners refuse a claim with a selector, and none serves a claim without a \
              class. A clone or a restore needs the driver, the volume mode and at least the size \
              of its source. Files that hold no StorageClass say nothing about the cluster's \
              default.",
        example: Example::new(
            examples::CLAIM,
            "resources: {requests: {storage: 1Gi}}",
            GOOD,
        )
        .given(examples::FAST_CLASS),
    },
    check,
};

const GOOD: &str = "resources: {requests: {storage: 1Gi}}\nstorageClassName: fast";

fn check(case: &Case, report: &mut Report) {
    // A claim that names its volume is `pvc/unbindable-volume`'s.
    if case.old.is_some() || case.is_bound() || !case.claim.spec.volume_name.is_empty() {
        return;
    }
    if !knows_storage(case) || has_fitting_volume(case) {
        return;
    }
    if case.claim.spec.selector.present {
        report_selector(case, report);
    } else if case.class().is_none_or(str::is_empty) {
        report_classless(case, report);
    } else if let Some(source) = Source::of(case) {
        compare(case, &source, report);
    }
}

/// Whether it is known which class the claim gets, and which volumes there are.
fn knows_storage(case: &Case) -> bool {
    let facts = case.scope.facts;
    let is_read = facts.knows(&Kind::StorageClass) && facts.knows(&Kind::PersistentVolume);
    let has_classes = facts.live || !facts.classes().is_empty();
    let has_volumes = !facts.volumes().is_empty();
    // A source can be too large whatever the class.
    let is_copy = case.claim.source().is_some() && !case.claim.spec.selector.present;
    is_read && (has_classes || case.class().is_some() && (has_volumes || is_copy))
}

fn has_fitting_volume(case: &Case) -> bool {
    let claim = case.claim;
    let facts = case.scope.facts;
    let own_name = format!("{}/{}", case.scope.namespace, claim.metadata.name);
    // The controller binds a volume that is reserved for the claim, whatever its class or labels.
    if facts.has_volume_reserved_for(&own_name) {
        return true;
    }
    let selector = Selector::from(&claim.spec.selector);
    let fits = |volume: &PersistentVolume| {
        selector.matches(&volume.labels) && misfit(case, volume).is_none()
    };
    let class = case.class().unwrap_or_default();
    // The claims of a template may each have a volume already.
    if case.is_template() {
        return facts.volumes_of_class(class).any(fits);
    }
    facts.free_volumes_of_class(class).any(fits)
}

/// What keeps a volume of the claim's class from serving it, labels aside.
fn misfit(case: &Case, volume: &PersistentVolume) -> Option<&'static str> {
    let claim = case.claim;
    let sizes = claim.size().zip(volume.capacity.as_ref());
    let is_offered = |mode: &Text| volume.access_modes.iter().any(|own| *mode == own.as_str());
    if sizes.is_some_and(|(size, capacity)| size > capacity) {
        Some("is too small")
    } else if volume.is_block != claim.is_block() {
        Some("has another volume mode")
    } else if !claim.spec.access_modes.iter().all(is_offered) {
        Some("lacks one of its access modes")
    } else {
        None
    }
}

fn report_selector(case: &Case, report: &mut Report) {
    let class = case.class().unwrap_or_default();
    let selector = Selector::from(&case.claim.spec.selector);
    let free = case.scope.facts.free_volumes_of_class(class);
    let mut selected = free.filter(|volume| selector.matches(&volume.labels));
    let (cause, fix) = match selected.find_map(|volume| misfit(case, volume)) {
        Some(fault) => (
            format!("the volume that its selector matches {fault}"),
            "make the claim fit that volume, or create one that fits",
        ),
        None if class.is_empty() => (
            "no free volume without a class matches its selector".to_owned(),
            "create a volume that matches it",
        ),
        None => (
            "no free volume matches its selector, and provisioners refuse one".to_owned(),
            "remove the selector, or create a volume that matches it",
        ),
    };
    let message = format!("the claim would stay Pending: {cause}");
    report.add(case.path("spec.selector"), message, fix);
}

fn report_classless(case: &Case, report: &mut Report) {
    let cause = match case.class() {
        Some(_) => "it asks for no class",
        None => "it names no class, no class is the default",
    };
    let message = format!("the claim would stay Pending: {cause}, and no free volume fits it");
    let fix = match case.scope.facts.classes().within("").next() {
        Some((name, _)) => format!("name a class, such as {name:?}, or create a volume for it"),
        None => "create a StorageClass or a volume for it".to_owned(),
    };
    report.add(case.class_path(), message, fix);
}

fn compare(case: &Case, source: &Source, report: &mut Report) {
    let mut refuse = |path, fault: String, fix: String| {
        let message = format!("the claim would stay Pending: {} {fault}", source.title);
        report.add(path, message, fix);
    };
    let class = case.class().unwrap_or_default();
    let own_driver = case
        .scope
        .facts
        .classes()
        .get("", class)
        .map(StorageClass::driver);
    if let (Some(own), Some(theirs)) = (own_driver, source.driver)
        && own != theirs
    {
        let fault = format!("is on the driver {theirs:?}, and the class {class:?} on {own:?}");
        let fix = match source.class {
            Some(class) => case.set_class(class),
            None => format!("use a class of the driver {theirs:?}"),
        };
        refuse(case.class_path(), fault, fix);
    }
    if let (Some(own), Some(theirs)) = (case.claim.size(), source.size)
        && own < theirs
    {
        let fault = format!("holds {theirs}, more than {own}");
        refuse(
            case.size_path(),
            fault,
            format!("request at least {theirs}"),
        );
    }
    if let Some(is_block) = source.is_block
        && is_block != case.claim.is_block()
    {
        let mode = if is_block { "Block" } else { "Filesystem" };
        let fault = format!("has the mode {mode}");
        refuse(
            case.path("spec.volumeMode"),
            fault,
            format!("set volumeMode: {mode}"),
        );
    }
}
