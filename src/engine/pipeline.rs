//! Runs checks on a subject, and adds the circumstances to each violation that they find.

use std::cell::LazyCell;

use super::conflicts::{self, Evaluate};
use super::outcome::{Mutated, Outcome};
use super::outcome_builder::OutcomeBuilder;
use super::ratchet::{OldViolations, existed_before};
use super::run::Run;
use super::subject::{Relation, Subject};
use crate::model::findings::{Circumstances, RuleRef, Violation};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Origin, Target};
use crate::policy::{Decision, DecisionContext};
use crate::rules::activation::FailureMode;
use crate::rules::check::{Check, Form, Logic, PodWrites};
use crate::rules::input::{CheckInput, CheckOutput, Phase, Remarks};
use crate::rules::own::short_exception;

/// Collects the outcome of one evaluation, subject by subject.
pub(super) struct Pipeline<'a> {
    pub run: &'a Run<'a>,
    /// For subjects that depend on the outcome of another request.
    pub evaluate: Evaluate,
    /// What the mutations of Rules and admission policies make of the request's object.
    pub mutated: Option<Mutated>,
    outcome: OutcomeBuilder,
    remarks: Remarks,
}

impl<'a> Pipeline<'a> {
    /// A pipeline with an empty outcome.
    pub fn new(run: &'a Run<'a>, evaluate: Evaluate) -> Self {
        Self {
            run,
            evaluate,
            mutated: None,
            outcome: OutcomeBuilder::new(run.snapshot.most_listed),
            remarks: Remarks::default(),
        }
    }

    /// Runs the checks on a subject, and adds their violations to the outcome. Returns the Rules
    /// and admission policies that the subject violates.
    pub fn check<'s>(
        &mut self,
        subject: &Subject<'s>,
        checks: &[Check<'s>],
    ) -> Result<Vec<RuleRef>, FieldError> {
        let (run, context) = (self.run, subject.attribution.context);
        let mutates_object = run.phase != Phase::Validate && matches!(subject.new, Form::Object);
        let (mut broken, mut defaults, mut notice) = (Vec::new(), Vec::new(), None);
        let mut add = |violation: Violation, circumstances| {
            if matches!(subject.new, Form::Cel(_)) && broken.last() != Some(&violation.rule) {
                broken.push(violation.rule.clone());
            }
            if notice.is_none() && matches!(subject.new, Form::Pod(_)) {
                notice = short_exception_notice(run, context, &violation, circumstances);
            }
            match mutates_object {
                true => defaults.push((violation, circumstances)),
                false => self.outcome.add(context, violation, circumstances),
            }
        };
        find(run, run.phase, subject, checks, &mut self.remarks, &mut add)?;

        conflicts::withdraw(run, &mut defaults, context, self.evaluate)?;
        for (default, circumstances) in defaults {
            self.outcome.add(context, default, circumstances);
        }
        if let Some(notice) = notice {
            self.report(context, notice);
        }
        Ok(broken)
    }

    /// Adds a violation that no check found, such as a notice that a check could not run.
    pub fn report(&mut self, context: &DecisionContext, violation: Violation) {
        self.add(context, violation, Circumstances::default());
    }

    /// Adds a violation whose circumstances are known.
    pub fn add(
        &mut self,
        context: &DecisionContext,
        violation: Violation,
        circumstances: Circumstances,
    ) {
        self.outcome.add(context, violation, circumstances);
    }

    /// What the checks have said so far, apart from violations.
    pub fn remarks(&mut self) -> &mut Remarks {
        &mut self.remarks
    }

    /// The outcome of all subjects that were checked.
    pub fn finish(self) -> Outcome {
        Outcome {
            remarks: self.remarks,
            mutated: self.mutated,
            ..self.outcome.finish()
        }
    }
}

/// Runs the checks on a subject, and calls `visit` with each violation and its circumstances. The
/// violations that `is_left_out` are not visited.
pub(super) fn find<'s>(
    run: &Run,
    phase: Phase,
    subject: &Subject<'s>,
    checks: &[Check<'s>],
    remarks: &mut Remarks,
    visit: &mut dyn FnMut(Violation, Circumstances),
) -> Result<(), FieldError> {
    let attribution = subject.attribution;
    let mut input = run.input(attribution.context, phase);
    if let Some(Form::Pod(old)) = subject.old {
        input.old_pod = Some(old);
    }
    for check in checks {
        let old = LazyCell::new(|| OldViolations::of(check, subject, &input));
        let sink = &mut |mut violation: Violation| {
            let circumstances = circumstances_of(&violation, check, subject, &input, &old);
            if is_left_out(&violation, circumstances, subject, &input) {
                return;
            }
            violation.message.insert_str(0, &attribution.cause);
            if circumstances.is_undone_by_terraform {
                violation.message +=
                    ", and Plimsoll does not patch what Terraform would plan to undo";
            }
            if let Some(field) = &attribution.field {
                violation.path = field.clone();
            }
            visit(violation, circumstances);
        };
        check.run(subject.new, &input, &mut CheckOutput { sink, remarks })?;
    }
    Ok(())
}

fn circumstances_of(
    violation: &Violation,
    check: &Check,
    subject: &Subject,
    input: &CheckInput,
    old: &LazyCell<OldViolations, impl FnOnce() -> OldViolations>,
) -> Circumstances {
    let is_validating = input.phase == Phase::Validate;
    let failure_mode = check.failure_mode_of(&violation.rule);
    // A rule that is only advice does not deny the pods that a controller creates from a template.
    let is_validated_again = match check.logic {
        Logic::Pod(PodWrites::PodSecurity, _) => is_validating,
        Logic::Rule(_) => true,
        _ => failure_mode == Some(FailureMode::Closed),
    };
    let is_written = matches!(subject.attribution.relation, Relation::Written);
    let is_advice = is_validating && failure_mode == Some(FailureMode::Open);
    let is_undone = |edit| input.author.is_undone_by_terraform(edit);
    Circumstances {
        existed_before: existed_before(violation, old),
        is_from_template: !is_written && is_validated_again,
        is_controller_owned: is_advice && input.has_trusted_controller(),
        is_undone_by_terraform: has_author(subject, input) && violation.edits.iter().any(is_undone),
        is_apart_from_pods: input.context.subject.pod.is_none(),
    }
}

/// Whether a patch of the subject could conflict with the file that its author applies. An
/// ephemeral container is in no file, and a template is patched only when its author runs
/// `check --fix`.
fn has_author(subject: &Subject, input: &CheckInput) -> bool {
    matches!(subject.attribution.relation, Relation::Written)
        && input.request.target == Target::Object
}

/// Whether a violation is dropped before it is decided, so that it is not reported at all.
fn is_left_out(
    violation: &Violation,
    circumstances: Circumstances,
    subject: &Subject,
    input: &CheckInput,
) -> bool {
    // Nobody can change the spec of a running pod.
    let is_in_running_pod = *input.request.kind() == Kind::Pod
        && !input.request.is_create()
        && !matches!(subject.new, Form::Object);
    if circumstances.existed_before && (is_in_running_pod || violation.is_hidden_if_old) {
        return true;
    }
    if let Relation::Created(own_context) = subject.attribution.relation {
        // An Exception that names the created object is used when the controller creates it.
        let circumstances = Circumstances {
            is_from_template: false,
            ..circumstances
        };
        return input.context.decide(violation, circumstances).is_enforced()
            && matches!(
                own_context.decide(violation, circumstances),
                Decision::Excused(_)
            );
    }
    // A default never changes what the author wrote.
    let may_fight_author = has_author(subject, input) && !violation.may_overwrite;
    may_fight_author && violation.edits.iter().any(|it| input.author.forbids(it))
}

/// A notice if an Exception excuses a workload's template, but will not excuse the pods that are
/// then created from the template.
fn short_exception_notice(
    run: &Run,
    context: &DecisionContext,
    violation: &Violation,
    circumstances: Circumstances,
) -> Option<Violation> {
    let would_deny_pods = circumstances.is_from_template
        && violation.warn_only.is_none()
        && !circumstances.allow_only_a_warning();
    if run.request.origin == Origin::Stored || !would_deny_pods {
        return None;
    }
    match context.decide(violation, circumstances) {
        Decision::Excused(it) => short_exception::notice(it, violation, run.request.kind()),
        _ => None,
    }
}
