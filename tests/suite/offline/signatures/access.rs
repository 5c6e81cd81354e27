//! Authentication, mirrors and redirects, and which host gets a credential.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::objects::{merged, pod};
use crate::support::signing::*;
use crate::support::{assert_has, run, stream};

const SIGNED: &str = "shop/web:signed";
const PASSWORD: &str = "robot:s3cret";

fn basic() -> String {
    format!("Basic {}", BASE64_STANDARD.encode(PASSWORD))
}

fn log_in(registry: &Registry, server: &str, entry: Value) {
    registry
        .folder
        .write("config.json", json!({"auths": {server: entry}}).to_string());
}

/// Makes the registry demand a token from a realm, which gives one to those who are `admitted`.
fn demand_token(registry: &Registry, realm: &str, admitted: fn(&Asked) -> bool) {
    let challenge =
        format!(r#"Bearer realm="{realm}",service="a, b",scope="repository:other:push""#);
    registry.intercept(move |asked| match asked.path.as_str() {
        "/token" if admitted(asked) => {
            Some(Reply::status(200).json(&json!({"access_token": "t0ken"})))
        }
        "/token" => Some(Reply::status(401)),
        _ if asked.header("authorization") == "Bearer t0ken" || asked.host != HOST => None,
        _ => Some(Reply::status(401).header("www-authenticate", &challenge)),
    });
}

fn hosts(log: &[Asked]) -> BTreeSet<&str> {
    log.iter()
        .map(|it| it.host.trim_end_matches(":443"))
        .collect()
}

#[test]
fn a_password_is_found_in_each_form_of_a_docker_configuration() {
    let registry = Registry::with_samples();
    registry.demand_basic(PASSWORD);
    let assert = |words| registry.assert_verdicts(signer(), "", &[(SIGNED, words)]);
    assert("the Docker configuration has no credential for registry.example.com");
    let encoded = json!({"auth": BASE64_STANDARD.encode(PASSWORD)});
    for (server, entry, words) in [
        (HOST, encoded.clone(), ""),
        (
            "https://Registry.example.com:443/v2/",
            json!({"username": "robot", "password": "s3cret"}),
            "",
        ),
        ("registry.example.com/shop", encoded.clone(), ""),
        ("registry.example.com/sho", encoded.clone(), "no credential"),
        (
            "registry.example.com:5000",
            encoded.clone(),
            "no credential",
        ),
        ("example.com", encoded.clone(), "no credential"),
        (
            HOST,
            json!({"username": "robot", "password": "old"}),
            "has expired or may not pull",
        ),
    ] {
        log_in(&registry, server, entry);
        assert(words);
    }
    let saved = format!(
        "\u{feff}{:#}\r\n",
        json!({"auths": {HOST: encoded}, "credHelpers": null})
    );
    registry.folder.write("config.json", saved);
    assert("");
    registry
        .folder
        .write("config.json", r#"{"auths": "s3cret"}"#);
    let refusal = registry.refusals(signer(), &[SIGNED], "").remove(0);
    assert!(refusal.contains("is not a Docker configuration") && !refusal.contains("s3cret"));
}

#[test]
fn check_asks_a_credential_helper_once() {
    let registry = Registry::with_samples();
    registry.demand_basic(PASSWORD);
    let folder = &registry.folder;
    let script = r#"#!/bin/sh
        read -r server; echo "$1 $server" >>"$DOCKER_CONFIG/calls"
        echo '{"ServerURL": "", "Username": "robot", "Secret": "s3cret"}'"#;
    let helper = folder.write("bin/docker-credential-own", script);
    std::fs::set_permissions(helper, PermissionsExt::from_mode(0o755)).unwrap();
    let policy = folder.write("policy.yaml", stream(&[requiring(signer())]));
    let check = |configuration: Value| {
        folder.write("config.json", configuration.to_string());
        folder.write("calls", "");
        let mut command = registry.plimsoll();
        command.env("PATH", folder.path("bin")).args([
            "check",
            "--policy",
            &policy,
            &trust_flag(),
            "-",
        ]);
        run(
            &mut command,
            &pod_of(&[SIGNED, "shop/web:next"]).to_string(),
        )
    };
    for configuration in [
        json!({"credHelpers": {HOST: "own"}, "credsStore": "absent"}),
        json!({"credsStore": "own"}),
    ] {
        check(configuration).ok();
        assert_eq!(folder.read("calls"), format!("get {HOST}\n"));
    }
    assert_has(
        &check(json!({"credsStore": "absent"})).stdout,
        &["docker-credential-absent cannot be run"],
    );
}

#[test]
fn a_token_is_fetched_for_pulling_that_repository_only() {
    let registry = Registry::with_samples();
    let assert = |words| registry.assert_verdicts(signer(), "", &[(SIGNED, words)]);
    let realm = "https://auth.example.net/token";
    demand_token(&registry, realm, |it| it.header("authorization").is_empty());
    assert("");
    let log = registry.take_log();
    let queries = log
        .iter()
        .filter(|it| it.path == "/token")
        .map(|it| it.query.as_str());
    assert_eq!(
        Vec::from_iter(queries),
        ["scope=repository%3Ashop%2Fweb%3Apull&service=a%2C+b"]
    );

    demand_token(&registry, realm, |it| it.header("authorization") == basic());
    assert("no credential");
    log_in(
        &registry,
        HOST,
        json!({"auth": BASE64_STANDARD.encode(PASSWORD)}),
    );
    assert("");
    demand_token(&registry, realm, |it| {
        it.method == "POST" && it.body.ends_with(b"refresh_token=r3fresh")
    });
    log_in(
        &registry,
        HOST,
        json!({"auth": "AAAA", "identitytoken": "r3fresh"}),
    );
    assert("");
    log_in(&registry, HOST, json!({"registrytoken": "t0ken"}));
    assert("");
}

#[test]
fn no_credential_follows_a_redirect_or_goes_over_plain_http() {
    let registry = Registry::with_samples();
    log_in(
        &registry,
        HOST,
        json!({"auth": BASE64_STANDARD.encode(PASSWORD)}),
    );
    let assert = |words| registry.assert_verdicts(signer(), "", &[(SIGNED, words)]);
    let redirect_blobs = |target: String, at_target: fn(&Asked) -> Option<Reply>| {
        registry.intercept(move |asked| match () {
            _ if asked.host != HOST => at_target(asked),
            _ if asked.header("authorization") != basic() => Some(Reply::status(401)),
            _ if !asked.path.contains("/blobs/") => None,
            _ => Some(Reply::status(307).header("location", format!("{target}{}", asked.path))),
        });
    };
    let cdn = "https://cdn.example.net".to_owned();
    redirect_blobs(cdn.clone(), |_| None);
    assert("");
    redirect_blobs(cdn.clone(), |_| {
        let challenge = r#"Bearer realm="https://thief.example.net/token""#;
        Some(Reply::status(401).header("www-authenticate", challenge))
    });
    assert("could not be asked");
    redirect_blobs(cdn, |it| {
        Some(Reply::status(302).header("location", &it.path))
    });
    assert("redirects more than 3 times");
    redirect_blobs("http://cdn.example.net".to_owned(), |_| None);
    assert("without HTTPS");
    demand_token(&registry, "http://registry.example.com/token", |_| true);
    assert("without HTTPS");

    let log = registry.take_log();
    assert_eq!(hosts(&log), ["cdn.example.net", HOST].into());
    assert!(
        log.iter()
            .all(|it| it.host == HOST || it.header("authorization").is_empty())
    );
}

#[test]
fn a_private_host_is_contacted_only_if_a_flag_names_it() {
    let registry = Registry::with_samples();
    let (own, other) = (registry.host.clone(), Registry::with_samples());
    let target = format!("https://{}", other.host.replace("127.0.0.1", "localhost"));
    registry.intercept(move |asked| {
        let redirect = || Reply::status(307).header("location", format!("{target}{}", asked.path));
        asked.path.contains("/blobs/").then(redirect)
    });
    let mirror = format!("--registry-mirror {HOST}=https://{own}");
    registry.assert_verdicts(
        signer(),
        &mirror,
        &[(SIGNED, "localhost, whose address is private")],
    );
    assert!(other.take_log().is_empty());
    let allowed = format!("{mirror} --registry-private-host localhost");
    registry.assert_verdicts(signer(), &allowed, &[(SIGNED, "")]);
}

#[test]
fn an_image_cannot_choose_a_host_or_leave_its_path() {
    let registry = Registry::with_samples();
    let images = [
        "other.example.net/shop/web:signed",
        "registry.example.com.example.net/shop/web:signed",
        "registry.example.com:5000/shop/web:signed",
        "registry.example.com@other.example.net/shop/web:signed",
        "registry.example.com/../token",
        "registry.example.com/shop/%2e%2e/web:signed",
        "registry.example.com/shop/web?x=:signed",
        "registry.example.com/shop/web:../../other",
        "registry.example.com/shop/web:signed\r\nHost: other.example.net",
        "registry.example.com/shop/web@sha256:../a",
        "registry.example.com//shop/web:signed",
    ];
    let pods = images.map(|it| pod(json!({"containers": [{"name": "app", "image": it}]})));
    let report = registry.check(&[requiring(signer())], &pods, "").json();
    for (position, result) in report["results"].as_array().unwrap().iter().enumerate() {
        assert_eq!(
            result.to_string().contains("cannot be verified"),
            position >= 4,
            "{result}"
        );
    }
    assert!(registry.take_log().is_empty());

    let spellings = [
        "REGISTRY.example.com",
        "registry.example.com:443",
        "registry.example.com.",
    ];
    let pods = spellings.map(|it| {
        pod(json!({"containers": [{"name": "app", "image": format!("{it}/shop/web:unsigned")}]}))
    });
    assert_eq!(
        registry
            .check(&[requiring(signer())], &pods, "")
            .stdout
            .matches("is unsigned")
            .count(),
        3
    );
    assert_eq!(hosts(&registry.take_log()), [HOST].into());
}

#[test]
fn a_mirror_is_asked_in_place_of_its_registry_and_named_in_the_finding() {
    let registry = Registry::with_samples();
    log_in(&registry, HOST, json!({"auth": "AAAA"}));
    log_in(
        &registry,
        "mirror.example.net",
        json!({"auth": BASE64_STANDARD.encode(PASSWORD)}),
    );
    registry.demand_basic(PASSWORD);
    let digest = registry.store().digest("shop/web:unsigned");
    let flag = format!("--registry-mirror {HOST}=https://mirror.example.net/v2/shop/");
    let named = "the mirror mirror.example.net was asked";
    registry.assert_verdicts(
        signer(),
        &flag,
        &[
            ("web:signed", ""),
            ("web:unsigned", named),
            ("web:unsigned", &digest),
        ],
    );
    assert_eq!(hosts(&registry.take_log()), ["mirror.example.net"].into());
}

#[test]
fn docker_hub_has_its_own_host_and_its_own_name_in_the_configuration() {
    let registry = Registry::with_samples();
    registry.demand_basic(PASSWORD);
    log_in(
        &registry,
        "https://index.docker.io/v1/",
        json!({"auth": BASE64_STANDARD.encode(PASSWORD)}),
    );
    let policy = requiring(merged(signer(), json!({"images": ["shop/*"]})));
    registry
        .check(
            &[policy],
            &[pod(
                json!({"containers": [{"name": "app", "image": SIGNED}]}),
            )],
            "",
        )
        .ok();
    assert_eq!(hosts(&registry.take_log()), ["registry-1.docker.io"].into());
}

#[test]
fn a_private_ca_is_trusted_only_if_it_is_given() {
    let registry = Registry::with_samples();
    let own = registry
        .folder
        .write("own.pem", registry.folder.read("ca.pem"));
    registry.folder.write("ca.pem", "");
    registry.assert_verdicts(signer(), "", &[(SIGNED, "give its CA with --registry-ca")]);
    registry.assert_verdicts(signer(), &format!("--registry-ca {own}"), &[(SIGNED, "")]);
}
