//! The mutations of Rules, behind a real API server.

use serde_json::{Value, json};

use super::installation::Release;
use crate::support::objects::*;
use crate::support::{assert_has, eventually};

const SIDECAR: &str = "[JSONPatch{op: 'add', path: '/spec/containers/-', \
    value: {'name': 'proxy', 'image': 'proxy:1'}}]";
const TEAM: &str =
    "Object{metadata: Object.metadata{labels: {?'team': namespaceObject.metadata.labels.?team}}}";
const MIRROR: &str = "container.image.startsWith('mirror.example.com/') ? Object{} \
    : Object{image: 'mirror.example.com/' + container.image}";

fn mirror() -> Value {
    with_spec(
        mutating("mirror", "/pods", &[MIRROR]),
        json!({"each": "containers"}),
    )
}

fn names(pod: &Value) -> Vec<&str> {
    let containers = pod["spec"]["containers"].as_array().unwrap().iter();
    containers.map(|it| it["name"].as_str().unwrap()).collect()
}

fn apply_rules(release: &Release, rules: &[Value]) {
    release.set_policy(json!({})).ok();
    release.cluster.apply(rules).ok();
    for rule in rules.iter().filter(|it| it["kind"] == "Rule") {
        let name = rule["metadata"]["name"].as_str().unwrap();
        release
            .cluster
            .await_condition(&format!("plimrule {name}"), "Valid", "in force");
    }
}

fn get(release: &Release, what: &str) -> Value {
    release
        .cluster
        .get(&format!("--namespace {} {what}", release.tenant))
}

#[test]
fn a_rule_injects_a_sidecar_and_copies_a_label_unless_an_exception_says_otherwise() {
    let release = Release::install("sidecars", "");
    let server = release.serve();
    let label = format!("label namespace {} team=shop", release.tenant);
    release.cluster.kubectl(&label).ok();
    let spared = json!({"rules": ["custom"], "kinds": ["Deployment"], "names": ["legacy"]});
    let has_team = rule("has-team", "/pods", "object.metadata.labels.team != ''");
    apply_rules(
        &release,
        &[
            exception("legacy", spared),
            mutating("mesh", "/pods", &[SIDECAR, TEAM]),
            has_team,
        ],
    );

    let workloads = json!({
        "apiVersion": "v1",
        "kind": "List",
        "items": [deployment("web", 1), deployment("legacy", 1)],
    });
    release.in_tenant("apply --filename -", &workloads).quiet();
    let pod_of = |app: &str| {
        let listed = || get(&release, &format!("pods --selector app={app}"))["items"][0].take();
        eventually("it has a pod", || !listed().is_null());
        listed()
    };
    // The ServiceAccount plugin mounts its token into the sidecar, so Plimsoll is called again.
    let web = pod_of("web");
    assert_eq!(names(&web), ["app", "proxy"]);
    assert!(web["spec"]["containers"][1]["volumeMounts"].is_array());
    assert_eq!(web["metadata"]["labels"]["team"], "shop");
    assert_has(
        &web["metadata"]["annotations"].to_string(),
        &["custom/mesh,dns/ndots"],
    );
    let legacy = pod_of("legacy");
    assert_eq!(names(&legacy), ["app"]);
    assert_eq!(legacy["metadata"]["labels"]["team"], Value::Null);
    assert_eq!(
        server.metric(r#"findings_total{action="patch",rule="custom/mesh"}"#),
        Some(2.0)
    );

    assert_eq!(
        names(&get(&release, "deployment web")["spec"]["template"]),
        ["app"]
    );
    let again = release.in_tenant("apply --filename -", &workloads).ok();
    assert_eq!(again.matches("unchanged").count(), 2, "{again}");
}

#[test]
fn a_second_apply_of_a_bare_pod_changes_nothing_and_old_pods_can_still_be_updated() {
    let release = Release::install("bare-pods", "");
    let _server = release.serve();
    let run = |arguments: &str| release.in_tenant(arguments, &Value::Null);
    let old = named(pod(json!({})), "old");
    release.in_tenant("apply --filename -", &old).ok();
    let mut on_updates = mutating("mesh", "/pods", &[SIDECAR]);
    on_updates["spec"]["matchConstraints"] = matching("/pods");
    release.set_policy(json!({})).ok();
    let applied = release.cluster.apply(std::slice::from_ref(&on_updates));
    applied.warned(&["spec.containers", "immutable", "plimsoll/unsafe-mutation"]);
    let mut mirror = mirror();
    let debugging = matching("/pods/ephemeralcontainers")["resourceRules"][0].take();
    mirror["spec"]["matchConstraints"]["resourceRules"]
        .as_array_mut()
        .unwrap()
        .push(debugging);
    apply_rules(&release, &[on_updates, mirror]);
    eventually("updates are sent", || {
        run("set image pod/old app=b:1 --dry-run=server --output json")
            .ok()
            .contains("mirror.")
    });

    for (name, apply) in [("client", "apply"), ("server", "apply --server-side")] {
        let apply = || {
            release.in_tenant(
                &format!("{apply} --filename -"),
                &named(pod(json!({})), name),
            )
        };
        apply().ok();
        let first = get(&release, &format!("pod {name}"));
        assert_eq!(
            first["spec"]["containers"][1]["image"],
            "mirror.example.com/proxy:1"
        );
        apply().ok();
        let second = get(&release, &format!("pod {name}"));
        assert_eq!(first["spec"], second["spec"]);
        assert_eq!(second["metadata"]["generation"], 1);
    }

    run("label pod old a=b").ok();
    assert_eq!(
        get(&release, "pod old")["spec"]["containers"][0]["image"],
        old["spec"]["containers"][0]["image"]
    );
    run("set image pod/old app=b:1").ok();
    run("debug pod/old --image=tools:1 --profile=baseline").ok();
    let spec = get(&release, "pod old")["spec"].take();
    assert_eq!(spec["containers"].as_array().unwrap().len(), 1);
    assert_eq!(spec["containers"][0]["image"], "mirror.example.com/b:1");
    assert_eq!(
        spec["ephemeralContainers"][0]["image"],
        "mirror.example.com/tools:1"
    );
}

#[test]
fn other_kinds_reach_the_mutating_webhook_while_a_rule_needs_them() {
    let release = Release::install("mutated-kinds", "--set webhook.mutatePods=false");
    let cluster = &release.cluster;
    let _server = release.serve();
    let mut definition = gizmo_definition();
    let fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    let text = json!({"type": "string"});
    definition.pointer_mut(fields).unwrap()["parts"] = json!({
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["id"],
        "items": {"type": "object", "required": ["id"], "properties": {"id": text, "tone": text}},
    });
    cluster.apply(&[definition]).ok();
    let parts = "Object{spec: Object.spec{parts: [{'id': 'a', 'tone': 'red'}, {'id': 'z'}]}}";
    let relabel = "Object{metadata: Object.metadata{labels: {'seen': 'yes'}}}";
    let of_template = "Object{spec: Object.spec{template: {'spec': {'hostname': 'h'}}}}";
    apply_rules(
        &release,
        &[
            mutating("parts", "example.com/gizmos", &[parts]),
            mutating("services", "/services", &[relabel]),
            mutating("sets", "apps/replicasets", &[relabel, of_template]),
        ],
    );

    let own = json!({"parts": [{"id": "a"}, {"id": "b"}]});
    let gizmo = json!({
        "apiVersion": "example.com/v1",
        "kind": "Gizmo",
        "metadata": {"name": "g"},
        "spec": own,
    });
    let tried = |object: &Value| {
        release
            .in_tenant("create --dry-run=server -o json -f -", object)
            .json()
    };
    let merged_parts = json!([{"id": "a", "tone": "red"}, {"id": "b"}, {"id": "z"}]);
    eventually("it is mutated", || {
        tried(&gizmo)["spec"]["parts"] == merged_parts
    });
    let web = service("web", json!({}));
    eventually("it is mutated", || {
        tried(&web)["metadata"]["labels"]["seen"] == "yes"
    });

    release
        .in_tenant("apply --filename -", &deployment("web", 1))
        .ok();
    eventually("it has a pod", || {
        get(&release, "pods")["items"][0].is_object()
    });
    let sets = get(&release, "replicasets")["items"].take();
    assert_eq!(sets.as_array().unwrap().len(), 1);
    assert_eq!(sets[0]["metadata"]["labels"]["seen"], "yes");
    assert_eq!(sets[0]["spec"]["template"]["spec"]["hostname"], Value::Null);

    cluster
        .apply(&[mirror()])
        .warned(&["webhook.mutatePods", "plimsoll/not-enforced"]);
    cluster.await_condition("plimrule mirror", "NotEnforced", "webhook.mutatePods");
    let sent = |kind: &str| {
        cluster.get(&format!("{kind}webhookconfiguration plimsoll"))["webhooks"].to_string()
    };
    assert!(!sent("validating").contains("gizmos"));
    cluster.kubectl("delete plimrule parts").ok();
    eventually("its webhook rule goes", || {
        !sent("mutating").contains("gizmos")
    });
}

#[test]
fn listed_resources_are_mutated_only_where_the_list_says_so() {
    let listed = r#"[{"apiGroups":[""],"resources":["services"],"failClosed":true,"mutate":true}]"#;
    let release = Release::install(
        "listed-kinds",
        &format!("--set-json webhook.extraRules={listed}"),
    );
    let _server = release.serve();
    let relabel = ["Object{metadata: Object.metadata{labels: {'seen': 'yes'}}}"];
    apply_rules(
        &release,
        &[mutating("services", "/services", &relabel), mirror()],
    );
    let tried = release.in_tenant(
        "create --dry-run=server -o json -f -",
        &service("web", json!({})),
    );
    assert_eq!(tried.json()["metadata"]["labels"]["seen"], "yes");
    let unlisted = release
        .cluster
        .apply(&[mutating("maps", "/configmaps", &relabel)]);
    unlisted.warned(&["ConfigMap", "mutate: true"]);
}

#[test]
fn a_label_is_overwritten_unless_the_controller_selects_on_it() {
    let release = Release::install("selectors", "");
    let _server = release.serve();
    let with_team = |name: &str, is_selected: bool| {
        let mut workload = deployment(name, 0);
        workload["spec"]["template"]["metadata"]["labels"]["team"] = json!("own");
        if is_selected {
            workload["spec"]["selector"]["matchLabels"]["team"] = json!("own");
        }
        workload
    };
    release.set_policy(json!({})).ok();
    for workload in [with_team("selects", true), with_team("free", false)] {
        release.in_tenant("apply --filename -", &workload).ok();
    }
    let label = "Object{metadata: Object.metadata{labels: {'team': 'shop'}}}";
    apply_rules(&release, &[mutating("team", "/pods", &[label])]);
    let refused = release.in_tenant("apply --filename -", &with_team("new", true));
    refused.failed(
        1,
        &["custom/team", "the controller finds its pods by team=own"],
    );

    for (name, team) in [("selects", "own"), ("free", "shop")] {
        let scale = format!("scale deployment {name} --replicas 1");
        release.in_tenant(&scale, &Value::Null).ok();
        let replicas = || get(&release, &format!("replicasets --selector app={name}"));
        eventually("it has a pod", || {
            replicas()["items"][0]["status"]["replicas"] == 1
        });
        let pods = get(&release, &format!("pods --selector app={name}"))["items"].take();
        assert_eq!(pods.as_array().unwrap().len(), 1);
        assert_eq!(pods[0]["metadata"]["labels"]["team"], team);
    }
}

#[test]
fn mutations_work_with_what_kubernetes_derives_and_leave_a_pod_free_to_progress() {
    let release = Release::install("plugins", "");
    let _server = release.serve();
    let class = "create priorityclass plugins --value 1000";
    release.cluster.kubectl(class).ok();
    let fields = "Object{spec: Object.spec{priorityClassName: 'plugins', \
        activeDeadlineSeconds: 3600, automountServiceAccountToken: false, \
        schedulingGates: [{'name': 'example.com/quota'}]}}";
    apply_rules(&release, &[mutating("fields", "/pods", &[fields])]);
    release
        .in_tenant("apply --filename -", &named(pod(json!({})), "web"))
        .ok();
    let spec = get(&release, "pod web")["spec"].take();
    assert_eq!(spec["priority"], 1000);
    assert_eq!(spec["volumes"], Value::Null);
    assert_eq!(spec["containers"][0]["volumeMounts"], Value::Null);
    assert_eq!(spec["schedulingGates"][0]["name"], "example.com/quota");

    let patch = json!({"spec": {"schedulingGates": null, "activeDeadlineSeconds": 5}});
    release
        .in_tenant(
            &format!("patch pod web --type merge --patch {patch}"),
            &Value::Null,
        )
        .ok();
    let spec = get(&release, "pod web")["spec"].take();
    assert_eq!(spec["schedulingGates"], Value::Null);
    assert_eq!(spec["activeDeadlineSeconds"], 5);
}
