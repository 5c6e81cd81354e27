//! Charts: what they consist of, and what `helm template` makes of them.

mod chart;
mod contents;
mod stage;
mod template;

pub use chart::Chart;
pub use contents::Contents;
pub use template::build;
