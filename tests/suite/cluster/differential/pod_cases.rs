//! Generates pods that the API server finds valid.

use serde_json::{Value, json};

use super::pod_variations::{Gate, Variation, gates, ungated};
use crate::support::dice::Dice;
use crate::support::objects::{container, merged, pod};

const CONTAINERS: [&str; 3] = [
    "/spec/containers/0",
    "/spec/containers/1",
    "/spec/initContainers/0",
];
const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP_OF_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io";
const APPARMOR_OF_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io";

/// A pod with a few variations, which more often than not include one of this gate's.
pub fn generate(dice: &mut Dice, gate: &Gate) -> Value {
    let mut groups = ungated();
    groups.extend(gates().into_iter().map(|gate| gate.variations));
    let mut pod = starting_point(dice);
    for _ in 0..dice.roll(0..=4) {
        let group = dice.pick(&groups);
        vary(&mut pod, dice.pick(&group), dice);
    }
    if !dice.one_in(3) {
        vary(&mut pod, dice.pick(&gate.variations), dice);
    }
    resolve_conflicts(&mut pod);
    pod
}

/// Mostly a pod that passes `restricted`, so that one variation decides its verdict.
fn starting_point(dice: &mut Dice) -> Value {
    let inherited = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
    let own = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    let (pod_context, context) = match dice.roll(1..=6) {
        1 => (json!({}), json!({})),
        2 | 3 => (json!({}), merged(own, inherited)),
        _ => (inherited, own),
    };
    let secured = |name| container(name, json!({"securityContext": context}));
    pod(json!({
        "securityContext": pod_context,
        "containers": [secured("app"), secured("proxy")],
        "initContainers": [secured("setup")],
    }))
}

fn vary(pod: &mut Value, variation: Variation, dice: &mut Dice) {
    let container = dice.pick(&CONTAINERS);
    let name = pod.pointer(container).unwrap()["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let is_for_the_pod = dice.one_in(2);
    match variation {
        Variation::Spec(changes) => merge_at(pod, "/spec", changes),
        Variation::Container(changes) => merge_at(pod, container, changes),
        Variation::Context(context) => {
            let place = if is_for_the_pod { "/spec" } else { container };
            merge_at(pod, place, json!({"securityContext": context}));
        }
        Variation::SeccompAnnotation(profile) if is_for_the_pod => {
            pod["metadata"]["annotations"][SECCOMP_OF_POD] = profile.into();
        }
        Variation::SeccompAnnotation(profile) => {
            let key = format!("{SECCOMP_OF_CONTAINER}/{name}");
            pod["metadata"]["annotations"][key] = profile.into();
        }
        Variation::AppArmorAnnotation(profile) => {
            let key = format!("{APPARMOR_OF_CONTAINER}/{name}");
            pod["metadata"]["annotations"][key] = profile.into();
        }
        Variation::Sysctl(name) => {
            let sysctls = &mut pod["spec"]["securityContext"]["sysctls"];
            add_by_name(sysctls, json!({"name": name, "value": "1"}));
        }
        Variation::Volume(source) => {
            let volume = merged(source, json!({"name": format!("for-{name}")}));
            add_by_name(&mut pod["spec"]["volumes"], volume);
        }
        Variation::Windows => pod["spec"]["os"] = json!({"name": "windows"}),
        Variation::WindowsHostProcess => {
            let context = json!({"securityContext": {"windowsOptions": {"hostProcess": true}}});
            // Either the pod says so, or every container does.
            let places = if is_for_the_pod {
                &["/spec"][..]
            } else {
                &CONTAINERS
            };
            for place in places {
                merge_at(pod, place, context.clone());
            }
        }
    }
}

fn merge_at(pod: &mut Value, pointer: &str, changes: Value) {
    json_patch::merge(pod.pointer_mut(pointer).unwrap(), &changes);
}

fn unset(pod: &mut Value, place: &str, field: &str) {
    merge_at(pod, place, json!({"securityContext": {field: null}}));
}

fn add_by_name(list: &mut Value, item: Value) {
    let mut items = list.as_array().cloned().unwrap_or_default();
    items.retain(|other| other["name"] != item["name"]);
    items.push(item);
    *list = items.into();
}

/// Settles the combinations that the API server refuses before Pod Security sees them.
fn resolve_conflicts(pod: &mut Value) {
    for pointer in CONTAINERS {
        resolve_container_conflicts(pod, pointer);
    }
    if pod["spec"]["os"]["name"] == "windows" {
        remove_linux_fields(pod);
    }
    resolve_namespace_conflicts(pod);
}

fn resolve_container_conflicts(pod: &mut Value, pointer: &str) {
    let container = pod.pointer(pointer).unwrap().clone();
    let name = container["name"].as_str().unwrap();
    if container["securityContext"]["privileged"] == true {
        unset(pod, pointer, "allowPrivilegeEscalation");
    }

    // An annotation may not contradict a field.
    for (key, place, field) in [
        (SECCOMP_OF_POD.to_owned(), "/spec", "seccompProfile"),
        (
            format!("{SECCOMP_OF_CONTAINER}/{name}"),
            pointer,
            "seccompProfile",
        ),
        (
            format!("{APPARMOR_OF_CONTAINER}/{name}"),
            pointer,
            "appArmorProfile",
        ),
        (
            format!("{APPARMOR_OF_CONTAINER}/{name}"),
            "/spec",
            "appArmorProfile",
        ),
    ] {
        if pod["metadata"]["annotations"].get(key).is_some() {
            unset(pod, place, field);
        }
    }

    // Two containers may not open the same host port.
    if pointer == CONTAINERS[1] && container["ports"] == pod["spec"]["containers"][0]["ports"] {
        merge_at(pod, pointer, json!({"ports": null}));
    }

    // An init container may have probes and hooks only as a sidecar.
    let handlers = [
        "livenessProbe",
        "readinessProbe",
        "startupProbe",
        "lifecycle",
    ];
    if pointer.contains("init") && handlers.iter().any(|key| container.get(key).is_some()) {
        merge_at(pod, pointer, json!({"restartPolicy": "Always"}));
    }
}

fn resolve_namespace_conflicts(pod: &mut Value) {
    let mentions = |word| pod.to_string().contains(word);
    let has_host_process = mentions("hostProcess");
    let has_unmasked_proc = mentions("Unmasked");
    if has_host_process {
        merge_at(
            pod,
            "/spec",
            json!({"hostNetwork": true, "hostUsers": null}),
        );
        for pointer in CONTAINERS {
            unset(pod, pointer, "procMount");
        }
    } else if has_unmasked_proc || pod["spec"]["hostUsers"] == false {
        let isolated =
            json!({"hostUsers": false, "hostNetwork": null, "hostPID": null, "hostIPC": null});
        merge_at(pod, "/spec", isolated);
    }
    if pod["spec"]["hostNetwork"] == true || pod["spec"]["hostIPC"] == true {
        unset(pod, "/spec", "sysctls");
    }
}

fn remove_linux_fields(pod: &mut Value) {
    merge_at(pod, "/metadata", json!({"annotations": null}));
    let none = json!({"hostPID": null, "hostIPC": null, "hostUsers": null});
    merge_at(pod, "/spec", none);
    for place in CONTAINERS.into_iter().chain(["/spec"]) {
        let context = &mut pod.pointer_mut(place).unwrap()["securityContext"];
        let fields = context.as_object_mut().unwrap();
        fields.retain(|field, _| ["runAsNonRoot", "windowsOptions"].contains(&field.as_str()));
    }
}
