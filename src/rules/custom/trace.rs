//! The value of each expression of a Rule or an admission policy, for `--explain` and `test`.

use super::case::Case;
use super::container::Container;
use super::messages;
use crate::expression::{Evaluation, Input, Program};
use crate::model::findings::RuleRef;
use crate::model::words::{clip, one_line, printable};
use crate::policy::custom::{Constraints, Programs};
use crate::rules::input::{CheckInput, Trace};

/// Starts the trace of a rule on one subject. It is complete already if a selector does not match.
pub fn start(rule: &RuleRef, constraints: &Constraints, case: &Case, input: &CheckInput) -> Trace {
    let is_derived = case.kind != input.request.object.kind() && !input.request.is_connection();
    let subject =
        is_derived.then(|| format!("it is checked as the {} that it leads to", case.kind));
    let selector = case.unmatched_selector(constraints);
    let unmatched = selector.map(|field| match field {
        "namespaceSelector" => {
            let labels = case
                .namespace_labels
                .iter()
                .map(|(key, it)| format!("{key}={it}"));
            let labels = Vec::from_iter(labels).join(", ");
            printable(format!(
                "the {field} does not match the namespace's labels: {labels}"
            ))
        }
        _ => format!("the {field} does not match the object's labels"),
    });
    Trace {
        rule: rule.clone(),
        is_matched: selector.is_none(),
        lines: subject.into_iter().chain(unmatched).collect(),
    }
}

/// Adds the value of each condition, and if they hold, of each variable and validation. Returns
/// whether they hold.
pub fn add_values<'v>(
    trace: &mut Trace,
    programs: &'v Programs,
    evaluation: &mut Evaluation<'v>,
    containers_of: Option<&'v Case<'v>>,
) -> bool {
    if !add_conditions(trace, programs, evaluation, "validation") {
        return false;
    }
    let Some(case) = containers_of else {
        trace.lines.extend(values(programs, evaluation));
        return true;
    };
    if case.object.containers.is_empty() {
        trace.is_matched = false;
        trace
            .lines
            .push("it has no containers, so no validation runs".to_owned());
    }
    for container in &case.object.containers {
        evaluation.set(Input::Container, &container.data);
        trace.lines.push(format!("{}:", container.title()));
        let lines = values(programs, evaluation).into_iter();
        trace.lines.extend(lines.map(|line| format!("  {line}")));
    }
    true
}

/// Adds the value of each condition, and returns whether they hold. `noun` says what they guard.
pub fn add_conditions<'v>(
    trace: &mut Trace,
    programs: &'v Programs,
    evaluation: &mut Evaluation<'v>,
    noun: &str,
) -> bool {
    for (index, condition) in programs.conditions.iter().enumerate() {
        let name = format!("matchConditions[{index}]");
        trace.lines.extend(value(&name, condition, evaluation));
    }
    let holds = messages::conditions_hold(&programs.conditions, evaluation);
    if holds != Ok(true) {
        trace.is_matched = holds.is_err();
        let result = if holds.is_err() { "fails" } else { "is false" };
        trace
            .lines
            .push(format!("a match condition {result}, so no {noun} runs"));
    }
    holds == Ok(true)
}

/// Adds the value of each variable and of one mutation, for the object or for one container.
pub fn add_mutation<'v>(
    trace: &mut Trace,
    programs: &'v Programs,
    position: usize,
    container: Option<&Container>,
    evaluation: &mut Evaluation<'v>,
) {
    let mut lines = variables(programs, evaluation);
    let program = &programs.mutations[position].program;
    lines.extend(value(
        &format!("mutations[{position}]"),
        program,
        evaluation,
    ));
    let indentation = if container.is_some() { "  " } else { "" };
    trace
        .lines
        .extend(container.map(|it| format!("{}:", it.title())));
    trace
        .lines
        .extend(lines.iter().map(|line| format!("{indentation}{line}")));
}

fn variables<'v>(programs: &'v Programs, evaluation: &mut Evaluation<'v>) -> Vec<String> {
    let mut lines = Vec::new();
    for variable in &programs.variables {
        let name = format!("variables.{}", variable.name);
        lines.extend(value(&name, &variable.program, evaluation));
    }
    lines
}

fn values<'v>(programs: &'v Programs, evaluation: &mut Evaluation<'v>) -> Vec<String> {
    let mut lines = variables(programs, evaluation);
    for (index, validation) in programs.validations.iter().enumerate() {
        let name = format!("validations[{index}]");
        lines.extend(value(&name, &validation.test, evaluation));
        if let Some(message) = &validation.message_program {
            lines.extend(value(
                &format!("{name}.messageExpression"),
                message,
                evaluation,
            ));
        }
    }
    lines
}

/// A line with the value of an expression, and a line with its source.
fn value<'v>(name: &str, program: &'v Program, evaluation: &mut Evaluation<'v>) -> [String; 2] {
    let result = match evaluation.shown(program) {
        Ok(value) => format!("{name} is {value}"),
        Err(cause) => format!("{name} fails: {cause}"),
    };
    [
        result,
        format!("  {}", clip(&one_line(program.source()), 200)),
    ]
    .map(printable)
}
