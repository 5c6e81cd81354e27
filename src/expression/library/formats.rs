//! Named formats, such as `format.dns1123Label().validate(name)`. They accept the same texts as the
//! API server's formats, but their error messages differ.

use jiff::civil::Date;

use super::function::{Answer, Arguments, Function, function, method};
use super::url::is_url;
use crate::expression::value::{Value, opaque};
use crate::model::labels::{is_label_key, is_label_value};
use crate::model::words::{is_dns_label, is_dns_subdomain};

/// Declares each format: its name, the description in its error message, and its test.
macro_rules! formats {
    ($($name:literal: $must_be:literal, $accepts:expr;)*) => {
        const FORMATS: &[Format] = &[
            $(Format { name: $name, must_be: $must_be, accepts: $accepts },)*
        ];

        /// `format.NAME()` for each format, `format.named()` and `validate()`.
        pub const FUNCTIONS: &[Function] = &[
            method("validate", &["format", "string"], "optional(list(string))", validate),
            function("format.named", &["string"], "optional(format)", |it| {
                Ok(Value::optional(named(it.text(0)?)))
            }),
            $(function(concat!("format.", $name), &[], "format", |_| {
                Ok(named($name).ok_or($name)?)
            }),)*
        ];
    };
}

formats! {
    "dns1123Label": "a DNS label", is_dns_label;
    "dns1123Subdomain": "a DNS subdomain", is_dns_subdomain;
    "dns1035Label": "a DNS label that starts with a letter", is_strict_label;
    "dns1123LabelPrefix": "the start of a DNS label", |it| is_dns_label(&completed(it));
    "dns1123SubdomainPrefix": "the start of a subdomain", |it| is_dns_subdomain(&completed(it));
    "dns1035LabelPrefix": "the start of a DNS label", |it| is_strict_label(&completed(it));
    "qualifiedName": "a name, with or without a DNS subdomain and / before it", is_label_key;
    "labelValue": "a label's value", is_label_value;
    "uri": "an absolute URL or path", is_url;
    "uuid": "a UUID", is_uuid;
    "byte": "base64", is_base64;
    "date": "a date, such as 2027-06-30", is_date;
    "datetime": "a time, such as 2027-06-30T00:00:00Z", is_date_and_time;
}

#[derive(Clone, Copy, Debug)]
struct Format {
    name: &'static str,
    must_be: &'static str,
    accepts: fn(&str) -> bool,
}

opaque!(Format, "kubernetes.NamedFormat");

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn named<'v>(name: &str) -> Option<Value<'v>> {
    let format = FORMATS.iter().find(|format| format.name == name)?;
    Some(Value::opaque(*format))
}

fn validate<'v>(arguments: &Arguments) -> Answer<'v> {
    let format: &Format = arguments.get(0)?;
    let is_wrong = !(format.accepts)(arguments.text(1)?);
    let faults = || Value::list([Value::text(format!("must be {}", format.must_be))]);
    Ok(Value::optional(is_wrong.then(faults)))
}

fn is_strict_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
}

/// Turns a prefix into a name that can be validated. Like the API server, this replaces a final
/// dash and the byte before it with one letter.
fn completed(prefix: &str) -> String {
    let kept = prefix
        .len()
        .checked_sub(2)
        .and_then(|end| prefix.get(..end));
    match kept {
        Some(kept) if prefix.ends_with('-') => format!("{kept}a"),
        _ => prefix.to_owned(),
    }
}

/// Whether the text is a UUID. Each of the dashes may be left out.
fn is_uuid(text: &str) -> bool {
    let after_group = |rest: &'_ str, length: usize| -> Option<usize> {
        let digits = rest.as_bytes().get(..length)?;
        let has_dash = length < 12 && rest.as_bytes().get(length) == Some(&b'-');
        digits
            .iter()
            .all(u8::is_ascii_hexdigit)
            .then_some(length + usize::from(has_dash))
    };
    let mut lengths = [8, 4, 4, 4, 12].into_iter();
    lengths.try_fold(text, |rest, length| rest.get(after_group(rest, length)?..)) == Some("")
}

fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    !digits.is_empty()
        && digits.bytes().all(is_digit)
        && text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
}

/// Whether the text matches `shape`, in which each `0` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn is_date(text: &str) -> bool {
    has_shape(text, "0000-00-00") && text.parse::<Date>().is_ok()
}

fn is_date_and_time(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let Some((date, time)) = text.split_once('t') else {
        return false;
    };
    let Some((clock, rest)) = time.split_at_checked(8) else {
        return false;
    };
    let is_digit = |letter: char| letter.is_ascii_digit();
    let zone = match rest.strip_prefix('.') {
        Some(fraction) if fraction.starts_with(is_digit) => fraction.trim_start_matches(is_digit),
        _ => rest,
    };
    let is_in_range = |(part, most): (&str, &str)| part <= most;
    is_date(date)
        && has_shape(clock, "00:00:00")
        && clock.split(':').zip(["23", "59", "59"]).all(is_in_range)
        && ["z", "+00:00", "-00:00"]
            .iter()
            .any(|shape| has_shape(zone, shape))
}
