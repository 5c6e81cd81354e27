//! Quantities. The API server keeps a quantity as it was written if that fits in 64 bits, and some
//! results depend on the written form: `1000m` is not an integer, but `1.5k` is.

use std::cmp::Ordering;

use super::function::{Answer, Arguments, Function, boolean, function, int, method};
use crate::expression::failure::Failure;
use crate::expression::value::{Value, opaque};
use crate::model::quantity::{Quantity, Unit};

const ONE: &[&str] = &["quantity"];
const TWO: &[&str] = &["quantity", "quantity"];

/// `quantity()`, `isQuantity()`, `sign()` and the methods of a quantity.
pub const FUNCTIONS: &[Function] = &[
    function("quantity", &["string"], "quantity", quantity),
    function("isQuantity", &["string"], "bool", |it| {
        boolean(Amount::parse(it.text(0)?).is_some())
    }),
    function("sign", ONE, "int", |it| {
        int(it.get::<Amount>(0)?.digits.signum())
    }),
    method("isInteger", ONE, "bool", |it| {
        boolean(it.get::<Amount>(0)?.integer().is_some())
    }),
    method("asInteger", ONE, "int", |it| {
        let integer = it.get::<Amount>(0)?.integer();
        int(integer.ok_or("the quantity is no integer")?)
    }),
    method("asApproximateFloat", ONE, "double", |it| {
        Ok(Value::Double(it.get::<Amount>(0)?.approximate()))
    }),
    method("compareTo", TWO, "int", |it| int(compare(it)? as i8)),
    method("isGreaterThan", TWO, "bool", |it| {
        boolean(compare(it)?.is_gt())
    }),
    method("isLessThan", TWO, "bool", |it| {
        boolean(compare(it)?.is_lt())
    }),
    method("add", &["quantity", "quantity|int"], "quantity", |it| {
        add(it, 1)
    }),
    method("sub", &["quantity", "quantity|int"], "quantity", |it| {
        add(it, -1)
    }),
];

/// `digits` times ten to the power of `scale`.
#[derive(Clone, Copy, Debug)]
struct Amount {
    digits: i128,
    scale: i32,
    is_as_written: bool,
}

opaque!(Amount, "kubernetes.Quantity");

/// The text of a quantity. `None` for any other value.
pub fn spell_quantity(value: &Value) -> Option<String> {
    let amount = value.as_opaque::<Amount>()?;
    let text = match amount.digits_at(-9)? {
        nanos if nanos % (1_000_000_000 << 20) == 0 => {
            format!("{}Ki", (nanos / 1_000_000_000) >> 10)
        }
        nanos => format!("{nanos}n"),
    };
    Some(text.parse::<Quantity>().ok()?.canonical())
}

impl Amount {
    fn parse(written: &str) -> Option<Self> {
        let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
        let suffix = unsigned.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
        let number = &unsigned[..unsigned.len() - suffix.len()];
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if written.is_empty() || fraction.contains('.') {
            return None;
        }
        let whole = match whole.trim_start_matches('0') {
            "" => "0",
            significant => significant,
        };
        let amount = Self::as_written(whole, fraction, Unit::parse(suffix)?).or_else(|| {
            let rounded: Quantity = format!("{whole}.{fraction}{suffix}").parse().ok()?;
            Some(Self {
                digits: rounded.nanos(),
                scale: -9,
                is_as_written: false,
            })
        })?;
        Some(amount.times(if written.starts_with('-') { -1 } else { 1 }))
    }

    fn as_written(whole: &str, fraction: &str, unit: Unit) -> Option<Self> {
        let (factor, scale, most_digits) = match unit {
            Unit::Decimal(exponent) | Unit::Exponent(exponent) => (1, exponent, 18),
            Unit::Binary(_) if !fraction.is_empty() => return None,
            Unit::Binary(power) => (
                1024_i128.pow(power),
                0,
                14_usize.checked_sub(3 * power as usize)?,
            ),
        };
        let scale = scale.checked_sub(fraction.len().try_into().ok()?)?;
        if whole.len() + fraction.len() > most_digits || scale < -9 {
            return None;
        }
        Some(Self {
            digits: factor * format!("{whole}{fraction}").parse::<i128>().ok()?,
            scale,
            is_as_written: true,
        })
    }

    fn times(self, sign: i128) -> Self {
        Self {
            digits: self.digits.saturating_mul(sign),
            ..self
        }
    }

    /// The amount's digits at `scale`. `None` if that is above its own scale, or on overflow.
    fn digits_at(self, scale: i32) -> Option<i128> {
        let shift = self.scale.checked_sub(scale)?.try_into().ok()?;
        match self.digits {
            0 => Some(0),
            digits => digits.checked_mul(10_i128.checked_pow(shift)?),
        }
    }

    fn integer(self) -> Option<i64> {
        let digits = self.digits_at(0).filter(|_| self.is_as_written);
        digits?.try_into().ok()
    }

    fn approximate(self) -> f64 {
        let power: f64 = format!("1e{}", self.scale).parse().unwrap_or(f64::NAN);
        self.digits as f64 * power
    }

    fn plus(self, other: Self) -> Option<Self> {
        let are_as_written = self.is_as_written && other.is_as_written;
        let scale = match (self.digits, other.digits) {
            (_, 0) if are_as_written => return Some(self),
            (0, _) if are_as_written => return Some(other),
            _ => self.scale.min(other.scale),
        };
        let digits = self
            .digits_at(scale)?
            .checked_add(other.digits_at(scale)?)?;
        Some(Self {
            digits,
            scale,
            is_as_written: are_as_written && i64::try_from(digits).is_ok(),
        })
    }

    fn compare(self, other: Self) -> Ordering {
        let scale = self.scale.min(other.scale);
        // An amount that overflows at the common scale is the larger in magnitude.
        match (self.digits_at(scale), other.digits_at(scale)) {
            (Some(own), Some(others)) => own.cmp(&others),
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.compare(*other).is_eq()
    }
}

fn quantity<'v>(arguments: &Arguments) -> Answer<'v> {
    let written = arguments.text(0)?;
    let parsed = Amount::parse(written).ok_or_else(|| Failure::is_not(written, "a quantity"));
    Ok(Value::opaque(parsed?))
}

fn compare(arguments: &Arguments) -> Result<Ordering, Failure> {
    Ok(arguments.get::<Amount>(0)?.compare(*arguments.get(1)?))
}

fn add<'v>(arguments: &Arguments, sign: i128) -> Answer<'v> {
    let added = match arguments.int(1) {
        Ok(number) => Amount {
            digits: number.into(),
            scale: 0,
            is_as_written: true,
        },
        Err(_) => *arguments.get(1)?,
    };
    let sum = arguments.get::<Amount>(0)?.plus(added.times(sign));
    Ok(Value::opaque(sum.ok_or("the quantity overflows")?))
}
