//! Evaluates match conditions and validations, in the same order and with the same messages as the
//! API server.

use crate::expression::{Evaluation, Program};
use crate::model::words::{clip, one_line};
use crate::policy::custom::Validation;

/// The API server ignores the result of a `messageExpression` that has more bytes than this.
const LONGEST_MESSAGE: usize = 5 << 10;
const BEFORE_CAUSE: &str = "' resulted in error: ";

/// Whether all match conditions are true, so that the request is to be validated. A false condition
/// takes precedence over a condition that fails to evaluate.
pub fn conditions_hold<'v>(
    conditions: &'v [Program],
    evaluation: &mut Evaluation<'v>,
) -> Result<bool, String> {
    let mut failure = None;
    for condition in conditions {
        match evaluation.truth(condition) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(cause) => failure = failure.or(Some(of_error(condition, &cause))),
        }
    }
    failure.map_or(Ok(true), Err)
}

/// The message of a validation that is false. `None` if the validation is true, and `Err` if it
/// fails to evaluate.
pub fn complaint<'v>(
    validation: &'v Validation,
    evaluation: &mut Evaluation<'v>,
) -> Result<Option<String>, String> {
    let Validation {
        test,
        message,
        message_program,
        ..
    } = validation;
    if evaluation
        .truth(test)
        .map_err(|cause| of_error(test, &cause))?
    {
        return Ok(None);
    }
    let computed = message_program
        .as_ref()
        .and_then(|it| evaluation.text(it).ok()?);
    let is_fit =
        |text: &&str| !text.is_empty() && text.len() <= LONGEST_MESSAGE && !text.contains('\n');
    let chosen = computed.as_deref().map(str::trim).filter(is_fit);
    Ok(Some(match chosen.or(message.as_deref()) {
        Some(message) if message.contains('\n') => one_line(message),
        Some(message) => message.trim().to_owned(),
        None => format!("failed expression: {}", one_line(test.source())),
    }))
}

/// The message for an expression that failed to evaluate, worded as by the API server.
pub fn of_error(program: &Program, cause: &str) -> String {
    let source = clip(&one_line(program.source()), 300);
    format!("expression '{source}{BEFORE_CAUSE}{cause}")
}

/// The message of an error, without its cause if that quotes something, since that may be a value
/// of a Secret. A missing key is still named if the expression itself spells it.
pub fn without_values(message: &str) -> String {
    let start = message
        .find(BEFORE_CAUSE)
        .map_or(0, |at| at + BEFORE_CAUSE.len());
    let (expression, cause) = message.split_at(start);
    let is_safe = match cause.split_once("no such key: ") {
        Some((_, key)) => expression.contains(key),
        None => !cause.contains('"'),
    };
    match is_safe {
        true => message.to_owned(),
        false => format!("{expression}the cause is not shown, since it may quote a Secret"),
    }
}
