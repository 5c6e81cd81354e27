//! The kinds of word that plugins take.

use super::addresses::{check_upstream, split_port};
use super::duration::duration_seconds;
use super::fault::Fault;
use super::lexer::Token;
use super::names;

/// What one argument must look like.
#[derive(Clone, Copy)]
pub(super) enum Value {
    Any,
    /// From the first number to the second, both included.
    Integer(i64, i64),
    /// At least this many seconds.
    Duration(f64),
    /// Like `Integer`, followed by `%`.
    Percentage(i64, i64),
    OneOf(&'static [&'static str]),
    /// Like `OneOf`, where newer releases add choices.
    Growing(&'static [&'static str]),
    /// An address whose port can be opened.
    Address,
    /// Like `Address`, with anything for a port.
    HostAndPort,
    /// Where `forward` sends queries.
    Upstream,
}

impl Value {
    /// `owner` is the plugin or option that the fault names. A placeholder always passes.
    pub fn check(self, token: &Token, owner: &str) -> Result<(), Fault> {
        if token.is_placeholder() {
            return Ok(());
        }
        let text = &*token.text;
        let fault = |fix: &str| Fault::at(token, format!("{owner} cannot take {text:?}"), fix);
        match self {
            Value::Any => Ok(()),
            Value::Upstream => check_upstream(token),

            Value::Integer(min, max) if is_integer_within(text, min, max) => Ok(()),
            Value::Integer(min, i64::MAX) => {
                Err(fault(&format!("write a whole number of at least {min}")))
            }
            Value::Integer(min, max) => {
                Err(fault(&format!("write a whole number from {min} to {max}")))
            }

            Value::Percentage(min, max) if is_percentage_within(text, min, max) => Ok(()),
            Value::Percentage(min, max) => Err(fault(&format!("write {min}% to {max}%"))),

            Value::Duration(least) if lasts_at_least(text, least) => Ok(()),
            Value::Duration(least) if least > 0.0 => Err(fault(&format!(
                "write a duration with its unit, such as 5s, of at least {least}s"
            ))),
            Value::Duration(_) => Err(fault("write a duration with its unit, such as 5s")),

            Value::Address if can_listen_on(text) => Ok(()),
            Value::HostAndPort if split_port(text).is_some() => Ok(()),
            Value::Address | Value::HostAndPort => Err(fault(
                "write an address with a colon and a port, such as :8080",
            )),

            Value::OneOf(choices) | Value::Growing(choices) if choices.contains(&text) => Ok(()),
            Value::Growing(choices) if could_be_new(text, choices) => {
                Err(fault(&use_one_of(choices)).doubtful())
            }
            Value::OneOf(choices) | Value::Growing(choices) => Err(fault(&use_one_of(choices))),
        }
    }
}

fn is_integer_within(text: &str, min: i64, max: i64) -> bool {
    text.parse()
        .is_ok_and(|number: i64| (min..=max).contains(&number))
}

fn is_percentage_within(text: &str, min: i64, max: i64) -> bool {
    text.strip_suffix('%')
        .is_some_and(|number| is_integer_within(number, min, max))
}

fn lasts_at_least(text: &str, least: f64) -> bool {
    duration_seconds(text).is_some_and(|seconds| seconds >= least)
}

/// An empty port lets the kernel pick one.
fn can_listen_on(address: &str) -> bool {
    split_port(address).is_some_and(|(_, port)| port.is_empty() || port.parse::<u16>().is_ok())
}

fn could_be_new(word: &str, choices: &[&str]) -> bool {
    names::is_name(word) && names::near_miss(word, choices.iter().copied()).is_none()
}

fn use_one_of(choices: &[&str]) -> String {
    format!("use one of: {}", choices.join(", "))
}
