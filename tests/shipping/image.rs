//! `scripts/image`.

use serde_json::{Value, json};

use crate::installation::Release;
use crate::kubelet::Running;
use crate::support::objects::{privileged, secured};
use crate::support::relay::Relay;
use crate::support::{BINARY, Folder, assert_has, eventually, free_port, http, repository, run};
use crate::{VERSION, architectures, run_in, static_binary, tool};

/// Builds the image in `layout`, unpacks it into `bundle/rootfs`, and gives its configuration.
fn unpacked(folder: &Folder) -> Value {
    run_in(folder, &format!("scripts/image layout {}", static_binary())).ok();
    let unpack = format!("umoci unpack --rootless --image layout:{VERSION} bundle");
    run_in(folder, &unpack).ok();
    let json = |path: &str| serde_json::from_str::<Value>(&folder.read(path)).unwrap();
    let blob = |descriptor: &Value| {
        let digest = descriptor["digest"].as_str().unwrap();
        json(&format!("layout/blobs/{}", digest.replace(':', "/")))
    };
    let manifest = blob(&json("layout/index.json")["manifests"][0]);
    blob(&manifest["config"])
}

#[test]
fn it_runs_as_the_chart_says_answers_its_probes_and_denies_a_pod() {
    let folder = Folder::new();
    let image = unpacked(&folder);
    let [webhook, metrics] = [free_port(), free_port()];
    let values = format!(
        "--set ports.webhook={webhook},ports.metrics={metrics} \
         --set policy.images.deniedTags={{latest}}"
    );
    let release = Release::install("shipped", &values);
    let _service = Relay::start(release.port, webhook);
    let first_pod = || release.cluster.get("pods")["items"][0].clone();
    eventually("the Deployment has a pod", || !first_pod().is_null());
    let pod = first_pod();
    let container = &pod["spec"]["containers"][0];
    assert_eq!(
        container["image"],
        format!("example.com/plimsoll:{VERSION}")
    );

    let entrypoint = image["config"]["Entrypoint"].as_array().unwrap();
    let entrypoint = Vec::from_iter(entrypoint.iter().map(|word| word.as_str().unwrap()));
    let root = folder.path("bundle/rootfs");
    let user = image["config"]["User"].as_str().unwrap();
    let mut running = Running::start(&release.cluster, &pod, &root, &entrypoint, user);
    for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
        let path = container[probe]["httpGet"]["path"].as_str().unwrap();
        eventually(probe, || {
            assert!(!running.has_ended(), "{}", running.log());
            http::get(metrics, path).is_ok_and(|reply| reply.status == 200)
        });
    }
    release.await_answers();
    release
        .create_pod(privileged())
        .failed(1, &["(Forbidden)", "pss/privileged"]);
    release.create_pod(secured(json!({}))).quiet();
    // Only the mounted ConfigMap asks for this.
    release
        .create_pod(json!({"containers": [{"name": "app", "image": "example.com/app"}]}))
        .failed(1, &["image/tag"]);
    let gauges = http::get(metrics, "/metrics").unwrap().body;
    assert_has(&gauges, &["process_resident_memory_bytes"]);

    running.terminate();
    eventually("it has stopped", || running.has_ended());
    assert_has(&running.log(), &["stopping"]);
    assert!(!running.log().contains("ERROR"), "{}", running.log());
}

#[test]
fn it_holds_the_binary_with_the_labels_and_what_the_dockerfile_sets() {
    let folder = Folder::new();
    let image = unpacked(&folder);
    assert_eq!(
        run_in(&folder, "ls bundle/rootfs").ok(),
        "LICENSE\netc\nplimsoll\n"
    );
    let roots = folder.read("bundle/rootfs/etc/ssl/certs/ca-certificates.crt");
    assert!(roots.matches("BEGIN CERTIFICATE").count() > 100);
    let compare = format!("cmp bundle/rootfs/plimsoll {}", static_binary());
    run_in(&folder, &compare).ok();
    assert_eq!(image["os"], "linux");
    assert_eq!(image["architecture"], architectures()[0]);

    let config = &image["config"];
    let label = |name: &str| &config["Labels"][format!("org.opencontainers.image.{name}")];
    assert_eq!(label("version"), VERSION);
    assert_eq!(label("licenses"), "Apache-2.0");
    assert_eq!(label("description"), env!("CARGO_PKG_DESCRIPTION"));
    assert_eq!(label("created"), &image["created"]);

    let ports = config["ExposedPorts"].as_object().unwrap().keys();
    let ports = Vec::from_iter(ports.map(|port| port.trim_end_matches("/tcp")));
    let dockerfile = std::fs::read_to_string(repository("Dockerfile")).unwrap();
    assert_has(
        &dockerfile,
        &[
            "RUN scripts/build-static /plimsoll\n",
            "/etc/ssl/certs/ca-certificates.crt",
            &format!("USER {}\n", config["User"].as_str().unwrap()),
            &format!("EXPOSE {}\n", ports.join(" ")),
            &format!("ENTRYPOINT {}\n", config["Entrypoint"]),
            &format!("CMD {}\n", config["Cmd"]),
        ],
    );
}

#[test]
fn the_digest_depends_on_neither_the_time_nor_the_builder() {
    let folder = Folder::new();
    let first = run_in(&folder, &format!("scripts/image a {}", static_binary())).ok();
    assert!(first.starts_with("sha256:"), "{first}");

    std::fs::copy(static_binary(), folder.path("later copy")).unwrap();
    let mut again = tool("bash");
    again.args(["-c", r#"umask 077; chmod 400 "$2"; exec "$0" "$@""#]);
    again.arg(repository("scripts/image"));
    again.args([folder.path("a"), folder.path("later copy")]);
    assert_eq!(run(again.env("TZ", "Asia/Kolkata"), "").ok(), first);
}

#[test]
fn what_could_not_run_or_would_be_overwritten_is_refused() {
    let folder = Folder::new();
    folder.write("notes/plan.txt", "mine");
    let parts = Folder::new();
    parts.write("part.c", "int part;");
    run_in(&parts, "cc -c part.c").ok();
    run_in(&folder, "scripts/image --help").failed(2, &["usage"]);
    for (arguments, cause) in [
        (format!("a {BINARY}"), "needs shared libraries"),
        ("a notes/plan.txt".to_owned(), "no program for Linux"),
        (
            format!("a {}", parts.path("part.o")),
            "no program for Linux",
        ),
        ("a missing".to_owned(), "no such file"),
        (format!("notes {BINARY}"), "something other than an image"),
    ] {
        run_in(&folder, &format!("scripts/image {arguments}")).failed(1, &[cause]);
    }
    assert_eq!(
        run_in(&folder, "ls . notes").ok(),
        ".:\nnotes\n\nnotes:\nplan.txt\n"
    );
}
