//! Runs one MutatingAdmissionPolicy, with the result that the API server would give.

use super::draft::Draft;
use super::patcher::Patcher;
use super::report::Report;
use crate::expression::{Data, FieldMask, Input, SharedBudget};
use crate::model::apis;
use crate::model::findings::{Action, ActionSource, Violation};
use crate::model::json::Path;
use crate::model::json::patch::Edit;
use crate::model::patching::Repeats;
use crate::model::schema::UnknownFields;
use crate::policy::custom::{AdmissionPolicy, Expressions, Mutation};
use crate::rules::custom::admission::{NO_AUTHORIZER, bindings_for, unchecked};
use crate::rules::custom::case::{Case, CelObject};
use crate::rules::custom::{messages, trace};
use crate::rules::input::{CheckInput, Remarks};

/// A policy with the `params` that one of its bindings gives it.
pub struct Invocation<'a> {
    policy: &'a AdmissionPolicy,
    expressions: &'a Expressions,
    params: Data<'static>,
}

/// The invocations of a policy for a request. `violations` gets what keeps it from being invoked.
pub fn invocations<'a>(
    policy: &'a AdmissionPolicy,
    case: &Case,
    input: &CheckInput,
    violations: &mut Vec<Violation>,
    remarks: &mut Remarks,
) -> Vec<Invocation<'a>> {
    let mut bindings = bindings_for(policy, input.request, input.context.facts);
    bindings
        .retain(|it| case.is_selected(&it.constraints) && case.is_selected(&policy.constraints));
    let mut all = Vec::new();
    for binding in bindings {
        let expressions = match &policy.expressions {
            Ok(expressions) if !expressions.programs.inputs.has(Input::Authorizer) => expressions,
            unrunnable => {
                let cause = unrunnable
                    .as_ref()
                    .err()
                    .map_or(NO_AUTHORIZER, String::as_str);
                remarks.unchecked = Some(format!("{} cannot be run here", policy.rule));
                violations.push(unchecked(policy, cause));
                break;
            }
        };
        match expressions.parameters(binding, case.namespace) {
            Ok(found) => {
                all.extend(found.into_iter().map(|params| Invocation {
                    policy,
                    expressions,
                    params,
                }));
            }
            Err(_) if expressions.ignores_errors => {}
            Err(cause) => {
                violations.push(denial(
                    policy,
                    format!("failed to configure binding: {cause}"),
                ));
            }
        }
    }
    all
}

impl Invocation<'_> {
    /// Mutates the draft. Returns whether the API server would invoke the policy once more, after
    /// all the others.
    pub fn run(
        &self,
        draft: &mut Draft,
        case: &Case,
        input: &CheckInput,
        violations: &mut Vec<Violation>,
        remarks: &mut Remarks,
    ) -> bool {
        let Self {
            policy,
            expressions,
            ..
        } = self;
        let fail = |cause| (!expressions.ignores_errors).then(|| denial(policy, cause));
        match self.conditions_hold(draft, case, input, remarks) {
            Ok(true) => {}
            unmatched => {
                violations.extend(unmatched.err().and_then(fail));
                return false;
            }
        }
        let report = Report {
            rule: &policy.rule,
            place: &case.place,
            is_applied: true,
            is_confidential: case.kind.name() == "Secret",
        };
        for mutation in &expressions.programs.mutations {
            match self.edits(mutation, draft, case) {
                Ok(edits) => {
                    let begun = draft
                        .begin(edits)
                        .into_iter()
                        .map(|(edit, old)| ((), edit, old));
                    for ((), edit) in draft.settle(begun.collect()) {
                        let action_source = ActionSource::Kubernetes(Action::Enforce);
                        violations.push(Violation {
                            action_source,
                            ..report.violation(edit, &draft.view)
                        });
                    }
                }
                Err(cause) => violations.extend(fail(cause)),
            }
        }
        expressions.is_reinvoked
    }

    /// The conditions have no variables, and their `namespaceObject` is null.
    fn conditions_hold(
        &self,
        draft: &Draft,
        case: &Case,
        input: &CheckInput,
        remarks: &mut Remarks,
    ) -> Result<bool, String> {
        let (policy, programs) = (self.policy, &self.expressions.programs);
        let object = CelObject::of_value(case.kind, &draft.view, FieldMask::whole());
        let case = case.showing(&object);
        let mut evaluation = case.evaluation(&[], programs.inputs, &self.params);
        evaluation.set(Input::NamespaceObject, Data::NULL);
        if input.traced.contains(&policy.rule) {
            let mut trace = trace::start(&policy.rule, &policy.constraints, &case, input);
            if trace::add_conditions(&mut trace, programs, &mut evaluation, "mutation") {
                let mut whole = case.evaluation(&programs.variables, programs.inputs, &self.params);
                for position in 0..programs.mutations.len() {
                    trace::add_mutation(&mut trace, programs, position, None, &mut whole);
                }
            }
            remarks.traces.push(trace);
        }
        messages::conditions_hold(&programs.conditions, &mut evaluation)
    }

    fn edits(&self, mutation: &Mutation, draft: &Draft, case: &Case) -> Result<Vec<Edit>, String> {
        let programs = &self.expressions.programs;
        let object = CelObject::of_value(case.kind, &draft.view, FieldMask::whole());
        let case = case.showing(&object);
        let mut evaluation = case.evaluation(&programs.variables, programs.inputs, &self.params);
        let patch = evaluation.patch(&mutation.program);
        let patch = patch.map_err(|cause| messages::of_error(&mutation.program, &cause))?;
        let patcher = Patcher {
            is_as_api_server: true,
            repeats: Repeats::Added,
            unknown_fields: match apis::is_built_in_group(case.kind.group()) {
                true => UnknownFields::Refused,
                false => UnknownFields::Allowed,
            },
            budget: &SharedBudget::for_evaluations(1),
        };
        patcher.edits(draft, mutation.patch_type, patch, None)
    }
}

fn denial(policy: &AdmissionPolicy, message: String) -> Violation {
    let fix = "change it, or correct that MutatingAdmissionPolicy, which no Exception overrides";
    let mut violation = Violation::new(&policy.rule, Path::default(), message, fix);
    violation.with_action_source(ActionSource::Kubernetes(Action::Enforce));
    violation.is_error = true;
    violation
}
