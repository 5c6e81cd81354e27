//! Corefiles, checked against the real CoreDNS, and the patches of its Deployment.

use indoc::formatdoc;
use serde_json::{Value, json};

use crate::support::coredns::{CoreDns, address_of};
use crate::support::objects::*;
use crate::support::{Folder, NONE, assert_has, check, eventually, free_port, http, rules};

fn patched(configuration: &[Value], object: &Value) -> Value {
    let result = check(configuration, std::slice::from_ref(object), "").remove(0);
    let mut object = object.clone();
    json_patch::patch(
        &mut object,
        &serde_json::from_value::<json_patch::Patch>(result["patch"].clone()).unwrap(),
    )
    .unwrap();
    object
}

fn with_plugins(text: &str) -> String {
    let adding = policy(json!({"coreDNS": {"addPlugins": true}}));
    let config_map = patched(&[adding], &corefile(text));
    config_map["data"]["Corefile"].as_str().unwrap().to_owned()
}

#[test]
fn verdicts_agree_with_the_real_coredns() {
    let mut verdicts = Vec::new();
    for body in [
        "cache 30",
        "cache 0",
        "cache 30s",
        "cache 30{\n}",
        "cache\ncache",
        "cahce",
        "Cache",
        "cache#30",
        "cache {\nsuccess 10 0\n}",
        "cache {\nprefetch 1 1m 50%\n}",
        "cache {\nprefetch 1 1m 5%\n}",
        "cache\n{\nsuccess 10\n}",
        "cache { success 10 }",
        "errors log",
        "health 127.0.0.1:0 {\nlameduck 1ms\n}",
        "health 127.0.0.1:0 {\nlameduck 5\n}",
        "health { lameduck 5s }",
        "health 8080",
        "ready a b",
        "forward . 127.0.0.1:9 { max_fails 3 }",
        "forward . 127.0.0.1:9 {\nforce_tcp yes\n}",
        "forward . 127.0.0.1:9 {\npolicy first\n}",
        "forward 127.0.0.1:9",
        "forward . 127.0.0.256",
        "forward . udp://127.0.0.1",
        "forward . [::1]:9 tls://127.0.0.1:9",
        "forward . /etc/resolve.conf",
        "forward . 127.0.0.1:9 {\ncache",
        "reload 1s",
        "reload 10s 2s",
        "loop now",
        "loadbalance round-robin",
        "log\nlog",
        "log {\nclass eror\n}",
        "hosts {\nfallthrough\n127.0.0.1 a\n}",
        "hosts {\n127.0.0.1 a\nttl 5\n}",
        "rewrite name a",
        "rewrite stop name a b",
        "template IN A {\nrcode NXDOMAIN\n}",
        "template A",
        "log . \"{name} # }\"",
        "log . \"open",
        "log }",
        "import none",
        "import none/*",
        "proxy . 127.0.0.1",
        "bufsize 100",
        "// note",
        "loop {\n}",
        "ready 127.0.0.1:0 { }",
        "rewrite NAME a b",
        "rewrite name prefx a b",
        "rewrite name regex ( b",
        "rewrite type FOO A",
        "rewrite ttl a.b 5s",
        "rewrite stop {\nname regex (a) b\nanswer name (b) a\n}",
        "rewrite stop {\nnme regex a b\n}",
        "template IN AAA",
        "template IN A {\nmatch (\n}",
        "template IN A {\nanswer {{ .Name }} 60 IN A 127.0.0.1\n}",
        "autopath kubernetes",
        "acl {\nalow\n}",
        "cancel 5",
        "forward . 127.0.0.1:9 cache 30",
        "cache30",
    ] {
        let text = format!(".:{} {{\nbind 127.0.0.1\n{body}\n}}\n", free_port());
        // One brace at the end of the file closes both a plugin and its block, so a second block
        // follows.
        let text = format!("{text}example.org:{} {{\nbind 127.0.0.1\n}}\n", free_port());
        let starts = CoreDns::start(&text).is_ok();
        let result = check(&[], &[corefile(&text)], "--select coredns/corefile-invalid").remove(0);
        assert_eq!(result["findings"] == json!([]), starts, "{body}: {result}");
        verdicts.push(starts);
    }
    assert!(verdicts.contains(&true));
    assert!(verdicts.contains(&false));
}

#[test]
fn a_patched_corefile_answers_queries_and_probes() {
    let upstream = free_port();
    let port = free_port();
    let health = free_port();
    let ready = free_port();
    let metrics = free_port();
    let _upstream = CoreDns::start(&format!(
        ".:{upstream} {{\nbind 127.0.0.1\nhosts {{\n192.0.2.7 shop.example\n}}\n}}\n"
    ))
    .unwrap();
    let text = with_plugins(&format!(
        ".:{port} {{\n  bind 127.0.0.1\n  forward . 127.0.0.1:{upstream}\n}}\n"
    ));
    // The added plugins listen on every address at fixed ports, so the test moves them to free ones
    // on loopback.
    let moved = [
        ("health {", format!("health 127.0.0.1:{health} {{")),
        ("ready", format!("ready 127.0.0.1:{ready}")),
        (":9153", format!("127.0.0.1:{metrics}")),
    ];
    let text = moved.iter().fold(text, |text, (added, local)| {
        assert_has(&text, &[added]);
        text.replace(added, local)
    });
    let _server = CoreDns::start(&text).unwrap();
    for (port, path) in [(health, "/health"), (ready, "/ready")] {
        eventually(path, || {
            http::get(port, path).is_ok_and(|reply| reply.status == 200)
        });
    }
    assert_eq!(
        address_of("shop.example", port),
        Some([192, 0, 2, 7].into())
    );
}

#[test]
fn a_refusal_gives_the_line_in_the_corefile_and_in_the_manifest() {
    for (body, line, words) in [
        ("health{\n  lameduck 5s\n }", 2, "brace"),
        ("cache\n cache", 3, "twice"),
        ("cahce", 2, "did you mean \"cache\"?"),
        ("cache {", 2, "never closed"),
    ] {
        let text = format!(
            ".:53 {{\n {body}\n log\n{}",
            if words == "never closed" { "" } else { "}" }
        );
        let indented = text.replace('\n', "\n    ");
        let manifest = formatdoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata: {{name: coredns, namespace: kube-system}}
            data:
              Corefile: |
                {indented}
        "};
        let ran = Folder::new().plimsoll("check --output json -", &manifest);
        let findings = ran.json()["results"][0]["findings"].clone();
        let found = findings.as_array().unwrap().iter().find(|finding| {
            let fix = finding["fix"].as_str().unwrap();
            format!("{} {fix}", finding["message"]).contains(words)
        });
        assert_eq!(ran.status, 1, "{findings}");
        assert_eq!(
            found.map(|finding| &finding["line"]),
            Some(&json!(line + 5)),
            "{findings}"
        );
        assert_has(
            found.unwrap()["message"].as_str().unwrap(),
            &[&format!("line {line}:")],
        );
    }
}

#[test]
fn an_unknown_name_warns_until_it_is_declared_and_other_namespaces_are_ignored() {
    let custom = corefile(".:53 {\n fanout . 192.0.2.1\n}");
    let found = |configuration: &[Value], object: &Value| {
        check(
            configuration,
            std::slice::from_ref(object),
            "--select coredns/corefile-invalid",
        )
        .remove(0)
    };
    assert_eq!(
        rules(&found(&[], &custom), "warn"),
        ["coredns/corefile-invalid"]
    );
    assert_eq!(
        found(
            &[policy(json!({"coreDNS": {"extraPlugins": ["fanout"]}}))],
            &custom
        )["findings"],
        json!([])
    );

    let tenants = merged(corefile("{ {"), json!({"metadata": {"namespace": "shop"}}));
    assert_eq!(found(&[], &tenants)["allowed"], true);
    assert_eq!(
        found(
            &[policy(json!({"coreDNS": {"namespaces": ["shop"]}}))],
            &tenants
        )["allowed"],
        false
    );
}

#[test]
fn fragments_are_checked_alone_and_with_the_corefile_that_imports_them() {
    let main = [corefile(
        ".:53 {\n cache\n import custom/*.override\n}\nimport /etc/coredns/custom/*.server\n",
    )];
    for (key, text, action) in [
        (
            "corp.server",
            "corp.example:53 {\n forward . 192.0.2.1\n}",
            None,
        ),
        (
            "corp.server",
            "corp.example:53 {\n forwrad . 192.0.2.1\n}",
            Some("deny"),
        ),
        ("log.override", "log", None),
        ("log.override", "log {\n class error\n", Some("deny")),
        ("cache.override", "cache 5", Some("warn")),
        ("root.server", ". {\n log\n}", Some("warn")),
    ] {
        let custom = merged(
            named(corefile(""), "coredns-custom"),
            json!({"data": {"Corefile": null, key: text}}),
        );
        let finding = &check(&main, &[custom], "")[0]["findings"][0];
        assert_eq!(finding["action"].as_str(), action, "{text}: {finding}");
        assert!(
            action.is_none() || finding["field"] == format!("data[\"{key}\"]"),
            "{finding}"
        );
    }
}

#[test]
fn adding_plugins_keeps_every_other_byte_and_one_health() {
    let head = "# Ours.\r\ncorp.example {\r\n\thealth\r\n}\r\n\
                .:53 {\r\n\tforward . {$UPSTREAM} # note\r\n\tcache 5\r\n";
    let tail = "}\r\nimport more/*";
    let once = with_plugins(&format!("{head}{tail}"));
    assert_eq!(
        once,
        format!(
            "{head}\terrors\r\n\tready\r\n\tprometheus :9153\r\n\
             \tloop\r\n\treload\r\n\tloadbalance\r\n{tail}"
        )
    );
    assert_eq!(with_plugins(&once), once);
    assert_eq!(with_plugins(".:53 {\n cache {\n"), ".:53 {\n cache {\n");

    let circular = ".:53 {\n forward . 127.0.0.53\n}";
    assert!(!with_plugins(circular).contains("loop"));
    assert!(
        !with_plugins(".:53 {\n forward . 127.0.0.1:54\n}\n.:54 {\n forward . 127.0.0.1\n}")
            .contains("loop")
    );
    assert!(!with_plugins(".:53 {\n health :8181\n}").contains("ready"));
    assert!(
        rules(&check(&[], &[corefile(circular)], "")[0], "warn").contains(&"coredns/forward-loop")
    );
    let slow = [
        corefile(".:53 {\n health {\n lameduck 30s\n }\n}"),
        dns_server("kube-dns", "example.com/coredns:1"),
    ];
    assert!(
        check(&[], &slow, "--select coredns/lameduck")
            .iter()
            .all(|result| rules(result, "warn") == ["coredns/lameduck"])
    );
}

#[test]
fn coredns_is_recognised_in_each_distribution_and_its_neighbours_are_not() {
    let built_in = [
        "coredns/priority-class",
        "coredns/resources",
        "coredns/resources",
        "coredns/spreading",
        "coredns/tolerations",
    ];
    for (label, image, expected) in [
        (
            "kube-dns",
            "example.com/coredns/coredns:v1.12.1",
            &built_in[..],
        ),
        (
            "kube-dns",
            "example.com:5000/eks/coredns@sha256:00",
            &built_in,
        ),
        (
            "kube-dns",
            "example.com/mirrored-coredns-coredns:1.12.1",
            &built_in,
        ),
        (
            "kube-dns",
            "example.com/hardened-coredns:v1.12.1",
            &built_in,
        ),
        ("coredns", "coredns/coredns", &built_in),
        ("kube-dns", "example.com/k8s-dns-kube-dns:1.23", &NONE),
        (
            "coredns-autoscaler",
            "example.com/coredns/cluster-proportional-autoscaler:1",
            &NONE,
        ),
    ] {
        let service = json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "kube-dns", "namespace": "kube-system"},
            "spec": {"selector": {"k8s-app": label}, "ports": [{"port": 9153}]},
        });
        let results = check(&[], &[dns_server(label, image), service], "");
        assert_eq!(rules(&results[0], "patch"), expected, "{image}");
        assert_eq!(
            results[1]["patch"] == json!([]),
            expected.is_empty(),
            "{image}"
        );
    }
    let tenants = merged(
        dns_server("kube-dns", "coredns"),
        json!({"metadata": {"namespace": "shop"}}),
    );
    assert_eq!(check(&[], &[tenants], "")[0]["findings"], json!([]));
}

#[test]
fn settings_that_the_api_server_would_refuse_are_errors() {
    for (settings, words) in [
        (
            json!({"tolerations": [{"key": "a", "operator": "Exists", "value": "b"}]}),
            "takes no value",
        ),
        (
            json!({"nodeSelector": {"a": "b c"}}),
            "not a valid label value",
        ),
        (
            json!({"affinity": {"nodeAfinity": {}}}),
            "unknown field \"nodeAfinity\"",
        ),
        (
            json!({"tolerations": [{"key": "a", "tolerationSeconds": "soon"}]}),
            "tolerations[0].tolerationSeconds",
        ),
        (
            json!({"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone"}]}),
            "missing field \"whenUnsatisfiable\"",
        ),
    ] {
        Folder::new()
            .plimsoll(
                "policy --policy -",
                &policy(json!({"coreDNS": settings})).to_string(),
            )
            .failed(2, &[words]);
    }
}

#[test]
fn zones_clash_in_any_spelling_and_an_empty_snippet_is_fine() {
    for (text, allowed) in [
        ("10.0.0.0/23 1.0.10.in-addr.arpa {\n}", false),
        ("10.0.0.0/23 2.0.10.in-addr.arpa {\n}", true),
        ("a.example:53 dns://a.example. {\n}", false),
        ("(later) {\n}\n. {\n import later\n}", true),
    ] {
        assert_eq!(
            check(&[], &[corefile(text)], "")[0]["allowed"],
            allowed,
            "{text}"
        );
    }
}
