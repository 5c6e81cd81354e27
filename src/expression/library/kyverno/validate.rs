//! Runs the `deny`, `pattern`, `anyPattern` or `foreach` of a Kyverno rule.

use super::context::{Context, Depth};
use super::pattern::{self, Outcome};
use super::values::{
    as_json_text, at, attempt, entries, field, given, is_null, items, map_of, with_doubles,
};
use crate::expression::budget::for_items;
use crate::expression::failure::Failure;
use crate::expression::library::function::{Answer, Arguments, boolean};
use crate::expression::value::Value;
use crate::model::words::one_line;

/// Why a rule does not allow an object.
struct Refusal<'a, 'v> {
    /// The variables where it failed, for its message.
    context: Context<'a, 'v>,
    /// The messages of the conditions that hold.
    messages: Vec<Value<'v>>,
    /// Whether Kyverno calls this an error, and not a failure.
    is_error: bool,
}

type Verdict<'a, 'v> = Result<Option<Refusal<'a, 'v>>, Failure>;

/// `kyverno.allows(body, inputs)`. As in Kyverno, an update is allowed if the old object fails too.
pub fn allows<'v>(call: &Arguments<'_, 'v>) -> Answer<'v> {
    let (body, context) = (call.any(0), Context::of(call)?);
    let Some(refusal) = run(body, context.clone(), None, 0)? else {
        return boolean(true);
    };
    let is_off = |holder, name| matches!(field(holder, name), Some(Value::Bool(false)));
    if !context.is("UPDATE")
        || is_off(body, "allowExistingViolations")
        || is_off(call.any(1), "isOldMatched")
    {
        return boolean(false);
    }
    let earlier = attempt(run(body, context.before_update(), None, 0))?.flatten();
    boolean(!refusal.is_error && earlier.is_some_and(|it| !it.is_error))
}

/// `kyverno.message(body, inputs)`.
pub fn message<'v>(call: &Arguments<'_, 'v>) -> Answer<'v> {
    let Some(mut refusal) = run(call.any(0), Context::of(call)?, None, 0)? else {
        return Ok(Value::text(""));
    };
    let mut parts = Vec::new();
    for written in given(call.any(0), "message")
        .into_iter()
        .chain(refusal.messages)
    {
        // A template has no name, so the message may have to quote the workload's.
        let filled = attempt(refusal.context.fill(&written, Depth::Once))?;
        let mut of_workload = refusal.context.clone();
        of_workload.template = &[];
        let filled = filled.map_or_else(|| of_workload.fill(&written, Depth::Once), Ok)?;
        parts.push(one_line(&as_json_text(&filled, call)?));
    }
    Ok(Value::text(parts.join("; ")))
}

/// `element` is what patterns are matched against, if that is not the object.
fn run<'a, 'v>(
    body: &Value<'v>,
    mut context: Context<'a, 'v>,
    element: Option<&Value<'v>>,
    nesting: usize,
) -> Verdict<'a, 'v> {
    if !context.enter(body)? {
        return Ok(None);
    }
    if let Some(deny) = given(body, "deny") {
        let (holds, messages) = context.holds(&at(&deny, &["conditions"]))?;
        return Ok(holds.then_some(Refusal {
            context,
            messages,
            is_error: false,
        }));
    }
    let patterns = match (given(body, "pattern"), given(body, "anyPattern")) {
        (Some(one), _) => vec![context.fill(&one, Depth::Repeated)?],
        (None, Some(several)) => {
            // Its numbers are doubles, so they also match strings such as `1.0`.
            let filled = context.fill(&several, Depth::Repeated)?;
            context
                .call
                .charge(for_items(filled.size().units as usize))?;
            items(&with_doubles(&filled)).to_vec()
        }
        (None, None) => return for_each(&at(body, &["foreach"]), &mut context, element, nesting),
    };
    let element = element.filter(|it| entries(it).next().is_some());
    if element.is_none() && context.is("DELETE") {
        return Ok(None);
    }
    let (subject, mut failure) = (element.cloned().unwrap_or(context.request("object")), None);
    for mut pattern in patterns {
        if nesting == 0 {
            pattern = context
                .template
                .iter()
                .rfold(pattern, |it, key| map_of([(*key, it)]));
        }
        match pattern::matches(&subject, &pattern, context.call)? {
            Outcome::Passed => return Ok(None),
            outcome if outcome.is_skip() => {}
            outcome => {
                failure = Some(outcome == Outcome::Incomplete && given(body, "pattern").is_some())
            }
        }
    }
    Ok(failure.map(|is_error| Refusal {
        context,
        messages: Vec::new(),
        is_error,
    }))
}

/// Kyverno skips a list that cannot be computed, and an error in any element but the last.
fn for_each<'a, 'v>(
    loops: &Value<'v>,
    context: &mut Context<'a, 'v>,
    outer: Option<&Value<'v>>,
    nesting: usize,
) -> Verdict<'a, 'v> {
    for foreach in items(loops) {
        let elements = attempt(context.elements(foreach))?.unwrap_or_default();
        for (index, element) in elements.iter().enumerate().filter(|it| !is_null(it.1)) {
            let is_map = matches!(element, Value::Map(_));
            let subject = match field(foreach, "elementScope") {
                Some(Value::Bool(true)) if !is_map => {
                    return Err("with elementScope, each element must be a map".into());
                }
                Some(Value::Bool(false)) => outer,
                _ => Some(element).filter(|_| is_map).or(outer),
            };
            let verdict = run(
                foreach,
                context.for_element(element, index, nesting)?,
                subject,
                nesting + 1,
            );
            let refusal = match index + 1 == elements.len() {
                true => verdict?,
                false => attempt(verdict)?.flatten().filter(|it| !it.is_error),
            };
            if refusal.is_some() {
                return Ok(refusal);
            }
        }
    }
    Ok(None)
}
