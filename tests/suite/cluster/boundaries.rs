//! No write that a tenant can make gets past an enforced rule, and guarding those writes blocks
//! neither Kubernetes' controllers nor the removal of a finalizer.

use serde_json::{Value, json};

use super::installation::Release;
use crate::support::objects::*;
use crate::support::server::Server;
use crate::support::{Ran, documents, eventually};

impl Release {
    fn run(&self, arguments: &str) -> Ran {
        self.in_tenant(arguments, &Value::Null)
    }

    fn merge(&self, object: &str, patch: Value) -> Ran {
        self.run(&format!("patch {object} --type=merge --patch {patch}"))
    }

    /// Waits until these writes reach the webhook, and it denies them with these words.
    #[track_caller]
    fn await_denial(&self, arguments: &str, words: &str) {
        eventually(&format!("`{arguments}` draws {words}"), || {
            let ran = self.run(&format!("{arguments} --dry-run=server"));
            ran.status == 1 && ran.stderr.contains(words)
        });
    }

    fn webhook_rules(&self) -> String {
        let configuration = self.cluster.get("validatingwebhookconfiguration plimsoll");
        configuration["webhooks"].to_string()
    }
}

fn held(object: Value) -> Value {
    merged(
        object,
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    )
}

#[test]
fn every_kind_of_update_is_checked_and_none_of_them_wedges_the_cluster() {
    let release = Release::install("updates", "");
    let server = release.serve();
    let team = json!({"team": "shop"});
    for object in [
        held(binding("RoleBinding", "view", "shop")),
        held(labelled(deployment("web", 0), team.clone())),
        labelled(deployment("large", 0), team),
        labelled(pod(json!({})), json!({"tier": "web"})),
        config_map("settings", json!({})),
    ] {
        release.in_tenant("apply --filename -", &object).ok();
    }
    release.run("scale deployment large --replicas 6").ok();
    let private = "object.subjects.all(it, it.name != 'system:authenticated')";
    let rules = [
        rule("private", "rbac.authorization.k8s.io/rolebindings", private),
        rule("few", "apps/deployments", "object.spec.replicas <= 5"),
        rule(
            "team",
            "apps/deployments",
            "object.metadata.?labels.?team.hasValue()",
        ),
        rule(
            "unowned",
            "/configmaps",
            "!has(object.metadata.ownerReferences)",
        ),
        rule(
            "tier",
            "/pods",
            "object.metadata.?labels.?tier.orValue('') != 'admin'",
        ),
    ];
    release.cluster.apply(&rules).quiet();

    release.await_denial("label pod web tier=admin --overwrite", "custom/tier");
    release.run("delete rolebinding view --wait=false").ok();
    let everyone = json!([{"kind": "Group", "name": "system:authenticated"}]);
    let smuggled = json!({"metadata": {"finalizers": null}, "subjects": everyone});
    let smuggling = format!("patch rolebinding view --type=merge --patch {smuggled}");
    release.await_denial(&smuggling, "custom/private");

    release.await_denial("scale deployment web --replicas 6", "custom/few");
    release.run("scale deployment web --replicas 5").ok();
    let grown = json!({"spec": {"replicas": 500}});
    release
        .merge("deployment large", grown)
        .failed(1, &["custom/few"]);
    release.run("annotate deployment large note=unrelated").ok();
    release.run("scale deployment large --replicas 0").ok();
    release
        .try_apply(&autoscaler("web", 1))
        .failed(1, &["custom/few", "to 10 replicas"]);

    let unlabelled = json!({"metadata": {"labels": null}});
    let relabelled = json!({"metadata": {"labels": {"tier": "admin"}}});
    release
        .merge("deployment web", unlabelled)
        .failed(1, &["custom/team"]);
    release
        .merge("pod web --subresource=status", relabelled)
        .failed(1, &["custom/tier"]);
    let adopted = owned_by(json!({}), "v1", "Pod", "web");
    release
        .merge("configmap settings", adopted)
        .failed(1, &["custom/unowned"]);

    drop(server);
    release
        .run("label pod web tier=admin --overwrite")
        .failed(1, &["failed calling webhook"]);
    let running = json!({"status": {"phase": "Running"}});
    release
        .merge("pod web --subresource=status", running)
        .quiet();
    let released = json!({"metadata": {"finalizers": null}});
    release.merge("rolebinding view", released.clone()).quiet();
    release.merge("deployment web", released).quiet();
    release
        .run("delete deployment web --cascade=foreground")
        .ok();
}

#[test]
fn a_check_that_applies_to_every_update_applies_to_scaling() {
    let release = Release::install("every-update", "");
    let _server = release.serve();
    let in_rego = r#"package p
        violation[{"msg": "not you"}] {
            input.review.object.metadata.name == "in-rego"
            input.review.userInfo.username != "owner"
        }"#;
    let owned = "object.metadata.name != 'owned' || request.userInfo.username == 'owner'";
    let rules = [
        rule("owned", "apps/deployments", owned),
        rule(
            "frozen",
            "apps/deployments",
            "oldObject.metadata.name != 'frozen'",
        ),
        rule(
            "final",
            "apps/deployments",
            "object.metadata.name != 'final' || request.operation == 'CREATE'",
        ),
        rego_rule("in-rego", "apps/deployments", in_rego),
    ];
    let names = ["owned", "frozen", "final", "in-rego"];
    for name in names.into_iter().chain(["free"]) {
        release
            .in_tenant("apply --filename -", &deployment(name, 0))
            .ok();
    }
    release.cluster.apply(&rules).ok();
    for name in names {
        let scaling = format!("scale deployment {name} --replicas 1");
        release.await_denial(&scaling, &format!("custom/{name}"));
    }
    release.run("scale deployment free --replicas 1").ok();
}

#[test]
fn a_limit_on_the_replicas_of_replica_sets_holds_against_their_deployment() {
    let release = Release::install("passed-on", "");
    let _server = release.serve();
    let web = deployment("web", 1);
    release.in_tenant("apply --filename -", &web).ok();
    let mut few = rule("few", "apps/replicasets", "object.spec.replicas <= 2");
    few["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["UPDATE"]);
    release.cluster.apply(&[few]).quiet();

    release.await_denial("scale deployment web --replicas 9", "custom/few");
    release
        .merge("deployment web", json!({"spec": {"replicas": 9}}))
        .failed(1, &["custom/few", "ReplicaSet"]);
    release
        .try_apply(&autoscaler("web", 1))
        .failed(1, &["custom/few", "to 10 replicas"]);
    release.run("scale deployment web --replicas 2").ok();
}

#[test]
fn a_claim_is_checked_in_its_template_and_when_a_controller_creates_it() {
    let release = Release::install("templates", "");
    let _server = release.serve();
    let with_claim = |name, size| {
        let template =
            json!({"metadata": {"name": "data"}, "spec": claim("", sized(size))["spec"]});
        let spec = json!({"replicas": 0, "volumeClaimTemplates": [template]});
        with_spec(workload("StatefulSet", name, json!({})), spec)
    };
    release
        .in_tenant("apply --filename -", &with_claim("earlier", "5Ti"))
        .ok();
    let small = "!quantity(object.spec.resources.requests.storage).isGreaterThan(quantity('10Gi'))";
    release
        .cluster
        .apply(&[rule("small", "/persistentvolumeclaims", small)])
        .quiet();

    release.await_finding(&with_claim("new", "5Ti"), "custom/small");
    release
        .try_apply(&with_claim("new", "5Ti"))
        .failed(1, &["volumeClaimTemplates[0]"]);
    release.try_apply(&with_claim("new", "5Gi")).ok();
    let template = json!({"spec": claim("", sized("5Ti"))["spec"]});
    let scratch = json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}});
    let scratch = json!({"volumes": [scratch]});
    release
        .create_pod(scratch.clone())
        .failed(1, &["custom/small"]);
    let job = workload("CronJob", "nightly", scratch);
    release.try_apply(&job).failed(1, &["custom/small"]);

    release.run("scale statefulset earlier --replicas 1").ok();
    eventually("the controller is refused", || {
        release
            .run("get events --output yaml")
            .stdout
            .contains("custom/small")
    });
    assert_eq!(release.run("get pvc --output name").ok(), "");
}

#[test]
fn the_starter_policy_holds_against_a_node_name_an_owner_and_a_namespace_label() {
    let release = Release::install("starter", "");
    let (cluster, tenant) = (&release.cluster, &release.tenant);
    let _server = release.serve();
    let taint = json!({"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"});
    cluster
        .apply(&[
            with_spec(node("master"), json!({"taints": [taint]})),
            node("worker"),
        ])
        .ok();
    cluster.define("example.com/v1", "Database", "Namespaced");
    release
        .in_tenant("apply --filename -", &deployment("earlier", 1))
        .ok();
    release.run("create serviceaccount own").ok();
    cluster.kubectl("create serviceaccount operator").ok();
    let own = format!("system:serviceaccount:{tenant}:own");
    let operator = "system:serviceaccount:starter:operator";
    let users = format!("--user=dev --user={own} --user={operator}");
    release
        .run(&format!(
            "create rolebinding admins --clusterrole=admin {users}"
        ))
        .ok();
    cluster.apply(&documents("examples/starter.yaml")).quiet();
    let create_as = |user: &str, object: &Value| {
        release.in_tenant(
            &format!("create --dry-run=server --as {user} --filename -"),
            object,
        )
    };

    let amounts = json!({"limits": {"cpu": "1", "memory": "1Gi"}});
    let on_node = |name| {
        pod(merged(
            with_resources(amounts.clone()),
            json!({"nodeName": name}),
        ))
    };
    eventually("the Nodes are read", || {
        create_as("dev", &on_node("master"))
            .stderr
            .contains("which has the taint")
    });
    create_as("dev", &on_node("worker")).quiet();
    create_as("dev", &on_node("later")).failed(1, &["workload/tolerations", "does not exist"]);

    let unsized_pod = || pod(json!({}));
    let of_replica_set = owned_by(unsized_pod(), "apps/v1", "ReplicaSet", "made-up");
    let of_database = owned_by(unsized_pod(), "example.com/v1", "Database", "main");
    for user in ["dev", &own] {
        create_as(user, &of_replica_set).failed(1, &["resources/required"]);
        create_as(user, &of_database).failed(1, &["resources/required"]);
    }
    let owned_workload = owned_by(deployment("new", 1), "example.com/v1", "Database", "main");
    create_as("dev", &owned_workload).failed(1, &["resources/required"]);
    create_as(operator, &of_database).ok();
    let controls = "--verb=update --resource=databases.example.com/status";
    release
        .run(&format!("create role controller {controls}"))
        .ok();
    release
        .run(&format!(
            "create rolebinding controller --role=controller --user={own}"
        ))
        .ok();
    eventually("an operator in the namespace is believed", || {
        create_as(&own, &of_database).status == 0
    });
    release.run("delete pods --selector app=earlier").ok();
    eventually("the lost pod is replaced", || {
        release
            .run("get pods --output name")
            .stdout
            .contains("earlier")
    });

    let label = "pod-security.kubernetes.io/enforce=privileged";
    cluster
        .kubectl(&format!("label namespace {tenant} {label}"))
        .ok();
    let report = cluster.plimsoll(&format!("policy --cluster --namespace {tenant}"), "");
    assert!(report.ok().contains("enforce: baseline"));
    release
        .create_pod(privileged())
        .failed(1, &["pss/privileged"]);
}

#[test]
fn a_replica_with_another_policy_never_removes_the_webhook_rules_of_the_first() {
    let release = Release::install("rollout", "");
    let first = release.serve();
    first.reconfigure(&[rule("none", "/services", "false")]);
    eventually("Services are sent", || {
        release.webhook_rules().contains("\"services\"],\"scope")
    });
    let generation = || {
        let configuration = release
            .cluster
            .get("validatingwebhookconfiguration plimsoll");
        configuration["metadata"]["generation"].clone()
    };
    release.await_finding(&service("web", json!({})), "custom/none");
    let before = generation();

    let _second: Server = release.replica(0).ready();
    let marks = [
        "apiserver_request_total",
        "validatingwebhookconfigurations",
        "PATCH",
    ];
    let writes = release.cluster.api_metric(&marks);
    // The second replica marks the rule twice, and the first clears the mark each time.
    eventually("the second replica has tried again", || {
        release.cluster.api_metric(&marks) >= writes + 2.0
    });
    assert_eq!(generation(), before);

    drop(first);
    eventually("the rule goes with the replica that needed it", || {
        generation() != before
    });
}

#[test]
fn no_key_in_an_object_keeps_its_kind_from_being_read() {
    const KEY: &str = "$serde_json::private::RawValue";
    let release = Release::install("keys", "");
    let (cluster, tenant) = (&release.cluster, &release.tenant);
    cluster.define("example.com/v1", "Gadget", "Namespaced");
    let server = release.serve();
    let with_key = |name| {
        with_spec(
            rule(name, "example.com/gadgets", "object.spec.size < 5"),
            json!({"params": {KEY: "x"}}),
        )
    };
    cluster.apply(&[with_key("small")]).quiet();
    let gadget = |name, size| {
        let spec = json!({"inner": {KEY: "x"}, "size": size});
        named(
            json!({"apiVersion": "example.com/v1", "kind": "Gadget", "spec": spec}),
            name,
        )
    };
    release.await_finding(&gadget("large", 9), "custom/small");
    release
        .in_tenant("apply --filename -", &gadget("small", 1))
        .quiet();

    drop(server);
    let _server = release.serve();
    release
        .try_apply(&gadget("large", 9))
        .failed(1, &["custom/small"]);
    let audit = cluster.plimsoll(&format!("audit --namespace {tenant} --output json"), "");
    assert_eq!(audit.json()["results"][0]["name"], "small");
    audit.ok();
}
