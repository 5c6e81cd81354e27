//! `scripts/release`, against a registry on loopback and with a key of its own.

use std::process::Stdio;

use serde_json::Value;

use crate::support::{Folder, Process, assert_has, eventually, free_port, http, run};
use crate::{VERSION, architectures, run_in, static_binary, tool};

/// These keep cosign from calling Sigstore's services.
const SIGN: &str = "--key=cosign.key --use-signing-config=false --tlog-upload=false";
const VERIFY: &str = "--key=cosign.pub --insecure-ignore-tlog";

/// There is no compiler for the other architecture, so a small program only claims to be for it.
fn stand_in_for_the_other_architecture(folder: &Folder) {
    const MACHINE_FIELD: usize = 18;
    folder.write("other.c", "int main(void) { return 0; }");
    run_in(folder, "cc -static -o other other.c").ok();
    let mut program = std::fs::read(folder.path("other")).unwrap();
    program[MACHINE_FIELD] = match architectures()[1] {
        "arm64" => 183,
        _ => 62,
    };
    folder.write("other", program);
}

fn cosign(folder: &Folder, line: &str) -> crate::support::Ran {
    run_in(folder, &format!("env COSIGN_PASSWORD= {line}"))
}

#[test]
fn a_release_is_packaged_pushed_signed_and_can_be_verified() {
    let folder = Folder::new();
    let port = free_port();
    let mut crane = tool("crane");
    crane.args(["registry", "serve", &format!("--address=127.0.0.1:{port}")]);
    let _registry = Process(crane.stderr(Stdio::null()).spawn().unwrap());
    eventually("the registry listens", || http::tcp(port).is_ok());
    let repository = format!("127.0.0.1:{port}/team/plimsoll");
    stand_in_for_the_other_architecture(&folder);

    let binaries = format!("{} other", static_binary());
    let package = format!("scripts/release/package out {repository} {binaries}");
    run_in(&folder, &format!("{package}.missing")).failed(1, &["no such file"]);
    run_in(&folder, &package).ok();
    run_in(&folder, &package).failed(1, &["exists"]);
    assert_files(&folder, &repository);

    cosign(&folder, "cosign generate-key-pair").ok();
    let script = crate::support::repository("scripts/release/publish");
    let publish = format!("{} out {repository} {SIGN}", script.display());
    let elsewhere = publish.replace("team/", "other/");
    cosign(&folder, &elsewhere).failed(1, &["for another repository"]);
    let notes = cosign(&folder, &publish).ok();
    assert_has(&notes, &[&format!("Image: {repository}"), "@sha256:"]);

    let image = format!("{repository}:{VERSION}");
    let index = run_in(&folder, &format!("crane manifest {image}")).json();
    let manifests = index["manifests"].as_array().unwrap();
    let platforms = Vec::from_iter(manifests.iter().map(|it| &it["platform"]["architecture"]));
    assert_eq!(platforms, ["amd64", "arm64"]);

    let chart = format!("{repository}/charts/plimsoll");
    let template = format!(
        "helm template plimsoll oci://{chart} --version {VERSION} --plain-http \
         --kube-version 1.34.3"
    );
    let rendered = run_in(&folder, &template).ok();
    assert_has(&rendered, &[&format!("image: \"{image}\"")]);

    let sums = "--bundle out/files/SHA256SUMS.sigstore.json out/files/SHA256SUMS";
    let checks = [
        format!("cosign verify {VERIFY} {image}"),
        format!("cosign verify {VERIFY} {image}-arm64"),
        format!("cosign verify {VERIFY} {chart}:{VERSION}"),
        format!("cosign verify-attestation {VERIFY} --type spdxjson {image}"),
        format!("cosign verify-blob {VERIFY} {sums}"),
    ];
    for check in &checks {
        cosign(&folder, check).ok();
    }
    run_in(&folder, "rm cosign.key cosign.pub").ok();
    cosign(&folder, "cosign generate-key-pair").ok();
    for check in &checks {
        assert_ne!(cosign(&folder, check).status, 0, "another key: {check}");
    }
}

fn assert_files(folder: &Folder, repository: &str) {
    let mut check = tool("sha256sum");
    check.args(["--check", "SHA256SUMS"]);
    let checked = run(check.current_dir(folder.path("out/files")), "").ok();
    let endings = [
        "-linux-amd64.tar.gz",
        "-linux-arm64.tar.gz",
        ".spdx.json",
        ".tgz",
        ".yaml",
    ];
    for ending in endings {
        assert_has(&checked, &[&format!("plimsoll-{VERSION}{ending}: OK")]);
    }
    let file = |ending: &str| folder.read(&format!("out/files/plimsoll-{VERSION}{ending}"));
    assert_has(
        &file(".yaml"),
        &[&format!("image: \"{repository}:{VERSION}\"")],
    );
    let objects = folder
        .plimsoll("check --output json -", &file(".yaml"))
        .json();
    let kinds = [
        "Namespace",
        "CustomResourceDefinition",
        "ValidatingWebhookConfiguration",
    ];
    assert_has(&objects["results"].to_string(), &kinds);

    let bill: Value = serde_json::from_str(&file(".spdx.json")).unwrap();
    let packages = bill["packages"].as_array().unwrap();
    let lists = |name: &str| packages.iter().any(|package| package["name"] == name);
    assert!(lists("rustls"));
    assert!(!lists("proptest"), "only tests use it");
}

#[test]
fn a_tag_must_be_the_version() {
    let folder = Folder::new();
    let version = run_in(&folder, &format!("scripts/release/version v{VERSION}"));
    assert_eq!(version.ok().trim(), VERSION);
    run_in(&folder, "scripts/release/version v9.9.9").failed(1, &["the tag is v9.9.9"]);
}
