//! The text formats of Go's standard library, which Kubernetes and CoreDNS both use.

mod duration;
mod json;
mod regex;

pub use duration::{duration_nanoseconds, duration_seconds};
pub use json::escape_for_html;
pub use regex::translate_regex;
