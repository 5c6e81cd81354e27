//! Keeps a mutation from taking pods out of their controller's selector. The controller would then
//! create one pod after another.

use serde_json::Value;

use super::draft::Draft;
use crate::model::json::patch::{Edit, Operation, value_at};
use crate::model::json::{Path, Segment, try_decode};
use crate::model::kind::Kind;
use crate::model::labels::{Requirement, Selector, SelectorView};

/// The selector with which a workload finds its pods.
pub fn of_workload(workload: &Value, kind: &Kind) -> Option<Selector> {
    let written = value_at(workload, selector_path(kind).segments())?;
    if written.get("matchLabels").is_none() && written.get("matchExpressions").is_none() {
        return Some(of_all(written));
    }
    let json = written.to_string();
    Some(Selector::from(&try_decode::<SelectorView>(&json).ok()?))
}

/// The selector that requires each of these labels.
pub fn of_all(labels: &Value) -> Selector {
    let labels = labels.as_object().into_iter().flatten();
    let required = labels.filter_map(|(key, it)| Some(Requirement::equals(key, it.as_str()?)));
    Selector(required.collect())
}

/// Removes the edits after which a selector would no longer match, and returns a requirement that
/// they break. The selector is `of_owner` for a pod, and the draft's own for a workload.
pub fn withdraw(
    edits: &mut Vec<Edit>,
    draft: &Draft,
    of_owner: Option<&Selector>,
) -> Option<Requirement> {
    let kind = draft.shape.kind;
    if of_owner.is_none() && !kind.is_workload() {
        return None;
    }
    let place = kind.pod_path().join("metadata.labels");
    let reaches = |edit: &Edit, it: &Path| edit.path.starts_with(it) || it.starts_with(&edit.path);
    let any_reaches = |path: &Path| edits.iter().any(|edit| reaches(edit, path));
    let has_own = || kind.is_workload() && !any_reaches(&selector_path(kind));
    let own = (any_reaches(&place) && has_own()).then(|| of_workload(&draft.view, kind));
    let selector = of_owner.or(own.as_ref().and_then(Option::as_ref))?;

    let mut broken = None;
    for requirement in &selector.0 {
        let label = place.clone().key(requirement.key.to_string());
        let admits = |value: Option<&Value>| requirement.admits(value.and_then(Value::as_str));
        let breaks = |edit: &mut Edit| {
            let rest = label.segments().strip_prefix(edit.path.segments());
            rest.is_some_and(|rest| match edit.operation {
                Operation::Remove => !admits(None),
                _ => !admits(value_at(&edit.value, rest)),
            })
        };
        if admits(value_at(&draft.view, label.segments()))
            && edits.extract_if(.., breaks).count() > 0
        {
            broken.get_or_insert_with(|| requirement.clone());
        }
    }
    broken
}

/// The selector stands beside the template.
fn selector_path(kind: &Kind) -> Path {
    let template = kind.pod_path();
    let holder: &[Segment] = template.segments().split_last().map_or(&[], |it| it.1);
    Path::from(holder).key("selector")
}
