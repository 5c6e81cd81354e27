//! The results of `check` and `audit`, and a file for each way to print them.

mod baseline;
mod csv;
mod evidence;
mod fingerprint;
mod html;
mod json;
mod junit;
mod markdown;
mod placed;
mod repeats;
mod results;
mod sarif;
pub mod text;

use std::io::{self, Write};

pub use baseline::Baseline;
pub use evidence::{ControlState, Evidence, ExceptionInForce};
pub use fingerprint::Fingerprinter;
pub use placed::{Placed, SharedTexts};
pub use repeats::{fold_deployments, fold_repeats};
pub use results::{
    Blocker, BlockingPod, BootstrapRole, CheckedObject, ExceptionNote, FailOn, Forecast, Gone,
    Report, Scanned, Trial,
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Html,
    Csv,
    Markdown,
}

impl Format {
    /// Writes a report in this format.
    pub fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Format::Text => text::write(report, out),
            Format::Json => json::write(report, out),
            Format::Sarif => sarif::write(report, out),
            Format::Junit => junit::write(report, out),
            Format::Html => html::write(report, out),
            Format::Csv => csv::write(report, out),
            Format::Markdown => markdown::write(report, out),
        }
    }
}
