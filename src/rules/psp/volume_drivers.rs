use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::words::listed;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/volume-drivers",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A FlexVolume or inline CSI driver is not listed.",
        why: "Follows allowedFlexVolumes and allowedCSIDrivers. An empty list allows all.",
        example: Example::new(
            frames::POD,
            "volumes: [{name: keys, csi: {driver: other.example.com}}]",
            "volumes: [{name: keys, csi: {driver: keys.example.com}}]",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!(
            "allowedCSIDrivers: [{name: keys.example.com}]"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let flex: Vec<_> = trial
        .spec
        .allowed_flex_volumes
        .iter()
        .map(|entry| &*entry.driver)
        .collect();
    let csi: Vec<_> = trial
        .spec
        .allowed_csi_drivers
        .iter()
        .map(|entry| &*entry.name)
        .collect();
    for (source, allowed) in [("flexVolume", flex), ("csi", csi)]
        .iter()
        .filter(|(_, allowed)| !allowed.is_empty())
    {
        for (index, volume) in trial.pod.spec.volumes.iter().enumerate() {
            if let Some(driver) = volume
                .driver(source)
                .filter(|driver| !allowed.contains(&&**driver))
            {
                let path = trial
                    .pod
                    .path("spec.volumes")
                    .index(index)
                    .key(*source)
                    .key("driver");
                let message = format!("volume {:?} uses the driver {driver:?}", volume.name());
                trial.fail(
                    path,
                    message,
                    format!("use an allowed driver: {}", listed(allowed)),
                );
            }
        }
    }
}
