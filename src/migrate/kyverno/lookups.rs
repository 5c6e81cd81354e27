//! Converts the reads of other objects to lookups.

use serde_json::{Value, json};

use crate::expression::{ApiPath, queries_in};
use crate::migrate::conversion::{Draft, is_empty};
use crate::migrate::formula::quoted;

/// Stands for a part of a path that is computed for each request.
pub const COMPUTED: &str = "{computed}";
/// Stands for the namespace of the request.
pub const OWN_NAMESPACE: &str = "{own}";

/// Adds the lookup that an entry of `context` needs, if any. Returns the CEL for the entry of a map
/// from that entry's name to the lookup.
pub fn for_entry(entry: &Value, draft: &mut Draft) -> Result<Option<String>, String> {
    let name = entry["name"]
        .as_str()
        .filter(|it| !it.contains('.'))
        .ok_or("each entry of context needs a name without dots")?;
    let (call, config_map) = (&entry["apiCall"], &entry["configMap"]);
    let url = match () {
        _ if entry["variable"].is_object() => return Ok(None),
        _ if config_map.is_object() => {
            let namespace = config_map["namespace"].as_str().unwrap_or("default");
            format!(
                "/api/v1/namespaces/{namespace}/configmaps/{}",
                config_map["name"].as_str().unwrap_or_default()
            )
        }
        _ if !is_empty(&entry["imageRegistry"]) => {
            return Err("it asks a registry, which a Rule cannot; keep it in Kyverno".into());
        }
        _ if !is_empty(&entry["globalReference"]) => {
            return Err(
                "it reads a GlobalContextEntry; list that resource by an apiCall instead".into(),
            );
        }
        _ if call["method"] == "POST" || !is_empty(&call["service"]) => {
            return Err(
                "it calls a service or posts a request, which a Rule cannot; keep it in Kyverno"
                    .into(),
            );
        }
        _ => call["urlPath"]
            .as_str()
            .ok_or(format!("the entry {name} of context has no source"))?
            .to_owned(),
    };
    let pattern = with_stand_ins(&url);
    let path =
        ApiPath::parse(&pattern).filter(|it| !it.group.contains('{') && !it.resource.contains('{'));
    let path = path.ok_or(format!(
        "{url} does not get or list one resource; list the resource, and filter it in jmesPath"
    ))?;
    Ok(Some(format!(
        "{}: {}",
        quoted(name),
        add(name, &path, draft)?
    )))
}

/// Adds a lookup for all objects that a path may mean, and returns the CEL that reads it.
pub fn add(name: &str, path: &ApiPath, draft: &mut Draft) -> Result<String, String> {
    let mut lookup = json!({"apiGroup": path.group, "resource": path.resource});
    match path.namespace {
        OWN_NAMESPACE => {}
        fixed if !fixed.is_empty() && !fixed.contains('{') => lookup["namespace"] = fixed.into(),
        _ => lookup["allNamespaces"] = true.into(),
    }
    if !path.name.is_empty() && !path.name.contains('{') && lookup.get("allNamespaces").is_none() {
        lookup["name"] = path.name.into();
    }
    let mut words = name
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty());
    let first = words.next().unwrap_or_default().to_owned();
    let key = words.fold(first, |key, word| {
        key + &word[..1].to_uppercase() + &word[1..]
    });
    match draft.lookups.insert(key.clone(), lookup.clone()) {
        Some(earlier) if earlier != lookup => Err(format!(
            "two entries of context are called {name}; rename one"
        )),
        _ => Ok(format!("lookups.{key}")),
    }
}

fn with_stand_ins(url: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), url);
    while let Some((before, after)) = rest.split_once("{{") {
        let (query, after) = after.split_once("}}").unwrap_or((after, ""));
        let is_own =
            ["request.namespace", "request.object.metadata.namespace"].contains(&query.trim());
        pattern = pattern + before + if is_own { OWN_NAMESPACE } else { COMPUTED };
        rest = after;
    }
    // The end of a variable within another is not known here.
    match queries_in(url).iter().any(|(_, is_computed)| *is_computed) {
        true => String::new(),
        false => pattern + rest,
    }
}
