//! `plimsoll drain`: predicts whether nodes would drain, from how the eviction API, `kubectl drain`
//! and the node autoscalers would treat their pods today, and from whether the replacement pods
//! could run.

mod allowance;
mod annotations;
mod denial;
mod forecast;
mod obstacle;
mod pod;
mod scheduling;
mod survey;
mod verdict;

pub use denial::Admission;
pub use forecast::Forecast;
pub use obstacle::Ignored;
pub use survey::Survey;
pub use verdict::forecast;
