//! The webhook before registries that are busy, slow or down.

use std::sync::{Arc, RwLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::http::Connection;
use crate::support::objects::*;
use crate::support::server::{Server, create, update};
use crate::support::signing::*;
use crate::support::{assert_has, eventually};

const SIGNED: &str = "shop/web:signed";

/// The response of `/validate` to a pod after `/mutate`. `query` can state a timeout.
fn admit(server: &Server, pod: &Value, query: &str) -> Value {
    let mut pod = pod.clone();
    if let Some(patch) = server.ask(&format!("mutate{query}"), &create(&pod))["patch"].as_str() {
        let patch: json_patch::Patch =
            serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut pod, &patch).unwrap();
    }
    server.ask(&format!("validate{query}"), &create(&pod))
}

/// The denial of a pod of one image. It is empty if the pod is admitted.
fn denial(server: &Server, name: &str, query: &str) -> String {
    let response = admit(server, &pod_of(&[name]), query);
    response["status"]["message"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn fetches(server: &Server, result: &str) -> f64 {
    let series = format!(r#"registry_fetches_total{{registry="{HOST}",result="{result}"}}"#);
    server.metric(&series).unwrap()
}

/// Makes requests wait while the lock is held for writing.
fn gate(registry: &Registry, holds: fn(&Asked) -> bool) -> Arc<RwLock<()>> {
    let gate = Arc::new(RwLock::new(()));
    let shared = gate.clone();
    registry.intercept(move |asked| {
        drop(holds(asked).then(|| shared.read()));
        None
    });
    gate
}

#[test]
fn a_thousand_pods_of_one_image_cause_one_fetch() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    assert_eq!(fetches(&server, "ok"), 0.0);
    for (name, is_allowed) in [(SIGNED, true), ("shop/web:unsigned", false)] {
        let pinned = registry.pinned(name);
        let body = create(&pod(
            json!({"containers": [{"name": "app", "image": pinned}]}),
        ))
        .to_string();
        let count = if is_allowed { 50 } else { 2 };
        std::thread::scope(|scope| {
            for _ in 0..20 {
                scope.spawn(|| {
                    let mut connection = Connection::open(server.port).unwrap();
                    for _ in 0..count {
                        let reply = connection
                            .post("validate?timeout=30s", body.as_bytes())
                            .unwrap();
                        assert_eq!(reply.body.contains(r#""allowed":true"#), is_allowed);
                    }
                });
            }
        });
        let requests = registry.take_requests();
        assert_eq!(
            requests
                .iter()
                .filter(|it| it.contains("/referrers/"))
                .count(),
            1,
            "{requests:#?}"
        );
    }
    assert_eq!(fetches(&server, "ok"), 2.0);
}

#[test]
fn a_slow_registry_gets_a_denial_while_it_still_hangs_and_the_retry_succeeds() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    let gate = gate(&registry, |_| true);
    let closed = gate.write().unwrap();
    assert_has(
        &denial(&server, SIGNED, "?timeout=1s"),
        &[HOST, "has not answered in time", "try again"],
    );
    let template = workload("Deployment", "web", pod_of(&[SIGNED])["spec"].take());
    let response = server.ask("validate?timeout=1s", &create(&template));
    assert_eq!(response["allowed"], true);
    assert_has(&response["warnings"].to_string(), &["image/signature"]);
    assert_eq!(fetches(&server, "slow"), 1.0);

    drop(closed);
    eventually("the fetch has ended by itself", || {
        fetches(&server, "ok") == 1.0
    });
    assert_eq!(registry.take_requests().len(), 5);
    assert_eq!(denial(&server, SIGNED, ""), "");
}

#[test]
fn lost_pods_are_replaced_while_the_registry_is_down_or_hangs() {
    let [down, hanging] = [0, 1].map(|_| Registry::with_samples());
    let [of_down, of_hanging] = [&down, &hanging].map(|it| it.serve(&[requiring(signer())], &[]));
    for server in [&of_down, &of_hanging] {
        assert_eq!(denial(server, SIGNED, "?timeout=30s"), "");
    }
    down.intercept(|_| Some(Reply::status(503)));
    let gate = gate(&hanging, |_| true);
    let _closed = gate.write().unwrap();
    for (server, result) in [(&of_down, "unavailable"), (&of_hanging, "slow")] {
        eventually("the tag is due, and the registry fails", || {
            assert_eq!(denial(server, SIGNED, "?timeout=1s"), "");
            fetches(server, result) > 0.0
        });
        assert_has(
            &denial(server, "shop/web:next", "?timeout=1s"),
            &["could not be asked"],
        );
    }
    assert_has(&of_down.log(), &["a registry could not be asked", "503"]);
}

#[test]
fn a_moved_tag_never_gets_the_pass_of_its_earlier_image() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    let verified = registry.pinned(SIGNED);
    let image_of_new_pod =
        || server.mutate(&create(&pod_of(&[SIGNED])))["spec"]["containers"][0]["image"].take();
    assert_eq!(image_of_new_pod(), verified);
    registry.store().retag(SIGNED, "shop/web:unsigned");
    eventually("the tag is resolved again", || {
        let pinned = image_of_new_pod();
        assert!(pinned == verified || pinned == image(SIGNED), "{pinned}");
        pinned != verified
    });
    assert_has(&denial(&server, SIGNED, ""), &["is unsigned"]);
}

#[test]
fn the_first_pod_after_an_outage_gets_the_tags_present_digest() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    let image_of_new_pod =
        || server.mutate(&create(&pod_of(&[SIGNED])))["spec"]["containers"][0]["image"].take();
    assert_eq!(image_of_new_pod(), registry.pinned(SIGNED));
    registry.intercept(|_| Some(Reply::status(401)));
    eventually("the tag is due, and the registry fails", || {
        assert_eq!(image_of_new_pod(), registry.pinned(SIGNED));
        fetches(&server, "unauthorized") > 0.0
    });
    registry.store().retag(SIGNED, "shop/web:next");
    registry.intercept(|_| None);
    // A failure is remembered for ten seconds.
    std::thread::sleep(std::time::Duration::from_secs(10));
    assert_eq!(image_of_new_pod(), registry.pinned(SIGNED));
}

#[test]
fn a_pass_holds_only_for_its_own_signer() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    assert_eq!(denial(&server, SIGNED, ""), "");
    for (changes, words) in [
        (json!({"attestations": [PROVENANCE]}), "has no attestation"),
        (json!({"trust": "github"}), "does not hold"),
        (
            json!({"identities": [{"issuer": release()["iss"], "subject": "a@example.com"}]}),
            "release@example.com",
        ),
    ] {
        server.reconfigure(&[requiring(merged(signer(), changes))]);
        eventually(words, || denial(&server, SIGNED, "").contains(words));
    }
}

#[test]
fn a_changed_credential_and_a_changed_trusted_root_are_used_without_a_restart() {
    let registry = Registry::with_samples();
    let rotate = |password: &'static str| {
        registry.intercept(move |asked| match asked.header("authorization") {
            "" => Some(Reply::status(401)),
            sent => (!sent.ends_with(password)).then(|| Reply::status(403)),
        });
        let configuration = json!({"auths": {HOST: {"auth": password}}});
        registry
            .folder
            .write("config.json", configuration.to_string());
    };
    let root = registry
        .folder
        .write("own.json", Authority::start().trusted_root().to_string());
    let policy = requiring(merged(signer(), json!({"trust": "own"})));
    let server = registry.serve(&[policy], &[&format!("--trusted-root=own={root}")]);
    rotate("AAAA");
    assert_has(
        &denial(&server, SIGNED, ""),
        &["under the trusted root own"],
    );
    rotate("BBBB");
    registry
        .folder
        .write("own.json", SAMPLES.cosign.folder.read("root.json"));
    assert_eq!(denial(&server, "shop/web:next", ""), "");
    registry.folder.write("own.json", "{");
    assert_eq!(denial(&server, "shop/web:index", ""), "");
    assert!(!server.log().contains("BBBB"));
}

#[test]
fn a_registry_that_asks_for_a_long_pause_gets_no_further_request() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    registry.intercept(|_| Some(Reply::status(429).header("retry-after", 300)));
    for name in [SIGNED, "shop/web:next", "shop/other:1"] {
        assert_has(&denial(&server, name, ""), &["limits the rate of requests"]);
    }
    assert_eq!(registry.take_requests().len(), 1);
    assert_eq!(fetches(&server, "rate_limited"), 3.0);
}

#[test]
fn one_namespaces_flood_of_images_is_bounded_and_delays_no_other_namespace() {
    let registry = Registry::with_samples();
    let server = registry.serve(&[requiring(signer())], &[]);
    let gate = gate(&registry, |it| it.path.contains("/flood/"));
    let _closed = gate.write().unwrap();
    let names = Vec::from_iter((0..300).map(|it| format!("flood:{it}")));
    let flood = merged(
        pod_of(&Vec::from_iter(names.iter().map(String::as_str))),
        json!({"metadata": {"namespace": "flood"}}),
    );
    assert_eq!(
        server.ask("validate?timeout=3s", &create(&flood))["allowed"],
        false
    );
    let another = merged(
        pod_of(&[SIGNED]),
        json!({"metadata": {"namespace": "flood"}}),
    );
    server.assert_denies(&create(&another), &["too many other images"]);
    assert_eq!(denial(&server, SIGNED, "?timeout=30s"), "");
    assert_eq!(
        registry
            .take_requests()
            .iter()
            .filter(|it| it.contains("/flood/"))
            .count(),
        4
    );
}

#[test]
fn no_registry_is_asked_for_an_excused_image_or_one_that_an_update_keeps() {
    let registry = Registry::with_samples();
    let excused = exception(
        "registry",
        json!({"rules": ["image/signature"], "images": [image("registry:*")]}),
    );
    let server = registry.serve(&[requiring(signer()), excused], &[]);
    assert_eq!(denial(&server, "registry:3", ""), "");
    let running = |names| workload("Deployment", "web", pod_of(names)["spec"].take());
    let old = running(&["shop/web:unsigned"]);
    let restarted = json!({"replicas": 0, "template": {"metadata": {"annotations": {"a": "b"}}}});
    assert!(server.allows(&update(&old, &with_spec(old.clone(), restarted))));
    assert!(registry.take_log().is_empty());
    assert!(server.allows(&update(&old, &running(&["shop/web:unsigned", SIGNED]))));
    server.assert_denies(
        &update(&old, &running(&["shop/web:unsigned", "shop/web:stranger"])),
        &["1 problem"],
    );
}
