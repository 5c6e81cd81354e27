//! `--output text`: the offending line and the remedy, as a compiler shows them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Judged, Placed, Report};
use crate::engine::Effect;
use crate::manifest::{InputError, Location};
use crate::model::words::{counted, printable};

/// How much of a long line, such as minified JSON, is shown on each side of the place.
const CONTEXT: usize = 160;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for object in &report.objects {
        for placed in &object.findings {
            writeln!(out, "{}\n", finding(object, placed))?;
        }
        for excused in &object.excused {
            let (rule, name) = (excused.rule.id, &excused.exception.name);
            writeln!(
                out,
                "excused[{rule}]: {}: {}, by Exception {name:?}\n",
                object.title(),
                excused.path
            )?;
        }
    }
    if let Some(scanned) = &report.scanned {
        let blockers = scanned.drain_blockers.iter().map(|blocker| {
            format!(
                "{} {}/{}: {}",
                blocker.kind, blocker.namespace, blocker.name, blocker.reason
            )
        });
        section("Would block a node drain today:", blockers, out)?;
        let until = |expires: &Option<String>| {
            expires
                .as_ref()
                .map(|time| format!(" (until {time})"))
                .unwrap_or_default()
        };
        section(
            "Exceptions to review:",
            scanned
                .exceptions
                .iter()
                .map(|note| format!("{}: {}{}", note.name, note.state, until(&note.expires))),
            out,
        )?;
    }
    let summary = report.summary();
    write!(
        out,
        "{}: {} denied, {} warned of, {} patched",
        counted(summary.objects, "object"),
        summary.denied,
        summary.warned,
        summary.patched
    )?;
    if report.skipped > 0 {
        write!(
            out,
            "; {} skipped as no manifest",
            counted(report.skipped, "file")
        )?;
    }
    if !report.errors.is_empty() {
        write!(
            out,
            "; {} in the input",
            counted(report.errors.len(), "error")
        )?;
    }
    writeln!(out)
}

fn section(
    title: &str,
    lines: impl Iterator<Item = String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let lines: String = lines
        .map(|line| format!("  {}\n", printable(line)))
        .collect();
    if lines.is_empty() {
        Ok(())
    } else {
        writeln!(out, "{title}\n{lines}")
    }
}

fn finding(object: &Judged, Placed { finding, location }: &Placed) -> String {
    let violation = &finding.violation;
    let level = match finding.effect {
        Effect::Deny => Level::ERROR,
        Effect::Warn => Level::WARNING,
        Effect::Patch => Level::NOTE.with_name(Some("patch")),
        Effect::Audit => Level::NOTE.with_name(Some("audit")),
    };
    let title = format!("{}: {}", object.title(), violation.message);
    let field = violation.path.to_string();
    let mut group = Group::with_title(level.primary_title(&title).id(violation.rule.id));
    if let Some(location) = location {
        group = group.element(snippet(location));
    }
    group = group.element(Level::NOTE.with_name(Some("field")).message(&field));
    let remedy = if finding.effect == Effect::Patch {
        "Plimsoll will"
    } else {
        "fix"
    };
    Renderer::styled()
        .render(&[group.element(Level::HELP.with_name(Some(remedy)).message(&violation.fix))])
}

pub fn error(error: &InputError) -> String {
    let title = error.to_string();
    let group = Group::with_title(Level::ERROR.primary_title(&title));
    Renderer::styled().render(&[group.elements(error.location.as_ref().map(snippet))])
}

fn snippet(location: &Location) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let Location { source, span } = location;
    let (text, line) = (&source.text, source.line_around(span.start));
    let at = text.floor_char_boundary(span.start.min(line.end));
    let start = text.floor_char_boundary(line.start.max(at.saturating_sub(CONTEXT)));
    let end = text.floor_char_boundary(line.end.min(at + CONTEXT));
    let marked = at - start..text.floor_char_boundary(span.end.clamp(at, end)) - start;
    let snippet = Snippet::source(&text[start..end])
        .line_start(location.line())
        .path(printable(&*source.name));
    snippet.annotation(AnnotationKind::Primary.span(marked))
}
