//! Signed images behind a real API server, with the chart's own webhook configurations.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::installation::Release;
use super::terraform::Tofu;
use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::server::Server;
use crate::support::signing::*;
use crate::support::{Folder, assert_has, command, documents, eventually, run};

const SIGNED: &str = "shop/web:signed";
const UNSIGNED: &str = "shop/web:unsigned";

fn mirror(registry: &Registry) -> String {
    format!("{HOST}=http://{}", registry.host)
}

fn install(namespace: &'static str, registry: &Registry) -> (Release, Server) {
    let values = format!(
        r"--set registries.mirrors.registry\.example\.com=http://{}",
        registry.host
    );
    let mut release = Release::install(namespace, &values);
    release.flags.push(trust_flag());
    let server = release.serve();
    release.set_policy(requiring(signer())["spec"].take()).ok();
    release.await_finding(&pod_of(&[UNSIGNED]), "which is unsigned");
    (release, server)
}

fn running(name: &str) -> Value {
    pod_of(&[name])["spec"].take()
}

/// Waits for the tenant's one pod with the label `app`, and returns its image.
fn image_of_pod(release: &Release, app: &str) -> Value {
    let pods = format!("pods --namespace {} --selector app={app}", release.tenant);
    let image = || release.cluster.get(&pods)["items"][0]["spec"]["containers"][0]["image"].take();
    eventually("the workload has a pod", || image().is_string());
    image()
}

#[test]
fn pods_are_pinned_and_neither_a_template_nor_a_second_apply_shows_it() {
    let registry = Registry::with_samples();
    let (release, _server) = install("pinning", &registry);
    let get = |what: &str| {
        release
            .cluster
            .get(&format!("{what} --namespace {}", release.tenant))
    };
    let pinned = registry.pinned(SIGNED);

    let web = workload("Deployment", "web", running(SIGNED));
    release.in_tenant("apply --filename -", &web).ok();
    assert_eq!(image_of_pod(&release, "web"), pinned);
    let templates = [get("deployment web"), get("replicasets")];
    assert!(!json!(templates).to_string().contains("@sha256"));
    let unsigned = workload("Deployment", "web", running(UNSIGNED));
    release
        .try_apply(&unsigned)
        .failed(1, &["image/signature", "cosign sign"]);

    let ways = [("client", ""), ("server", "--server-side")];
    let pods = ways.map(|(name, flag)| (name, flag, named(pod_of(&[SIGNED]), name)));
    for (_, flag, pod) in &pods {
        release
            .in_tenant(&format!("apply {flag} --filename -"), pod)
            .ok();
    }

    registry.store().retag(SIGNED, "shop/web:next");
    for (name, flag, pod) in &pods {
        let before = get(&format!("pod {name}"));
        assert_eq!(before["spec"]["containers"][0]["image"], pinned);
        release
            .in_tenant(&format!("diff {flag} --filename -"), pod)
            .quiet();
        release
            .in_tenant(&format!("apply {flag} --filename -"), pod)
            .ok();
        assert_eq!(get(&format!("pod {name}")), before);
    }

    for image in [UNSIGNED, "shop/web:index"].map(image) {
        let debug = format!("debug client --profile=restricted --image={image}");
        let debugged = release.in_tenant(&debug, &Value::Null);
        assert_eq!(
            debugged.status == 0,
            image.ends_with(":index"),
            "{debugged:?}"
        );
    }
    assert_eq!(
        get("pod client")["spec"]["ephemeralContainers"][0]["image"],
        registry.pinned("shop/web:index")
    );
}

#[test]
fn terraforms_pod_must_state_the_digest_that_its_denial_gives() {
    let registry = Registry::with_samples();
    let (release, _server) = install("terraformed", &registry);
    let tofu = Tofu::new(&release.cluster, "signed");
    let tofu = |command: &str, image: &str| {
        tofu.run(&format!(
            "{command} -var=tenant={} -var=image={image}",
            release.tenant
        ))
    };
    let pinned = registry.pinned(SIGNED);

    tofu("apply -auto-approve", &image(SIGNED)).failed(1, &["Terraform would replace", &pinned]);
    tofu("apply -auto-approve", &pinned).ok();

    assert_eq!(image_of_pod(&release, "managed"), pinned);
    tofu("plan -detailed-exitcode", &pinned).ok();
}

#[test]
fn audit_verifies_each_running_digest_once_and_reports_the_control() {
    let registry = Registry::with_samples();
    let cluster = Cluster::take("running-images");
    // The tag stood for an unsigned image when the first two pods started.
    for (name, runs) in [("a", UNSIGNED), ("b", UNSIGNED), ("c", SIGNED)] {
        cluster.apply(&[named(pod_of(&[SIGNED]), name)]).ok();
        let id = format!("{HOST}/shop/web@{}", registry.store().digest(runs));
        let status = json!({"containerStatuses": [{"name": "c0", "imageID": id}]});
        let pod = format!("pod {name} --subresource=status");
        cluster.patch(&pod, json!({"status": status})).ok();
    }
    let audit = |configuration: Value| {
        let flags = format!("--registry-mirror={} {}", mirror(&registry), trust_flag());
        let audit = format!("audit --namespace running-images --output json --policy - {flags}");
        cluster.plimsoll(&audit, &configuration.to_string()).json()
    };
    let control = |report: &Value| {
        let mut controls = report["controls"].as_array().unwrap().iter();
        controls.find(|it| it["id"] == "CIS 5.5.1").unwrap().clone()
    };

    let report = audit(requiring(signer()));

    let results = report["results"].as_array().unwrap().iter();
    let denied = results
        .filter(|it| it["allowed"] == false)
        .map(|it| &it["name"]);
    assert_eq!(Vec::from_iter(denied), ["a", "b"]);
    let running = format!(
        "and runs it as {}, which is unsigned",
        registry.store().digest(UNSIGNED)
    );
    assert_has(&report.to_string(), &[&running]);
    assert_eq!(control(&report)["state"], "findings");
    let requests = registry.take_requests();
    let lists = requests.iter().filter(|it| it.contains("/referrers/"));
    assert_eq!(lists.count(), 2, "{requests:#?}");
    assert_eq!(control(&audit(policy(json!({}))))["state"], "not checked");
    let lenient = audit(requiring(merged(signer(), json!({"action": "Warn"}))));
    assert_eq!(lenient["summary"]["denied"], 0);
    assert_eq!(control(&lenient)["setToEnforceIn"], 0);
    cluster.kubectl("delete pods --all").ok();
}

#[test]
fn drain_foresees_that_the_replacement_of_an_unsigned_pod_is_denied() {
    let registry = Registry::with_samples();
    let (release, _server) = install("unsigned-drain", &registry);
    let cluster = &release.cluster;
    let excused = json!({"rules": ["image/signature"], "images": [image(UNSIGNED)]});
    cluster
        .apply(&[
            exception("early", excused),
            node("signed-a"),
            node("signed-b"),
        ])
        .ok();
    cluster
        .kubectl("taint nodes --all node.kubernetes.io/not-ready-")
        .ok();
    let placed = json!({"nodeName": "signed-a", "terminationGracePeriodSeconds": 0});
    for (app, name) in [("old", UNSIGNED), ("new", SIGNED)] {
        let set = workload("ReplicaSet", app, merged(running(name), placed.clone()));
        eventually("it is admitted", || {
            release.in_tenant("apply --filename -", &set).status == 0
        });
        image_of_pod(&release, app);
    }
    cluster.kubectl("delete exception early").ok();

    let flags = format!("--registry-mirror={} {}", mirror(&registry), trust_flag());
    let forecast = cluster
        .plimsoll(&format!("drain signed-a --output json {flags}"), "")
        .stdout;

    let offline = cluster.plimsoll("drain signed-a --offline", "");
    assert_has(&offline.stderr, &["leaves out the signatures"]);
    assert_has(&forecast, &["image/signature", "old-"]);
    assert_eq!(forecast.matches("image/signature").count(), 1, "{forecast}");
    release
        .in_tenant(
            "delete replicasets --all --cascade=foreground",
            &Value::Null,
        )
        .ok();
}

#[test]
fn the_recipe_for_ecr_writes_a_secret_that_plimsoll_can_use() {
    let cluster = Cluster::take("ecr");
    let objects = documents("examples/ecr-credentials.yaml");
    cluster.apply(&objects).quiet();
    let job = objects.iter().find(|it| it["kind"] == "CronJob").unwrap();
    let pod = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    let (folder, registry) = (Folder::new(), Registry::with_samples());
    let kubeconfig = cluster.kubeconfig_of("ecr-credentials");

    // A function stands in for the AWS CLI. ECR's passwords are longer than a line of base64.
    for password in ["first", "second"].map(|it| it.repeat(300)) {
        let script = pod["initContainers"][0]["args"][0].as_str().unwrap();
        let script = format!("aws() {{ echo {password}; }}\n{script}");
        let mut shell = command("sh");
        shell.current_dir(folder.path("")).env("REGISTRY", HOST);
        run(shell.args(["-ec", &script]), "").ok();
        let arguments = pod["containers"][0]["args"].as_array().unwrap();
        let mut kubectl = cluster.command("kubectl");
        kubectl.current_dir(folder.path(""));
        kubectl.args(["--kubeconfig", &kubeconfig, "--namespace=ecr"]);
        kubectl.args(arguments.iter().map(|it| it.as_str().unwrap()));
        eventually("the Role is in force", || run(&mut kubectl, "").status == 0);

        let stored = cluster.get("secret ecr-credentials")["data"][".dockerconfigjson"].take();
        let configuration = BASE64_STANDARD.decode(stored.as_str().unwrap()).unwrap();
        registry.folder.write("config.json", configuration);
        registry.demand_basic(&format!("AWS:{password}"));
        registry.assert_verdicts(signer(), "", &[(SIGNED, "")]);
    }
}
