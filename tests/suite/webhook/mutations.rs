//! What the mutations of Rules make of admission requests.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::{Server, by, create, update};
use crate::support::{assert_has, eventually};

const SIDECAR: &str = "[JSONPatch{op: 'add', path: '/spec/containers/0', \
    value: {'name': 'proxy', 'image': 'proxy:1'}}]";
const LABEL: &str = "Object{metadata: Object.metadata{labels: {'team': 'shop'}}}";

fn serve(rules: &[Value]) -> Server {
    Server::offline(&[rules, &[policy(json!({"rules": {"dns": "Skip"}}))]].concat())
}

fn of_spec(fields: &str) -> String {
    format!("Object{{spec: Object.spec{{{fields}}}}}")
}

fn for_each(rule: Value) -> Value {
    with_spec(rule, json!({"each": "containers"}))
}

/// The operations of the patch, without the last, which records the rules in an annotation.
fn operations(server: &Server, review: &Value) -> Value {
    let mut patch = server.patch(review);
    patch.0.pop();
    json!(patch)
}

#[track_caller]
fn assert_fails(server: &Server, review: &Value, words: &[&str]) {
    let response = server.ask("mutate", review);
    assert_eq!(response["status"]["code"], 403, "{response}");
    assert_has(response["status"]["message"].as_str().unwrap(), words);
}

#[test]
fn the_patch_has_only_what_differs_and_keeps_unknown_fields() {
    let containers = "containers: [{'name': 'app', 'env': [{'name': 'A', 'value': '2'}], \
        'resources': {'limits': {'cpu': '0.5', 'memory': quantity('1Gi').add(quantity('1Gi'))}}}]";
    let atomic =
        "tolerations: [{'key': 'b'}], nodeSelector: {'zone': 'a'}, hostPID: false, newer: 1";
    let removal = "[JSONPatch{op: 'remove', path: '/spec/containers/0/args/0'}]";
    let server = serve(&[mutating(
        "all",
        "/pods",
        &[&of_spec(containers), &of_spec(atomic), removal],
    )]);
    let app = json!({
        "args": ["-a", "-b"],
        "env": [{"name": "A", "value": "1", "future": ""}, {"name": "B"}],
        "resources": {"limits": {"cpu": "500m"}},
    });
    let spec = json!({
        "containers": [container("app", app)],
        "tolerations": [{"key": "a"}, {"key": "b"}],
        "nodeSelector": {"disk": "ssd"},
        "future": {"on": false},
    });
    let expected = json!([
        {"op": "remove", "path": "/spec/containers/0/args/0"},
        {"op": "add", "path": "/spec/containers/0/env/0/value", "value": "2"},
        {"op": "add", "path": "/spec/containers/0/resources/limits/memory", "value": "2Gi"},
        {"op": "remove", "path": "/spec/tolerations/0"},
        {"op": "add", "path": "/spec/nodeSelector/zone", "value": "a"},
        {"op": "remove", "path": "/spec/nodeSelector/disk"},
        {"op": "add", "path": "/spec/newer", "value": 1},
    ]);
    let sorted = |all: Value| {
        let mut all = Vec::from_iter(all.as_array().unwrap().iter().map(Value::to_string));
        all.sort();
        all
    };
    assert_eq!(
        sorted(operations(&server, &create(&pod(spec)))),
        sorted(expected)
    );
}

#[test]
fn rules_run_by_name_and_before_the_defaults_and_a_second_call_changes_nothing() {
    let mirror = "Object{image: 'mirror/' + container.image.replace('mirror/', ''), \
        workingDir: '/' + container.?imagePullPolicy.orValue('')}";
    let server = Server::offline(&[
        for_each(mutating("b", "/pods", &[mirror])),
        mutating("a", "/pods", &[SIDECAR]),
        policy(json!({"podSecurity": {"harden": true}})),
    ]);
    let once = server.mutate(&create(&pod(json!({}))));
    let sidecar = &once["spec"]["containers"][0];
    assert_eq!(
        [&sidecar["image"], &sidecar["workingDir"]],
        ["mirror/proxy:1", "/IfNotPresent"]
    );
    assert_eq!(
        sidecar["securityContext"]["allowPrivilegeEscalation"],
        false
    );
    assert_eq!(sidecar["imagePullPolicy"], Value::Null);
    assert_eq!(server.ask("mutate", &create(&once))["patch"], Value::Null);

    // Another webhook adds a container. The annotation keeps the Rule that has nothing more to do.
    let mut injected = once.clone();
    injected["spec"]["containers"]
        .as_array_mut()
        .unwrap()
        .push(container("other", json!({})));
    let twice = server.mutate(&create(&injected));
    assert_eq!(twice["spec"]["containers"].as_array().unwrap().len(), 3);
    assert_eq!(
        twice["metadata"]["annotations"],
        once["metadata"]["annotations"]
    );
    assert_has(
        &once["metadata"].to_string(),
        &["custom/a,custom/b,dns/ndots,"],
    );
}

#[test]
fn nothing_that_a_requester_writes_skips_a_mutation() {
    let server = serve(&[mutating("mesh", "/pods", &[SIDECAR, LABEL])]);
    let impostor = container("proxy", json!({"image": "other:1"}));
    let mut sent = annotated(
        pod(json!({"containers": [impostor]})),
        json!({"plimsoll.dev/patched": "custom/mesh"}),
    );
    sent["metadata"]["managedFields"] = json!([{"manager": "HashiCorp", "operation": "Update"}]);
    let mutated = server.mutate(&create(&sent));
    assert_eq!(
        mutated["spec"]["containers"],
        json!([{"name": "proxy", "image": "proxy:1"}])
    );
    assert_eq!(mutated["metadata"]["labels"]["team"], "shop");
}

#[test]
fn each_container_is_mutated_in_its_own_list_unless_an_exception_lists_its_image() {
    let by_name = of_spec("containers: [{'name': container.name, 'tty': true}]");
    let both = "[JSONPatch{op: 'add', path: '/stdin', value: true}, \
        JSONPatch{op: 'add', path: '/spec/hostname', value: 'h'}]";
    let server = serve(&[
        for_each(mutating("each", "/pods", &[&by_name, both])),
        exception(
            "legacy",
            json!({"rules": ["custom/each"], "images": ["example.com/legacy:*"]}),
        ),
    ]);
    let legacy = container("legacy", json!({"image": "example.com/legacy:1"}));
    let spec = json!({"initContainers": [container("setup", json!({}))], "containers": [legacy]});
    let mutated = server.mutate(&create(&pod(spec)))["spec"].take();
    assert_eq!(
        mutated["initContainers"],
        json!([container("setup", json!({"tty": true, "stdin": true}))])
    );
    assert_eq!(mutated["containers"], json!([legacy]));
    assert_eq!(mutated["hostname"], "h");
}

#[test]
fn warn_and_audit_say_what_would_be_set_and_a_patch_is_logged() {
    let with_action =
        |name, action| with_spec(mutating(name, "/pods", &[LABEL]), json!({"action": action}));
    let server = serve(&[
        with_action("audited", "Audit"),
        with_action("warned", "Warn"),
    ]);
    let response = server.ask(
        "mutate",
        &create(&labelled(pod(json!({})), json!({"a": "b"}))),
    );
    assert_eq!(response["patch"], Value::Null);
    let warning = "metadata.labels.team: the mutation would set metadata.labels.team to \"shop\". \
        Fix: set metadata.labels.team to \"shop\" [custom/warned]";
    assert_eq!(response["warnings"], json!([warning]));
    assert_eq!(
        response["auditAnnotations"]["findings"],
        "custom/audited at metadata.labels.team"
    );
    let of_workload = server.ask("validate", &create(&deployment("web", 1)));
    assert_has(
        &of_workload["warnings"].to_string(),
        &["spec.template.metadata.labels.team"],
    );

    let hidden = "Object{data: {'token': 'c2VjcmV0'}}";
    let server = serve(&[mutating("token", "/secrets", &[hidden])]);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}});
    assert_eq!(server.mutate(&create(&secret))["data"]["token"], "c2VjcmV0");
    eventually("it is logged", || {
        server
            .folder
            .read("decisions")
            .contains(r#""decision":"patched""#)
    });
    assert_has(
        &server.folder.read("decisions"),
        &[r#""rule":"custom/token","action":"patch","field":"data""#],
    );
    assert!(!server.folder.read("decisions").contains("c2VjcmV0"));
}

#[test]
fn a_failure_names_its_rule_and_cause_and_ignore_skips_only_that_mutation() {
    let deep = format!("{}1{}", "[".repeat(40), "]".repeat(40));
    let copies = format!(
        "'{}'.split('').map(x, JSONPatch{{op: 'copy', from: '/spec', path: '/spec/' + x}})",
        "abcdefghijklmnopqrstuvwxyz"
    );
    for (expression, cause) in [
        (
            &*of_spec("hostname: object.spec.absent"),
            "no such key: absent",
        ),
        (
            &of_spec("hostname: dyn(5)"),
            "spec.hostname: must be a string, and not 5",
        ),
        (
            &of_spec("hostname: null"),
            "spec.hostname: an ApplyConfiguration cannot set null",
        ),
        (
            &of_spec("containers: [{'tty': true}]"),
            "spec.containers[0]: has no name",
        ),
        (
            &of_spec(&format!(
                "a: [{deep}].map(x, [{}].map(y, {})[0])[0]",
                deep.replace('1', "x"),
                deep.replace('1', "y")
            )),
            "nest more than",
        ),
        (
            "Object{metadata: Object.metadata{namespace: 'other'}}",
            "cannot change this field",
        ),
        (
            "[JSONPatch{op: 'add', path: '/spec/volumes/-', value: {}}]",
            "spec.volumes is absent",
        ),
        (
            "[JSONPatch{op: 'remove', path: '/spec/containers/3'}]",
            "spec.containers has no item 3",
        ),
        (&copies, "copies or moves too much"),
    ] {
        let failing = mutating("faulty", "/pods", &[LABEL, expression]);
        let server = serve(std::slice::from_ref(&failing));
        let words = [
            "mutations[1] of Rule \"faulty\" fails: ",
            cause,
            "[custom/faulty]",
        ];
        assert_fails(&server, &create(&pod(json!({}))), &words);
        server.assert_denies(&create(&deployment("web", 1)), &words);

        let server = serve(&[with_spec(failing, json!({"failurePolicy": "Ignore"}))]);
        let labels = json!([{"op": "add", "path": "/metadata/labels", "value": {"team": "shop"}}]);
        assert_eq!(operations(&server, &create(&pod(json!({})))), labels);
    }
}

#[test]
fn a_workload_is_validated_as_its_mutated_pod_and_is_not_patched() {
    let repair = "[JSONPatch{op: 'remove', path: '/spec/containers/0/securityContext/privileged'}]";
    let rules = [
        mutating("repair", "/pods", &[repair, LABEL]),
        rule("team", "/pods", "object.metadata.labels.team == 'shop'"),
    ];
    let review = create(&workload("CronJob", "web", privileged()));
    let server = serve(&rules);
    assert!(server.allows(&review));
    assert_eq!(server.ask("mutate", &review)["patch"], Value::Null);

    let unpatched = Server::start(&rules, &["--no-cluster", "--no-pod-patches"]);
    unpatched.assert_denies(&review, &["pss/privileged", "custom/team"]);
    let harmful = of_spec("hostPID: true");
    serve(&[mutating("harm", "/pods", &[&harmful])])
        .assert_denies(&create(&deployment("web", 1)), &["pss/host-namespaces"]);
}

#[test]
fn no_mutation_blocks_an_update() {
    let fixed = "Object{metadata: Object.metadata{finalizers: ['example.com/a']}, \
        spec: Object.spec{storageClassName: 'fast'}}";
    let needs_owner =
        "Object{metadata: Object.metadata{labels: {'by': object.metadata.labels.owner}}}";
    let server = serve(&[
        mutating("claims", "/persistentvolumeclaims", &[fixed]),
        mutating("maps", "/configmaps", &[needs_owner]),
    ]);
    let in_class = |class| claim("data", json!({"storageClassName": class}));
    let with_finalizer = |it| merged(it, json!({"metadata": {"finalizers": ["example.com/a"]}}));
    let relabelled = |it| labelled(it, json!({"a": "b"}));

    let stored = with_finalizer(in_class("slow"));
    for new in [
        relabelled(stored.clone()),
        in_class("slow"),
        relabelled(in_class("slow")),
    ] {
        assert_eq!(
            server.ask("mutate", &update(&stored, &new))["patch"],
            Value::Null
        );
    }
    let reapplied = update(&with_finalizer(in_class("fast")), &stored);
    assert_eq!(
        server.mutate(&reapplied)["spec"]["storageClassName"],
        "fast"
    );

    let (old, owned) = (
        config_map("a", json!({})),
        labelled(config_map("a", json!({})), json!({"owner": "x"})),
    );
    let response = server.ask("mutate", &update(&old, &config_map("a", json!({"k": "v"}))));
    assert_eq!(response["allowed"], true);
    assert_has(&response["warnings"].to_string(), &["custom/maps"]);
    assert_fails(&server, &update(&owned, &old), &["no such key: labels"]);
    let of_controller = by("system:kube-controller-manager", update(&owned, &old));
    assert_eq!(server.ask("mutate", &of_controller)["allowed"], true);
}

#[test]
fn the_limit_on_work_covers_patches() {
    let doubling = (0..24).fold("'x'".to_owned(), |inner, _| {
        format!("[{inner}].map(x, [x, x])[0]")
    });
    let server = serve(&[mutating(
        "huge",
        "/pods",
        &[&of_spec(&format!("a: {doubling}"))],
    )]);
    assert_fails(
        &server,
        &create(&pod(json!({}))),
        &["custom/huge", "more work"],
    );

    let containers = |count: usize| (0..count).map(|it| container(&format!("c{it}"), json!({})));
    let crowded = |count| {
        create(&pod(
            json!({"containers": Value::from_iter(containers(count))}),
        ))
    };
    let server = serve(&[for_each(mutating("tty", "/pods", &["Object{tty: true}"]))]);
    let mutated = server.mutate(&crowded(3000));
    assert_eq!(mutated.to_string().matches("tty\":true").count(), 3000);
    let whole = of_spec("containers: [{'name': container.name, 'tty': true}]");
    assert_fails(
        &serve(&[for_each(mutating("tty", "/pods", &[&whole]))]),
        &crowded(3000),
        &["more work"],
    );
}

#[test]
fn an_update_keeps_the_labels_of_its_selector_and_the_size_of_its_claim() {
    let label = of_spec("template: {'metadata': {'labels': {'app': 'other', 'team': 'shop'}}}");
    let size = of_spec("resources: {'requests': {'storage': '50Gi'}}");
    let server = serve(&[
        mutating("label", "apps/deployments", &[&label]),
        mutating("size", "/persistentvolumeclaims", &[&size]),
    ]);
    assert_fails(
        &server,
        &create(&deployment("web", 1)),
        &["the label app", "app=web"],
    );
    let scaled = update(&deployment("web", 1), &deployment("web", 2));
    assert_eq!(
        server.mutate(&scaled)["spec"]["template"]["metadata"]["labels"],
        json!({"app": "web", "team": "shop"})
    );

    let claim = json!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data"},
        "spec": {"resources": {"requests": {"storage": "1Gi"}}},
    });
    let labelled = merged(claim.clone(), json!({"metadata": {"labels": {"a": "b"}}}));
    assert_eq!(
        server.mutate(&update(&claim, &labelled))["spec"],
        claim["spec"]
    );
}
