//! The flags that shape a report, for `check` and `audit`.

use std::path::PathBuf;

use super::failure::Failure;
use super::output::{print, print_aside, print_errors, warn};
use crate::model::json::Path;
use crate::model::words::unknown;
use crate::policy::custom::CUSTOM_FAMILY;
use crate::policy::{Config, check_rule_name, is_of_admission_policy, is_of_family};
use crate::report::{Baseline, FailOn, Format, Gone, Report, fold_deployments, fold_repeats};
use crate::rules::table;

#[derive(clap::Args)]
pub struct Reporting {
    /// Report only this family or rule (repeatable)
    #[arg(long, value_name = "FAMILY_OR_RULE", value_delimiter = ',', value_parser = rule_name)]
    pub select: Vec<String>,
    /// The format of the report
    #[arg(long, short, value_enum, default_value = "text")]
    output: Format,
    /// The least severe finding that gives exit status 1
    #[arg(long, value_enum, default_value = "deny")]
    fail_on: FailOn,
    /// An earlier report from --output json. The findings in it do not fail this run
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
}

/// Where a report goes.
pub enum Stream {
    Output,
    Error,
}

impl Reporting {
    /// Reads the `--baseline` file. Call this first, so that a bad file fails before a scan or fix.
    pub fn baseline(&self) -> Result<Option<Baseline>, Failure> {
        let read = self.baseline.as_deref().map(Baseline::read).transpose();
        Ok(read.map_err(|error| vec![error])?)
    }

    /// Whether the report is for a person to read.
    pub fn is_text(&self) -> bool {
        self.output == Format::Text
    }

    fn compare(&self, baseline: Baseline, report: &mut Report) {
        let only = report.evidence().and_then(|it| it.namespace.clone());
        let was_sought = |gone: &Gone| {
            let names_it = |name: &String| gone.rule == *name || is_of_family(&gone.rule, name);
            let is_selected = self.select.is_empty() || self.select.iter().any(names_it);
            is_selected && only.as_ref().is_none_or(|it| *it == gone.namespace)
        };
        baseline.compare(report, was_sought);
    }

    /// Compares the report with the baseline, prints it, and returns the exit status.
    pub fn print(
        &self,
        report: &mut Report,
        baseline: Option<Baseline>,
        stream: Stream,
    ) -> Result<u8, Failure> {
        report.fail_on = self.fail_on;
        report.lists_dns_patches = self
            .select
            .iter()
            .any(|it| it == "dns" || is_of_family(it, "dns"));
        fold_repeats(&mut report.objects);
        if let Some(baseline) = baseline {
            self.compare(baseline, report);
        }
        // A table and a test report have an entry for each object.
        if ![Format::Csv, Format::Junit].contains(&self.output) {
            fold_deployments(&mut report.objects);
        }
        warn(&report.notices);
        print_errors(&report.errors);
        match stream {
            Stream::Output => print(|out| self.output.write(report, out))?,
            Stream::Error => print_aside(|out| self.output.write(report, out))?,
        }
        Ok(report.exit_status())
    }
}

/// Parses an argument that must name a rule or a family. Whether a Rule or an admission policy of
/// that name is loaded is checked later, by `require_loaded`.
pub fn rule_name(name: &str) -> Result<String, String> {
    if is_of_admission_policy(name) {
        return Ok(name.to_owned());
    }
    match check_rule_name(name, &table::all_rules(), Path::default()) {
        Ok(()) => Ok(name.to_owned()),
        Err(error) => Err(error.cause),
    }
}

/// Fails for the id of a Rule or admission policy that is not loaded, because selecting that id
/// would report nothing.
pub fn require_loaded(names: &[String], config: &Config) -> Result<(), Failure> {
    let is_id = |name: &str| {
        name.contains('/') && (is_of_family(name, CUSTOM_FAMILY) || is_of_admission_policy(name))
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
