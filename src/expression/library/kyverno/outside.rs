//! Answers a read of a ConfigMap or of the API from the objects of a lookup.

use super::values::{at, items, kept, map_of};
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::Value;
use crate::model::words::clip;

/// The parts of a URL path that gets or lists one resource.
pub struct ApiPath<'a> {
    pub group: &'a str,
    pub resource: &'a str,
    /// Empty for all namespaces, and for a cluster-scoped resource.
    pub namespace: &'a str,
    /// Empty for a list.
    pub name: &'a str,
}

impl<'a> ApiPath<'a> {
    /// `None` for a path with a query or a subresource, and for any other path.
    pub fn parse(path: &'a str) -> Option<Self> {
        let steps = Vec::from_iter(path.trim_matches('/').splitn(9, '/'));
        let (group, rest) = match &steps[..] {
            ["api", _, rest @ ..] => ("", rest),
            ["apis", group, _, rest @ ..] => (*group, rest),
            _ => return None,
        };
        let (namespace, resource, name) = match *rest {
            [resource] => ("", resource, ""),
            [resource, name] => ("", resource, name),
            ["namespaces", namespace, resource] => (namespace, resource, ""),
            ["namespaces", namespace, resource, name] => (namespace, resource, name),
            _ => return None,
        };
        (!path.contains('?')).then_some(Self {
            group,
            resource,
            namespace,
            name,
        })
    }
}

/// The object with this name among those of a lookup, which may be a list, one object or null.
pub fn one<'v>(lookup: &Value<'v>, namespace: &str, name: &str, call: &Arguments) -> Answer<'v> {
    let all = list(lookup, namespace, call)?;
    let all = at(&all, &["items"]);
    let found = items(&all)
        .iter()
        .find(|it| at(it, &["metadata", "name"]).as_text() == Some(name));
    found
        .cloned()
        .ok_or_else(|| format!("there is no object {:?}", clip(name, 253)).into())
}

/// A list with the objects of a lookup that are in a namespace. An empty name means all namespaces.
pub fn list<'v>(lookup: &Value<'v>, namespace: &str, call: &Arguments) -> Answer<'v> {
    let all = match lookup {
        Value::Map(_) => std::slice::from_ref(lookup),
        _ => items(lookup),
    };
    call.charge(4 * all.len() as u64)?;
    let is_within = |it: &&Value| {
        namespace.is_empty() || at(it, &["metadata", "namespace"]).as_text() == Some(namespace)
    };
    let found = kept(Value::list(all.iter().filter(is_within).cloned()), call)?;
    Ok(map_of([("items", found)]))
}
