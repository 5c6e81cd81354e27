//! Arithmetic on numbers, quantities and durations.

use crate::expression::failure::Failure;
use crate::expression::library::comparison::as_double;
use crate::expression::library::function::Answer;
use crate::expression::library::kyverno::values::number;
use crate::expression::value::Value;
use crate::model::go::duration_nanoseconds;
use crate::model::quantity::Quantity;

const BILLION: i128 = 1_000_000_000;

enum Operand {
    Number(f64),
    Quantity(Quantity),
    /// In nanoseconds.
    Duration(i64),
}

/// Applies `add`, `subtract`, `multiply`, `divide` or `modulo`.
pub fn apply<'v>(operation: &str, left: &Value, right: &Value) -> Answer<'v> {
    let result = match (operand(left)?, operand(right)?) {
        (Operand::Number(left), Operand::Number(right)) => {
            of_numbers(operation, left, right).map(number)
        }
        (Operand::Quantity(left), Operand::Quantity(right)) => {
            let spelt = |it| left.with_nanos(it).canonical();
            let is_whole = left.is_whole() && right.is_whole();
            of_alike(operation, left.nanos(), right.nanos(), spelt)
                .filter(|_| operation != "modulo" || is_whole)
        }
        (Operand::Duration(left), Operand::Duration(right)) => {
            of_alike(operation, left.into(), right.into(), duration)
        }
        (amount, Operand::Number(factor)) => scaled(operation, amount, factor),
        (Operand::Number(factor), amount) if operation == "multiply" => {
            scaled(operation, amount, factor)
        }
        _ => None,
    };
    result.ok_or(Failure::Mismatch)
}

fn operand(value: &Value) -> Result<Operand, Failure> {
    let text = value.as_text().unwrap_or_default();
    let quantity = || text.parse().ok().map(Operand::Quantity);
    let duration = || duration_nanoseconds(text).map(Operand::Duration);
    as_double(value)
        .map(Operand::Number)
        .or_else(quantity)
        .or_else(duration)
        .ok_or(Failure::Mismatch)
}

fn of_numbers(operation: &str, left: f64, right: f64) -> Option<f64> {
    match operation {
        "add" => Some(left + right),
        "subtract" => Some(left - right),
        "multiply" => Some(left * right),
        _ if right == 0.0 => None,
        "divide" => Some(left / right),
        _ => (left.fract() == 0.0 && right.fract() == 0.0).then_some(left % right),
    }
}

fn of_alike<'v>(
    operation: &str,
    left: i128,
    right: i128,
    spelt: impl Fn(i128) -> String,
) -> Option<Value<'v>> {
    let result = match operation {
        "add" => left.checked_add(right),
        "subtract" => left.checked_sub(right),
        "modulo" => left.checked_rem(right),
        "divide" if right != 0 => return Some(number(left as f64 / right as f64)),
        _ => None,
    };
    Some(Value::text(spelt(result?)))
}

fn scaled<'v>(operation: &str, amount: Operand, factor: f64) -> Option<Value<'v>> {
    let spelt = match (operation, amount) {
        ("multiply" | "divide", Operand::Duration(length)) => {
            duration((of_numbers(operation, length as f64 / 1e9, factor)? * 1e9) as i128)
        }
        ("multiply" | "divide", Operand::Quantity(amount)) => {
            let written: Quantity = factor.to_string().parse().ok()?;
            let (own, factor) = (amount.nanos(), written.nanos());
            let nanos = match operation {
                "multiply" => own.checked_mul(factor)? / BILLION,
                // A quotient keeps only as many decimal places as its operands have.
                _ => {
                    let unit = last_place(&amount).min(last_place(&written));
                    own.checked_mul(BILLION)?.checked_div(factor)? / unit * unit
                }
            };
            amount.with_nanos(nanos).canonical()
        }
        _ => return None,
    };
    Some(Value::text(spelt))
}

/// The billionths in the last digit of a quantity, as it is written. A binary suffix counts bytes.
fn last_place(written: &Quantity) -> i128 {
    let text = written.as_str();
    let (digits, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let last = String::from_iter(
        digits
            .chars()
            .filter(|it| !"+-".contains(*it))
            .map(|it| if it == '.' { it } else { '0' }),
    );
    let unit =
        format!("{}1{suffix}", last.strip_suffix('0').unwrap_or_default()).parse::<Quantity>();
    unit.ok()
        .filter(|_| !suffix.ends_with('i'))
        .map_or(BILLION, |it| it.nanos().max(1))
}

/// A duration as Go writes it, such as `1h0m30s` or `1.5ms`.
fn duration(nanoseconds: i128) -> String {
    let (sign, length) = (
        if nanoseconds < 0 { "-" } else { "" },
        nanoseconds.unsigned_abs(),
    );
    let decimal = |amount: u128, digits: usize| {
        let unit = 10u128.pow(digits as u32);
        let written = format!("{}.{:0digits$}", amount / unit, amount % unit);
        written
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned()
    };
    let (minutes, seconds) = (length / 60_000_000_000, decimal(length % 60_000_000_000, 9));
    match (length, minutes) {
        (1..1_000, _) => format!("{sign}{length}ns"),
        (1_000..1_000_000, _) => format!("{sign}{}µs", decimal(length, 3)),
        (1_000_000..1_000_000_000, _) => format!("{sign}{}ms", decimal(length, 6)),
        (_, 0) => format!("{sign}{seconds}s"),
        (_, 1..60) => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
