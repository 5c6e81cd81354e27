//! `plimsoll drain`: whether nodes would drain, by what the eviction API, `kubectl drain` and the
//! node autoscalers would make of their pods today.

mod allowance;
mod annotations;
mod forecast;
mod obstacle;
mod pod;
mod survey;

pub use forecast::Forecast;
pub use obstacle::Ignored;
pub use survey::Survey;
