//! Certificates, reloads, metrics, logs and malformed reviews.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::http::{self, Connection};
use crate::support::objects::*;
use crate::support::server::*;
use crate::support::{Folder, assert_has, command_with, eventually, run};

#[test]
fn a_swapped_certificate_is_served_and_a_mismatched_key_is_not() {
    let folder = Folder::new();
    let pairs =
        ["a", "b"].map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
    let mount = |name: &str, certificate: usize, key: usize| {
        folder.write(&format!("{name}/tls.crt"), pairs[certificate].cert.pem());
        folder.write(
            &format!("{name}/tls.key"),
            pairs[key].signing_key.serialize_pem(),
        );
        symlink(name, folder.path("next")).unwrap();
        std::fs::rename(folder.path("next"), folder.path("data")).unwrap();
    };
    mount("first", 0, 0);
    let server = Server::start(&[], &["--no-cluster", "--cert-dir", &folder.path("data")]);
    let serves = |index: usize| {
        Connection::open(server.port).unwrap().certificate() == **pairs[index].cert.der()
    };
    assert!(serves(0));
    mount("second", 1, 1);
    eventually("the new pair is served", || serves(1));
    mount("third", 0, 1);
    eventually("the mismatch is logged", || {
        server.log().contains("cannot reload the certificate")
    });
    assert!(serves(1));
    assert!(
        server
            .metric("certificate_expiry_timestamp_seconds")
            .unwrap()
            > jiff::Timestamp::now().as_second() as f64
    );
}

#[test]
fn both_http_versions_are_offered() {
    let server = Server::offline(&[]);
    for (flag, version) in [("--http1.1", "1.1"), ("--http2", "2")] {
        let mut curl = command_with("curl", &["curl"]);
        curl.args([
            flag,
            "--insecure",
            "--silent",
            "--noproxy",
            "*",
            "--data-binary",
            "@-",
            "--write-out",
            " %{http_version}",
        ]);
        let output = run(
            curl.arg(format!("https://127.0.0.1:{}/validate", server.port)),
            &create(&pod(json!({}))).to_string(),
        )
        .ok();
        assert!(
            output.ends_with(&format!("\"allowed\":true}}}} {version}")),
            "{output}"
        );
    }
}

#[test]
fn a_changed_policy_is_reloaded_and_a_bad_one_keeps_the_last_good() {
    let server = Server::offline(&[]);
    let review = create(&pod(privileged()));
    assert!(!server.allows(&review));
    server.reconfigure(&[policy(json!({"mode": "Warn"}))]);
    assert!(server.allows(&review));
    server.folder.write(
        "policy.yaml",
        policy(json!({"mode": "Enfroce"})).to_string(),
    );
    eventually("the error is counted", || {
        server.metric("policy_errors{source=\"files\"}") == Some(1.0)
    });
    assert!(server.allows(&review));
    server.reconfigure(&[]);
    assert!(!server.allows(&review));
    eventually("the error is cleared", || {
        server.metric("policy_errors{source=\"files\"}") == Some(0.0)
    });
}

#[test]
fn ten_thousand_namespaces_make_no_more_series_than_one() {
    let server = Server::offline(&[]);
    let ask = |number: usize| {
        let review = with(
            create(&named(pod(privileged()), &format!("pod-{number}"))),
            json!({"namespace": format!("team-{number}")}),
        );
        assert!(!server.allows(&review));
        let foreign = json!({"apiVersion": "example.com/v1", "kind": format!("Kind{number}")});
        assert!(!number.is_multiple_of(100) || server.allows(&create(&foreign)));
    };
    ask(0);
    let series = server.metrics().lines().count();
    (1..10_000).for_each(ask);
    assert_eq!(server.metrics().lines().count(), series);
    assert_eq!(
        server.metric(r#"findings_total{action="deny",rule="pss/privileged"}"#),
        Some(10_000.0)
    );
    assert_eq!(
        server.metric(
            r#"requests_total{decision="denied",kind="Pod",operation="CREATE",route="validate"}"#
        ),
        Some(10_000.0)
    );
    assert_has(
        &server.metrics(),
        &[
            r#"le="0.000025""#,
            "plimsoll_build_info{version=",
            "plimsoll_process_resident_memory_bytes",
        ],
    );
}

#[test]
fn decisions_are_logged_as_one_json_line_each() {
    let excused = exception(
        "debug",
        json!({"rules": ["pss/host-namespaces"], "expires": "2999-01-01T00:00:00Z"}),
    );
    let server = Server::offline(&[
        policy(json!({"podSecurity": {"enforce": "baseline"}})),
        excused,
    ]);
    let labelled = merged(
        pod(merged(privileged(), json!({"hostPID": true}))),
        json!({"metadata": {"labels": {"pod-template-hash": "abc"}}}),
    );
    let review = with(
        by(
            "dev\n\"x\"",
            create(&owned_by(labelled, "apps/v1", "ReplicaSet", "shop-abc")),
        ),
        json!({"dryRun": true}),
    );
    assert!(server.allows(&create(&pod(json!({})))));
    assert_eq!(
        server.ask("validate", &review)["auditAnnotations"]["exceptions"],
        "debug for pss/host-namespaces"
    );
    eventually("it is logged", || {
        server.folder.read("decisions").ends_with('\n')
    });
    let line: Value = serde_json::from_str(&server.folder.read("decisions")).unwrap();
    let expected = json!({
        "decision": "denied",
        "user": "dev\n\"x\"",
        "namespace": "default",
        "kind": "Pod",
        "name": "web",
        "owner": "Deployment/shop",
        "dryRun": true,
        "excused": [{"rule": "pss/host-namespaces", "exception": "debug"}],
    });
    assert_eq!(merged(line.clone(), expected), line);
    assert_eq!(line["findings"][0]["policy"], "test");
    assert_eq!(
        server.metric("exception_uses_total{exception=\"debug\"}"),
        Some(1.0)
    );
    assert_eq!(
        server.metric("exception_expiry_timestamp_seconds{exception=\"debug\"}"),
        Some(32_472_144_000.0)
    );
}

#[test]
fn a_malformed_review_gets_a_4xx_or_with_a_uid_a_denial() {
    let server = Server::offline(&[]);
    let good = create(&pod(json!({})));
    for body in [
        &b""[..],
        b"\xff",
        b"[]",
        b"{}",
        &good.to_string().as_bytes()[..100],
        with(good.clone(), json!({"uid": 1})).to_string().as_bytes(),
    ] {
        assert_eq!(server.post("validate", body).status, 400);
    }
    for (fields, cause) in [
        (json!({"object": null}), "request.object is missing"),
        (
            json!({"operation": "UPDATE"}),
            "request.oldObject is missing",
        ),
        (json!({"operation": "MAKE"}), "request.operation"),
        (json!({"object": "pod"}), "expected a map"),
        (
            json!({"object": pod(json!({"hostPID": "yes"}))}),
            "spec.hostPID",
        ),
        (
            json!({"object": pod(secured(json!([])))}),
            "spec.containers[0].securityContext",
        ),
    ] {
        server.assert_denies(&with(good.clone(), fields), &[cause]);
    }
    assert_eq!(server.post("other", b"").status, 404);
    assert_eq!(
        http::get(server.metrics_port, "/healthz").unwrap().status,
        200
    );
    assert!(server.allows(&with(good, json!({"operation": "DELETE", "object": null}))));
}

#[test]
fn sigterm_under_load_loses_no_accepted_request() {
    let mut server = Server::start(&[], &["--no-cluster", "--shutdown-delay", "1s"]);
    let body = create(&pod(json!({}))).to_string();
    let mut halfway = Connection::open(server.port).unwrap();
    halfway.send_head("validate", body.len()).unwrap();
    std::thread::scope(|scope| {
        let client = || {
            let mut answered = 0;
            // Only connecting may fail, which is when the port has closed.
            while let Ok(mut connection) = Connection::open(server.port) {
                loop {
                    let reply = connection.post("validate", body.as_bytes()).unwrap();
                    assert_eq!(reply.status, 200);
                    answered += 1;
                    if reply.closes {
                        break;
                    }
                }
            }
            answered
        };
        let clients = [
            scope.spawn(client),
            scope.spawn(client),
            scope.spawn(client),
        ];
        eventually("there is load", || {
            server.metric("request_duration_seconds_count{route=\"validate\"}") > Some(100.0)
        });
        server.terminate();
        assert!(
            clients
                .into_iter()
                .map(|client| client.join().unwrap())
                .sum::<usize>()
                >= 100
        );
    });
    halfway.send(body.as_bytes()).unwrap();
    assert_eq!(halfway.receive().unwrap().status, 200);
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn with_a_client_ca_only_its_clients_get_through() {
    let folder = Folder::new();
    for name in ["trusted", "other"] {
        let mut openssl = command_with("openssl", &[]);
        openssl
            .args("req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out".split(' '))
            .arg(format!("{name}-ca.crt"));
        run(openssl.current_dir(folder.path("")), "").ok();
        let request = run(
            command_with("openssl", &[])
                .args("req -new -newkey rsa:2048 -nodes -subj /CN=apiserver -keyout".split(' '))
                .arg(folder.path(&format!("{name}.key"))),
            "",
        )
        .ok();
        let extensions = folder.write("extensions", "extendedKeyUsage=clientAuth");
        let sign = format!(
            "x509 -req -CA {name}-ca.crt -CAkey ca.key -set_serial 1 \
             -extfile {extensions} -out {name}.crt"
        );
        run(
            command_with("openssl", &[])
                .args(sign.split(' '))
                .current_dir(folder.path("")),
            &request,
        )
        .ok();
    }
    let server = Server::start(
        &[],
        &[
            "--no-cluster",
            "--client-ca",
            &folder.path("trusted-ca.crt"),
        ],
    );
    for (flags, admitted) in [
        ("--cert trusted.crt --key trusted.key", true),
        ("--cert other.crt --key other.key", false),
        ("", false),
    ] {
        let mut curl = command_with("curl", &["curl"]);
        curl.args([
            "--insecure",
            "--noproxy",
            "*",
            &format!("https://127.0.0.1:{}/", server.port),
        ])
        .args(flags.split_whitespace());
        assert_eq!(
            run(curl.current_dir(folder.path("")), "").status == 0,
            admitted,
            "{flags}"
        );
    }
}
