//! The flags that shape a report, for `check` and `audit`.

use super::failure::Failure;
use super::output::{print, print_aside, print_errors, warn};
use crate::model::json::Path;
use crate::model::words::unknown;
use crate::policy::custom::{CUSTOM_FAMILY, VAP_FAMILY};
use crate::policy::{Config, check_rule_name, is_of_family};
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
    if is_of_family(name, VAP_FAMILY) {
        return Ok(name.to_owned());
    }
    match check_rule_name(name, &table::all_rules(), Path::default()) {
        Ok(()) => Ok(name.to_owned()),
        Err(error) => Err(error.cause),
    }
}

/// Fails for the id of a Rule or admission policy that is not loaded, which would report nothing.
pub fn require_loaded(names: &[String], config: &Config) -> Result<(), Failure> {
    let is_id = |name: &str| {
        name.contains('/')
            && [CUSTOM_FAMILY, VAP_FAMILY]
                .iter()
                .any(|it| is_of_family(name, it))
    };
    let ids = || config.loaded_rules().map(|rule| rule.id());
    match names
        .iter()
        .find(|name| is_id(name) && ids().all(|id| id != *name))
    {
        Some(name) => Err(Failure::Usage(unknown("rule", name, ids()))),
        None => Ok(()),
    }
}
