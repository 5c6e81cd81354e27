//! `--output junit`: a suite for each file or namespace, and a case for each object.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Judged, Placed, Report};
use crate::model::words::printable;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let group = |object: &Judged| {
        printable(
            object
                .location
                .as_ref()
                .map_or(&object.namespace, |location| &location.source.name),
        )
    };
    let mut junit = quick_junit::Report::new("plimsoll");
    for objects in report
        .objects
        .chunk_by(|left, right| group(left) == group(right))
    {
        let mut suite = TestSuite::new(group(&objects[0]));
        for object in objects {
            let (failing, others): (Vec<_>, Vec<_>) = object
                .findings
                .iter()
                .partition(|placed| report.fail_on.fails(placed.finding.effect));
            let mut status = TestCaseStatus::success();
            if let Some(Placed { finding, .. }) = failing.first() {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status
                    .set_type(finding.violation.rule.id)
                    .set_message(&finding.violation.message)
                    .set_description(lines(&failing));
            }
            let mut case = TestCase::new(object.title(), status);
            case.set_classname(group(object));
            if !others.is_empty() {
                case.set_system_out(lines(&others));
            }
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    if !report.errors.is_empty() {
        let mut suite = TestSuite::new("input");
        for error in &report.errors {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(error.to_string());
            suite.add_test_case(TestCase::new(printable(&error.file), status));
        }
        junit.add_test_suite(suite);
    }
    out.write_all(junit.to_string().map_err(io::Error::other)?.as_bytes())
}

fn lines(findings: &[&Placed]) -> String {
    let line = |Placed { finding, location }: &&Placed| {
        let (violation, place) = (
            &finding.violation,
            location
                .as_ref()
                .map(|location| format!("line {}: ", location.line())),
        );
        format!(
            "{}{} {}: {}: {}. Fix: {}\n",
            place.unwrap_or_default(),
            finding.effect.name(),
            violation.rule.id,
            violation.path,
            violation.message,
            violation.fix
        )
    };
    findings.iter().map(line).collect()
}
