//! Keeps our patches from restarting CoreDNS when its author changed nothing.

use serde_json::Value;

use super::values::items;
use crate::model::findings::Violation;
use crate::model::json::patch::{Edit, value_at};
use crate::model::json::{Segment, patch};
use crate::model::kind::Kind;
use crate::policy::DecisionContext;

/// Drops the patches in `defaults` that would start a rollout that the user did not ask for.
///
/// Applying a manifest again strips some of our earlier patches. If putting back just those patches
/// restores the stored pod template, the user changed nothing in the template, and any further
/// patch of it would start a rollout.
pub fn avoid(
    defaults: &mut Vec<Violation>,
    mut new: Value,
    old: &Value,
    context: &DecisionContext,
) {
    let leaves_template_alone = |default: &Violation| !default.edits.iter().any(is_in_template);
    if has_same_template(&new, old) {
        defaults.retain(leaves_template_alone);
        return;
    }
    let written = new.clone();
    let restores = |default: &Violation| {
        let is_restoring = |edit: &Edit| is_in_template(edit) && was_stored(edit, old);
        context.enforces(default) && default.edits.iter().all(is_restoring)
    };
    let restoring = defaults.iter().filter(|default| restores(default));
    let edits = restoring.flat_map(|default| &default.edits);
    let edits: Vec<_> = edits.map(|edit| as_stored(edit, old)).collect();
    patch::apply(&edits, &mut new);
    if !has_same_template(&new, old) {
        return;
    }
    defaults.retain(|default| restores(default) || leaves_template_alone(default));
    for default in defaults
        .iter_mut()
        .filter(|default| !leaves_template_alone(default))
    {
        // An item that we once added to the user's list stays until the template changes.
        default.may_overwrite = default
            .edits
            .iter()
            .all(|edit| extends_a_list(edit, &written));
        for edit in &mut default.edits {
            *edit = as_stored(edit, old);
        }
    }
}

fn has_same_template(new: &Value, old: &Value) -> bool {
    new["spec"]["template"] == old["spec"]["template"]
}

fn is_in_template(edit: &Edit) -> bool {
    edit.path.starts_with(&Kind::Deployment.pod_path())
}

fn extends_a_list(edit: &Edit, object: &Value) -> bool {
    let [list @ .., Segment::End] = edit.path.segments() else {
        return false;
    };
    value_at(object, list).is_some_and(|list| !items(list).is_empty())
}

fn was_stored(edit: &Edit, old: &Value) -> bool {
    match edit.path.segments() {
        [list @ .., Segment::End] => {
            value_at(old, list).is_some_and(|list| items(list).contains(&edit.value))
        }
        field => value_at(old, field).is_some(),
    }
}

/// The edit with the stored value, to which the API server has added its own defaults.
fn as_stored(edit: &Edit, old: &Value) -> Edit {
    let stored = value_at(old, edit.path.segments());
    Edit::set(edit.path.clone(), stored.unwrap_or(&edit.value).clone())
}
