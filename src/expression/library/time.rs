//! Durations and timestamps.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt;

use cel::common::ast::operators::{ADD, SUBSTRACT};
use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::tz::{Offset, TimeZoneDatabase};

use super::function::{Answer, Arguments, Function, function, int, method, text};
use crate::expression::failure::Failure;
use crate::expression::value::{Value, opaque};
use crate::model::go::duration_nanoseconds;

/// The name of the type of a duration in CEL.
pub const DURATION: &str = "google.protobuf.Duration";
/// The name of the type of a timestamp in CEL.
pub const TIMESTAMP: &str = "google.protobuf.Timestamp";

const EPOCH: DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);
const SECOND: i64 = 1_000_000_000;

/// The conversions to and from durations and timestamps, their arithmetic, and the methods of a
/// duration.
pub const FUNCTIONS: &[Function] = &[
    function("duration", &["duration|string"], "duration", duration),
    function(
        "timestamp",
        &["timestamp|string|int"],
        "timestamp",
        timestamp,
    ),
    function("int", &["duration"], "int", |it| {
        int(it.get::<Duration>(0)?.0)
    }),
    function("int", &["timestamp"], "int", |it| {
        int(it.get::<Moment>(0)?.unix_seconds())
    }),
    function("string", &["duration"], "string", |it| {
        text(it.get::<Duration>(0)?.to_string())
    }),
    function("string", &["timestamp"], "string", |it| {
        text(it.get::<Moment>(0)?.to_string())
    }),
    function(ADD, &["T:duration|timestamp", "duration"], "T", |it| {
        add(it.any(0), it.any(1))
    }),
    function(ADD, &["duration", "timestamp"], "timestamp", |it| {
        add(it.any(1), it.any(0))
    }),
    function(
        SUBSTRACT,
        &["T:duration|timestamp", "duration"],
        "T",
        subtract,
    ),
    function(SUBSTRACT, &["timestamp", "timestamp"], "duration", |it| {
        let (later, earlier): (&Moment, &Moment) = (it.get(0)?, it.get(1)?);
        lasting(later.utc.duration_since(earlier.utc).as_nanos())
    }),
    method("getHours", &["duration"], "int", |it| {
        whole(it, 3600 * SECOND)
    }),
    method("getMinutes", &["duration"], "int", |it| {
        whole(it, 60 * SECOND)
    }),
    method("getSeconds", &["duration"], "int", |it| whole(it, SECOND)),
    method("getMilliseconds", &["duration"], "int", |it| {
        whole(it, SECOND / 1000)
    }),
];

/// Declares each part of a timestamp twice: in UTC, and in the zone of an argument.
macro_rules! parts {
    ($($name:literal: $part:expr;)*) => {
        /// The methods that return one part of a timestamp, such as `getHours()`.
        pub const PARTS: &[Function] = &[$(
            method($name, &["timestamp"], "int", |it| part(it, $part)),
            method($name, &["timestamp", "string"], "int", |it| part(it, $part)),
        )*];
    };
}

parts! {
    "getFullYear": |time| time.year();
    "getMonth": |time| (time.month() - 1).into();
    "getDayOfYear": |time| time.day_of_year() - 1;
    "getDayOfMonth": |time| (time.day() - 1).into();
    "getDate": |time| time.day().into();
    "getDayOfWeek": |time| time.weekday().to_sunday_zero_offset().into();
    "getHours": |time| time.hour().into();
    "getMinutes": |time| time.minute().into();
    "getSeconds": |time| time.second().into();
    "getMilliseconds": |time| time.millisecond();
}

/// A CEL duration, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(i64);

/// A CEL timestamp. The offset is used only when the timestamp is formatted.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    utc: DateTime,
    offset: Offset,
}

opaque!(
    Duration,
    DURATION,
    fn compare(&self, other: &dyn Any) -> Option<Ordering> {
        Some(self.cmp(other.downcast_ref()?))
    }
);

opaque!(
    Moment,
    TIMESTAMP,
    fn compare(&self, other: &dyn Any) -> Option<Ordering> {
        Some(self.utc.cmp(&other.downcast_ref::<Self>()?.utc))
    }
);

/// Checks a string literal that is passed to `duration()` or `timestamp()`, so that a malformed
/// literal fails at compile time.
pub fn check_literal(function: &str, text: &str) -> Result<(), String> {
    let example = match function {
        "duration" if Duration::parse(text).is_none() => "1h30m",
        "timestamp" if Moment::parse(text).is_none() => "2027-06-30T00:00:00Z",
        _ => return Ok(()),
    };
    Err(format!("this is no {function}; write it like {example}"))
}

/// Whether the value is a timestamp.
pub fn is_timestamp(value: &Value) -> bool {
    value.as_opaque::<Moment>().is_some()
}

/// Replaces each string that spells a time, as the fields of an object do, with its timestamp.
/// Returns whether there was one.
pub fn read_timestamps(values: &mut [Value]) -> bool {
    const LONGEST: usize = 64;
    let mut has_read = false;
    for value in values {
        let written = value.as_text().filter(|it| it.len() <= LONGEST);
        if let Some(moment) = written.and_then(Moment::parse) {
            (*value, has_read) = (Value::opaque(moment), true);
        }
    }
    has_read
}

impl Duration {
    /// No time at all.
    pub const ZERO: Self = Self(0);

    /// Parses a duration such as `-1.5h30m`, as Go does.
    pub fn parse(written: &str) -> Option<Self> {
        duration_nanoseconds(written).map(Self)
    }
}

impl Moment {
    /// Parses a timestamp in RFC 3339, with a capital `T` and `Z`.
    pub fn parse(written: &str) -> Option<Self> {
        let (local, offset) = match written.strip_suffix('Z') {
            Some(local) => (local, Offset::UTC),
            None => {
                let (local, offset) = written.split_at_checked(written.len().checked_sub(6)?)?;
                (
                    local,
                    parse_offset(offset).filter(|_| offset.starts_with(['+', '-']))?,
                )
            }
        };
        let (to_the_second, fraction) = local.split_at_checked("2006-01-02T15:04:05".len())?;
        let shape = to_the_second.replace(|letter: char| letter.is_ascii_digit(), "0");
        let digits = fraction.strip_prefix(['.', ',']).unwrap_or("0");
        let is_well_formed = shape == "0000-00-00T00:00:00"
            && !to_the_second.ends_with("60")
            && (fraction.is_empty() || fraction.starts_with(['.', ',']))
            && digits.bytes().all(|byte| byte.is_ascii_digit());
        let digits = digits.get(..9).unwrap_or(digits);
        let local: DateTime = format!("{to_the_second}.{digits}").parse().ok()?;
        let utc = local.checked_sub(offset.duration_since(Offset::UTC)).ok()?;
        Self::new(utc, offset).filter(|_| is_well_formed)
    }

    fn new(utc: DateTime, offset: Offset) -> Option<Self> {
        (utc.year() >= 1).then_some(Self { utc, offset })
    }

    fn unix_seconds(self) -> i64 {
        let since = self.utc.duration_since(EPOCH);
        since.as_nanos().div_euclid(SECOND.into()) as i64
    }

    fn later(self, by: SignedDuration) -> Answer<'static> {
        let utc = self.utc.checked_add(by).ok();
        let later = utc.and_then(|utc| Self::new(utc, self.offset));
        Ok(Value::opaque(later.ok_or("timestamp overflow")?))
    }

    fn at(self, offset: Offset) -> DateTime {
        self.utc.saturating_add(offset.duration_since(Offset::UTC))
    }
}

/// Parses an offset from UTC, such as `-05:30`.
fn parse_offset(written: &str) -> Option<Offset> {
    let (hours, minutes) = written.split_once(':')?;
    let minutes = i32::from(minutes.parse::<u8>().ok()?);
    let seconds = 60 * (60 * i32::from(hours.parse::<i8>().ok()?).abs() + minutes);
    Offset::from_seconds(if written.starts_with('-') {
        -seconds
    } else {
        seconds
    })
    .ok()
}

fn duration<'v>(arguments: &Arguments) -> Answer<'v> {
    if let Ok(duration) = arguments.get::<Duration>(0) {
        return Ok(Value::opaque(*duration));
    }
    let written = arguments.text(0)?;
    let parsed = Duration::parse(written).ok_or_else(|| Failure::is_not(written, "a duration"));
    Ok(Value::opaque(parsed?))
}

fn timestamp<'v>(arguments: &Arguments) -> Answer<'v> {
    if let Ok(moment) = arguments.get::<Moment>(0) {
        return Ok(Value::opaque(*moment));
    }
    if let Ok(seconds) = arguments.int(0) {
        let epoch = Moment {
            utc: EPOCH,
            offset: Offset::UTC,
        };
        return epoch.later(SignedDuration::from_secs(seconds));
    }
    let written = arguments.text(0)?;
    let parsed = Moment::parse(written).ok_or_else(|| Failure::is_not(written, "a timestamp"));
    Ok(Value::opaque(parsed?))
}

fn whole<'v>(arguments: &Arguments, unit: i64) -> Answer<'v> {
    int(arguments.get::<Duration>(0)?.0 / unit)
}

fn part<'v>(arguments: &Arguments, of: fn(DateTime) -> i16) -> Answer<'v> {
    let moment = *arguments.get::<Moment>(0)?;
    let zone = if arguments.has(1) {
        arguments.text(1)?
    } else {
        ""
    };
    let offset = offset_in(zone, moment).ok_or_else(|| Failure::is_not(zone, "a time zone"))?;
    int(of(moment.at(offset)))
}

fn offset_in(zone: &str, moment: Moment) -> Option<Offset> {
    if zone.is_empty() {
        return Some(Offset::UTC);
    }
    if zone.contains(':') {
        return parse_offset(zone);
    }
    let instant = Offset::UTC.to_timestamp(moment.utc);
    let zone = TimeZoneDatabase::bundled().get(zone).ok()?;
    Some(zone.to_offset(instant.unwrap_or(jiff::Timestamp::MAX)))
}

/// Implements `+` for a duration or a timestamp, and a duration.
pub fn add<'v>(left: &Value, right: &Value) -> Answer<'v> {
    let &Duration(added) = right.as_opaque().ok_or(Failure::Mismatch)?;
    shifted(left, added.into())
}

fn subtract<'v>(arguments: &Arguments) -> Answer<'v> {
    shifted(
        arguments.any(0),
        -i128::from(arguments.get::<Duration>(1)?.0),
    )
}

fn shifted<'v>(value: &Value, nanoseconds: i128) -> Answer<'v> {
    match (value.as_opaque::<Moment>(), value.as_opaque()) {
        (Some(moment), _) => moment.later(SignedDuration::from_nanos_i128(nanoseconds)),
        (_, Some(&Duration(own))) => lasting(i128::from(own) + nanoseconds),
        _ => Err(Failure::Mismatch),
    }
}

fn lasting<'v>(nanoseconds: i128) -> Answer<'v> {
    let fitting = nanoseconds.try_into().map_err(|_| "integer overflow")?;
    Ok(Value::opaque(Duration(fitting)))
}

impl PartialEq for Moment {
    fn eq(&self, other: &Self) -> bool {
        self.utc == other.utc
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let seconds = (self.0 / SECOND) as f64 + (self.0 % SECOND) as f64 / 1e9;
        write!(formatter, "{seconds}s")
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.at(self.offset))?;
        let minutes = self.offset.seconds().abs() / 60;
        let sign = if self.offset.is_negative() { '-' } else { '+' };
        match minutes {
            0 => formatter.write_str("Z"),
            _ => write!(formatter, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}
