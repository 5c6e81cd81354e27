//! Reads the `kinds` of a filter.

use serde_json::Value;

use crate::migrate::conversion::texts;
use crate::migrate::formula::Formula;
use crate::migrate::resources::Kinds;
use crate::model::apis;
use crate::model::words::nearest;

/// Some kinds, or one of their subresources.
#[derive(Clone, Copy, PartialEq)]
pub struct Selected<'a> {
    pub kinds: Kinds<'a>,
    /// Empty for the objects themselves.
    pub subresource: &'a str,
}

/// Each is written as `Kind`, `version/Kind` or `group/version/Kind`, before any `/subresource`.
pub fn of(resources: &Value) -> Result<Vec<Selected<'_>>, String> {
    texts(&resources["kinds"]).into_iter().map(parse).collect()
}

fn parse(written: &str) -> Result<Selected<'_>, String> {
    let mut parts = Vec::from_iter(written.split('/'));
    let is_kind = |part: &str| part.starts_with(char::is_uppercase);
    let subresource = match parts[..] {
        [.., kind, _] if is_kind(kind) => parts.pop(),
        [.., last] => last.split_once('.').map(|(kind, subresource)| {
            *parts.last_mut().unwrap_or(&mut "") = kind;
            subresource
        }),
        [] => None,
    };
    let (group, version, kind) = match parts[..] {
        [kind] => ("*", "*", kind),
        [version, kind] => ("*", version, kind),
        [group, version, kind] => (group, version, kind),
        _ => ("", "", ""),
    };
    let subresource = subresource.unwrap_or_default();
    let is_plain = |part: &str| part == "*" || !part.contains(['*', '?']);
    if !(kind == "*" || is_kind(kind))
        || ![group, version, kind].into_iter().all(is_plain)
        || subresource.contains(['*', '?'])
    {
        return Err(format!(
            "no Rule matches the kind {written:?}; name each kind, with its capital letter"
        ));
    }
    let is_served = apis::served().any(|(_, own)| own == kind);
    match nearest(kind, apis::served().map(|(_, own)| own)) {
        Some((near, edits))
            if !is_served
                && edits <= kind.len() / 5
                && edits <= 2
                && (group == "*" || apis::is_built_in_group(group)) =>
        {
            Err(format!(
                "unknown kind {kind:?}; did you mean {near:?}? For a custom resource, \
                    write group/version/{kind}"
            ))
        }
        _ => Ok(Selected {
            kinds: Kinds {
                group,
                version,
                kind,
            },
            subresource,
        }),
    }
}

impl Selected<'_> {
    /// Whether this means pods themselves.
    pub fn is_pod(&self) -> bool {
        self.kinds.kind == "Pod" && self.subresource.is_empty()
    }

    /// Whether this is a subresource that only takes the operation CONNECT.
    pub fn is_connection(&self) -> bool {
        ["attach", "exec", "portforward", "proxy"].contains(&self.subresource)
    }

    /// Whether a request is for these kinds. `has_subresources` says whether it may be for any
    /// subresource.
    pub fn formula(&self, has_subresources: bool) -> Formula {
        let Kinds {
            group,
            version,
            kind,
        } = self.kinds;
        let is_like = |value: &str, glob: &str| Formula::is_like(value, [glob]);
        let is_of_kind = match self.subresource {
            "" => is_like("request.kind.kind", kind),
            _ => is_like("request.resource.resource", &apis::plural_of(kind)),
        };
        let is_of_part = Formula::Known(!has_subresources).or(Formula::is_one_of(
            "request.?subResource.orValue('')",
            [self.subresource],
        ));
        Formula::all([
            is_like("request.resource.group", group),
            is_like("request.resource.version", version),
            is_of_kind,
            is_of_part,
        ])
    }
}
