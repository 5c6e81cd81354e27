//! Converts the cases of a `kyverno-test.yaml` to test objects for `plimsoll test`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::source::{Converted, Source};
use crate::manifest::emit;
use crate::migrate::cases::{Cases, folder_of, read};
use crate::migrate::conversion::{is_empty, items, texts};
use crate::model::json::Path;

/// The files that one test names.
struct Files {
    folder: PathBuf,
    objects: Vec<Value>,
    /// The objects that stand for the rest of the cluster.
    context: Vec<Value>,
    values: Value,
    user: Value,
}

/// What one object expects: a result for each rule, and further annotations.
#[derive(Default)]
struct Expected {
    results: BTreeMap<String, &'static str>,
    annotations: Vec<(&'static str, String)>,
}

/// Adds the objects of one test, with the results that it expects of the converted rules.
pub(super) fn add(cases: &mut Cases, test: &Source, converted: &[Converted]) {
    let files = match Files::of(test) {
        Ok(files) => files,
        Err(reason) => return cases.leave_out(test.document, &Path::default(), &reason),
    };
    let mut expected: BTreeMap<usize, Expected> = BTreeMap::new();
    for (index, result) in items(&test.whole["results"]).iter().enumerate() {
        if let Err(reason) = files.expect(result, converted, &mut expected) {
            cases.leave_out(test.document, &Path::from("results").index(index), &reason);
        }
    }
    let comment = format!("From the test {:?}.", test.document.name());
    let all = files.objects.iter().chain(&files.context).cloned();
    for (index, object) in all.chain(files.namespaces()).enumerate() {
        let Expected {
            results,
            mut annotations,
        } = expected.remove(&index).unwrap_or_default();
        // Of the resources without results, only those are kept that Rules usually read.
        let is_read = ["ConfigMap", "Namespace"]
            .iter()
            .any(|it| object["kind"] == *it);
        if results.is_empty() && !is_read && index < files.objects.len() {
            continue;
        }
        cases.count += results.len();
        let results = Vec::from_iter(results.iter().map(|(id, result)| format!("{id}={result}")));
        annotations.insert(0, ("expect-results", results.join(", ")));
        cases.add(&comment, object, annotations);
    }
}

impl Files {
    fn of(test: &Source) -> Result<Self, String> {
        let folder = folder_of(test.document);
        let first = |field: &str| {
            Ok::<_, String>(read(folder, test.whole[field].as_str())?.into_iter().next())
        };
        Ok(Self {
            folder: folder.to_owned(),
            objects: read(folder, texts(&test.whole["resources"]))?,
            context: items(&first("context")?.unwrap_or_default()["spec"]["resources"]).to_vec(),
            values: first("variables")?.unwrap_or(test.whole["values"].clone()),
            user: first("userinfo")?.unwrap_or_default(),
        })
    }

    /// The namespaces whose labels the values give.
    fn namespaces(&self) -> impl Iterator<Item = Value> {
        let labelled = items(&self.values["namespaceSelector"]).iter();
        let labelled = labelled.map(|it| json!({"name": it["name"], "labels": it["labels"]}));
        let all = labelled.chain(
            items(&self.values["namespaces"])
                .iter()
                .map(|it| it["metadata"].clone()),
        );
        all.map(|metadata| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    }

    fn expect(
        &self,
        result: &Value,
        converted: &[Converted],
        expected: &mut BTreeMap<usize, Expected>,
    ) -> Result<(), String> {
        let (policy, rule) = (
            result["policy"].as_str().unwrap_or_default(),
            result["rule"].as_str().unwrap_or("*"),
        );
        let is_meant = |it: &&Converted| {
            (it.policy == policy || it.policy.ends_with(&format!("/{policy}"))) && it.is_named(rule)
        };
        let meant = converted.iter().find(is_meant).ok_or(format!(
            "rule {rule:?} of policy {policy:?} is not converted"
        ))?;
        let patched = read(
            &self.folder,
            result["patchedResources"]
                .as_str()
                .or(result["patchedResource"].as_str()),
        )?;
        let names = [
            texts(&result["resources"]),
            Vec::from_iter(result["resource"].as_str()),
        ]
        .concat();
        for name in names {
            let is_it = |it: &Value| {
                is_named(it, name)
                    && result["kind"]
                        .as_str()
                        .is_none_or(|kind| it["kind"] == kind.rsplit('/').next().unwrap_or(kind))
            };
            let index = self
                .objects
                .iter()
                .position(is_it)
                .ok_or(format!("its resources hold no {name:?}"))?;
            let mut annotations = self.request(policy, name)?;
            let verdict = if ["fail", "warn", "error"]
                .iter()
                .any(|it| result["result"] == *it)
            {
                "fail"
            } else {
                "pass"
            };
            if meant.is_mutation && result["result"] == "fail" {
                return Err("it only expects that a patch does not give some object".to_owned());
            }
            if let Some(object) = patched
                .iter()
                .find(|it| is_it(it) && result["result"] == "pass")
            {
                // Kyverno's command gives every object a namespace.
                let mut fields = object.clone();
                json_patch::merge(&mut fields, &json!({"metadata": {"namespace": null}}));
                annotations.push(("expect-patched", emit::block(&fields).join("\n") + "\n"));
            }
            let own = expected.entry(index).or_default();
            own.results.insert(meant.id.clone(), verdict);
            own.annotations.extend(annotations);
        }
        Ok(())
    }

    /// The annotations that describe the request. Fails if the test makes up any other value.
    fn request(&self, policy: &str, object: &str) -> Result<Vec<(&'static str, String)>, String> {
        let of_policy = items(&self.values["policies"])
            .iter()
            .filter(|it| it["name"] == policy);
        let of_object = of_policy
            .clone()
            .flat_map(|it| items(&it["resources"]))
            .filter(|it| it["name"].as_str() == object.rsplit('/').next());
        let all = of_policy
            .flat_map(|it| items(&it["rules"]))
            .chain(of_object)
            .map(|it| &it["values"]);
        let mut annotations = Vec::new();
        for (name, value) in all
            .chain([&self.values["globalValues"]])
            .filter_map(Value::as_object)
            .flatten()
        {
            match (name.as_str(), value.as_str()) {
                ("request.operation", Some("CREATE")) => {}
                ("request.operation", Some("DELETE")) => {
                    annotations.push(("operation", "DELETE".to_owned()))
                }
                _ => {
                    return Err(format!(
                        "it makes up {name}; give plimsoll test the real objects instead"
                    ));
                }
            }
        }
        if !is_empty(&self.user["roles"]) || !is_empty(&self.user["clusterRoles"]) {
            return Err(
                "it makes up the requester's roles; give plimsoll test their bindings instead"
                    .to_owned(),
            );
        }
        let user = &self.user["userInfo"];
        annotations.extend(user["username"].as_str().map(|it| ("as", it.to_owned())));
        annotations.extend(
            user["groups"]
                .is_array()
                .then(|| ("as-group", texts(&user["groups"]).join(", "))),
        );
        Ok(annotations)
    }
}

/// `name` may be written as `namespace/name`.
fn is_named(object: &Value, name: &str) -> bool {
    let (metadata, mut parts) = (&object["metadata"], name.rsplit('/'));
    metadata["name"].as_str() == parts.next()
        && parts
            .next()
            .is_none_or(|it| metadata["namespace"].as_str().unwrap_or("default") == it)
}
