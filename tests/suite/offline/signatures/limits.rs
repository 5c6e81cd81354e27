//! Whatever a registry answers is bounded, and a failure is never taken for a missing signature.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::tampering::Stored;
use crate::support::assert_has;
use crate::support::objects::merged;
use crate::support::signing::*;

const SIGNED: &str = "shop/web:signed";

#[test]
fn a_failure_of_any_request_says_that_the_registry_could_not_be_asked() {
    let registry = Registry::with_samples();
    type Failure = fn() -> Reply;
    let failures: [(&str, Failure, &str); 7] = [
        (
            "/manifests/signed",
            || Reply::status(503),
            "503 Service Unavailable",
        ),
        ("/manifests/sha256-", || Reply::status(403), "403 Forbidden"),
        (
            "/manifests/sha256-",
            || Reply::status(200).body("text/html", "<html>"),
            "is invalid",
        ),
        (
            "/manifests/sha256-",
            || Reply::status(200).body("text/html", vec![b' '; 5 << 20]),
            "is longer than",
        ),
        (
            "/manifests/sha256:",
            || Reply::status(200).json(&json!({})),
            "has another digest",
        ),
        (
            "/blobs/",
            || Reply::status(200).json(&json!({})),
            "has another digest",
        ),
        (
            "/blobs/",
            || Reply::status(200).body("text/html", vec![b' '; 1 << 20]),
            "is longer than",
        ),
    ];
    for (place, reply, words) in failures {
        registry.intercept(move |asked| asked.path.contains(place).then(reply));
        let refusal = registry.refusals(signer(), &[SIGNED], "").remove(0);
        assert_has(&refusal, &["could not be asked", words, "run: cosign tree"]);
    }
    registry.intercept(|asked| {
        asked
            .path
            .contains("/referrers/")
            .then(|| Reply::status(500))
    });
    registry.assert_verdicts(
        signer(),
        "",
        &[(SIGNED, ""), ("shop/web:unsigned", "could not be asked")],
    );
}

#[test]
fn a_passing_failure_and_a_short_rate_limit_are_waited_out() {
    let registry = Registry::with_samples();
    for status in [502, 429] {
        let count = AtomicUsize::new(0);
        registry.intercept(move |_| {
            let is_first = count.fetch_add(1, Ordering::SeqCst) == 0;
            is_first.then(|| Reply::status(status).header("retry-after", 1))
        });
        registry.assert_verdicts(signer(), "", &[(SIGNED, "")]);
    }
}

#[test]
fn a_tag_is_resolved_without_the_header_for_its_digest() {
    let registry = Registry::with_samples();
    registry.intercept(|asked| (asked.method == "HEAD").then(|| Reply::status(200)));
    registry.assert_verdicts(
        signer(),
        "",
        &[(SIGNED, ""), ("shop/web:unsigned", "is unsigned")],
    );
}

#[test]
fn referrers_are_read_page_by_page_but_not_for_ever() {
    let registry = Registry::with_samples();
    let tag = format!(
        "shop/web:{}",
        registry.store().digest(SIGNED).replace(':', "-")
    );
    let index = registry.store().manifest(&tag);
    registry.store().put(&tag, &json!({}));
    let paging = |last: &'static str| {
        let index = index.clone();
        registry.intercept(move |asked| {
            let next = format!(r#"<{}?{}a>; rel="next""#, asked.path, asked.query);
            asked
                .path
                .contains("/referrers/")
                .then(|| match asked.query == last {
                    true => Reply::status(200).json(&index),
                    false => Reply::status(200)
                        .header("link", next)
                        .json(&json!({"manifests": null})),
                })
        });
    };
    paging("aa");
    registry.assert_verdicts(signer(), "", &[(SIGNED, "")]);
    paging("never");
    registry.assert_verdicts(signer(), "", &[(SIGNED, "too many referrers")]);
}

#[test]
fn a_flood_of_candidates_is_cut_off_and_hides_no_signature_at_either_end() {
    let registry = Registry::with_samples();
    let good = Stored::of(&registry.store(), Format::Bundle, "sig", SIGNED);
    let flood = |name| {
        for number in 0..300 {
            good.clone()
                .with_blob(number.to_string())
                .attach(&mut registry.store(), name);
        }
    };
    flood(SIGNED);
    registry.assert_verdicts(signer(), "", &[(SIGNED, "")]);
    good.clone()
        .with_blob("0")
        .replace_those_of(&mut registry.store(), SIGNED);
    flood(SIGNED);
    registry.take_log();
    registry.assert_verdicts(
        signer(),
        "",
        &[(
            SIGNED,
            "301 signatures and attestations of the image, and only 32",
        )],
    );
    assert!(registry.take_requests().len() < 70);
    good.attach(&mut registry.store(), SIGNED);
    registry.assert_verdicts(signer(), "", &[(SIGNED, "")]);
}

#[test]
fn a_huge_attestation_is_neither_fetched_for_a_signature_nor_decoded() {
    let registry = Registry::with_samples();
    let attested = "shop/web:attested";
    let stored = Stored::of(&registry.store(), Format::Bundle, "att", attested);
    let attesting = || merged(signer(), json!({"attestations": [PROVENANCE]}));
    let wide = stored
        .clone()
        .replacing(r#""ci""#, &format!("[{}0]", "0,".repeat(200_000)));
    wide.replace_those_of(&mut registry.store(), attested);
    registry.assert_verdicts(attesting(), "", &[(attested, "more than 150,000 values")]);

    stored
        .with_blob(" ".repeat(17 << 20))
        .replace_those_of(&mut registry.store(), attested);
    registry.take_log();
    registry.assert_verdicts(attesting(), "", &[(attested, "is longer than 16 MiB")]);
    registry.assert_verdicts(signer(), "", &[(attested, "is unsigned")]);
    assert!(
        registry
            .take_requests()
            .iter()
            .all(|it| !it.contains("/blobs/"))
    );
}
