//! `--output markdown`: a comment for a pull request. Users' text appears only in code spans, where
//! it cannot create a link, markup or a mention.

use std::io::{self, Write};

use super::placed::Placed;
use super::results::{CheckedObject, Report};
use crate::model::words::printable;

/// The most bytes for the findings, and for each other section. They add up to less than GitHub's
/// limit of 65,536 characters for a comment.
const FOR_FINDINGS: usize = 40_000;
const FOR_A_SECTION: usize = 4000;

/// Writes the summary, then the findings that no baseline has, then the other sections.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let summary = report.summary();
    let (counts, coverage) = (summary.line(), summary.coverage());
    write!(out, "## Plimsoll\n\n{counts}; {coverage}.")?;
    if let Some(comparison) = &report.baseline {
        write!(out, " Against the baseline: {}.", comparison.counts())?;
    }
    writeln!(out)?;

    let mut findings = Vec::new();
    for object in &report.objects {
        let listed = object.new_findings().filter(|it| report.lists(it));
        findings.extend(listed.map(|placed| (object, placed)));
    }
    findings.sort_by_key(|(_, placed)| placed.effect);
    let title = match report.baseline {
        Some(_) => "New findings",
        None => "Findings",
    };
    section(title, findings.into_iter().map(finding), FOR_FINDINGS, out)?;
    if let Some(line) = report.dns_patch_summary() {
        writeln!(out, "\n{line}")?;
    }

    let gone = report.baseline.iter().flat_map(|it| &it.gone);
    let gone = gone.map(|it| format!("{} {}", code(&it.rule), pair(&it.title(), &it.message)));
    section("Gone", gone, FOR_A_SECTION, out)?;
    let gaps = report.gaps().map(|line| code(&line));
    section("Not checked", gaps, FOR_A_SECTION, out)?;
    write_scan(report, out)
}

fn finding((object, placed): (&CheckedObject, &Placed)) -> String {
    let mut item = format!(
        "**{}** {} {}",
        placed.effect.name(),
        code(placed.rule.id()),
        code(&(object.title() + &object.builds_with(placed)))
    );
    if let Some(location) = &placed.location {
        let place = format!("{}:{}", location.source.name, location.line());
        item += &format!(" at {}", code(&place));
    }
    item += &format!("\n  - {}", code(&placed.message));
    item += &format!("\n  - Fix: {}", code(&placed.fix));
    item.extend(
        placed
            .contact
            .iter()
            .map(|it| format!("\n  - Contact: {}", code(it))),
    );
    item
}

fn write_scan(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Some(evidence) = report.evidence() else {
        return Ok(());
    };
    let blockers = report.drain_blockers().iter();
    let blockers = blockers.map(|it| pair(&it.title(), &it.details()));
    section(
        "Would block a node drain today",
        blockers,
        FOR_A_SECTION,
        out,
    )?;
    let exceptions = evidence.exceptions.iter();
    let exceptions = exceptions.map(|it| pair(&it.name, &it.terms()));
    section("Exceptions in force", exceptions, FOR_A_SECTION, out)?;
    let facts = evidence.facts().into_iter();
    let facts = facts.map(|(heading, value)| format!("{heading}: {}", code(&value)));
    section("This scan", facts, FOR_A_SECTION, out)
}

/// Writes as many items as fit in `room` bytes. Without items, not even the title is written.
fn section(
    title: &str,
    mut items: impl Iterator<Item = String>,
    room: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut list = String::new();
    while let Some(item) = items.next() {
        if list.len() + item.len() > room {
            let rest = 1 + items.count();
            list += &format!("- and {rest} more, which `--output json` lists\n");
            break;
        }
        list += &format!("- {item}\n");
    }
    if list.is_empty() {
        return Ok(());
    }
    write!(out, "\n### {title}\n\n{list}")
}

fn pair(subject: &str, text: &str) -> String {
    format!("{}: {}", code(subject), code(text))
}

fn code(text: &str) -> String {
    let text = printable(text);
    let runs = text.split(|letter| letter != '`').map(str::len);
    match runs.max().unwrap_or(0) {
        0 if text.is_empty() => "` `".to_owned(),
        0 => format!("`{text}`"),
        longest => format!("{fence} {text} {fence}", fence = "`".repeat(longest + 1)),
    }
}
