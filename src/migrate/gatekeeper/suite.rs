//! Converts the cases of a gator `Suite` to test objects for `plimsoll test`.

use std::path::Path as FilePath;

use serde_json::{Map, Value, json};

use crate::manifest::{Document, emit};
use crate::migrate::cases::{Cases, folder_of, read};
use crate::migrate::conversion::{allow_only, items, texts};
use crate::model::json::Path;

type Annotations = Vec<(&'static str, String)>;

/// Adds an object for each case. `constraints` has each converted constraint with its Rule's id.
pub fn add(cases: &mut Cases, suite: &Document, constraints: &[(&Document, String)]) {
    let (whole, folder) = (suite.to_value(), folder_of(suite));
    let is_run = |(_, it): &(usize, &Value)| whole["skip"] != true && it["skip"] != true;
    for (index, test) in items(&whole["tests"]).iter().enumerate().filter(is_run) {
        let place = Path::from("tests").index(index);
        let id = match rule_of(test, folder, constraints) {
            Ok(id) => id,
            Err(reason) => {
                cases.leave_out(suite, &place, &reason);
                continue;
            }
        };
        for (index, case) in items(&test["cases"]).iter().enumerate().filter(is_run) {
            match test_object(case, id, folder) {
                Ok((object, annotations)) => {
                    cases.count += 1;
                    cases.add(
                        &format!(
                            "From the case {} of the test {}.",
                            case["name"], test["name"]
                        ),
                        object,
                        annotations,
                    );
                }
                Err(reason) => {
                    cases.leave_out(suite, &place.clone().key("cases").index(index), &reason)
                }
            }
        }
    }
}

/// The id of the Rule that a test is about.
fn rule_of<'a>(
    test: &Value,
    folder: &FilePath,
    constraints: &'a [(&Document, String)],
) -> Result<&'a str, String> {
    if test["invalid"] == true || test["expansion"].as_str().is_some_and(|it| !it.is_empty()) {
        return Err("it tests an invalid constraint or an ExpansionTemplate".to_owned());
    }
    let written = read(folder, test["constraint"].as_str())?;
    let found = constraints
        .iter()
        .find(|(document, _)| written.first() == Some(&document.to_value()));
    let reason = || {
        format!(
            "the constraint in {} is not among the input, or is not converted",
            test["constraint"]
        )
    };
    found.map(|(_, id)| &**id).ok_or_else(reason)
}

fn test_object(case: &Value, id: &str, folder: &FilePath) -> Result<(Value, Annotations), String> {
    let mut expected = Vec::new();
    for assertion in items(&case["assertions"]) {
        allow_only(assertion, &["message", "violations"])?;
        let mut one = json!({"rule": id});
        match (&assertion["violations"], assertion["violations"].as_str()) {
            (Value::Null | Value::Bool(true), _) | (_, Some("yes")) => {}
            (Value::Bool(false), _) | (_, Some("no")) => one["count"] = 0.into(),
            (count, _) if count.is_u64() => one["count"] = count.clone(),
            (other, _) => {
                return Err(format!(
                    "its violations are {other}, and not yes, no or a number"
                ));
            }
        }
        if let message @ Value::String(_) = &assertion["message"] {
            one["message"] = message.clone();
        }
        expected.push(one);
    }
    let sample = read(folder, case["object"].as_str())?
        .into_iter()
        .next()
        .ok_or("it has no object")?;
    let (object, mut annotations) = match sample["kind"] == "AdmissionReview" {
        true => of_request(&sample["request"])?,
        false => (sample, Vec::new()),
    };
    annotations.insert(0, ("expect-findings", as_yaml(&expected.into())));
    annotations.push((
        "context",
        as_yaml(&read(folder, texts(&case["inventory"]))?.into()),
    ));
    Ok((object, annotations))
}

fn of_request(request: &Value) -> Result<(Value, Annotations), String> {
    let (new, old, user) = (
        &request["object"],
        &request["oldObject"],
        &request["userInfo"],
    );
    let mut annotations = Vec::new();
    let object = match request["operation"].as_str().unwrap_or("CREATE") {
        "CREATE" => new,
        "UPDATE" => {
            let changes = if old.is_object() {
                merge_patch(new, old)
            } else {
                json!({})
            };
            annotations.push(("old-object", as_yaml(&changes)));
            new
        }
        "DELETE" => {
            annotations.push(("operation", "DELETE".to_owned()));
            old
        }
        other => return Err(format!("plimsoll test cannot try the operation {other:?}")),
    };
    annotations.extend(user["username"].as_str().map(|it| ("as", it.to_owned())));
    annotations.extend(
        user["groups"]
            .is_array()
            .then(|| ("as-group", texts(&user["groups"]).join(", "))),
    );
    match object["apiVersion"].is_string() && object["kind"].is_string() {
        true => Ok((object.clone(), annotations)),
        false => Err("its request has no object with an apiVersion and a kind".to_owned()),
    }
}

/// The JSON merge patch that turns one value into another.
fn merge_patch(from: &Value, to: &Value) -> Value {
    let (Value::Object(from), Value::Object(to)) = (from, to) else {
        return to.clone();
    };
    let removed = from
        .keys()
        .filter(|key| !to.contains_key(*key))
        .map(|key| (key.clone(), Value::Null));
    let changed = to.iter().filter(|(key, it)| from.get(*key) != Some(it));
    let changed = changed.map(|(key, it)| {
        (
            key.clone(),
            merge_patch(from.get(key).unwrap_or(&Value::Null), it),
        )
    });
    Map::from_iter(changed.chain(removed)).into()
}

fn as_yaml(value: &Value) -> String {
    match value {
        _ if *value == json!([]) || *value == json!({}) => value.to_string(),
        _ => emit::block(value).join("\n") + "\n",
    }
}
