//! Reading JSON through borrowed views, and changing it by edits at paths.

mod any_value;
mod collections;
mod decode;
mod diff;
mod error;
mod find;
mod in_place;
mod members;
pub mod patch;
mod path;
mod text;
mod verbatim;
mod view;

pub use any_value::AnyValue;
pub use collections::{List, Map};
pub use decode::{
    Raw, decode, decode_at, decode_start, decode_value, peek, refuse_too_wide, try_decode,
};
pub use diff::diff;
pub use error::FieldError;
pub use find::{Find, Lookup, text_at};
pub use in_place::InPlace;
pub use members::Members;
pub use path::{Path, Segment};
pub use text::Text;
pub use verbatim::Verbatim;
pub(crate) use view::view;
