//! The parts that a Policy is built from. Each knows how to be laid over another, and remembers
//! which Policy gave it its value.

mod entries;
mod fragment;
mod part;
mod section;
mod sections;
mod setting;

pub use entries::Entries;
pub use fragment::Fragment;
pub use part::{Layer, Outline};
pub(super) use section::section;
pub use sections::Sections;
pub use setting::Setting;
