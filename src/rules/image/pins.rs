//! Tells the digests that Plimsoll has written from those of the author, so that other rules can
//! check a pod as it was written.
//!
//! Anyone can write the marks. So a digest is left out only if the registry confirms that the tag
//! stands for it, and the author could then have had the same image by writing the tag alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::case::{Case, Used, User};
use crate::model::facts::Fetch;
use crate::model::json::patch::{Edit, value_at};
use crate::model::json::{Path, refuse_too_wide};
use crate::model::signing::{ImageQuery, Reference};
use crate::model::views::{ContainerRole, Image, Object, Pod, Request};
use crate::policy::spec::PolicySpec;
use crate::rules::input::{ImageAnswers, Phase, Pins};

/// Lists the digests that Plimsoll has written into a pod.
const ANNOTATION: &str = "plimsoll.dev/pinned";
/// Holds the digest of an ephemeral container, since no annotation can be added with one.
const VARIABLE: &str = "PLIMSOLL_PINNED";

/// A pod without Plimsoll's pins.
pub struct Unpinned {
    pub json: String,
    /// The stored pod without the pins that an update keeps.
    pub old_json: Option<String>,
    pub pins: Pins,
}

/// The digests that a pod's annotation says Plimsoll has written.
pub fn listed_in<'a>(pod: Pod<'a>) -> BTreeSet<&'a str> {
    let listed = pod.metadata.annotation(ANNOTATION).into_iter();
    listed.flat_map(|it| it.split(',')).collect()
}

/// The edit that makes the annotation list these digests, unless it does already.
pub fn annotation(pod: Pod, digests: BTreeSet<&str>) -> Option<Edit> {
    let edit = || {
        Edit::set(
            pod.annotation_path(ANNOTATION),
            Vec::from_iter(digests.clone()).join(","),
        )
    };
    (digests != listed_in(pod)).then(edit)
}

/// The edit that marks the digest of an ephemeral container. `None` for any other user.
pub fn variable(used: &Used, digest: &str) -> Option<Edit> {
    Some(Edit::set(environment_of(used)?.end(), mark(digest)))
}

/// The request's pod without the pins that the registry confirms. `None` if there is none.
pub fn leave_out(
    request: &Request,
    spec: &PolicySpec,
    phase: Phase,
    answers: ImageAnswers,
    needs: &mut Vec<Fetch>,
) -> Option<Unpinned> {
    let pod = request.object.pod().ok()??;
    let listed = listed_in(pod);
    if listed.is_empty() && pod.spec.ephemeral_containers.is_empty()
        || pod.refuse_oversized().is_err()
    {
        return None;
    }
    refuse_too_wide(request.object.json()).ok()?;
    let (case, mut whole) = (Case::of(pod, spec, None), request.object.to_value().ok()?);
    let old = request
        .old
        .and_then(|it| Some(Case::of(it.pod().ok()??, spec, None)));
    let before = old.as_ref().map(Case::images_by_user).unwrap_or_default();
    let (mut pins, mut old_edits) = (Pins::new(), Vec::new());
    for used in case.images() {
        let Some((written, digest)) = used.written.split_once('@') else {
            continue;
        };
        let (user, removal) = (
            used.user.to_string(),
            removal_of_mark(&used, digest, &whole),
        );
        let earlier = before.get(&user);
        // Without the digest, this update would seem to change nothing.
        let is_only_change = earlier.is_some_and(|it| it.written == written);
        let is_marked = removal.is_some() || listed.contains(digest);
        if !is_marked || is_only_change || !stands_for(written, digest, spec, answers, needs) {
            continue;
        }
        Edit::set(case.path_of(&used), written).apply(&mut whole);
        match old
            .as_ref()
            .zip(earlier.filter(|it| it.written == used.written))
        {
            Some((old, kept)) => old_edits.push(Edit::set(old.path_of(kept), written)),
            // A patch must find each item of a list at its own index.
            None => removal
                .iter()
                .filter(|_| phase == Phase::Validate)
                .for_each(|it| it.apply(&mut whole)),
        }
        pins.insert((user, written.to_owned()), digest.to_owned());
    }
    if pins.is_empty() {
        return None;
    }
    let edited = |old: &Object| refuse_too_wide(old.json()).and_then(|()| old.edited(&old_edits));
    let old_json = request.old.map(edited).transpose().ok()?;
    Some(Unpinned {
        json: whole.to_string(),
        old_json,
        pins,
    })
}

/// Whether a signer covers an image, and its tag stands for this digest.
fn stands_for(
    written: &str,
    digest: &str,
    spec: &PolicySpec,
    answers: ImageAnswers,
    needs: &mut Vec<Fetch>,
) -> bool {
    let image = Image::parse(written);
    let is_covered = spec.images.signers().any(|(_, it)| it.covers(&image));
    let answer = Reference::of(&image)
        .ok()
        .filter(|_| is_covered)
        .and_then(|image| {
            answers.get(
                ImageQuery {
                    image,
                    signers: Vec::new(),
                },
                needs,
            )
        });
    answer.is_some_and(|it| it.digest.as_deref() == Some(digest))
}

fn mark(digest: &str) -> Value {
    json!({"name": VARIABLE, "value": digest})
}

fn environment_of(used: &Used) -> Option<Path> {
    match used.user {
        User::Container(it) if it.role == ContainerRole::Ephemeral => Some(it.path("env")),
        _ => None,
    }
}

/// The edit that removes an ephemeral container's mark of a digest, if it has that mark.
fn removal_of_mark(used: &Used, digest: &str, pod: &Value) -> Option<Edit> {
    let list = environment_of(used)?;
    let variables = value_at(pod, list.segments())?.as_array()?;
    let mark = mark(digest);
    let position = variables.iter().rposition(|it| *it == mark)?;
    Some(Edit::remove(if variables.len() == 1 {
        list
    } else {
        list.index(position)
    }))
}
