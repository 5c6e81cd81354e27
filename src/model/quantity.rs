//! Kubernetes quantities, compared exactly across units.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

const NANOS: i128 = 1_000_000_000;
/// The API server caps quantities at the largest 64-bit integer.
const LARGEST: i128 = i64::MAX as i128 * NANOS;

#[derive(Clone, Debug)]
pub struct Quantity {
    /// Rounded away from zero, as the API server rounds.
    nanos: i128,
    written: Box<str>,
}

impl Quantity {
    pub fn is_positive(&self) -> bool {
        self.nanos > 0
    }

    pub fn is_whole(&self) -> bool {
        self.nanos % NANOS == 0
    }

    pub fn millis(&self) -> i128 {
        self.nanos / 1_000_000
    }

    pub fn as_str(&self) -> &str {
        &self.written
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let written = written.trim();
        let nanos = parse(written).ok_or_else(|| {
            format!(
                "{:?} is not a quantity; write it like 10Gi, 500Mi or 1G",
                super::words::clip(written, 40)
            )
        })?;
        Ok(Self {
            nanos,
            written: written.into(),
        })
    }
}

fn parse(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (number, suffix) = unsigned.split_at(
        unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len()),
    );
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() || fraction.contains('.') || number.len() > 100 {
        return None;
    }
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .iter()
        .position(|unit| *unit == suffix)
        .map(|index| index + 1);
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .iter()
        .position(|unit| *unit == suffix);
    let exponent = match (binary, decimal) {
        (Some(_), _) => 0,
        (_, Some(index)) => 3 * index as i64 - 9,
        _ => suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
    };

    // Decimal digits, lowest first: the product can exceed any integer type before it is rounded.
    let mut digits: Vec<u32> = whole
        .chars()
        .chain(fraction.chars())
        .rev()
        .filter_map(|c| c.to_digit(10))
        .collect();
    for _ in 0..binary.unwrap_or(0) {
        let mut carry = 0;
        digits.extend([0; 4]);
        for digit in &mut digits {
            carry += *digit * 1024;
            (*digit, carry) = (carry % 10, carry / 10);
        }
    }
    let shift = exponent + 9 - fraction.len() as i64;
    let (dropped, kept) = digits.split_at(usize::try_from(-shift).unwrap_or(0).min(digits.len()));
    let value = kept.iter().rev().fold(0, |value: i128, &digit| {
        (value * 10 + i128::from(digit)).min(LARGEST)
    });
    let scaled = value.saturating_mul(10_i128.pow(shift.clamp(0, 30) as u32));
    let magnitude = scaled
        .saturating_add(dropped.iter().any(|&digit| digit > 0).into())
        .min(LARGEST);
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.nanos.cmp(&other.nanos))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

impl<'a> Deserialize<'a> for Quantity {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

impl schemars::JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"x-kubernetes-int-or-string": true})
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn compares_exactly_across_units() {
        for (left, right) in [
            ("1Gi", "1024Mi"),
            ("1.5Gi", "1536Mi"),
            ("1k", "1e3"),
            (".5", "500m"),
            ("0.1n", "1n"),
        ] {
            assert_eq!(quantity(left), quantity(right));
        }
        for (less, more) in [
            ("1G", "1Gi"),
            ("9007199254740992", "9007199254740993"),
            ("-1", "0"),
            ("7Ei", "1e99"),
        ] {
            assert!(quantity(less) < quantity(more), "{less} < {more}");
        }
    }

    #[test]
    fn refuses_what_the_api_server_refuses() {
        for text in ["", "1GB", "1gi", "1K", "1 Gi", "1.2.3", "1e", "--1"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn binary_units_equal_their_bytes(count in 0_u64..1 << 20, power in 1_usize..5) {
            let unit = ["Ki", "Mi", "Gi", "Ti"][power - 1];
            prop_assert_eq!(quantity(&format!("{count}{unit}")), quantity(&(count << (10 * power)).to_string()));
        }

        #[test]
        fn stays_in_range(text in "[-+]?[0-9.]{0,60}([eE][-+]?[0-9]{0,12}|[KMEmn]i?)?") {
            prop_assert!(parse(&text).is_none_or(|nanos| nanos.abs() <= LARGEST));
        }
    }
}
