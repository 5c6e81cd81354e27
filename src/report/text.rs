//! `--output text`: the offending line and the remedy, as a compiler shows them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Message, Renderer, Snippet};

use super::placed::Placed;
use super::results::{CheckedObject, Report};
use crate::manifest::{InputError, Location};
use crate::model::findings::{ActionSource, Effect};
use crate::model::words::{counted, printable};

/// How many bytes of a long line, such as minified JSON, are shown on each side of a location.
const CONTEXT: usize = 160;

/// Every finding, then what a scan of a cluster found, then one line of counts.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for object in &report.objects {
        write_object(report, object, out)?;
    }
    if let Some(line) = report.dns_patch_summary() {
        writeln!(out, "{line}\n")?;
    }
    write_scan(report, out)?;
    write_section("Not checked:", report.unchecked_lines(), out)?;
    write_gone(report, out)?;
    write_forecast(report, out)?;
    write_way_out(report, out)?;
    write_summary(report, out)
}

fn write_object(report: &Report, object: &CheckedObject, out: &mut dyn Write) -> io::Result<()> {
    for placed in object.new_findings().filter(|it| report.lists(it)) {
        writeln!(out, "{}\n", finding(object, placed))?;
    }
    for excused in &object.excused {
        let rule = excused.rule.id();
        let title = object.full_title();
        let place = match excused.path.to_string() {
            path if path.is_empty() => path,
            path => format!(": {path}"),
        };
        let exception = &excused.exception.name;
        writeln!(
            out,
            "excused[{rule}]: {title}{place}, by Exception {exception:?}\n"
        )?;
    }
    Ok(())
}

fn write_gone(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let gone = report.baseline.iter().flat_map(|it| &it.gone);
    let lines = gone.map(|it| format!("{}: {} [{}]", it.title(), it.message, it.rule));
    write_section("Gone since the baseline:", lines, out)
}

fn write_forecast(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Most files lack the same few defaults, and a line for each would bury the findings.
    let mut by_rules: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for forecast in &report.would_fix {
        by_rules
            .entry(&forecast.rules)
            .or_default()
            .push(&forecast.file);
    }
    let lines = by_rules.into_iter().map(|(rules, files)| {
        let rules: Vec<_> = rules.iter().map(String::as_str).collect();
        let files = match &files[..] {
            [first, _, _, _, ..] => format!("{first} and {} more files", files.len() - 1),
            few => few.join(", "),
        };
        format!("{files}: {}", rules.join(", "))
    });
    let title = "--fix would also write these defaults, as --diff shows:";
    write_section(title, lines, out)
}

/// Suggests an Exception after a Pod Security denial. A workload such as a node agent needs its
/// privileges, so it cannot follow the finding's fix.
fn write_way_out(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut findings = report.objects.iter().flat_map(CheckedObject::new_findings);
    let breaks_a_level = |placed: &Placed| {
        placed.effect == Effect::Deny && matches!(placed.action_source, ActionSource::Level(_))
    };
    if !findings.any(breaks_a_level) {
        return Ok(());
    }
    let hint = "If a workload really needs what is denied, it needs an Exception";
    writeln!(out, "{hint}. `plimsoll suggest` drafts them.\n")
}

fn write_scan(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Some(scanned) = &report.scanned else {
        return Ok(());
    };
    let blockers = scanned.drain_blockers.iter();
    let blockers = blockers.map(|it| format!("{}: {}", it.title(), it.details()));
    write_section("Would block a node drain today:", blockers, out)?;

    let roles = scanned.bootstrap_roles.iter();
    let roles = roles.map(|it| {
        format!(
            "{} {}: {}: {} ({})",
            it.kind, it.name, it.field, it.message, it.rule
        )
    });
    write_section("Kubernetes' bootstrap roles, not counted:", roles, out)?;

    let exceptions = scanned.exceptions.iter().map(|note| match &note.expires {
        Some(time) => format!("{}: {} (until {time})", note.name, note.state),
        None => format!("{}: {}", note.name, note.state),
    });
    write_section("Exceptions to review:", exceptions, out)?;

    let evidence = &scanned.evidence;
    let in_force = evidence.exceptions.iter();
    let in_force = in_force.map(|it| format!("{}: {}", it.name, it.terms()));
    write_section("Exceptions in force:", in_force, out)?;

    let facts = evidence.facts().into_iter();
    let facts = facts.map(|(heading, value)| format!("{heading:14} {value}"));
    let remarks = report.errors.iter().chain(&report.notices);
    let remarks = remarks.map(|remark| format!("{:14} {remark}", "Not read"));
    write_section("This scan:", facts.chain(remarks), out)
}

/// Writes nothing, not even the title, when there are no lines.
fn write_section(
    title: &str,
    lines: impl Iterator<Item = String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let lines: String = lines
        .map(|line| format!("  {}\n", printable(line)))
        .collect();
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "{title}\n{lines}")
}

fn write_summary(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let summary = report.summary();
    write!(out, "{}", summary.line())?;
    if let Some(comparison) = &report.baseline {
        write!(out, "; {}", comparison.counts())?;
    }
    write!(out, "; {}", summary.coverage())?;
    if report.skipped > 0 {
        let files = counted(report.skipped, "file");
        write!(out, "; {files} skipped as not a manifest")?;
    }
    if !report.errors.is_empty() {
        let errors = counted(report.errors.len(), "error");
        write!(out, "; {errors} in the input")?;
    }
    writeln!(out)
}

/// Renders one finding as a compiler diagnostic, with its line, its field and its fix.
pub fn finding(object: &CheckedObject, placed: &Placed) -> String {
    let level = match placed.effect {
        Effect::Deny => Level::ERROR,
        Effect::Warn => Level::WARNING,
        Effect::Patch => Level::NOTE.with_name(Some("patch")),
        Effect::Audit => Level::NOTE.with_name(Some("audit")),
    };
    let remedy_label = match placed.effect {
        Effect::Patch => "Plimsoll will",
        _ => "fix",
    };
    let builds = object.builds_with(placed);
    let title = format!("{}{builds}: {}", object.title(), placed.message);
    let field = &*placed.field;

    let mut group = Group::with_title(level.primary_title(&title).id(placed.rule.id()));
    if let Some(location) = &placed.location {
        group = group.element(snippet(location));
    }
    group = group.elements(excerpt(placed.excerpt.as_deref()));
    let field_note =
        (!field.is_empty()).then(|| Level::NOTE.with_name(Some("field")).message(field));
    let remedy = Level::HELP
        .with_name(Some(remedy_label))
        .message(&*placed.fix);
    let note = |name, text: Option<_>| Some(Level::NOTE.with_name(Some(name)).message(text?));
    let policy = note("policy", placed.policy.as_deref());
    let contact = note("contact", placed.contact.as_deref());
    let group = group.elements(field_note).element(remedy);
    Renderer::styled().render(&[group.elements(policy).elements(contact)])
}

/// An error in the input, with its line if it has one.
pub fn error(error: &InputError) -> String {
    let title = error.to_string();
    let mut group = Group::with_title(Level::ERROR.primary_title(&title));
    if let Some(location) = &error.location {
        group = group.element(snippet(location));
    }
    Renderer::styled().render(&[group.elements(excerpt(error.excerpt.as_deref()))])
}

fn excerpt(lines: Option<&[String; 2]>) -> Option<Message<'static>> {
    Some(
        Level::NOTE
            .with_name(Some("here"))
            .message(lines?.join("\n")),
    )
}

/// The line on which a location starts, with its part of that line marked.
fn snippet(location: &Location) -> Snippet<'_, Annotation<'_>> {
    let Location { source, span } = location;
    let text = &source.text;
    let line = source.line_around(span.start);

    let mark_start = text.floor_char_boundary(span.start.min(line.end));
    let shown_start = text.floor_char_boundary(line.start.max(mark_start.saturating_sub(CONTEXT)));
    let shown_end = text.floor_char_boundary(line.end.min(mark_start + CONTEXT));
    let mark_end = text.floor_char_boundary(span.end.clamp(mark_start, shown_end));
    let mark_within_shown = mark_start - shown_start..mark_end - shown_start;

    Snippet::source(&text[shown_start..shown_end])
        .line_start(location.line())
        .path(printable(&*source.name))
        .annotation(AnnotationKind::Primary.span(mark_within_shown))
}
