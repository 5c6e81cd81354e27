//! The flags that shape a report, for `check` and `audit`.

use super::failure::Failure;
use super::output::{print, print_aside, print_errors, warn};
use crate::model::json::Path;
use crate::policy::check_rule_name;
use crate::report::{FailOn, Format, Report, fold_repeats};
use crate::rules::table;

#[derive(clap::Args)]
pub struct Reporting {
    /// Report only this family or rule (repeatable)
    #[arg(long, value_name = "FAMILY_OR_RULE", value_delimiter = ',', value_parser = rule_name)]
    pub select: Vec<String>,
    /// The format of the report
    #[arg(long, short, value_enum, default_value = "text")]
    output: Format,
    /// The weakest finding that gives exit status 1
    #[arg(long, value_enum, default_value = "deny")]
    fail_on: FailOn,
}

/// Where a report goes.
pub enum Stream {
    Output,
    Error,
}

impl Reporting {
    /// Gives the exit status.
    pub fn print(&self, report: &mut Report, stream: Stream) -> Result<u8, Failure> {
        report.fail_on = self.fail_on;
        fold_repeats(&mut report.objects);
        warn(&report.notices);
        print_errors(&report.errors);
        match stream {
            Stream::Output => print(|out| self.output.write(report, out))?,
            Stream::Error => print_aside(|out| self.output.write(report, out))?,
        }
        Ok(report.exit_status())
    }
}

pub fn rule_name(name: &str) -> Result<String, String> {
    match check_rule_name(name, &table::all_rules(), Path::default()) {
        Ok(()) => Ok(name.to_owned()),
        Err(error) => Err(error.cause),
    }
}
