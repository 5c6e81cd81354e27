//! A pin changes no other rule's result, and no mark of one is believed.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::{Server, create, debug, update, with};
use crate::support::signing::*;

const SIGNED: &str = "shop/web:signed";

fn with_signer(spec: Value) -> Value {
    with_spec(requiring(signer()), spec)
}

/// The review of `/validate` that follows a review of `/mutate`, which is called twice.
fn mutated(server: &Server, review: &Value) -> Value {
    let once = with(review.clone(), json!({"object": server.mutate(review)}));
    assert_eq!(server.mutate(&once), once["request"]["object"]);
    once
}

/// A pod that claims that Plimsoll has pinned its image to a digest.
fn forged(name: &str, digest: &str) -> Value {
    annotated(
        pod_of(&[&format!("{name}@{digest}")]),
        json!({"plimsoll.dev/pinned": digest, "plimsoll.dev/patched": "image/pin"}),
    )
}

#[test]
fn other_rules_give_the_same_result_as_for_the_image_that_was_written() {
    let registry = Registry::with_samples();
    let exact = image(SIGNED);
    let in_rego = r#"package p
        violation[{"msg": "it is latest"}] {
            walk(input.review.object.spec, [_, it])
            endswith(it, ":latest")
        }"#;
    let of_each = |expression: &str| {
        with_spec(
            rule("own", "/pods", expression),
            json!({"each": "containers"}),
        )
    };
    let hardened = json!({"podSecurity": {"harden": true, "enforce": "restricted"}});
    let excused = exception("tool", json!({"rules": ["pss"], "images": [exact]}));
    for (spec, further) in [
        (
            json!({"images": {"allowed": [exact, "example.com/*"]}}),
            None,
        ),
        (json!({"images": {"deniedTags": ["latest"]}}), None),
        (
            json!({"images": {"deniedTags": ["latest"]}, "rules": {"image/tag": "Warn"}}),
            None,
        ),
        (json!({"rules": {"image/digest": "Enforce"}}), None),
        (
            json!({}),
            Some(of_each(&format!(
                "container.image in ['{exact}', 'example.com/app:1'] && !has(container.env)"
            ))),
        ),
        (json!({}), Some(of_each("container.image.contains('@')"))),
        (json!({}), Some(rego_rule("own", "/pods", in_rego))),
        (hardened, Some(excused)),
    ] {
        let uncovered = json!({"images": {"signers": {"release": {"images": [image("other/*")]}}}});
        let [signing, plain] = [json!({}), uncovered].map(|changes| {
            let policy = with_spec(with_signer(spec.clone()), changes);
            registry.serve(
                &Vec::from_iter([policy].into_iter().chain(further.clone())),
                &[],
            )
        });
        let own_digest = format!("shop/web:latest@{}", registry.store().digest(SIGNED));
        for name in [
            SIGNED,
            "shop/web:latest",
            "shop/web",
            "shop/web:next",
            &own_digest,
        ] {
            let shell = json!({"name": "shell", "image": image(name)});
            for review in [create(&pod_of(&[name])), debug(&pod(json!({})), shell)] {
                let [pinned, unpinned] = [&signing, &plain].map(|server| {
                    let mut review = mutated(server, &review);
                    if review["request"]["subResource"].is_string() {
                        // The API server keeps nothing else of such a write.
                        review["request"]["object"]["metadata"] =
                            review["request"]["oldObject"]["metadata"].clone();
                    }
                    let has_context = review["request"]["object"]
                        .to_string()
                        .contains("securityContext");
                    (
                        server.ask("validate", &review),
                        has_context,
                        review.to_string().contains("@sha256:"),
                    )
                });
                assert!(pinned.2, "{name} is not pinned");
                assert_eq!(
                    (pinned.0, pinned.1),
                    (unpinned.0, unpinned.1),
                    "{spec} {further:?} {name}"
                );
            }
        }
    }
}

#[test]
fn a_forged_mark_neither_verifies_an_image_nor_lends_it_a_tag() {
    let registry = Registry::with_samples();
    let allowed = json!({"images": {"allowed": [image(SIGNED), "other.example.net/app:1"]}});
    let server = registry.serve(&[with_signer(allowed)], &[]);
    let digest = |name| registry.store().digest(name);
    assert!(server.allows(&create(&forged(SIGNED, &digest(SIGNED)))));
    server.assert_denies(
        &create(&forged(SIGNED, &digest("shop/web:next"))),
        &["image/allowed"],
    );
    server.assert_denies(
        &create(&forged(SIGNED, &digest("shop/web:unsigned"))),
        &["image/allowed", "is unsigned"],
    );
    let unsigned = forged("shop/web:unsigned", &digest("shop/web:unsigned"));
    server.assert_denies(&create(&unsigned), &["is unsigned"]);
    server.assert_denies(
        &update(&pod_of(&["shop/web:unsigned"]), &unsigned),
        &["is unsigned"],
    );

    let mut elsewhere = forged(SIGNED, &digest(SIGNED));
    elsewhere["spec"]["containers"][0]["image"] =
        format!("other.example.net/app:1@{}", digest(SIGNED)).into();
    server.assert_denies(&create(&elsewhere), &["image/allowed"]);
    assert!(
        registry
            .take_log()
            .iter()
            .all(|it| it.host.starts_with(HOST))
    );

    // Another webhook may add a container after the last call of /mutate.
    let mut beside = forged(SIGNED, &digest(SIGNED));
    beside["spec"]["initContainers"] = json!([{"name": "late", "image": image(SIGNED)}]);
    server.assert_denies(
        &create(&beside),
        &[
            "1 problem",
            "\"late\"",
            "has no digest",
            &registry.pinned(SIGNED),
        ],
    );
}

#[test]
fn an_update_that_only_drops_a_pin_gets_it_back_and_a_new_tag_gets_its_own() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    // The tag stood for this digest when the pod was created.
    let stored = forged(SIGNED, &registry.store().digest("shop/web:index"));
    let with_image = |name| with_spec(stored.clone(), pod_of(&[name])["spec"].take());
    assert_eq!(server.mutate(&update(&stored, &with_image(SIGNED))), stored);
    assert!(registry.take_log().is_empty());

    let next = mutated(&server, &update(&stored, &with_image("shop/web:next")));
    assert_eq!(
        next["request"]["object"],
        forged("shop/web:next", &registry.store().digest("shop/web:next"))
    );
    assert!(server.allows(&next));
    server.assert_denies(
        &mutated(&server, &update(&stored, &with_image("shop/web:unsigned"))),
        &["is unsigned"],
    );

    // A digest that the author wrote, and now removes, is not brought back.
    let own = pod_of(&[&format!(
        "{SIGNED}@{}",
        registry.store().digest("shop/web:index")
    )]);
    let dropped = server.mutate(&update(&own, &pod_of(&[SIGNED])));
    assert_eq!(
        dropped["spec"]["containers"][0]["image"],
        registry.pinned(SIGNED)
    );
}

#[test]
fn where_pods_are_not_patched_a_template_must_state_its_digest() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &["--no-pod-patches"]);
    let running = |image| {
        workload(
            "Deployment",
            "web",
            json!({"containers": [{"name": "app", "image": image}]}),
        )
    };
    server.assert_denies(
        &create(&running(image(SIGNED))),
        &["set not to patch pods", &registry.pinned(SIGNED)],
    );
    assert!(server.allows(&create(&running(registry.pinned(SIGNED)))));
}

#[test]
fn no_pod_is_pinned_to_a_digest_that_is_denied() {
    let registry = Registry::with_samples();
    let revoked = image(&format!("shop/web@{}", registry.store().digest(SIGNED)));
    let policy = with_signer(json!({"images": {"denied": [revoked]}}));
    let server = registry.serve(std::slice::from_ref(&policy), &[]);
    let words = ["whose digest is denied here", "image/denied"];
    let stored = forged("shop/web:next", &registry.store().digest("shop/web:next"));
    let changed = with_spec(stored.clone(), pod_of(&[SIGNED])["spec"].take());
    let shell = json!({"name": "shell", "image": image(SIGNED)});
    for review in [
        create(&pod_of(&[SIGNED])),
        update(&stored, &changed),
        debug(&stored, shell),
    ] {
        server.assert_denies(&mutated(&server, &review), &words);
    }
    assert!(server.allows(&mutated(&server, &create(&pod_of(&["shop/web:next"])))));
    assert_eq!(
        registry.check(&[policy], &[pod_of(&[SIGNED])], "").status,
        1
    );
}
