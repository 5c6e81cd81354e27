//! What `check` does around the verification, and which signers a Policy may have.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::signing::*;
use crate::support::{BINARY, Folder, assert_has, command, run, stream};

const SIGNED: &str = "shop/web:signed";

fn running(name: &str) -> Value {
    workload("Deployment", "web", pod_of(&[name])["spec"].take())
}

#[test]
fn no_registry_is_asked_offline_or_for_other_rules_and_the_image_is_shown_as_not_checked() {
    let registry = Registry::with_samples();
    let (policy, objects) = (
        [requiring(signer())],
        [running("shop/web:unsigned"), pod(json!({}))],
    );
    let ran = registry.check(&policy, &objects, "--offline");
    assert_eq!(ran.status, 0);
    let results = &ran.json()["results"];
    assert_eq!(results[0]["reason"], "no registry was asked for its images");
    assert_eq!(results[1]["judged"], Value::Null);
    let selected = registry.check(&policy, &objects, "--select pss,image/tag");
    assert_eq!(selected.json()["results"][0]["judged"], Value::Null);
    assert!(registry.take_log().is_empty());
    assert_eq!(
        registry
            .check(&policy, &objects, "--select image/signature")
            .status,
        1
    );
}

#[test]
fn an_image_is_fetched_once_for_all_objects_and_all_signers() {
    let registry = Registry::with_samples();
    let second = merged(signer(), json!({"trust": "sigstore"}));
    let policy = policy(json!({"images": {"signers": {"a": signer(), "b": second}}}));
    let objects =
        Vec::from_iter((0..100).flat_map(|_| [running(SIGNED), pod_of(&[SIGNED, SIGNED])]));
    registry.check(&[policy], &objects, "").ok();
    let requests = registry.take_requests();
    assert_eq!(requests.len(), 5, "{requests:#?}");
}

#[test]
fn a_template_whose_registry_is_down_does_not_pass_check() {
    let registry = Registry::with_samples();
    registry.intercept(|_| Some(Reply::status(503)));
    assert_eq!(
        registry
            .check(&[requiring(signer())], &[running(SIGNED)], "")
            .status,
        1
    );
}

#[test]
fn a_tag_that_only_flux_knows_is_not_checked() {
    let (registry, folder) = (Registry::with_samples(), Folder::new());
    folder.write("apps/web.yaml", running("shop/web:${TAG}").to_string());
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "apps", "namespace": "flux-system"},
        "spec": {
            "path": "./apps",
            "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            "postBuild": {"substituteFrom": [{"kind": "Secret", "name": "absent"}]},
        },
    });
    folder.write("cluster/apps.yaml", kustomization.to_string());
    let policy = registry
        .folder
        .write("policy.yaml", requiring(signer()).to_string());
    let mut command = command(BINARY);
    registry
        .stand_in(&mut command)
        .args(["check", "--policy", &policy, &folder.path("")]);
    assert_has(&run(&mut command, "").ok(), &["not checked"]);
}

#[test]
fn a_later_policy_replaces_or_removes_a_signer_by_its_name() {
    let registry = Registry::with_samples();
    let later = |signers: Value| {
        named(
            policy(json!({"priority": 1, "images": {"signers": signers}})),
            "later",
        )
    };
    let status = |signers, name| {
        registry
            .check(&[requiring(signer()), later(signers)], &[running(name)], "")
            .status
    };
    let mut stranger = signer();
    stranger["identities"][0]["subject"] = "stranger@example.com".into();
    assert_eq!(
        status(json!({"release": {"images": []}}), "shop/web:unsigned"),
        0
    );
    assert_eq!(status(json!({"release": stranger}), "shop/web:stranger"), 0);
    assert_eq!(status(json!({"release": stranger}), SIGNED), 1);
    assert_eq!(status(json!({"second": stranger}), "shop/web:stranger"), 1);
    assert_eq!(status(json!({"second": stranger}), SIGNED), 1);
}

#[test]
fn a_mistaken_signer_or_flag_is_refused_with_its_place_and_its_cause() {
    let identity =
        |changes| json!({"identities": [merged(signer()["identities"][0].take(), changes)]});
    let pem = |label: &str| format!("-----BEGIN {label}-----\nc2VjcmV0\n-----END {label}-----\n");
    let folder = Folder::new();
    for (changes, words) in [
        (
            json!({"images": ["*"]}),
            "images[0]: \"*\" must start with the exact host",
        ),
        (json!({"images": ["*.example.com/*"]}), "exact host"),
        (json!({"images": ["example.com:*/app"]}), "exact host"),
        (
            json!({"images": ["example.com/app:v*"]}),
            "covers whole repositories",
        ),
        (json!({"images": null}), "missing field `images`"),
        (json!({"identities": []}), "say who signs"),
        (
            json!({"keys": ["cosign.pub"]}),
            "keys[0]: this is not a key in PEM",
        ),
        (
            json!({"keys": [pem("ENCRYPTED SIGSTORE PRIVATE KEY")]}),
            "this is a private key",
        ),
        (
            json!({"keys": [pem("CERTIFICATE")]}),
            "this is not a public key",
        ),
        (
            json!({"keys": [pem("PUBLIC KEY")]}),
            "this key cannot be used",
        ),
        (
            json!({"keys": [pem("PUBLIC KEY").repeat(2)]}),
            "several keys",
        ),
        (identity(json!({"issuer": "https://*"})), "not an exact URL"),
        (identity(json!({"subject": "**"})), "anyone with an account"),
        (
            identity(json!({"subject": "^release@.*$"})),
            "is a regular expression",
        ),
        (identity(json!({"sorce": "a"})), "did you mean \"source\""),
        (
            json!({"attestations": ["slsaprovenance"]}),
            "is not a predicate type's URI",
        ),
        (
            json!({"trust": "root.json"}),
            "the NAME of a --trusted-root",
        ),
    ] {
        let policy = requiring(merged(signer(), changes));
        folder.write("policy.yaml", serde_saphyr::to_string(&policy).unwrap());
        let ran = folder.plimsoll(
            "check --offline --policy policy.yaml -",
            &stream(&[pod(json!({}))]),
        );
        ran.failed(2, &["spec.images.signers.release", words]);
    }
    folder.write("empty.json", "{}");
    for (flag, words) in [
        (
            "--insecure-registry http://localhost:5000",
            "without a scheme",
        ),
        (
            "--registry-mirror docker.io=mirror.example.com",
            "docker.io=https://",
        ),
        ("--registry-ca empty.json", "holds no certificate"),
        ("--trusted-root own=empty.json", "--trusted-root own: it"),
        (
            "--trusted-root own=absent.json",
            "absent.json: No such file",
        ),
    ] {
        folder
            .plimsoll(&format!("check {flag} -"), &pod(json!({})).to_string())
            .failed(2, &[words]);
    }
}
