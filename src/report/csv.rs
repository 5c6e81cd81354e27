//! `--output csv`: one table, whose first column says what each row is.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

use super::results::{CheckedObject, Report};
use crate::model::words::printable;

#[derive(Default)]
struct Row<'a> {
    record: &'a str,
    action: &'a str,
    rule: &'a str,
    namespace: &'a str,
    kind: &'a str,
    name: &'a str,
    team: &'a str,
    file: &'a str,
    line: Option<usize>,
    field: String,
    message: String,
    fix: &'a str,
    controls: String,
    baseline: &'a str,
    build: &'a str,
}

impl Row<'_> {
    /// Each cell, under its heading.
    fn cells(&self) -> [(&'static str, String); 15] {
        [
            ("record", as_text(self.record)),
            ("action", as_text(self.action)),
            ("rule", as_text(self.rule)),
            ("namespace", as_text(self.namespace)),
            ("kind", as_text(self.kind)),
            ("name", as_text(self.name)),
            ("team", as_text(self.team)),
            ("file", as_text(self.file)),
            ("line", self.line.map_or(String::new(), |it| it.to_string())),
            ("field", as_text(&self.field)),
            ("message", as_text(&self.message)),
            ("fix", as_text(self.fix)),
            ("controls", as_text(&self.controls)),
            ("baseline", as_text(self.baseline)),
            ("build", as_text(self.build)),
        ]
    }
}

/// Prefixes an apostrophe unless the text is empty or starts with a letter. A spreadsheet reads a
/// cell as a formula, number or date by its first character, and as text after an apostrophe.
fn as_text(text: &str) -> String {
    let is_safe = text.is_empty() || text.starts_with(char::is_alphabetic);
    format!("{}{}", if is_safe { "" } else { "'" }, printable(text))
}

/// Writes the headings, then a row for each finding and each other record of the report.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Every cell is quoted, so that it stays whole if a spreadsheet splits on semicolons.
    let mut builder = WriterBuilder::new();
    let mut table = builder.quote_style(QuoteStyle::Always).from_writer(out);
    table.write_record(Row::default().cells().map(|(heading, _)| heading))?;
    let of_objects = report.objects.iter().flat_map(|it| of_object(report, it));
    for row in of_objects
        .chain(gone(report))
        .chain(of_scan(report))
        .chain(gaps(report))
    {
        table.write_record(row.cells().map(|(_, cell)| cell))?;
    }
    table.flush()
}

fn of_object<'a>(report: &'a Report, object: &'a CheckedObject) -> impl Iterator<Item = Row<'a>> {
    let about = || Row {
        namespace: &object.namespace,
        kind: &object.kind,
        name: &object.name,
        team: object.team.as_deref().unwrap_or_default(),
        build: object.build.as_deref().unwrap_or_default(),
        ..Row::default()
    };
    let findings = object.findings.iter().map(move |placed| {
        let location = placed.location.as_ref();
        Row {
            record: "finding",
            action: placed.effect.name(),
            rule: placed.rule.id(),
            file: location.map_or("", |it| &it.source.name),
            line: location.map(|it| it.line()),
            field: placed.field.to_string(),
            message: placed.message.to_string(),
            fix: &placed.fix,
            controls: placed.controls().join(", "),
            baseline: report.novelty(placed).unwrap_or_default(),
            ..about()
        }
    });
    let excused = object.excused.iter().map(move |excused| Row {
        record: "excused",
        rule: excused.rule.id(),
        field: excused.path.to_string(),
        message: format!("by Exception {}", excused.exception.name),
        ..about()
    });
    findings.chain(excused)
}

fn gone(report: &Report) -> impl Iterator<Item = Row<'_>> {
    let gone = report.baseline.iter().flat_map(|it| &it.gone);
    gone.map(|it| Row {
        record: "gone",
        rule: &it.rule,
        namespace: &it.namespace,
        kind: &it.kind,
        name: &it.name,
        message: it.message.clone(),
        ..Row::default()
    })
}

fn of_scan(report: &Report) -> Vec<Row<'_>> {
    let Some(evidence) = report.evidence() else {
        return Vec::new();
    };
    let named = |record, name, message| Row {
        record,
        name,
        message,
        ..Row::default()
    };
    let blockers = report.drain_blockers().iter().map(|it| Row {
        namespace: &it.namespace,
        kind: &it.kind,
        team: it.team.as_deref().unwrap_or_default(),
        ..named("drain-blocker", &it.name, it.details())
    });
    let exceptions = evidence.exceptions.iter();
    let exceptions = exceptions.map(|it| named("exception", &it.name, it.terms()));
    let facts = evidence.facts().into_iter();
    let facts = facts.map(|(heading, value)| named("evidence", heading, value));
    blockers.chain(exceptions).chain(facts).collect()
}

fn gaps(report: &Report) -> impl Iterator<Item = Row<'_>> {
    report.gaps().map(|message| Row {
        record: "not-judged",
        message,
        ..Row::default()
    })
}
