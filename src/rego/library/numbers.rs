//! Arithmetic. An operand of the wrong type makes the result undefined, where the machine's own
//! instructions would give up the whole rule. Short decimal fractions are computed exactly, since
//! OPA has more digits than a float, and there `1.1 * 1000` is 1100.

use regorus::Value;

use super::collections::difference;
use super::function::{Function, array_of, fail, integer, items, text};

pub const FUNCTIONS: &[Function] = &[
    ("div", 2, divide),
    ("minus", 2, |it| {
        difference(it).or_else(|| compute(&it[0], '-', &it[1]))
    }),
    ("mul", 2, |it| compute(&it[0], '*', &it[1])),
    ("numbers.range", 2, range),
    ("plus", 2, |it| compute(&it[0], '+', &it[1])),
    ("product", 1, |it| {
        items(&it[0])?.try_fold(1.into(), |all, it| compute(&all, '*', it))
    }),
    ("rem", 2, remainder),
    ("sum", 1, |it| {
        items(&it[0])?.try_fold(0.into(), |all, it| compute(&all, '+', it))
    }),
    ("to_number", 1, to_number),
    ("units.parse", 1, units),
    ("units.parse_bytes", 1, bytes),
];

/// A number as `digits` times ten to the power of `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// `None` for a number with too many digits, such as a rounded third.
    fn of(value: &Value) -> Option<Self> {
        let number = value.as_number().ok()?;
        if let Some(digits) = number.as_i128() {
            return Some(Self {
                digits,
                exponent: 0,
            });
        }
        let written = format!("{:e}", number.as_f64()?);
        let (mantissa, exponent) = written.split_once('e')?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        (fraction.len() < f64::DIGITS as usize).then_some(Self {
            digits: format!("{whole}{fraction}").parse().ok()?,
            exponent: exponent.parse::<i32>().ok()? - fraction.len() as i32,
        })
    }

    /// The digits of both numbers for one exponent, and that exponent.
    fn aligned(self, other: Self) -> Option<(i128, i128, i32)> {
        let exponent = self.exponent.min(other.exponent);
        let digits = |it: Self| {
            it.digits
                .checked_mul(10_i128.checked_pow(it.exponent.abs_diff(exponent))?)
        };
        Some((digits(self)?, digits(other)?, exponent))
    }

    fn compute(self, operator: char, other: Self) -> Option<Value> {
        let (digits, exponent) = match operator {
            '*' => (
                self.digits.checked_mul(other.digits)?,
                self.exponent + other.exponent,
            ),
            _ => {
                let (left, right, exponent) = self.aligned(other)?;
                (
                    left.checked_add(if operator == '-' {
                        right.checked_neg()?
                    } else {
                        right
                    })?,
                    exponent,
                )
            }
        };
        match exponent {
            0 => Some(digits.into()),
            _ => parse(&format!("{digits}e{exponent}")),
        }
    }
}

fn compute(left: &Value, operator: char, right: &Value) -> Option<Value> {
    let (first, second) = (left.as_number().ok()?, right.as_number().ok()?);
    let exact = Decimal::of(left).zip(Decimal::of(right));
    exact
        .and_then(|(left, right)| left.compute(operator, right))
        .or_else(|| {
            let result = match operator {
                '+' => first.add(second),
                '-' => first.sub(second),
                _ => first.mul(second),
            };
            Some(result.unwrap_or_else(|_| too_large()).into())
        })
}

fn too_large() -> ! {
    fail("a number is too large")
}

fn divide(operands: &[Value]) -> Option<Value> {
    let exact = Decimal::of(&operands[0]).zip(Decimal::of(&operands[1]));
    let whole = exact.and_then(|(left, right)| left.aligned(right));
    let whole = whole.map(|(left, right, _)| [left, right].map(Value::from));
    let operands = whole.as_ref().map_or(operands, |it| it);
    let (left, right) = (operands[0].as_number().ok()?, operands[1].as_number().ok()?);
    (operands[1] != 0.into()).then(|| {
        left.clone()
            .divide(right)
            .unwrap_or_else(|_| too_large())
            .into()
    })
}

fn remainder(operands: &[Value]) -> Option<Value> {
    let (left, right) = (operands[0].as_number().ok()?, operands[1].as_number().ok()?);
    Some(left.clone().modulo(right).ok()?.into())
}

/// In regorus, a range for which there is no memory is undefined, and so hides a violation.
fn range(arguments: &[Value]) -> Option<Value> {
    let is_whole = |it: &Value| it.as_number().is_ok_and(|number| number.is_integer());
    let bound = |it: &Value| is_whole(it).then(|| integer(it).unwrap_or_else(|| too_large()));
    let (first, last) = (bound(&arguments[0])?, bound(&arguments[1])?);
    Some(if first <= last {
        array_of(first..=last)
    } else {
        array_of((last..=first).rev())
    })
}

/// Reads a decimal number as Go does, which allows `+1`, `01`, `1.` and `.5`.
fn parse(written: &str) -> Option<Value> {
    if let Ok(whole) = written.parse::<i128>() {
        return Some(whole.into());
    }
    let float = written.parse::<f64>().ok().filter(|it| it.is_finite())?;
    let is_whole = float.fract() == 0.0 && float.abs() < 1e38;
    // The shortest digits of a float are those that were written, if they were few enough.
    Some(if is_whole {
        float.to_string().parse::<i128>().ok()?.into()
    } else {
        float.into()
    })
}

fn to_number(arguments: &[Value]) -> Option<Value> {
    match &arguments[0] {
        Value::Null => Some(0.into()),
        Value::Bool(truth) => Some(i32::from(*truth).into()),
        number @ Value::Number(_) => Some(number.clone()),
        other => parse(&without_separators(text(other)?)?),
    }
}

/// Go allows an underscore between two digits.
fn without_separators(written: &str) -> Option<String> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let is_between_digits = |(at, _): (usize, &str)| {
        written[..at].ends_with(is_digit) && written[at + 1..].starts_with(is_digit)
    };
    (written.match_indices('_').all(is_between_digits)).then(|| written.replace('_', ""))
}

/// Splits a quantity such as `1.5Gi` or `2e3k` into its number and its unit.
fn split_unit(written: &Value) -> Option<(Value, String)> {
    let written = text(written)?.replace('"', "");
    let number = written.trim_end_matches(char::is_alphabetic);
    if number.parse().is_ok_and(f64::is_infinite) {
        too_large();
    }
    Some((parse(number)?, written[number.len()..].to_owned()))
}

/// What a unit in lower case stands for.
fn factor(unit: &str) -> Option<Value> {
    let (prefix, base) = unit
        .strip_suffix('i')
        .map_or((unit, 1000_i64), |it| (it, 1024));
    let power = ["", "k", "m", "g", "t", "p", "e"]
        .iter()
        .position(|it| *it == prefix)?;
    (unit != "i").then(|| base.pow(power as u32).into())
}

fn units(arguments: &[Value]) -> Option<Value> {
    let (number, unit) = split_unit(&arguments[0])?;
    let factor = if unit == "m" {
        0.001.into()
    } else {
        factor(&unit.to_lowercase())?
    };
    let exact = compute(&number, '*', &factor)?;
    match exact.as_number().ok()? {
        whole if whole.is_integer() => Some(exact),
        fraction => parse(&format!("{:.10}", fraction.as_f64()?)),
    }
}

fn bytes(arguments: &[Value]) -> Option<Value> {
    let (number, unit) = split_unit(&arguments[0])?;
    let unit = unit.to_lowercase();
    let unit = unit
        .strip_suffix('b')
        .filter(|it| !it.is_empty())
        .unwrap_or(&unit);
    let exact = compute(&number, '*', &factor(unit)?)?;
    let exact = exact.as_number().ok()?;
    Some(
        if exact.is_positive() {
            exact.floor()
        } else {
            exact.ceil()
        }
        .into(),
    )
}
