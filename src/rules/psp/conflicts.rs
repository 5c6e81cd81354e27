//! Finds the defaults of a policy that the namespace's Pod Security level would deny.

use serde_json::{Value, json};

use crate::model::findings::Violation;
use crate::model::json::{Path, Segment, decode, patch};
use crate::model::kind::Kind;
use crate::model::views::{Pod, PodObject};
use crate::rules::input::CheckInput;
use crate::rules::own::conflicting_default;
use crate::rules::pss;

/// The notice to report in place of a default that the level would deny. `None` if the level allows
/// the default. A level forbids only values that are less safe than an unset field, so the pod is
/// safe without the default.
pub(super) fn notice(default: &Violation, input: &CheckInput) -> Option<Violation> {
    if !pss::enforces_a_level(input) {
        return None;
    }
    let edit = default.edits.first()?;
    let mut steps = edit
        .path
        .segments()
        .split(|step| *step == Segment::Key("securityContext".into()));
    let field = steps.nth(1)?;
    // The default is tested alone, in an otherwise empty pod.
    let mut pod = json!({"spec": {"containers": [{"name": "", "image": default.image}]}});
    let without = denials(&pod, input);
    let holder = match default.image {
        Some(_) => Path::from("spec.containers").index(0),
        None => Path::from("spec"),
    };
    let path = Path::from(field).below(&holder.key("securityContext"));
    patch::set(&mut pod, path.segments(), &edit.value);
    let mut denial = denials(&pod, input)
        .into_iter()
        .find(|denial| !denial.is_among(&without))?;
    denial.message = format!("{} is more than the namespace's level allows", edit.value);
    denial.fix = "to what the level allows".to_owned();
    Some(conflicting_default::notice(default, &denial, input.context))
}

fn denials(pod: &Value, input: &CheckInput) -> Vec<Violation> {
    let json = pod.to_string();
    let object: PodObject = decode(&json).unwrap_or_default();
    pss::denials(Pod::new(&object, &Kind::Pod), input)
}
