use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule, Violation};
use crate::model::json::{List, Map, Raw, peek, view};
use crate::model::views::{BETA_CLASS_ANNOTATION, Origin, Request};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pvc/default-class",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives a new claim the Policy's class.",
        why: "It replaces a class that the cluster's default filled in, never one that the user \
              typed, be it in the field or in the beta annotation.",
        example: Example::new(
            examples::CLAIM,
            "resources: {requests: {storage: 1Gi}}",
            "resources: {requests: {storage: 1Gi}}\nstorageClassName: standard",
        )
        .policy("storage: {defaults: {storageClassName: fast}}"),
    },
    check,
};

view! {
    struct Managed<'a> {
        metadata: ManagedMetadata<'a> = "metadata",
    }

    struct ManagedMetadata<'a> {
        managers: List<Manager<'a>> = "managedFields",
    }

    struct Manager<'a> {
        fields: Map<'a, Raw<'a>> = "fieldsV1",
    }
}

fn check(case: &Case, report: &mut Report) {
    let setting = &case.storage.defaults.storage_class_name;
    let Some(class) = setting.get() else { return };
    if case
        .claim
        .metadata
        .annotation(BETA_CLASS_ANNOTATION)
        .is_some()
    {
        return;
    }
    let is_wanted = match case.claim.spec.class.as_deref() {
        None => true,
        Some(present) => present != class && !client_sent_class(case.request),
    };
    if is_wanted {
        let path = case.path("spec.storageClassName");
        let message = "the claim names no class";
        report
            .fill(path, message, class.as_str())
            .under(setting.origin());
    }
}

/// The class that this rule will give the claims of a template that names none.
pub(super) fn for_template<'a>(case: &Case<'a>) -> Option<&'a str> {
    let class = case.storage.defaults.storage_class_name.get()?;
    let applies = !case.claim.is_tied() && case.scope.enforces(&Violation::supposed(&RULE.rule));
    applies.then_some(class)
}

/// Ownership is recorded before admission, so a class that the cluster's default filled in has no
/// manager.
fn client_sent_class(request: &Request) -> bool {
    if request.origin != Origin::Admission {
        return true;
    }
    let managers = request
        .object
        .decode::<Managed>()
        .unwrap_or_default()
        .metadata
        .managers;
    // With no managers at all there is no telling, so the class is kept.
    managers.is_empty() || managers.iter().any(owns_class)
}

fn owns_class(manager: &Manager) -> bool {
    let spec: Map<Raw> = peek(manager.fields.get("f:spec").copied().flatten());
    spec.get("f:storageClassName").is_some()
}
