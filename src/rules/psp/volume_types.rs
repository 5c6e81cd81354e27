use super::{Control, Trial};
use crate::model::pod::Named;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::view::{List, Text, peek, view};
use crate::model::volume::Volume;
use crate::model::words::listed;
use crate::policy::psp::{admits, volume_kind};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/volume-types",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A volume's kind is not listed.",
        why: "Follows volumes. Listing secret also allows the projected volume that holds the service account's \
              token.",
        example: Example::new(
            frames::POD,
            "volumes: [{name: cache, emptyDir: {}}]",
            "volumes: [{name: key, secret: {secretName: key}}]",
        )
        .policy(super::ENABLED)
        .given(super::policy!(
            "volumes: [secret]",
            "runAsUser: {rule: RunAsAny}",
            "seLinux: {rule: RunAsAny}",
            "fsGroup: {rule: RunAsAny}",
            "supplementalGroups: {rule: RunAsAny}"
        )),
    },
    check,
};

view! {
    struct Projected<'a> {
        sources: List<Projection<'a>> = "sources",
    }

    struct Projection<'a> {
        token: Token<'a> = "serviceAccountToken",
        config_map: Named<'a> = "configMap",
        downward: Downward<'a> = "downwardAPI",
    }

    struct Token<'a> {
        path: Text<'a> = "path",
        audience: Text<'a> = "audience",
    }

    struct Downward<'a> {
        items: List<DownwardItem<'a>> = "items",
    }

    struct DownwardItem<'a> {
        path: Text<'a> = "path",
        field: FieldReference<'a> = "fieldRef",
    }

    struct FieldReference<'a> {
        path: Text<'a> = "fieldPath",
    }
}

fn check(trial: &mut Trial) {
    let allowed = &trial.spec.volumes;
    for (index, volume) in trial.pod.spec.volumes.iter().enumerate() {
        let kind = volume_kind(volume.source());
        if !(admits(allowed, kind) || admits(allowed, "secret") && holds_only_the_token(volume)) {
            let message = format!("volume {:?} is of the kind {kind:?}", volume.name());
            trial.fail(
                trial.pod.path("spec.volumes").index(index),
                message,
                format!("use an allowed kind: {}", listed(allowed)),
            );
        }
    }
    if trial.gains_token_volume && !admits(allowed, "projected") && !admits(allowed, "secret") {
        trial.fail(
            trial.pod.path("spec.automountServiceAccountToken"),
            "the API server will add a projected volume for the service account's token",
            "set automountServiceAccountToken: false, or add projected to the policy's volumes",
        );
    }
}

fn holds_only_the_token(volume: &Volume) -> bool {
    let is_namespace =
        |item: &DownwardItem| item.path == "namespace" && item.field.path == "metadata.namespace";
    let is_usual = |source: &Projection| {
        source.token.path == "token" && source.token.audience.is_empty()
            || source.config_map.name == "kube-root-ca.crt"
            || source.downward.present && source.downward.items.iter().all(is_namespace)
    };
    let projected: Projected = peek(volume.field("projected"));
    projected.present && projected.sources.iter().all(is_usual)
}
