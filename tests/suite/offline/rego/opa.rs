//! Gives the same Rego to the real `opa` and to `check`.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, check, command_with, run};

/// The messages of `violation`, or the error that ended the evaluation.
pub type Outcome = Result<BTreeSet<String>, String>;

/// `None` if OPA crashes or does not compile the source, which must be in the package `p`. The
/// object is also in the inventory, as the one Widget.
pub fn of_opa(source: &str, object: &Value) -> Option<Outcome> {
    static OPA: LazyLock<String> = LazyLock::new(|| {
        run(
            command_with("sh", &["opa"]).args(["-c", "command -v opa"]),
            "",
        )
        .ok()
    });
    let folder = Folder::new();
    let input = json!({"review": {"object": object}});
    let mut opa = Command::new(OPA.trim());
    opa.args([
        "eval",
        "--v0-compatible",
        "--stdin-input",
        "data.p.violation",
        "--data",
    ]);
    let widgets = json!({"example.com/v1": {"Widget": {"a": object}}});
    let data = json!({"inventory": {"namespace": {"default": widgets}}});
    opa.args([&folder.write("data.json", data.to_string()), "--data"]);
    let ran = run(opa.arg(folder.write("p.rego", source)), &input.to_string());
    let result: Value = serde_json::from_str(&ran.stdout).ok()?;
    if let Some(code) = result["errors"][0]["code"].as_str() {
        return code
            .starts_with("eval_")
            .then(|| Err(result["errors"][0]["message"].to_string()));
    }
    let violations = result["result"][0]["expressions"][0]["value"]
        .as_array()
        .unwrap();
    Some(Ok(violations
        .iter()
        .map(|it| it["msg"].as_str().unwrap().to_owned())
        .collect()))
}

/// An object of a custom kind, which gets no defaults.
pub fn subject(spec: Value) -> Value {
    json!({
        "apiVersion": "example.com/v1",
        "kind": "Gizmo",
        "metadata": {"name": "a"},
        "spec": spec,
    })
}

/// The outcome of each source.
pub fn of_plimsoll(sources: &[&str], object: &Value) -> Vec<Outcome> {
    let mut configuration = Vec::new();
    for (number, source) in sources.iter().enumerate() {
        // Each Rule gets a Widget of its own, so that it is trimmed to what that Rule reads.
        let name = format!("r{number}");
        let lookup = json!({"apiGroup": "example.com", "resource": "widgets", "name": name});
        let rule = rego_rule(&name, "example.com/gizmos", source);
        configuration.push(with_spec(rule, json!({"lookups": {"widget": lookup}})));
        configuration.push(merged(
            named(object.clone(), &name),
            json!({"kind": "Widget"}),
        ));
    }
    let results = check(
        &configuration,
        std::slice::from_ref(object),
        "--select custom",
    );
    let mut outcomes = vec![Ok(BTreeSet::new()); sources.len()];
    for finding in results[0]["findings"].as_array().unwrap() {
        let number: usize = finding["rule"].as_str().unwrap()["custom/r".len()..]
            .parse()
            .unwrap();
        let message = finding["message"].as_str().unwrap().to_owned();
        match &mut outcomes[number] {
            Ok(messages) if !message.starts_with("its Rego fails") => messages.extend([message]),
            outcome => *outcome = Err(message),
        }
    }
    outcomes
}
