//! Signatures by identities, in both formats.

use serde_json::{Value, json};

use super::tampering::Stored;
use crate::support::objects::merged;
use crate::support::signing::*;

const ISSUER: &str = "https://token.actions.githubusercontent.com";
const WORKFLOW: &str =
    "https://github.com/example/shared/.github/workflows/release.yml@refs/tags/v1";
const SOURCE: &str = "https://github.com/example/shop";

struct Workshop {
    cosign: Cosign,
    registry: Registry,
}

impl Workshop {
    /// Asserts the verdicts on images under a trusted root.
    #[track_caller]
    fn assert(&self, root: &Value, signer: Value, expected: &[(&str, &str)]) {
        let file = self.cosign.folder.write("own.json", root.to_string());
        let signer = merged(signer, json!({"images": [image("*")], "trust": "own"}));
        self.registry
            .assert_verdicts(signer, &format!("--trusted-root own={file}"), expected);
    }
}

fn of_workflow(changes: Value) -> Value {
    let subject = "https://github.com/example/*/.github/workflows/release.yml@refs/tags/*";
    let identity =
        json!({"issuer": ISSUER, "subject": subject, "source": "https://github.com/example/*"});
    merged(identity, changes)
}

fn check_format(format: Format) {
    let shop = Workshop {
        cosign: Cosign::new(),
        registry: Registry::start(Store::default()),
    };
    let Workshop { cosign, registry } = &shop;
    for tag in [
        "signed",
        "attested",
        "sourceless",
        "unlogged",
        "borrowed",
        "stripped",
        "other",
    ] {
        registry.store().add_image(&format!("app:{tag}"));
    }
    let claims = json!({"iss": ISSUER, "sub": WORKFLOW, "source": SOURCE});
    let sourceless = merged(claims.clone(), json!({"source": null}));
    let sign = |who, predicate_type, names: &[&str]| {
        cosign.sign(registry, format, who, predicate_type, names)
    };
    sign(
        Who::Token(&claims),
        None,
        &["app:signed", "app:borrowed", "app:stripped"],
    );
    sign(Who::Token(&claims), Some(PROVENANCE), &["app:attested"]);
    sign(Who::Token(&sourceless), None, &["app:sourceless"]);
    sign(Who::Unlogged(&claims), None, &["app:unlogged"]);
    {
        let store = &mut registry.store();
        let of = |name| Stored::of(store, format, "sig", name);
        let (signed, borrowed, stripped) =
            (of("app:signed"), of("app:borrowed"), of("app:stripped"));
        borrowed
            .with_log_entries(signed.log_entries())
            .replace_those_of(store, "app:borrowed");
        stripped
            .with_log_entries(Value::Null)
            .replace_those_of(store, "app:stripped");
        signed.attach(store, "app:other");
    }
    let root = cosign.authority.trusted_root();
    let by = |changes| json!({"identities": [of_workflow(changes)]});
    let attesting = |signer| merged(signer, json!({"attestations": [PROVENANCE]}));
    shop.assert(
        &root,
        by(json!({})),
        &[
            ("app:signed", ""),
            ("app:attested", "is unsigned"),
            ("app:sourceless", WORKFLOW),
            ("app:other", "was made for another image"),
            ("app:borrowed", "does not hold"),
            ("app:stripped", "does not hold"),
            ("app:unlogged", "does not hold"),
        ],
    );
    shop.assert(
        &root,
        by(json!({"source": null})),
        &[("app:signed", ""), ("app:sourceless", "")],
    );
    shop.assert(
        &root,
        attesting(by(json!({}))),
        &[("app:attested", ""), ("app:signed", "has no")],
    );

    let named = format!("by {WORKFLOW:?} of the issuer {ISSUER:?}, for the source {SOURCE:?}");
    let [issuer, subject, source, deep] = [
        json!({"issuer": "https://accounts.example.com"}),
        json!({"subject": WORKFLOW.replace("tags/v1", "heads/main")}),
        json!({"source": "https://github.com/example/billing"}),
        json!({"subject": "https://github.com/example/*"}),
    ];
    let each_half =
        json!({"identities": [of_workflow(issuer.clone()), of_workflow(subject.clone())]});
    for signer in [issuer, subject, source, deep]
        .map(by)
        .into_iter()
        .chain([each_half])
    {
        shop.assert(&root, signer.clone(), &[("app:signed", &named)]);
        shop.assert(&root, attesting(signer), &[("app:attested", &named)]);
    }

    let foreign = Authority::start().trusted_root();
    for (list, period) in [
        (
            "certificateAuthorities",
            "/certificateAuthorities/0/validFor",
        ),
        ("tlogs", "/tlogs/0/publicKey/validFor"),
        ("ctlogs", "/ctlogs/0/publicKey/validFor"),
    ] {
        let mut expired = root.clone();
        expired.pointer_mut(period).unwrap()["end"] = "2021-01-01T00:00:00Z".into();
        for root in [expired, merged(root.clone(), json!({list: foreign[list]}))] {
            shop.assert(&root, by(json!({})), &[("app:signed", "does not hold")]);
            shop.assert(
                &root,
                attesting(by(json!({}))),
                &[("app:attested", "does not hold")],
            );
        }
    }

    // GitHub's root for private repositories has timestamps, and no logs.
    let unlogged = merged(root, json!({"tlogs": [], "ctlogs": []}));
    shop.assert(
        &unlogged,
        by(json!({})),
        &[("app:unlogged", ""), ("app:stripped", "does not hold")],
    );
    let untimed = merged(
        unlogged,
        json!({"timestampAuthorities": foreign["timestampAuthorities"]}),
    );
    shop.assert(
        &untimed,
        by(json!({})),
        &[("app:unlogged", "does not hold")],
    );

    for (trust, words) in [
        ("github", "under the trusted root github"),
        (
            "absent",
            "--trusted-root absent=FILE Fix: correct the signer's trust",
        ),
    ] {
        let signer = merged(
            by(json!({})),
            json!({"images": [image("*")], "trust": trust}),
        );
        registry.assert_verdicts(signer, "", &[("app:signed", words)]);
    }
}

#[test]
fn every_part_of_a_keyless_bundle_is_checked() {
    check_format(Format::Bundle);
}

#[test]
fn every_part_of_a_keyless_tag_is_checked() {
    check_format(Format::Tag);
}
