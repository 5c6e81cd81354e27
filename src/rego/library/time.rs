//! Times, as nanoseconds since 1970. The compiler itself handles `time.now_ns`.

use jiff::{Span, Timestamp, Zoned};
use regorus::Value;

use super::function::{Function, array_of, integer, text};
use crate::model::go::duration_nanoseconds;

pub const FUNCTIONS: &[Function] = &[
    ("time.add_date", 4, add_date),
    ("time.clock", 1, |it| {
        zoned(&it[0]).map(|it| array_of([it.hour(), it.minute(), it.second()].map(i32::from)))
    }),
    ("time.date", 1, |it| {
        zoned(&it[0]).map(|it| array_of([it.year().into(), it.month().into(), i32::from(it.day())]))
    }),
    ("time.parse_duration_ns", 1, duration),
    ("time.parse_rfc3339_ns", 1, parse),
    ("time.weekday", 1, |it| {
        Some(zoned(&it[0])?.strftime("%A").to_string().into())
    }),
];

/// A time is a number, or an array of a number and the name of a time zone.
fn zoned(value: &Value) -> Option<Zoned> {
    let (time, zone) = match value.as_array().map(|it| it.as_slice()) {
        Ok([time, zone, ..]) => (time, text(zone)?),
        Ok([time]) => (time, ""),
        _ => (value, ""),
    };
    let zone = if ["", "Local"].contains(&zone) {
        "UTC"
    } else {
        zone
    };
    let zone = jiff::tz::TimeZoneDatabase::bundled().get(zone).ok()?;
    Some(
        Timestamp::from_nanosecond(integer(time)?.into())
            .ok()?
            .to_zoned(zone),
    )
}

fn nanoseconds(time: Timestamp) -> Option<Value> {
    Some(i64::try_from(time.as_nanosecond()).ok()?.into())
}

/// As in Go, a day that the month does not have runs over into the next month.
fn add_date(arguments: &[Value]) -> Option<Value> {
    let time = zoned(&arguments[0])?;
    let [years, months, days] = [1, 2, 3].map(|at| integer(&arguments[at]));
    let months = Span::new()
        .try_months(years?.checked_mul(12)?.checked_add(months?)?)
        .ok()?;
    let days = Span::new()
        .try_days(days?.checked_add((time.day() - 1).into())?)
        .ok()?;
    let first = time.first_of_month().ok()?;
    nanoseconds(
        first
            .checked_add(months)
            .ok()?
            .checked_add(days)
            .ok()?
            .timestamp(),
    )
}

fn parse(arguments: &[Value]) -> Option<Value> {
    let written = text(&arguments[0])?;
    // The parser also accepts forms of ISO 8601 that Go refuses.
    let is_at =
        |at: Option<usize>, wanted| at.and_then(|at| written.as_bytes().get(at)) == Some(&wanted);
    let has_zone = written.ends_with('Z') || is_at(written.len().checked_sub(3), b':');
    let is_strict = is_at(Some(10), b'T') && is_at(Some(16), b':') && has_zone;
    nanoseconds(written.parse().ok().filter(|_| is_strict)?)
}

/// OPA adds days, weeks and years to Go's units.
fn duration(arguments: &[Value]) -> Option<Value> {
    let mut in_hours = String::new();
    for part in text(&arguments[0])?.split_inclusive(['d', 'w', 'y']) {
        let hours = match part.chars().next_back()? {
            'd' => 24.0,
            'w' => 7.0 * 24.0,
            'y' => 365.0 * 24.0,
            _ => {
                in_hours += part;
                continue;
            }
        };
        let part = &part[..part.len() - 1];
        let before = part.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
        let number: f64 = part[before.len()..].parse().ok()?;
        in_hours += &format!("{before}{}h", number * hours);
    }
    Some(duration_nanoseconds(&in_hours)?.into())
}
