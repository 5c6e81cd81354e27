//! Durations, as Go's `time.ParseDuration` reads them.

/// Go counts nanoseconds in 63 bits.
const MOST_SECONDS: f64 = i64::MAX as f64 / 1e9;

/// A duration as Go reads it: `1m30s`, `2.5s`, or a bare `0`.
pub fn duration_seconds(text: &str) -> Option<f64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut total = 0.0;
    loop {
        let unit_start = rest.find(|character| !is_numeric(character))?;
        let (number, after_number) = rest.split_at(unit_start);
        let unit_end = after_number.find(is_numeric).unwrap_or(after_number.len());
        let (unit, after_unit) = after_number.split_at(unit_end);
        total += number.parse::<f64>().ok()? * seconds_in(unit)?;
        if total > MOST_SECONDS {
            return None;
        }
        if after_unit.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
        rest = after_unit;
    }
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ns" => Some(1e-9),
        // The micro sign and the Greek letter look alike.
        "us" | "\u{b5}s" | "\u{3bc}s" => Some(1e-6),
        "ms" => Some(1e-3),
        "s" => Some(1.0),
        "m" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    }
}
