//! Small objects to vary. Each builder merges its argument into a minimal valid one.

use serde_json::{Value, json};

pub fn merged(mut base: Value, changes: Value) -> Value {
    json_patch::merge(&mut base, &changes);
    base
}

pub fn named(object: Value, name: &str) -> Value {
    merged(object, json!({"metadata": {"name": name}}))
}

pub fn container(name: &str, changes: Value) -> Value {
    merged(
        json!({"name": name, "image": format!("example.com/{name}:1")}),
        changes,
    )
}

/// A pod spec whose one container has this security context.
pub fn secured(context: Value) -> Value {
    json!({"containers": [container("app", json!({"securityContext": context}))]})
}

pub fn privileged() -> Value {
    secured(json!({"privileged": true}))
}

pub fn pod(spec: Value) -> Value {
    let spec = merged(json!({"containers": [container("app", json!({}))]}), spec);
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec})
}

/// A workload whose pods have the label `app: NAME`.
pub fn workload(kind: &str, name: &str, pod_spec: Value) -> Value {
    let mut template =
        json!({"metadata": {"labels": {"app": name}}, "spec": pod(pod_spec)["spec"]});
    if kind.ends_with("Job") {
        template["spec"]["restartPolicy"] = "Never".into();
    }
    let (version, body) = match kind {
        "PodTemplate" => ("v1", json!({"template": template})),
        "ReplicationController" => ("v1", json!({"spec": {"template": template}})),
        "Job" => ("batch/v1", json!({"spec": {"template": template}})),
        "CronJob" => (
            "batch/v1",
            json!({
                "spec": {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": template}}},
            }),
        ),
        _ => (
            "apps/v1",
            json!({"spec": {"selector": {"matchLabels": {"app": name}}, "template": template}}),
        ),
    };
    merged(
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}}),
        body,
    )
}

pub fn deployment(name: &str, replicas: u32) -> Value {
    merged(
        workload("Deployment", name, json!({})),
        json!({"spec": {"replicas": replicas}}),
    )
}

/// A budget over `app: NAME`.
pub fn budget(name: &str, spec: Value) -> Value {
    let spec = merged(json!({"selector": {"matchLabels": {"app": name}}}), spec);
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name},
        "spec": spec,
    })
}

pub fn autoscaler(name: &str, floor: u32) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    let spec = json!({"scaleTargetRef": target, "minReplicas": floor, "maxReplicas": 10});
    json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": name},
        "spec": spec,
    })
}

pub fn claim(name: &str, spec: Value) -> Value {
    let spec = merged(
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}),
        spec,
    );
    json!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": name},
        "spec": spec,
    })
}

pub fn sized(size: &str) -> Value {
    json!({"resources": {"requests": {"storage": size}}})
}

pub fn class(name: &str, is_default: bool) -> Value {
    let annotations =
        json!({"storageclass.kubernetes.io/is-default-class": is_default.to_string()});
    json!({
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name, "annotations": annotations},
        "provisioner": "disk.example.com",
        "allowVolumeExpansion": true,
    })
}

pub fn volume(name: &str, spec: Value) -> Value {
    let base = json!({
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": "/data"},
    });
    json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name},
        "spec": merged(base, spec),
    })
}

pub fn service(name: &str, spec: Value) -> Value {
    let spec = merged(json!({"ports": [{"port": 80}]}), spec);
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

pub fn ingress(name: &str, host: &str) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": name},
        "spec": {"rules": [{"host": host}]},
    })
}

/// A Role or a ClusterRole that grants these verbs on pods.
pub fn role(kind: &str, name: &str, verbs: &[&str]) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name},
        "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}],
    })
}

/// A RoleBinding or a ClusterRoleBinding of a ClusterRole.
pub fn binding(kind: &str, role: &str, group: &str) -> Value {
    let api_group = "rbac.authorization.k8s.io";
    json!({
        "apiVersion": format!("{api_group}/v1"),
        "kind": kind,
        "metadata": {"name": role},
        "roleRef": {"apiGroup": api_group, "kind": "ClusterRole", "name": role},
        "subjects": [{"apiGroup": api_group, "kind": "Group", "name": group}],
    })
}

/// A pod's spec whose one container has these `resources`.
pub fn with_resources(resources: Value) -> Value {
    json!({"containers": [container("app", json!({"resources": resources}))]})
}

pub fn namespace(name: &str, labels: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
}

pub fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
}

pub fn annotated(object: Value, annotations: Value) -> Value {
    merged(object, json!({"metadata": {"annotations": annotations}}))
}

pub fn owned_by(object: Value, api_version: &str, kind: &str, name: &str) -> Value {
    let owner = json!({
        "apiVersion": api_version,
        "kind": kind,
        "name": name,
        "uid": "0000",
        "controller": true,
    });
    merged(object, json!({"metadata": {"ownerReferences": [owner]}}))
}

fn own(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "plimsoll.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn policy(spec: Value) -> Value {
    own("Policy", "test", spec)
}

pub fn exception(name: &str, spec: Value) -> Value {
    own(
        "Exception",
        name,
        merged(json!({"namespaceSelector": {}, "reason": "A test."}), spec),
    )
}

/// What a Rule or an admission policy matches: every write of one resource, such as
/// `apps/deployments` or `/pods`.
pub fn matching(resource: &str) -> Value {
    let (group, plural) = resource.split_once('/').unwrap();
    json!({"resourceRules": [{
        "apiGroups": [group],
        "apiVersions": ["*"],
        "operations": ["CREATE", "UPDATE"],
        "resources": [plural],
    }]})
}

/// A Rule with one validation.
pub fn rule(name: &str, resource: &str, expression: &str) -> Value {
    let validations = json!([{"expression": expression}]);
    let spec = json!({"matchConstraints": matching(resource), "validations": validations});
    own("Rule", name, spec)
}

/// A Rule in Rego.
pub fn rego_rule(name: &str, resource: &str, source: &str) -> Value {
    let spec = json!({"matchConstraints": matching(resource), "rego": {"source": source}});
    own("Rule", name, spec)
}

/// Rego for pods that would run for hours, or fill the memory, for a pod with the label `fault`.
pub const RUNAWAY_REGO: &str = r#"package runaway
fault := input.review.object.metadata.labels.fault
twice(text) = concat("", [text, text])
more(text) = twice(twice(twice(twice(twice(twice(twice(twice(text))))))))
pair(it) = [it, it]
wide(it) = pair(pair(pair(pair(pair(pair(pair(pair(pair(pair(it))))))))))
violation[{"msg": "never"}] {
    fault == "loop"
    all := numbers.range(1, 10000)
    all[_] + all[_] + all[_] == 0
}
violation[{"msg": more(more(more(more(more(fault)))))}] { fault == "string" }
violation[{"msg": "never"}] { fault == "range"; count(numbers.range(1, 100000000)) == 0 }
violation[{"msg": "never"}] {
    fault == "function"
    count(sort([wide(wide(wide(wide(1)))), wide(wide(wide(wide(1))))])) == 0
}"#;

/// An item of `mutations`. An expression that names `JSONPatch` is one, and any other is an
/// ApplyConfiguration.
pub fn mutation(expression: &str) -> Value {
    match expression.contains("JSONPatch") {
        true => json!({"patchType": "JSONPatch", "jsonPatch": {"expression": expression}}),
        false => json!({
            "patchType": "ApplyConfiguration",
            "applyConfiguration": {"expression": expression},
        }),
    }
}

/// A Rule with these mutations, for new pods or for every write of another resource.
pub fn mutating(name: &str, resource: &str, expressions: &[&str]) -> Value {
    let mut constraints = matching(resource);
    if resource == "/pods" {
        constraints["resourceRules"][0]["operations"] = json!(["CREATE"]);
    }
    let mutations = Vec::from_iter(expressions.iter().map(|it| mutation(it)));
    own(
        "Rule",
        name,
        json!({"matchConstraints": constraints, "mutations": mutations}),
    )
}

/// A MutatingAdmissionPolicy and its binding.
pub fn mutating_policy(name: &str, spec: Value) -> [Value; 2] {
    let whole = |kind: &str, spec: Value| {
        let version = "admissionregistration.k8s.io/v1beta1";
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    [
        whole(
            "MutatingAdmissionPolicy",
            merged(json!({"reinvocationPolicy": "Never"}), spec),
        ),
        whole(
            "MutatingAdmissionPolicyBinding",
            json!({"policyName": name}),
        ),
    ]
}

/// A ValidatingAdmissionPolicy, and a binding that takes this action.
pub fn admission_policy(name: &str, spec: Value, action: &str) -> [Value; 2] {
    let whole = |kind: &str, spec: Value| {
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {"name": name},
            "spec": spec,
        })
    };
    let binding = json!({"policyName": name, "validationActions": [action]});
    [
        whole("ValidatingAdmissionPolicy", spec),
        whole("ValidatingAdmissionPolicyBinding", binding),
    ]
}

pub fn with_spec(object: Value, spec: Value) -> Value {
    merged(object, json!({"spec": spec}))
}

pub fn labelled(object: Value, labels: Value) -> Value {
    merged(object, json!({"metadata": {"labels": labels}}))
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

pub fn psp(name: &str, spec: Value) -> Value {
    let any = json!({"rule": "RunAsAny"});
    let open = json!({
        "runAsUser": any,
        "seLinux": any,
        "fsGroup": any,
        "supplementalGroups": any,
        "volumes": ["*"],
    });
    own("PodSecurityPolicy", name, merged(open, spec))
}

/// A Role that may use one policy, and its binding to `subject`.
pub fn grant(policy: &str, subject: Value) -> [Value; 2] {
    let group = "rbac.authorization.k8s.io";
    let head = |kind| {
        json!({
            "apiVersion": format!("{group}/v1"),
            "kind": kind,
            "metadata": {"name": policy},
        })
    };
    let rule = json!({
        "apiGroups": ["policy"],
        "resources": ["podsecuritypolicies"],
        "verbs": ["use"],
        "resourceNames": [policy],
    });
    let binding = json!({
        "roleRef": {"apiGroup": group, "kind": "Role", "name": policy},
        "subjects": [subject],
    });
    [
        merged(head("Role"), json!({"rules": [rule]})),
        merged(head("RoleBinding"), binding),
    ]
}

pub fn account(name: &str) -> Value {
    json!({"kind": "ServiceAccount", "name": name})
}

pub fn corefile(text: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "coredns", "namespace": "kube-system"},
        "data": {"Corefile": text},
    })
}

/// A Deployment in kube-system that mounts the ConfigMap `coredns`.
pub fn dns_server(label: &str, image: &str) -> Value {
    let labels = json!({"k8s-app": label});
    let pod = json!({
        "containers": [{"name": "dns", "image": image}],
        "volumes": [{"name": "config", "configMap": {"name": "coredns"}}],
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "coredns", "namespace": "kube-system"},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    })
}

/// The cluster's CoreDNS with this image, mounted and started as kubeadm does it.
pub fn mounting_dns_server(image: &str) -> Value {
    let mut server = dns_server("kube-dns", image);
    let pod = &mut server["spec"]["template"]["spec"];
    pod["dnsPolicy"] = "Default".into();
    pod["containers"][0]["args"] = json!(["-conf", "/etc/coredns/Corefile"]);
    pod["containers"][0]["volumeMounts"] = json!([{"name": "config", "mountPath": "/etc/coredns"}]);
    server
}

/// The same, with the official image of a release.
pub fn coredns_release(version: &str) -> Value {
    mounting_dns_server(&format!("example.com/coredns/coredns:v{version}"))
}

/// A CRD whose schema has a field of each sort.
pub fn gizmo_definition() -> Value {
    let spec = json!({"type": "object", "properties": {
        "size": {"type": "integer"},
        "max-age": {"type": "integer"},
        "port": {"x-kubernetes-int-or-string": true},
        "on": {"type": "boolean", "default": true},
        "tone": {"type": "string", "enum": ["Quiet", "Loud"]},
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }});
    definition_of("Gizmo", "gizmos", spec)
}

/// The CRD of a namespaced kind in `example.com`, whose `spec` has this schema.
pub fn definition_of(kind: &str, plural: &str, spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
