//! What `check` does around the verification, and which signers a Policy may have.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::released::documents;
use crate::support::signing::*;
use crate::support::{BINARY, Folder, Ran, assert_has, command, run, stream};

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
    assert_eq!(results[0]["reason"], "no registry was asked for signatures");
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
        (json!({"images": ["example.com/shop/.*"]}), "write * for .*"),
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

/// Runs a command on one object, under the samples' signer.
fn run_on(registry: &Registry, command: &str, object: &Value) -> Ran {
    let policy = registry
        .folder
        .write("signed.yaml", requiring(signer()).to_string());
    let arguments = [command, "--policy", &policy, &trust_flag(), "-"];
    run(registry.plimsoll().args(arguments), &object.to_string())
}

#[test]
fn suggest_excuses_an_unsigned_image_but_not_one_whose_registry_is_down() {
    let (registry, unsigned) = (Registry::with_samples(), running("shop/web:unsigned"));
    let mut configuration = documents(&run_on(&registry, "suggest", &unsigned).ok());
    configuration.push(requiring(signer()));
    let objects = [unsigned.clone(), running("shop/web:stranger")];
    let results = registry.check(&configuration, &objects, "").json()["results"].take();
    assert_eq!(
        [&results[0]["allowed"], &results[1]["allowed"]],
        [true, false]
    );

    registry.intercept(|_| Some(Reply::status(503)));
    let suggested = run_on(&registry, "suggest", &unsigned);
    assert!(
        !suggested.stdout.contains("kind: Exception"),
        "{suggested:?}"
    );
    suggested.warned(&["stays denied", "could not be asked"]);
}

#[test]
fn a_test_that_expects_a_denial_fails_if_the_registry_is_down() {
    let registry = Registry::with_samples();
    let expect = json!({"plimsoll.dev/expect": "image/signature"});
    let unsigned = annotated(running("shop/web:unsigned"), expect);
    run_on(&registry, "test", &unsigned).ok();
    registry.intercept(|_| Some(Reply::status(503)));
    let ran = run_on(&registry, "test", &unsigned);
    assert_eq!(ran.status, 1);
    assert_has(&ran.stdout, &["image/signature has no result", "503"]);
}
