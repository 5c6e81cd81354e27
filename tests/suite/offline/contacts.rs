//! A denial says which Policy is behind it, and whom to ask.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::{Server, create};
use crate::support::{Folder, assert_has, stream};

fn policies() -> [Value; 2] {
    let security = json!({
        "contact": "https://example.com/security",
        "images": {"deniedTags": ["latest"]},
    });
    let platform = json!({"priority": 1, "contact": "the platform\n\u{1b}team"});
    [
        named(policy(security), "security"),
        named(policy(platform), "platform"),
    ]
}

fn latest() -> Value {
    pod(json!({"containers": [{"name": "app", "image": "app:latest"}]}))
}

fn last_line(server: &Server, object: Value) -> String {
    let answer = server.ask("validate", &create(&object));
    let message = answer["status"]["message"].as_str().unwrap();
    message.lines().last().unwrap().to_owned()
}

#[test]
fn a_denial_ends_with_its_policy_and_that_policys_contact() {
    let server = Server::offline(&policies());

    assert_eq!(
        last_line(&server, latest()),
        "Required by Policy \"security\". Contact: https://example.com/security"
    );
    assert_eq!(
        last_line(&server, pod(privileged())),
        "Contact: the platform \\u{1b}team"
    );
}

#[test]
fn check_says_the_same() {
    let folder = Folder::new();
    folder.write("policy.yaml", stream(&policies()));
    let check = |flags| {
        folder.plimsoll(
            &format!("check --policy policy.yaml {flags} -"),
            &latest().to_string(),
        )
    };

    assert_has(
        &check("").stdout,
        &["policy: security", "contact: https://example.com/security"],
    );
    let finding = &check("--output json").json()["results"][0]["findings"][0];
    assert_eq!(finding["policy"], "security");
    assert_eq!(finding["contact"], "https://example.com/security");
}

#[test]
fn a_long_contact_is_refused() {
    let folder = Folder::new();
    folder.write(
        "policy.yaml",
        stream(&[policy(json!({"contact": "a".repeat(501)}))]),
    );

    let ran = folder.plimsoll("policy --policy policy.yaml", "");

    ran.failed(2, &["spec.contact", "500 characters"]);
}
