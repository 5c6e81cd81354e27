//! The flag `--explain`, for `check` and `test`.

use std::io::{self, Write};

use super::failure::Failure;
use crate::model::findings::RuleRef;
use crate::model::words::{printable, unknown};
use crate::policy::Config;
use crate::report::Report;
use crate::rules::table;

#[derive(clap::Args)]
pub struct Explain {
    /// For each object, say why this rule did not match it, or else give the value of each
    /// condition, variable and validation
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
}

impl Explain {
    /// The rule to explain, if the flag is given.
    pub fn rule(&self, config: &Config) -> Result<Option<RuleRef>, Failure> {
        let Some(id) = &self.explain else {
            return Ok(None);
        };
        let mut known = Vec::from_iter(config.loaded_rules().cloned());
        known.extend(table::all_rules());
        match known.iter().find(|rule| rule.id() == id) {
            Some(rule) => Ok(Some(rule.clone())),
            None => Err(Failure::Usage(format!(
                "--explain takes the id of a built-in or loaded rule: {}",
                unknown("rule", id, known.iter().map(RuleRef::id))
            ))),
        }
    }
}

/// Writes the explanation for each object of a report.
pub fn write_explanations(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for object in report
        .objects
        .iter()
        .filter(|it| !it.trial.explanation.is_empty())
    {
        let place = object.location.as_ref();
        let place = place.map(|it| format!("{}:{}: ", it.source.name, it.line()));
        let title = format!("{}{}", place.unwrap_or_default(), object.full_title());
        writeln!(out, "{}", printable(title))?;
        for line in &object.trial.explanation {
            writeln!(out, "  {}", printable(line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
