//! `check --fix`.

use std::os::unix::fs::PermissionsExt;

use indoc::indoc;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, assert_has, check, command, run, seeded};
use crate::webhook::patches::pods;

fn hardened() -> Value {
    policy(json!({
        "podSecurity": {"harden": true},
        "dns": {"options": []},
        "coreDNS": {"addPlugins": true},
    }))
}

fn folder_with(text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("policy.yaml", hardened().to_string());
    folder.write("app.yaml", text);
    folder
}

const FIX: &str = "check --policy policy.yaml --fix app.yaml";

const BEFORE: &str = "# The shop.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {}
  template:
    spec:
      dnsConfig:
        options:
        - name: edns0  # Ours.
      containers:
      - name: app
        securityContext:
          capabilities: {add: [NET_ADMIN]}  # Needed.
        command:
        - |
          run

      # The proxy.
      - {name: proxy, securityContext: {privileged: true}}
  replicas: 010
";

const AFTER: &str = "# The shop.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {}
  template:
    spec:
      dnsConfig:
        options:
        - name: edns0  # Ours.
        - name: ndots
          value: \"4\"
      containers:
      - name: app
        securityContext:
          capabilities: {add: [NET_ADMIN], drop: [ALL]}  # Needed.
          allowPrivilegeEscalation: false
        command:
        - |
          run

      # The proxy.
      - {name: proxy, securityContext: {privileged: true}}
      securityContext:
        seccompProfile:
          type: RuntimeDefault
  replicas: 010
";

#[test]
fn a_fix_keeps_comments_layout_and_privileges_and_a_second_changes_nothing() {
    let utf16 = |text: &str| {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    for (before, after) in [(BEFORE.into(), AFTER.into()), (utf16(BEFORE), utf16(AFTER))] {
        let folder = folder_with(before);
        std::fs::set_permissions(folder.path("app.yaml"), PermissionsExt::from_mode(0o640))
            .unwrap();
        let first = folder.plimsoll(FIX, "");
        assert_has(
            &first.stdout,
            &["error[pss/privileged]", "error[pss/capabilities]"],
        );
        first.failed(1, &["fixed app.yaml"]);
        assert_eq!(folder.plimsoll(FIX, "").stderr, "");
        assert_eq!(
            String::from_utf8_lossy(&std::fs::read(folder.path("app.yaml")).unwrap()),
            String::from_utf8_lossy(&after)
        );
        assert_eq!(
            std::fs::metadata(folder.path("app.yaml"))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o640
        );
    }
}

#[test]
fn diff_writes_nothing_and_standard_input_is_printed() {
    let folder = folder_with(BEFORE);
    assert_has(
        &folder.plimsoll(&format!("{FIX} --diff"), "").stdout,
        &[
            "--- app.yaml\n",
            "\n+          allowPrivilegeEscalation: false\n",
        ],
    );
    assert_eq!(folder.read("app.yaml"), BEFORE);
    assert_eq!(
        folder
            .plimsoll("check --policy policy.yaml --fix -", BEFORE)
            .stdout,
        AFTER
    );
}

#[test]
fn shared_text_is_left_alone_and_named() {
    let text = indoc! {"
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers:
          - {name: a, securityContext: &same {}}
          - {name: b, securityContext: *same}
    "};
    let folder = folder_with(text);
    folder
        .plimsoll(FIX, "")
        .warned(&["not fixed: app.yaml:6: harden/capabilities", "anchor"]);
    assert!(folder.read("app.yaml").starts_with(text));
    assert!(folder.read("app.yaml").contains("ndots"));
}

#[test]
fn a_corefile_gains_only_lines() {
    let head = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: coredns, namespace: kube-system}
        data:
          Corefile: |
            .:53 {

              errors
              health
              cache
    "};
    let added = ["ready", "prometheus :9153", "loop", "reload", "loadbalance"];
    let added = added.map(|plugin| format!("      {plugin}\n")).concat();
    let folder = folder_with(format!("{head}    }}\n"));
    folder.plimsoll(FIX, "").ok();
    assert_eq!(folder.read("app.yaml"), format!("{head}{added}    }}\n"));
}

/// YAML in a style that `choices` decide at each level.
pub fn styled(value: &Value, indent: usize, choices: &mut impl Iterator<Item = u8>) -> String {
    let choice = choices.next().unwrap_or(1);
    let margin = " ".repeat(indent);
    let comment = if choice % 3 == 1 { " # note" } else { "" };
    match value {
        Value::Object(map) if !map.is_empty() && choice > 1 => {
            let step = 2 + usize::from(choice % 2) * 2;
            let entry = |(key, value): (&String, &Value)| {
                format!(
                    "\n{margin}{key}:{}",
                    styled(
                        value,
                        indent
                            + if value.is_array() && choice > 5 {
                                0
                            } else {
                                step
                            },
                        choices
                    )
                )
            };
            format!("{comment}{}", map.iter().map(entry).collect::<String>())
        }
        Value::Array(items) if !items.is_empty() && choice > 1 => items
            .iter()
            .map(|item| {
                format!(
                    "\n{margin}# item\n{margin}-{}",
                    styled(item, indent + 2, choices)
                )
            })
            .collect(),
        Value::Null if choice > 3 => comment.to_owned(),
        _ if choice == 0 => format!(
            " {}",
            format!("{value:#}").replace('\n', &format!("\n{margin}  "))
        ),
        _ => format!(" {value}{comment}"),
    }
}

#[test]
fn the_fixed_yaml_equals_the_patched_json_as_kubectl_reads_it() {
    let cases = prop::collection::vec((pods(), prop::collection::vec(0..10_u8, 80)), 40);
    let outcome = seeded(5).run(&cases, |cases| {
        let texts: Vec<_> = cases
            .iter()
            .map(|(pod, choices)| {
                format!(
                    "---\n{}\n",
                    styled(pod, 0, &mut choices.iter().copied()).trim_start()
                )
            })
            .collect();
        let folder = folder_with(texts.concat());
        let said = folder.plimsoll(FIX, "").stderr;
        prop_assert!(
            said == "fixed app.yaml\n",
            "{said}{}",
            texts
                .iter()
                .find(|text| folder.read("app.yaml").contains(*text))
                .unwrap_or(&said)
        );
        let fixed = folder.read("app.yaml");
        prop_assert_eq!(
            fixed.matches('#').count(),
            texts.concat().matches('#').count()
        );
        prop_assert_eq!(folder.plimsoll(FIX, "").stderr, "");

        let read = |file: String| {
            run(
                command("kubectl").args([
                    "label",
                    "--local",
                    "--output=json",
                    "a=b",
                    "--filename",
                    &file,
                ]),
                "",
            )
            .ok()
        };
        let mut pods: Vec<_> = cases.into_iter().map(|(pod, _)| pod).collect();
        for (result, pod) in check(&[hardened()], &pods, "").iter().zip(&mut pods) {
            let mut steps = result["patch"].as_array().unwrap().clone();
            // The last step lists the rules in an annotation, which a fix leaves out.
            steps.pop();
            json_patch::patch(
                pod,
                &serde_json::from_value::<json_patch::Patch>(steps.into()).unwrap(),
            )
            .unwrap();
        }
        prop_assert_eq!(
            read(folder.path("app.yaml")),
            read(folder.write("patched.yaml", crate::support::stream(&pods)))
        );
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_patch_for_kustomize_is_left_alone() {
    let partial = BEFORE.replace("  selector: {}\n", "");
    let folder = folder_with(&partial);
    assert_has(
        &folder.plimsoll(FIX, "").stderr,
        &["not fixed", "kustomize"],
    );
    assert_eq!(folder.read("app.yaml"), partial);
}
