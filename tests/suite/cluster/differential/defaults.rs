//! An object in a file is shown to expressions as the API server would show it.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{check, documents};

/// The API server allocates these, or its admission plugins add them.
const ADDED: [&str; 13] = [
    "/metadata/creationTimestamp",
    "/metadata/finalizers",
    "/metadata/uid",
    "/spec/clusterIP",
    "/spec/clusterIPs",
    "/spec/ipFamilies",
    "/spec/ipFamilyPolicy",
    "/spec/ports/0/nodePort",
    "/spec/preemptionPolicy",
    "/spec/priority",
    "/spec/tolerations",
    "/metadata/managedFields",
    "/status",
];

/// An expression for each value within `value`, which says that `object` has it there too.
fn equalities(value: &Value, pointer: &str, expression: &str, all: &mut Vec<String>) {
    match value {
        _ if ADDED.contains(&pointer) => {}
        Value::Object(fields) => {
            let is_added = |key: &&str| ADDED.contains(&&*format!("{pointer}/{key}"));
            let added = ADDED.iter().filter_map(|it| it.rsplit('/').next());
            let mut keys = Vec::from_iter(fields.keys().map(String::as_str));
            keys.extend(added.filter(is_added));
            all.push(format!("{expression}.all(key, key in {keys:?})"));
            for (key, field) in fields {
                let below = format!("{expression}[{key:?}]");
                equalities(field, &format!("{pointer}/{key}"), &below, all);
            }
        }
        Value::Array(items) => {
            all.push(format!("size({expression}) == {}", items.len()));
            for (index, item) in items.iter().enumerate() {
                let below = format!("{expression}[{index}]");
                equalities(item, &format!("{pointer}/{index}"), &below, all);
            }
        }
        scalar => all.push(format!("{expression} == {scalar}")),
    }
}

#[test]
fn files_get_the_api_servers_defaults() {
    let cluster = Cluster::take("presented");
    for written in documents("tests/defaults.yaml") {
        let written = cluster.place(written);
        let create = "create --dry-run=server --output json --filename -";
        let stored = cluster.send(create, &written.to_string()).json();
        let mut expressions = Vec::new();
        equalities(&stored, "", "object", &mut expressions);
        let validations = expressions.iter().map(|it| json!({"expression": it}));
        let spec = json!({"validations": Vec::from_iter(validations)});
        let same = with_spec(rule("same", "*/*", "true"), spec);

        let results = check(&[same], &[written], "--select custom");

        assert_eq!(results[0]["findings"], json!([]), "{stored}");
        assert_eq!(results[0]["judged"], Value::Null);
    }
}
