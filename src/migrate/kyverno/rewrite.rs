//! Rewrites the CEL of a policy for a Rule. Only the names in the syntax tree are replaced, so
//! strings, comments and layout stay as they are.

use std::ops::Range;

use regex::Regex;
use serde_json::Value;

use super::lookups::{self, COMPUTED, OWN_NAMESPACE};
use super::workloads::{self, TEMPLATES};
use crate::expression::{ApiPath, Mention, Mentions};
use crate::migrate::conversion::{Draft, items};
use crate::model::apis;

/// The names that only Kyverno has, each with why a Rule has not.
const UNAVAILABLE: [(&str, &str); 6] = [
    (
        "cel",
        "it uses cel.bind; declare the value in variables instead",
    ),
    (
        "exceptions",
        "it reads the values of its exceptions; put them into params instead",
    ),
    (
        "globalContext",
        "it reads a GlobalContextEntry; use resource.List instead",
    ),
    (
        "http",
        "it calls a service, which a Rule cannot; keep it in Kyverno",
    ),
    (
        "image",
        "it asks a registry, which a Rule cannot; keep it in Kyverno",
    ),
    (
        "time",
        "it reads the clock, but a Rule must always give one result; keep it in Kyverno",
    ),
];

/// A range of an expression, and the text that replaces it.
type Change = Option<(Range<usize>, String)>;

/// Adds some match conditions, and has them read templates if the draft is extended to workloads.
/// Kyverno gives conditions no namespace.
pub fn add_conditions(draft: &mut Draft, written: &Value) {
    let mut conditions = items(written).to_vec();
    // A Rule's conditions cannot read variables. Each variable reads only the earlier ones.
    for variable in draft.variables.iter().rev() {
        let [name, value] =
            ["name", "expression"].map(|it| variable[it].as_str().unwrap_or_default());
        let written = format!("variables.{name}");
        rewrite(&mut conditions, &mut |mention, source, _| {
            let is_it = mention.path.get(1).is_some_and(|it| it == name)
                && source[mention.offset..].starts_with(&written);
            is_it.then(|| {
                (
                    mention.offset..mention.offset + written.len(),
                    format!("({})", value.trim()),
                )
            })
        });
    }
    let is_extended = !draft.controllers.is_empty();
    rewrite(
        &mut conditions,
        &mut |mention, _, _| match &*mention.path[0] {
            "namespaceObject" => replacing(mention, "dyn(null)".to_owned()),
            input if is_extended && is_of_template(mention, false) => {
                replacing(mention, workloads::template_of(input))
            }
            _ => None,
        },
    );
    draft.conditions.extend(conditions);
}

/// Has the variables and validations read templates, if the draft is extended to workloads.
pub fn for_templates(draft: &mut Draft) {
    if draft.controllers.is_empty() {
        return;
    }
    let all = draft
        .conditions
        .iter()
        .chain(&draft.variables)
        .chain(&draft.validations);
    let mut literals = all
        .filter_map(|it| it["expression"].as_str())
        .flat_map(|it| Mentions::of(it).literals);
    if let Some(text) =
        literals.find(|it| it.contains("bject.spec") || it.contains("bject.metadata"))
    {
        draft.differences.push(format!(
            "for a workload, Kyverno also rewrites the string {text:?}, and the Rule does not"
        ));
    }
    let expressions = draft
        .variables
        .iter()
        .chain(&draft.validations)
        .map(|it| &it["expression"]);
    let mut names = expressions
        .filter_map(Value::as_str)
        .flat_map(|it| Mentions::of(it).names);
    if names.any(|it| it.path == ["object", "metadata", "name"]) {
        draft.doubts.push(
            "reads object.metadata.name, which fails for a workload, \
            as in Kyverno, since a template has no name"
                .to_owned(),
        );
    }
    for entries in [&mut draft.variables, &mut draft.validations] {
        rewrite(entries, &mut |mention, _, is_message| {
            let (_, variable) = TEMPLATES.iter().find(|it| it.0 == mention.path[0])?;
            replacing(mention, (*variable).to_owned())
                .filter(|_| is_of_template(mention, is_message))
        });
    }
    workloads::declare_templates(draft);
}

/// Turns each `resource.Get` and `resource.List` into a read of a lookup. Fails for what a Rule
/// cannot read.
pub fn for_lookups(draft: &mut Draft) -> Result<(), String> {
    let mut failure = None;
    let mut parts = [
        &mut draft.conditions,
        &mut draft.variables,
        &mut draft.validations,
        &mut draft.mutations,
    ]
    .map(std::mem::take);
    for entries in &mut parts {
        rewrite(entries, &mut |mention, source, _| {
            let result = match UNAVAILABLE.iter().find(|it| it.0 == mention.path[0]) {
                Some((_, reason)) => Err((*reason).to_owned()),
                None if mention.path == ["resource"] => as_lookup(mention, source, draft),
                None => Ok(None),
            };
            result.unwrap_or_else(|reason| failure.replace(reason).and(None))
        });
    }
    [
        draft.conditions,
        draft.variables,
        draft.validations,
        draft.mutations,
    ] = parts;
    failure.map_or(Ok(()), Err)
}

fn as_lookup(mention: &Mention, source: &str, draft: &mut Draft) -> Result<Change, String> {
    let refusal = || {
        "only resource.Get and resource.List with a fixed API version and resource, \
            and without labels, become lookups"
            .to_owned()
    };
    let (method, arguments) = mention.call.as_ref().ok_or_else(refusal)?;
    let (version, resource, namespace, name) = match (&**method, &arguments[..]) {
        ("Get", [Some(version), Some(resource), namespace, name]) => (
            version,
            resource,
            namespace,
            name.as_deref().unwrap_or(COMPUTED),
        ),
        ("List", [Some(version), Some(resource), namespace]) => (version, resource, namespace, ""),
        _ => return Err(refusal()),
    };
    // The second comma ends the two strings that the tree has shown.
    let call = &source[mention.offset..];
    let (end, _) = call.match_indices(',').nth(1).ok_or_else(refusal)?;
    let own = Regex::new(r"^,[ \n]*(request\.namespace|object\.metadata\.namespace)[ \n]*[,)]");
    let computed = if own.is_ok_and(|it| it.is_match(&call[end..])) {
        OWN_NAMESPACE
    } else {
        COMPUTED
    };
    let namespace = namespace.as_deref().unwrap_or(computed);
    let path = ApiPath {
        group: apis::group_of(version),
        resource,
        namespace,
        name,
    };
    let key = format!(
        "{resource}{}",
        Some(draft.lookups.len() + 1)
            .filter(|it| *it > 1)
            .map(|it| it.to_string())
            .unwrap_or_default()
    );
    let lookup = lookups::add(&key, &path, draft)?;
    Ok(Some((
        mention.offset..mention.offset + end,
        format!("kyverno.{}({lookup}", method.to_lowercase()),
    )))
}

/// A template has no namespace, and a message may quote the workload's name.
fn is_of_template(mention: &Mention, is_message: bool) -> bool {
    match Vec::from_iter(mention.path.iter().map(String::as_str))[..] {
        [_, "metadata", "namespace", ..] => false,
        [_, "metadata", "name", ..] if is_message => false,
        ["object" | "oldObject", "spec" | "metadata", ..] => true,
        _ => false,
    }
}

fn replacing(mention: &Mention, text: String) -> Change {
    Some((mention.offset..mention.offset + mention.path[0].len(), text))
}

/// Changes each expression in some entries. `change` also gets the expression, and whether it is
/// for a message.
fn rewrite(entries: &mut [Value], change: &mut dyn FnMut(&Mention, &str, bool) -> Change) {
    for (field, value) in entries
        .iter_mut()
        .filter_map(Value::as_object_mut)
        .flatten()
    {
        match value {
            Value::String(source) if field.ends_with("xpression") => {
                let mentions = Mentions::of(source).names;
                let changes = Vec::from_iter(
                    mentions
                        .iter()
                        .filter_map(|it| change(it, source, field != "expression")),
                );
                for (range, text) in changes.into_iter().rev() {
                    source.replace_range(range, &text);
                }
            }
            other => rewrite(std::slice::from_mut(other), change),
        }
    }
}
