//! Evaluates one ValidatingAdmissionPolicy, with the result that the API server would give.

use super::case::Case;
use super::observed::{self, ListOrder};
use super::{messages, presentation, trace};
use crate::expression::{Data, Input};
use crate::model::facts::Facts;
use crate::model::findings::{Action, ActionSource, Violation};
use crate::model::json::Path;
use crate::model::views::{Origin, Request};
use crate::model::words::printable_up_to;
use crate::policy::custom::{AdmissionPolicy, Binding, Expressions, Validation};
use crate::rules::input::{CheckInput, CheckOutput, Trace};

/// The length at which a message is cut. It is generous, because the API server shows a message in
/// full.
const LONGEST_MESSAGE: usize = 8000;

/// Why a policy that reads `authorizer` cannot be run.
pub(super) const NO_AUTHORIZER: &str = "only the API server has the authorizer";

/// The result of a policy for a request that it matches.
#[derive(Default)]
struct PolicyResult {
    violations: Vec<Violation>,
    /// Why part of the policy could not be run.
    unchecked: Option<String>,
}

/// The bindings of a policy whose `matchResources` match the request. Their namespace and object
/// selectors are not considered.
pub fn bindings_for<'a>(
    policy: &'a AdmissionPolicy,
    request: &Request,
    facts: &Facts,
) -> Vec<&'a Binding> {
    let attributes = presentation::attributes(request);
    let admits = |it| presentation::admits(it, request.kind(), &attributes, facts);
    Vec::from_iter(policy.bindings.iter().filter(|it| admits(&it.constraints)))
}

/// Reports what the API server would report under each binding that selects the object.
pub fn validate<'a>(
    policy: &'a AdmissionPolicy,
    case: &Case<'a>,
    input: &CheckInput,
    output: &mut CheckOutput,
) {
    let mut bindings = bindings_for(policy, input.request, input.context.facts);
    bindings.retain(|binding| case.is_selected(&binding.constraints));
    if input.traced.contains(&policy.rule) {
        let traces = bindings
            .iter()
            .flat_map(|it| traces(policy, it, case, input));
        output.remarks.traces.extend(traces);
    }
    if bindings.is_empty() || !case.is_selected(&policy.constraints) {
        return;
    }
    let origin = input.request.origin;
    let mut run = PolicyEvaluation {
        policy,
        case,
        result: PolicyResult::default(),
    };
    match &policy.expressions {
        Ok(expressions) => {
            bindings.iter().for_each(|it| run.under(it, expressions));
            let is_guess = origin == Origin::Stored && expressions.programs.read_requester();
            if is_guess && !run.result.violations.is_empty() {
                run.result = PolicyResult::default();
                run.leave_unchecked("a scan does not know who made the object");
            }
        }
        Err(cause) => run.leave_unchecked(cause),
    }
    output.extend(run.result.violations);
    output.remarks.unchecked = output.remarks.unchecked.take().or(run.result.unchecked);
}

/// A trace for each value of `params` that a binding gives.
fn traces(
    policy: &AdmissionPolicy,
    binding: &Binding,
    case: &Case,
    input: &CheckInput,
) -> Vec<Trace> {
    let Ok(expressions @ Expressions { programs, .. }) = &policy.expressions else {
        return Vec::new();
    };
    let with = |params: &Data| {
        let mut trace = trace::start(&policy.rule, &policy.constraints, case, input);
        let mut evaluation = case.evaluation(&programs.variables, programs.inputs, params);
        if trace.is_matched {
            trace::add_values(&mut trace, programs, &mut evaluation, None);
        }
        trace
    };
    let all = expressions.parameters(binding, case.namespace);
    all.iter().flatten().map(with).collect()
}

struct PolicyEvaluation<'r, 'a> {
    policy: &'a AdmissionPolicy,
    case: &'r Case<'a>,
    result: PolicyResult,
}

impl<'a> PolicyEvaluation<'_, 'a> {
    fn under(&mut self, binding: &Binding, expressions: &'a Expressions) {
        match expressions.parameters(binding, self.case.namespace) {
            Ok(all) => all
                .iter()
                .for_each(|it| self.with(it, binding.action, expressions)),
            Err(_) if expressions.ignores_errors => {}
            Err(cause) => self.report(
                format!("failed to configure binding: {cause}"),
                Action::Enforce,
            ),
        }
    }

    fn with(&mut self, params: &Data<'a>, action: Action, expressions: &'a Expressions) {
        let programs = &expressions.programs;
        let is_runnable = |inputs: crate::expression::InputSet| !inputs.has(Input::Authorizer);
        let reports_errors = !expressions.ignores_errors;

        let case = self.case;
        let mut evaluation = case.evaluation(&[], programs.inputs, params);
        evaluation.set(Input::NamespaceObject, Data::NULL);
        let are_runnable = programs
            .conditions
            .iter()
            .all(|it| is_runnable(it.inputs()));
        match messages::conditions_hold(&programs.conditions, &mut evaluation) {
            Ok(true) => {}
            Ok(false) => return,
            Err(_) if !are_runnable => return self.leave_unchecked(NO_AUTHORIZER),
            Err(message) if reports_errors => return self.report(message, action),
            Err(_) => return,
        }

        let mut evaluation = case.evaluation(&programs.variables, programs.inputs, params);
        for validation in &programs.validations {
            match messages::complaint(validation, &mut evaluation) {
                Ok(None) => {}
                Ok(Some(message)) => self.report_read(message, action, validation),
                // `authorizer` has no value here, so an expression that evaluates it fails.
                Err(_) if !is_runnable(validation.test.inputs()) => {
                    self.leave_unchecked(NO_AUTHORIZER)
                }
                Err(message) if reports_errors => self.report(message, action),
                Err(_) => {}
            }
        }
        // An audit annotation that fails to evaluate denies the request, whatever the binding's
        // actions are.
        for annotation in expressions
            .annotations
            .iter()
            .filter(|it| is_runnable(it.inputs()))
        {
            if let (Err(cause), true) = (evaluation.text(annotation), reports_errors) {
                self.report(messages::of_error(annotation, &cause), Action::Enforce);
            }
        }
    }

    /// Reports a validation that is false. The violation gets a digest of the values that the
    /// validation read, for use in a baseline.
    fn report_read(&mut self, message: String, action: Action, validation: &Validation) {
        let earlier = self.result.violations.len();
        self.report(message, action);
        if let Some(violation) = self.result.violations.get_mut(earlier) {
            let (read, object) = ([&validation.observed], self.case.object.value());
            let digest = observed::of_input(&read, Input::Object, object, ListOrder::Ignored);
            violation.input_digest = Some(digest.first_half());
        }
    }

    fn report(&mut self, message: String, action: Action) {
        let message = printable_up_to(message, LONGEST_MESSAGE);
        let action_source = ActionSource::Kubernetes(action);
        let mut earlier = self.result.violations.iter();
        if earlier.any(|it| it.message == message && it.action_source == action_source) {
            return;
        }
        let fix = "change it to meet that ValidatingAdmissionPolicy, which no Exception overrides";
        let mut violation = Violation::new(&self.policy.rule, Path::default(), "", fix);
        violation.message = message;
        violation.action_source = action_source;
        self.result.violations.push(violation);
    }

    fn leave_unchecked(&mut self, cause: &str) {
        if self.result.unchecked.is_some() {
            return;
        }
        let rule = &self.policy.rule;
        self.result.unchecked = Some(format!("{rule} cannot be run here"));
        self.result.violations.push(unchecked(self.policy, cause));
    }
}

/// The notice for a policy that Plimsoll cannot run.
pub(super) fn unchecked(policy: &AdmissionPolicy, cause: &str) -> Violation {
    let message = format!("not judged: {cause}");
    let fix = "try it with kubectl apply --dry-run=server";
    let mut notice = Violation::new(&policy.rule, Path::default(), message, fix);
    notice.with_action_source(ActionSource::Notice);
    notice
}
