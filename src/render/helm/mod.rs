//! Charts: what they consist of, and what `helm template` makes of them.

mod build;
mod chart;
mod contents;
pub mod hooks;
mod release;
mod stage;
mod template;
mod variation;

pub use build::build;
pub use chart::Chart;
pub use contents::Contents;
pub use release::{Release, Values};
pub use template::{api_versions, kube_version};
