//! The families that a Policy switches on: their settings, and the Policies in `examples/`.

use indoc::{formatdoc, indoc};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::{Server, create};
use crate::support::{Folder, NONE, assert_has, check, repository, rules, seeded, stream};

fn refusal_of(spec: &str) -> String {
    let folder = Folder::new();
    let manifest = formatdoc! {"
        apiVersion: plimsoll.dev/v1
        kind: Policy
        metadata: {{name: a}}
        spec:
          {spec}
    "};
    folder.write("policy.yaml", manifest);
    let ran = folder.plimsoll("policy --policy policy.yaml", "");
    assert_eq!(ran.status, 2, "{spec}");
    ran.stderr
}

#[test]
fn a_bad_setting_is_named_with_its_line() {
    let mistakes = indoc! {r#"
        images: {allowed: ["https://a.example.com/*"]} => images.allowed[0] => scheme
        images: {allowed: [a.example.com]} => images.allowed[0] => "a.example.com/*"
        images: {allowed: ["a.example.com*"]} => images.allowed[0] => "a.example.com/*"
        images: {allowed: } => images.allowed => write [] to allow none
        images: {denied: ["app:*", "a/[bc]"]} => images.denied[1] => only * and ?
        images: {deniedTags: [":latest"]} => images.deniedTags[0] => not a tag
        resources: {required: [request.cpu]} => resources.required[0] => request.cpu
        resources: {max: {memory: 8GB}} => resources.max.memory => not a quantity
        resources: {max: {memory: 128m}} => resources.max.memory => 128Mi
        resources: {max: {memroy: 1Gi}} => resources.max.memroy => did you mean "memory"?
        resources: {max: {cpu: 1}, defaults: {limits: {cpu: 2}}} => limits.cpu => more than max
        metadata: {labels: {team: {kinds: [Pod], pattern: "[a"}}} => team.pattern => "[a"
        metadata: {labels: {team: {kinds: [Deploymnt]}}} => kinds[0] => did you mean "Deployment"?
        metadata: {labels: {team: {pattern: a}}} => labels.team => which kinds
        workloads: {probes: [readyness]} => probes[0] => did you mean "readiness"?
        workloads: {deniedTaints: ["a=b:NoSchedule"]} => deniedTaints[0] => leave out value
        workloads: {kinds: [{group: a.io, kind: B, template: "a[0]"}]} => kinds[0].template => a[0]
        network: {serviceTypes: [Nodeport]} => serviceTypes[0] => did you mean "NodePort"?
        network: {externalIPs: [192.0.2.0/33]} => externalIPs[0] => no address or range
        network: {externalIPs: [192.0.2.1/24]} => externalIPs[0] => 192.0.2.0/24
        network: {hosts: ["https://a.example.com"]} => hosts[0] => not a host
        image: {allowed: []} => "image" => did you mean "images"?
    "#};
    for line in mistakes.lines() {
        let parts: Vec<_> = line.split(" => ").collect();
        let refusal = refusal_of(parts[0]);
        assert_has(&refusal, &["policy.yaml:5"]);
        assert_has(&refusal, &parts[1..]);
    }
}

#[test]
fn only_a_near_miss_gets_a_suggestion() {
    for spec in ["tenants: {}", "registries: []", "images: {mode: Warn}"] {
        let refusal = refusal_of(spec);
        assert_has(&refusal, &["unknown field"]);
        assert!(!refusal.contains("did you mean"), "{refusal}");
    }
}

#[test]
fn a_family_entry_that_switches_on_nothing_is_warned_of() {
    let folder = Folder::new();
    let warnings = |rules: Value| {
        folder.write("policy.yaml", policy(json!({"rules": rules})).to_string());
        let loaded = folder.plimsoll("policy --policy policy.yaml", "").stderr;
        let applied = folder.plimsoll("check policy.yaml", "").stdout;
        [loaded, applied].map(|text| text.contains("switches on no rule"))
    };
    assert_eq!(warnings(json!({"rbac": "Enforce"})), [true; 2]);
    let with_id = json!({"rbac": "Enforce", "rbac/wildcard": "Warn"});
    assert_eq!(warnings(with_id), [false; 2]);
}

/// The rules that deny each object in a namespace, under a file in `examples/`.
fn denials(example: &str, namespace: &str, objects: &[Value]) -> Vec<String> {
    let example = repository(&format!("examples/{example}.yaml"));
    let flags = format!("--namespace {namespace} --policy {}", example.display());
    let results = check(&[], objects, &flags);
    let denied = results.iter().map(|result| {
        let mut ids = rules(result, "deny");
        ids.dedup();
        ids.join(" ")
    });
    denied.collect()
}

/// A Deployment that lacks nothing.
fn exemplary(image: &str) -> Value {
    let container = json!({
        "name": "app",
        "image": image,
        "resources": {"requests": {"cpu": "100m"}, "limits": {"memory": "16Gi"}},
        "readinessProbe": {"httpGet": {"port": 8080}},
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    let pod = json!({
        "serviceAccountName": "web",
        "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
    });
    let labelled = json!({"metadata": {"labels": {"team": "shop"}}});
    merged(workload("Deployment", "web", pod), labelled)
}

#[test]
fn the_starter_denies_the_usual_mistakes() {
    let objects = [
        exemplary("example.com/web:1"),
        named(exemplary("example.com:5000/web"), "untagged"),
        deployment("bare", 1),
        service(
            "open",
            json!({"type": "NodePort", "externalIPs": ["192.0.2.1"]}),
        ),
        binding(
            "ClusterRoleBinding",
            "cluster-admin",
            "system:unauthenticated",
        ),
    ];
    let expected = [
        "",
        "image/tag",
        "resources/required",
        "network/external-ips network/service-type",
        "rbac/anonymous rbac/cluster-admin",
    ];
    assert_eq!(denials("starter", "shop", &objects), expected);
}

#[test]
fn each_tenant_gets_only_what_is_its_own() {
    let secured = json!({"spec": {"tls": [{"hosts": ["www.shop.example.com"]}]}});
    let objects = [
        exemplary("registry.example.com/shop/web:1"),
        named(exemplary("registry.example.com/shared/db:1"), "db"),
        merged(ingress("web", "www.shop.example.com"), secured),
    ];
    for (namespace, expected) in [
        ("shop", ["resources/max", "resources/max", ""]),
        ("reports", ["image/allowed", "", "network/hosts"]),
        (
            "new",
            [
                "image/allowed resources/max",
                "resources/max",
                "network/hosts",
            ],
        ),
    ] {
        assert_eq!(denials("tenants", namespace, &objects), expected);
    }
}

#[test]
fn the_benchmarks_policy_denies_what_it_names() {
    let shared_token = json!({"spec": {"template": {"spec": {"serviceAccountName": null}}}});
    let web = exemplary("registry.example.com/web:1");
    let objects = [
        web.clone(),
        named(merged(web.clone(), shared_token), "shared"),
        role("Role", "wild", &["*"]),
        role("Role", "sly", &["impersonate"]),
        binding("RoleBinding", "cluster-admin", "devs"),
    ];
    let expected = [
        "",
        "workload/default-account",
        "rbac/wildcard",
        "rbac/escalation",
        "rbac/cluster-admin",
    ];
    assert_eq!(denials("cis", "shop", &objects), expected);
    assert_eq!(denials("cis", "default", &[web]), ["image/allowed"]);
}

#[test]
fn a_suggestion_admits_its_input_and_no_other_value() {
    let strict = policy(json!({
        "images": {"allowed": ["registry.example.com/*"]},
        "metadata": {"labels": {"team": {"kinds": ["Deployment", "Namespace"]}}},
        "workloads": {"deniedTaints": ["dedicated", "gpu"]},
        "network": {"serviceTypes": ["ClusterIP"], "hosts": []},
        "rules": {"rbac/cluster-admin": "Enforce"},
    }));
    let tolerating = |key: &str| {
        let tolerations = json!([{"key": key, "operator": "Exists"}]);
        workload("Deployment", "web", json!({"tolerations": tolerations}))
    };
    let seen = [
        namespace("default", json!({})),
        tolerating("dedicated"),
        service("web", json!({"type": "NodePort"})),
        ingress("web", "a.example.com"),
        binding("ClusterRoleBinding", "cluster-admin", "ops"),
    ];
    let folder = Folder::new();
    folder.write("strict.yaml", strict.to_string());
    let suggested = folder.plimsoll("suggest --policy strict.yaml -", &stream(&seen));
    folder.write("suggested.yaml", suggested.ok());
    let checked = |objects: &[Value]| {
        let arguments = "check --policy strict.yaml --policy suggested.yaml -";
        folder.plimsoll(arguments, &stream(objects))
    };

    checked(&seen).ok();
    for other in [
        namespace("other", json!({})),
        tolerating("gpu"),
        service("web", json!({"type": "LoadBalancer"})),
        ingress("web", "b.example.com"),
        named(seen[4].clone(), "other"),
        binding("RoleBinding", "cluster-admin", "ops"),
    ] {
        assert_eq!(checked(std::slice::from_ref(&other)).status, 1, "{other}");
    }
}

#[test]
fn fix_writes_the_defaults_below_the_authors_limit() {
    let folder = Folder::new();
    let defaults = json!({"requests": {"cpu": "100m", "memory": "128Mi"}});
    let spec = json!({"resources": {"defaults": defaults}, "rules": {"dns": "Skip"}});
    folder.write("policy.yaml", policy(spec).to_string());
    let written = indoc! {"
        apiVersion: v1
        kind: PodTemplate
        metadata: {name: web}
        template:
          spec:
            containers:
              - name: app
                image: example.com/app:1
                resources:
                  limits:
                    memory: 64Mi # measured
    "};
    folder.write("web.yaml", written);
    folder
        .plimsoll("check --policy policy.yaml --fix web.yaml", "")
        .ok();
    let added = "          requests:\n            cpu: 100m\n            memory: 64Mi\n";
    assert_eq!(folder.read("web.yaml"), format!("{written}{added}"));
}

#[test]
fn no_default_puts_a_request_above_its_limit() {
    let amount = || proptest::option::of(1..5_u32);
    let cpu = |amount: Option<u32>| amount.map_or(json!({}), |it| json!({"cpu": it.to_string()}));
    let both = |request, limit| json!({"requests": cpu(request), "limits": cpu(limit)});
    let is_valid = |request: Option<u32>, limit: Option<u32>| request <= limit || limit.is_none();

    for (request, limit) in [(Some(2), None), (None, Some(3)), (Some(2), Some(3))] {
        let configuration = [policy(
            json!({"resources": {"defaults": both(request, limit)}}),
        )];
        let server = Server::offline(&configuration);
        let outcome = seeded(30).run(&(amount(), amount()), |(own_request, own_limit)| {
            prop_assume!(is_valid(own_request, own_limit));
            let written = pod(with_resources(both(own_request, own_limit)));
            let patched = server.mutate(&create(&written));
            let resources = &patched["spec"]["containers"][0]["resources"];
            let read = |bound: &str| resources[bound]["cpu"].as_str()?.parse().ok();
            prop_assert!(is_valid(read("requests"), read("limits")), "{resources}");
            prop_assert_eq!(own_request.or(read("requests")), read("requests"));
            prop_assert_eq!(own_limit.or(read("limits")), read("limits"));
            prop_assert!(server.patch(&create(&patched)).is_empty());
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn without_a_policy_none_of_them_finds_anything() {
    let objects = [
        workload(
            "Deployment",
            "web",
            json!({"tolerations": [{"operator": "Exists"}]}),
        ),
        service(
            "web",
            json!({"type": "NodePort", "externalIPs": ["192.0.2.1"]}),
        ),
        ingress("web", ""),
        role("ClusterRole", "wild", &["*"]),
        binding(
            "ClusterRoleBinding",
            "cluster-admin",
            "system:unauthenticated",
        ),
    ];
    let families = "--select image,resources,metadata,workload,network,rbac";
    for result in check(&[], &objects, families) {
        for action in ["deny", "warn", "patch", "audit"] {
            assert_eq!(rules(&result, action), NONE);
        }
    }
}
