//! Signatures and attestations by keys, in both formats, with no setting for either.

use serde_json::{Value, json};

use super::tampering::Stored;
use crate::support::objects::{merged, pod};
use crate::support::signing::*;
use crate::support::{Process, command_with, eventually, free_port, run};

const SBOM: &str = "https://spdx.dev/Document";

fn by(keys: &[&str]) -> Value {
    json!({"images": [image("*")], "keys": keys})
}

fn check_format(format: Format) {
    let (cosign, registry) = (Cosign::new(), Registry::start(Store::default()));
    let [ours, theirs] = ["ours", "theirs"].map(|it| cosign.add_key(&registry, it, P256));
    for name in [
        "app:signed",
        "api/app:signed",
        "app:other",
        "app:changed",
        "app:attested",
        "app:retyped",
        "app:unsigned",
    ] {
        registry.store().add_image(name);
    }
    registry.store().add_index("app:index");
    registry.store().add_index("app:children");
    let sign = |key, predicate_type, names: &[&str]| {
        cosign.sign(&registry, format, Who::Key(key), predicate_type, names)
    };
    sign(
        "ours",
        None,
        &[
            "app:signed",
            "api/app:signed",
            "app:index",
            "app:children-arm64",
        ],
    );
    sign("ours", Some(PROVENANCE), &["app:attested"]);
    let provenance = Stored::of(&registry.store(), format, "att", "app:attested");
    sign("theirs", Some(SBOM), &["app:attested"]);
    {
        let store = &mut registry.store();
        let hex = |name| store.digest(name)[7..].to_owned();
        let signature = Stored::of(store, format, "sig", "app:signed");
        let changed = signature
            .clone()
            .replacing(&hex("app:signed"), &hex("app:changed"));
        let retyped = provenance
            .clone()
            .replacing(&hex("app:attested"), &hex("app:retyped"));
        signature.attach(store, "app:other");
        changed.attach(store, "app:changed");
        retyped.attach(store, "app:retyped");
        store.retag("promoted:1", "app:signed");
        signature.attach(store, "promoted:1");
    }
    let (stranger, changed) = match format {
        Format::Bundle => ("by the key \"", "what it signs has been changed"),
        Format::Tag => ("by another key", "by another key"),
    };
    let unsigned = registry.store().digest("app:unsigned");
    let beside = |digest| format!("app:signed@{digest}");
    let of_signed = format!("app:unsigned@{}", registry.store().digest("app:signed"));
    let command = format!(
        "unsigned; {HOST} was asked, and the signer \"release\" is required \
         Fix: with the signer's private key, run: cosign sign --key KEY {HOST}/app@{unsigned}"
    );
    let of_index = format!(
        "cosign sign --key KEY {HOST}/app@{}",
        registry.store().digest("app:children")
    );
    registry.assert_verdicts(
        by(&[&ours]),
        "",
        &[
            ("app:signed", ""),
            ("api/app:signed", ""),
            ("promoted:1", ""),
            ("app:index", ""),
            (&of_signed, ""),
            (&beside(&unsigned), "is unsigned"),
            ("app:unsigned", &command),
            ("app:attested", "is unsigned"),
            ("app:index-amd64", "is unsigned"),
            (
                "app:children",
                "is an index of which only a platform's image is signed",
            ),
            ("app:children", &of_index),
            ("app:other", "was made for another image"),
            ("app:changed", changed),
            ("app:absent", "does not have"),
            (&beside(&digest_of(b"absent")), "does not have"),
        ],
    );
    registry.assert_verdicts(by(&[&theirs]), "", &[("app:signed", stranger)]);
    registry.assert_verdicts(by(&[&theirs, &ours]), "", &[("app:signed", "")]);

    let attesting = |types: &[&str]| merged(by(&[&ours]), json!({"attestations": types}));
    let missing = format!("has no attestation of the type {PROVENANCE}");
    registry.assert_verdicts(
        attesting(&[PROVENANCE]),
        "",
        &[
            ("app:attested", ""),
            ("app:signed", &missing),
            ("app:retyped", changed),
        ],
    );
    // One attestation has the type, and another has the signer.
    registry.assert_verdicts(attesting(&[SBOM]), "", &[("app:attested", stranger)]);
    registry.assert_verdicts(
        attesting(&[PROVENANCE, SBOM]),
        "",
        &[(
            "app:attested",
            "cosign attest --key KEY --type https://spdx.dev/Document",
        )],
    );

    // The annotation that states a type is not signed.
    let stated = json!({"annotations": {"predicateType": SBOM}});
    let relabelled = provenance.with_layer(stated);
    relabelled.replace_those_of(&mut registry.store(), "app:attested");
    registry.assert_verdicts(
        attesting(&[SBOM]),
        "",
        &[("app:attested", "has no attestation")],
    );

    // What cannot be read does not pass, and hides nothing that can.
    let good = Stored::of(&registry.store(), format, "sig", "app:signed");
    good.clone()
        .with_blob("{")
        .replace_those_of(&mut registry.store(), "app:signed");
    registry.assert_verdicts(by(&[&ours]), "", &[("app:signed", "cannot be read")]);
    good.attach(&mut registry.store(), "app:signed");
    registry.take_log();
    registry.assert_verdicts(by(&[&ours]), "", &[("app:signed", "")]);
    assert!(
        registry
            .take_log()
            .iter()
            .all(|it| it.host.starts_with(HOST))
    );
}

#[test]
fn bundles_are_verified() {
    check_format(Format::Bundle);
}

#[test]
fn tags_are_verified() {
    check_format(Format::Tag);
}

#[test]
fn each_kind_of_key_verifies_and_a_strangers_bundle_hides_no_tag() {
    let (cosign, registry) = (Cosign::new(), Registry::start(Store::default()));
    let rsa = cosign.add_key(
        &registry,
        "rsa",
        "-algorithm RSA -pkeyopt rsa_keygen_bits:2048",
    );
    let p384 = cosign.add_key(
        &registry,
        "p384",
        "-algorithm EC -pkeyopt ec_paramgen_curve:P-384",
    );
    registry.store().add_image("api/app:1");
    cosign.sign(
        &registry,
        Format::Tag,
        Who::Key("rsa"),
        None,
        &["api/app:1"],
    );
    cosign.sign(
        &registry,
        Format::Bundle,
        Who::Key("p384"),
        None,
        &["api/app:1"],
    );
    let as_saved = [
        p384.replace('\n', "\r\n"),
        p384.replace('\n', " "),
        format!("\u{feff}  {}\n\n", p384.replace('\n', "\n  ")),
    ];
    for key in [&rsa, &p384].into_iter().chain(&as_saved) {
        registry.assert_verdicts(by(&[key]), "", &[("api/app:1", "")]);
    }
}

#[test]
fn the_registry_of_crane_is_read_as_cosign_reads_it() {
    let (cosign, proxy) = (Cosign::new(), Registry::start(Store::default()));
    let key = cosign.add_key(&proxy, "ours", P256);
    let host = format!("127.0.0.1:{}", free_port());
    let crane = || command_with("crane", &["crane"]);
    let mut serving = crane();
    serving
        .args(["registry", "serve", "--address", &host])
        .stderr(std::process::Stdio::null());
    let _registry = Process(serving.spawn().unwrap());
    eventually("it listens", || std::net::TcpStream::connect(&host).is_ok());
    let [signed, unsigned] = ["signed", "unsigned"].map(|tag| {
        proxy.store().add_image(&format!("app:{tag}"));
        let (from, to) = (
            format!("{}/app:{tag}", proxy.host),
            format!("{host}/app:{tag}"),
        );
        run(proxy.stand_in(&mut crane()).args(["copy", &from, &to]), "").ok();
        to
    });
    let how = "--signing-config=no-services.json --trusted-root=root.json";
    cosign.run(&proxy, &format!("sign --yes --key=ours.key {how} {signed}"));

    let policy = [requiring(
        json!({"images": [format!("{host}/*")], "keys": [key]}),
    )];
    let check = |image: &str, flags: &str| {
        proxy.check(
            &policy,
            &[pod(
                json!({"containers": [{"name": "app", "image": image}]}),
            )],
            flags,
        )
    };
    let insecure = format!("--insecure-registry {host}");
    check(&signed, &insecure).ok();
    assert!(
        check(&unsigned, &insecure)
            .stdout
            .contains("which is unsigned")
    );
    assert!(
        check(&signed, "")
            .stdout
            .contains("use --insecure-registry")
    );
}
