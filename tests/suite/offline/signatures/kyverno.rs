//! `migrate` of Kyverno's image verification, held against `kyverno apply`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::released::documents;
use crate::support::signing::*;
use crate::support::{Folder, Ran, assert_has, command_with, run, stream};

/// `app` has been signed by the keys in each tag, and `attested` attested by the key `a`.
const IMAGES: [&str; 7] = [
    "shop/app:none",
    "shop/app:a",
    "shop/app:b",
    "shop/app:ab",
    "shop/app:attested",
    "shop/application:none",
    "tools/app:none",
];

fn migrate(policies: &[Value]) -> Ran {
    Folder::new().plimsoll("migrate --from kyverno -", &stream(policies))
}

fn pods() -> Vec<Value> {
    let pod = |name: &&str| named(pod_of(&[name]), &name.replace(['/', ':'], "-"));
    IMAGES.iter().map(pod).collect()
}

fn denied_by_kyverno(registry: &Registry, policy: &Value) -> BTreeSet<String> {
    let folder = Folder::new();
    folder.write("policy.yaml", policy.to_string());
    folder.write("pods.yaml", stream(&pods()));
    let mut kyverno = command_with("kyverno", &["kyverno"]);
    registry
        .stand_in(&mut kyverno)
        .current_dir(folder.path(""))
        .env("KUBECONFIG", folder.write("no-cluster", ""))
        .args(["apply", "policy.yaml", "--resource=pods.yaml", "--registry"])
        .args([
            "--policy-report",
            "--output-format=json",
            "--continue-on-fail",
        ]);
    let printed = run(&mut kyverno, "").stdout;
    let report: Value = printed
        .lines()
        .find(|it| it.starts_with('{'))
        .unwrap()
        .parse()
        .unwrap();
    let results = report["results"].as_array().unwrap().iter();
    let failed = results.filter(|it| it["result"] == "fail" || it["result"] == "error");
    failed
        .map(|it| it["resources"][0]["name"].to_string())
        .collect()
}

fn denied_after_migration(registry: &Registry, policy: &Value) -> BTreeSet<String> {
    let converted = documents(&migrate(std::slice::from_ref(policy)).ok());
    let report = registry.check(&converted, &pods(), "").json();
    let results = report["results"].as_array().unwrap().iter();
    let denied = results.filter(|it| it["allowed"] == false);
    denied.map(|it| it["name"].to_string()).collect()
}

/// An ImageValidatingPolicy with an attestor for each of two keys.
fn validating_policy(keys: &[String; 2], expression: &str) -> Value {
    let attestor = |name, key| {
        let cosign = json!({"key": {"data": key}, "ctlog": {"insecureIgnoreTlog": true}});
        json!({"name": name, "cosign": cosign})
    };
    let pods = json!({
        "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
        "operations": ["CREATE", "UPDATE"],
    });
    json!({
        "apiVersion": "policies.kyverno.io/v1",
        "kind": "ImageValidatingPolicy",
        "metadata": {"name": "signed"},
        "spec": {
            "validationActions": ["Deny"],
            "matchConstraints": {"resourceRules": [pods]},
            "matchImageReferences": [{"glob": image("*")}],
            "attestors": [attestor("a", &keys[0]), attestor("b", &keys[1])],
            "attestations": [{"name": "built", "intoto": {"type": PROVENANCE}}],
            "validations": [{"expression": expression}],
        },
    })
}

#[test]
fn converted_signers_deny_what_kyverno_denies() {
    let (cosign, registry) = (Cosign::new(), Registry::start(Store::default()));
    for name in IMAGES {
        registry.store().add_image(name);
    }
    let keys = ["a", "b"].map(|name| cosign.add_key(&registry, name, P256));
    let sign = |key, predicate_type, names: &[&str]| {
        cosign.sign(&registry, Format::Tag, Who::Key(key), predicate_type, names);
    };
    sign("a", None, &["shop/app:a", "shop/app:ab"]);
    sign("b", None, &["shop/app:b", "shop/app:ab"]);
    sign("a", Some(PROVENANCE), &["shop/app:attested"]);

    let with_a = |fields| merged(by_key(&keys[0]), fields);
    let both = keys.each_ref().map(|it| key_attestor(it));
    let signed = |attestors, bound| {
        format!("images.containers.all(i, verifyImageSignatures(i, [{attestors}]) {bound})")
    };
    let attested = "images.containers.map(i, verifyAttestationSignatures(i, attestations.built, \
        [attestors.a])).all(e, e > 0)";
    // An entry, the validation that says the same, and the count of denied pods.
    for (entry, validation, count) in [
        (by_key(&keys[0]), Some(signed("attestors.a", "> 0")), 5),
        (
            json!({"attestors": [{"entries": both}]}),
            Some(signed("attestors.a, attestors.b", "== 2")),
            6,
        ),
        (
            json!({"attestors": [{"count": 1, "entries": both}]}),
            Some(signed("attestors.a, attestors.b", ">= 1")),
            4,
        ),
        (by_key(&keys.concat()), None, 6),
        (
            json!({"attestations": [with_a(json!({"type": PROVENANCE}))]}),
            Some(attested.to_owned()),
            6,
        ),
        (
            with_a(json!({"imageReferences": [image("shop/app:*")]})),
            None,
            3,
        ),
        (
            with_a(json!({"imageReferences": [image("shop/app*")]})),
            None,
            4,
        ),
        (
            with_a(json!({"skipImageReferences": [image("tools/*")]})),
            None,
            4,
        ),
    ] {
        let policy = verifying_cluster_policy("signed", entry);
        let expected = denied_by_kyverno(&registry, &policy);
        assert_eq!(expected.len(), count, "{policy}: {expected:?}");
        assert_eq!(
            denied_after_migration(&registry, &policy),
            expected,
            "{policy}"
        );
        if let Some(expression) = validation {
            let policy = validating_policy(&keys, &expression);
            assert_eq!(
                denied_after_migration(&registry, &policy),
                expected,
                "{expression}"
            );
        }
    }
}

/// An entry that requires the samples' identity, with changes to its `keyless`.
fn keyless(changes: Value) -> Value {
    let identity = json!({"issuer": release()["iss"], "subject": "release@*"});
    json!({"attestors": [{"entries": [{"keyless": merged(identity, changes)}]}]})
}

#[test]
fn an_identity_and_an_exception_are_converted() {
    let exception = json!({
        "apiVersion": "kyverno.io/v2",
        "kind": "PolicyException",
        "metadata": {"name": "legacy", "namespace": "kyverno"},
        "spec": {
            "exceptions": [{"policyName": "signed", "ruleNames": ["only"]}],
            "match": {"any": [{"resources": {"kinds": ["Pod"], "names": ["legacy"]}}]},
        },
    });
    let policy = verifying_cluster_policy("signed", keyless(json!({})));
    let converted = documents(&migrate(&[policy, exception]).ok());
    let pods = [
        ("a", "signed"),
        ("b", "stranger"),
        ("c", "unsigned"),
        ("legacy", "unsigned"),
    ];
    let pods = pods.map(|(name, tag)| named(pod_of(&[&format!("shop/web:{tag}")]), name));

    let report = SAMPLES.registry.check(&converted, &pods, "").json();

    let results = report["results"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(results.map(|it| &it["allowed"])),
        [true, false, false, true]
    );
}

#[test]
fn what_a_signer_cannot_require_is_reported_and_not_converted() {
    let with = |fields| merged(keyless(json!({})), fields);
    let identities = ["a@*", "b@*", "c@*"];
    let three =
        identities.map(|it| keyless(json!({"subject": it}))["attestors"][0]["entries"][0].take());
    let conditions =
        json!([{"all": [{"key": "{{ builder }}", "operator": "Equals", "value": "b"}]}]);
    for (entry, words) in [
        (with(json!({"type": "Notary"})), "only cosign's signatures"),
        (
            with(json!({"imageReferences": ["*"]})),
            "exact host of a registry",
        ),
        (
            with(json!({"imageReferences": [image("app:v1*")]})),
            "not for every tag",
        ),
        (
            with(json!({"repository": image("signatures")})),
            "only beside their image",
        ),
        (
            keyless(json!({"roots": "PEM"})),
            "roots of trust of its own",
        ),
        (keyless(json!({"subject": "*"})), "anyone with an account"),
        (
            keyless(json!({"subject": "{{ request.namespace }}"})),
            "no variables",
        ),
        (
            keyless(json!({"subject": null, "subjectRegExp": "a|b"})),
            "is no glob",
        ),
        (
            keyless(json!({"additionalExtensions": {"githubWorkflowName": "a"}})),
            "extensions",
        ),
        (by_key("k8s://shop/key"), "kept elsewhere"),
        (
            json!({"attestors": [{"count": 2, "entries": three}]}),
            "2 of 3 attestors",
        ),
        (
            json!({"attestations": [with(json!({"type": PROVENANCE, "conditions": conditions}))]}),
            "does not check the predicate",
        ),
    ] {
        let ran = migrate(&[verifying_cluster_policy("signed", entry)]);
        assert!(!ran.stdout.contains("signers"), "{}", ran.stdout);
        ran.failed(1, &[words]);
    }
}

#[test]
fn no_converted_policy_loosens_another() {
    let enforced = verifying_cluster_policy("enforced", keyless(json!({})));
    let beside = |fields| {
        let entry = merged(keyless(json!({"subject": "build@*"})), fields);
        migrate(&[verifying_cluster_policy("other", entry), enforced.clone()])
    };
    for (fields, words, loosening) in [
        (
            json!({"mutateDigest": false, "verifyDigest": false}),
            "are pinned",
            "image/pin",
        ),
        (
            json!({"skipImageReferences": [image("tools/*")]}),
            "is not skipped",
            "kind: Exception",
        ),
    ] {
        let ran = beside(fields);
        assert_has(&ran.stderr, &[words]);
        assert_has(&ran.stdout, &["release@"]);
        assert!(!ran.stdout.contains(loosening), "{}", ran.stdout);
    }
}

#[test]
fn a_lenient_policy_does_not_loosen_a_signer_that_is_already_in_force() {
    let pods = [pod_of(&["shop/web:unsigned"]), pod_of(&["shop/web:signed"])];
    for fields in [
        json!({"failureAction": "Audit"}),
        json!({
            "imageReferences": [image("tools/*")], "mutateDigest": false, "verifyDigest": false,
        }),
    ] {
        let lenient = verifying_cluster_policy("zz", merged(keyless(json!({})), fields));
        let mut configuration = documents(&migrate(&[lenient]).ok());
        assert_eq!(SAMPLES.registry.check(&configuration, &pods, "").status, 0);

        configuration.push(requiring(signer()));
        let results = SAMPLES.registry.check(&configuration, &pods, "").json()["results"].take();
        assert_eq!(results[0]["allowed"], false);
        assert_has(&results[1]["patch"].to_string(), &["@sha256:"]);
    }
}
