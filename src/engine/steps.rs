//! The steps of one evaluation.

use super::outcome::Outcome;
use super::pipeline::Pipeline;
use super::run::Run;
use super::snapshot::Snapshot;
use super::{mutation, namespace_gap, subjects};
use crate::model::facts::Fetch;
use crate::model::findings::Effect;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Object, Request};
use crate::policy::custom::CUSTOM_FAMILY;
use crate::rules::image;
use crate::rules::image::pins::{self, Unpinned};
use crate::rules::input::Phase;
use crate::rules::own::cannot_judge;

/// Runs one phase of admission on a request. The outcome is final only if its `remarks.needs` is
/// empty.
pub fn evaluate(snapshot: &Snapshot, request: &Request, phase: Phase) -> Outcome {
    let snapshot = &Snapshot {
        facts: &snapshot.facts_with_fetched(request.namespace),
        policy_unread: snapshot.policy_unread.or(snapshot.namespace_error()),
        ..*snapshot
    };
    let run = Run::new(snapshot, request, phase);
    let mut needs = Vec::new();
    let mut outcome = match without_pins(&run, &mut needs) {
        None => mutate_or_check(&run),
        Some(Unpinned {
            json,
            old_json,
            pins,
        }) => {
            let old = old_json.as_deref().map(|it| Object::new(Kind::Pod, it));
            let object = &Object::new(Kind::Pod, &json);
            let as_written = Request {
                object,
                old: old.as_ref(),
                ..*request
            };
            let mut run = Run::new(snapshot, &as_written, phase);
            run.pins = Some(&pins);
            mutate_or_check(&run)
        }
    };
    outcome.remarks.needs.append(&mut needs);
    if outcome.has(Effect::Patch) {
        let ids = request.object.metadata().patched_by();
        let names = ids.filter_map(|id| id.strip_prefix(CUSTOM_FAMILY)?.strip_prefix('/'));
        let rules = names.filter_map(|name| snapshot.config.custom_rules.named(name));
        outcome.patched_earlier = rules.map(|custom| custom.rule.clone()).collect();
    }
    outcome.needing_namespace_labels = namespace_gap::rules_needing_labels(&run);
    let own_needs = run.needs(outcome.has(Effect::Deny));
    outcome.remarks.needs.extend(own_needs);
    (outcome.remarks.needs).retain(|need| !snapshot.fetched.has(need));
    outcome
}

/// Runs both phases as the API server would: mutates the object in the phase `first`, and validates
/// the result.
pub fn admit(snapshot: &Snapshot, request: &Request, first: Phase) -> Outcome {
    let mutate = |snapshot: &Snapshot| match request.kind() {
        Kind::Pod if !snapshot.are_pods_patched && first == Phase::Mutate => {
            collect(&Run::new(snapshot, request, first), mutation::mutate_object)
        }
        _ => evaluate(snapshot, request, first),
    };
    let mut mutated = mutate(&Snapshot {
        selected: &[],
        ..*snapshot
    });
    if mutated.unreadable.is_some() {
        return mutated;
    }
    let edited = mutated
        .has(Effect::Patch)
        .then(|| request.object.edited(mutated.edits()));
    let json = match edited.transpose() {
        Ok(json) => json,
        Err(error) => return unreadable(&Run::new(snapshot, request, first), error),
    };
    // Each edit builds on the earlier ones, so the selected rules must run without the others.
    if mutated.mutated.is_some() && !snapshot.selected.is_empty() {
        mutated = mutate(snapshot);
    }
    let edited = json
        .as_deref()
        .map(|json| Object::new(request.object.kind().clone(), json));
    let object = edited.as_ref().unwrap_or(request.object);
    evaluate(snapshot, &Request { object, ..*request }, Phase::Validate).and(mutated)
}

/// The request's pod as its author wrote it, if Plimsoll has pinned an image of it and some check
/// could tell the difference.
fn without_pins(run: &Run, needs: &mut Vec<Fetch>) -> Option<Unpinned> {
    let spec = &run.settings.spec;
    if *run.request.object.kind() != Kind::Pod
        || spec.images.signers.is_empty()
        || run.phase == Phase::Fix
    {
        return None;
    }
    let mut checks = run.matches.checks().peekable();
    checks.peek()?;
    let can_tell = checks.any(|it| !it.is_built_in())
        || run.snapshot.config.has_exceptions_for_images
        || image::checks_names(&run.settings);
    let answers = run.snapshot.image_answers();
    can_tell.then(|| pins::leave_out(run.request, spec, run.phase, answers, needs))?
}

fn mutate_or_check(run: &Run) -> Outcome {
    match run.phase {
        Phase::Mutate | Phase::Fix if !run.matches.mutations.is_empty() => mutate_and_default(run),
        _ => collect(run, subjects::check_all),
    }
}

/// Runs the mutations of Rules and admission policies, and then the built-in checks on the result.
fn mutate_and_default(run: &Run) -> Outcome {
    let of_mutations = collect(run, mutation::mutate_object);
    let of_defaults = match &of_mutations.mutated {
        _ if of_mutations.unreadable.is_some() => return of_mutations,
        Some(mutated) => {
            let object = &Object::new(run.request.object.kind().clone(), &mutated.json);
            let request = Request {
                object,
                ..*run.request
            };
            let mut of_mutated = Run::new(run.snapshot, &request, run.phase);
            of_mutated.pins = run.pins;
            collect(&of_mutated, subjects::check_all)
        }
        None => collect(run, subjects::check_all),
    };
    match of_defaults.unreadable {
        Some(_) => of_defaults,
        None => of_mutations.and(of_defaults),
    }
}

/// The outcome of one step.
fn collect(run: &Run, step: fn(&mut Pipeline) -> Result<(), FieldError>) -> Outcome {
    let mut pipeline = Pipeline::new(run, evaluate);
    match step(&mut pipeline) {
        Ok(()) => pipeline.finish(),
        Err(error) => unreadable(run, error),
    }
}

fn unreadable(run: &Run, error: FieldError) -> Outcome {
    let object = run.request.object;
    let mut pipeline = Pipeline::new(run, evaluate);
    let violation = cannot_judge::unreadable(object.kind(), &error);
    pipeline.report(&run.context(object, None), violation);
    Outcome {
        unreadable: Some(error),
        ..pipeline.finish()
    }
}
