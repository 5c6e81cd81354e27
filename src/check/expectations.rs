//! Compares the results of some test objects with those that their annotations expect.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::Value;

use super::expected_findings::ExpectedFindings;
use super::scenario::{
    self, EXPECT, EXPECT_EXCUSED, EXPECT_FINDINGS, EXPECT_PATCHED, EXPECT_RESULTS, EXPECT_WARNING,
};
use crate::manifest::InputError;
use crate::model::findings::{Action, Effect, RuleRef, Violation};
use crate::model::json::Path;
use crate::model::words::{clip, counted, unknown};
use crate::policy::custom::CustomRule;
use crate::policy::{Config, PossibleSettings};
use crate::report::{CheckedObject, Report, text};
use crate::rules::table;

/// The result of `plimsoll test`: how the actual results differ from the expected results.
pub struct Expectations {
    objects: usize,
    /// How many objects have a difference.
    failed: usize,
    /// Each difference, formatted for printing.
    differences: Vec<String>,
    /// Warnings about expected denials that come from an error, and about the order of mutations.
    doubts: Vec<String>,
    /// The selected Rules that no object matches.
    untested: Vec<RuleRef>,
    /// The selected Rules that have a type mistake.
    mistaken: Vec<RuleRef>,
}

impl Expectations {
    /// Compares each object's results with its annotations. `select` names the families and rules
    /// to compare, and an empty list means all. `mistaken` lists the Rules with a type mistake.
    pub fn compare(
        report: &Report,
        config: &Config,
        select: &[String],
        mistaken: &[RuleRef],
    ) -> Self {
        let mut known = table::all_rules();
        known.extend(config.loaded_rules().cloned());
        let comparison = Comparison { known, select };
        let by_object = report.objects.iter().map(|it| comparison.differences(it));
        let failures: Vec<_> = by_object.filter(|it| !it.is_empty()).collect();

        let matched = BTreeSet::from_iter(
            report
                .objects
                .iter()
                .flat_map(|it| &it.trial.matched)
                .map(RuleRef::id),
        );
        let settings = PossibleSettings::of(config);
        let is_untested = |custom: &&CustomRule| {
            report.errors.is_empty()
                && !matched.contains(custom.rule.id())
                && comparison.is_selected(&custom.rule)
                && custom.constraints.match_whole_objects()
                && settings.strongest_action(&custom.rule, |_| true) != Action::Skip
        };
        let untested = config.custom_rules.iter().filter(is_untested);
        Self {
            objects: report.objects.len(),
            failed: failures.len(),
            differences: failures.concat(),
            doubts: report.objects.iter().flat_map(doubts).collect(),
            untested: untested.map(|custom| custom.rule.clone()).collect(),
            mistaken: (mistaken.iter().filter(|it| comparison.is_selected(it)))
                .cloned()
                .collect(),
        }
    }

    /// Whether every object got the results that it expects, and every Rule is sound and tested.
    pub fn are_met(&self) -> bool {
        self.failed == 0 && self.untested.is_empty() && self.mistaken.is_empty()
    }

    /// Prints each difference and warning, then the counts of objects that passed and failed.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for remark in self.differences.iter().chain(&self.doubts) {
            writeln!(out, "{remark}\n")?;
        }
        for rule in &self.mistaken {
            writeln!(
                out,
                "error: {rule} has a type mistake, which the warning above shows\n"
            )?;
        }
        for rule in &self.untested {
            writeln!(
                out,
                "error: no test object matches {rule}; add one, or see why with --explain {rule}\n"
            )?;
        }
        let (objects, failed) = (counted(self.objects, "object"), self.failed);
        write!(
            out,
            "{objects}: {} passed, {failed} failed",
            self.objects - failed
        )?;
        let rules = self.untested.iter().chain(&self.mistaken).map(RuleRef::id);
        match BTreeSet::from_iter(rules).len() {
            0 => writeln!(out),
            count => writeln!(out, "; {} failed", counted(count, "Rule")),
        }
    }
}

fn annotation<'a>(object: &'a CheckedObject, key: &str) -> Option<&'a str> {
    object.trial.annotations[key].as_str()
}

fn doubts(object: &CheckedObject) -> impl Iterator<Item = String> {
    let is_expected =
        |id| scenario::items(annotation(object, EXPECT).unwrap_or_default()).any(|it| it == id);
    let findings = object.findings.iter();
    let errors = findings
        .filter(move |it| it.is_error && !it.is_failure_of_registry() && is_expected(it.rule.id()));
    let of_errors = errors.map(|error| {
        let (title, rule) = (object.full_title(), &error.rule);
        format!(
            "warning: {title}: {rule} denies it by an error: {}",
            error.message
        )
    });
    of_errors.chain(object.trial.out_of_order.iter().map(|Violation { rule, message, .. }| {
        format!(
            "warning: {}: {rule} changes what a later Rule has set, if the API server calls again: \
             {message}. Rules run in the order of their names",
            object.full_title()
        )
    }))
}

struct Comparison<'a> {
    known: Vec<RuleRef>,
    select: &'a [String],
}

impl Comparison<'_> {
    fn is_selected(&self, rule: &RuleRef) -> bool {
        self.select.is_empty() || self.select.iter().any(|it| rule.is_named_by(it))
    }

    /// Denials are compared unless `EXPECT_RESULTS` or `EXPECT_FINDINGS` is there. Any other result
    /// is compared if its annotation is there.
    fn differences(&self, object: &CheckedObject) -> Vec<String> {
        let (mut causes, mut unexpected) = (Vec::new(), Vec::new());
        let results = annotation(object, EXPECT_RESULTS);
        let findings = annotation(object, EXPECT_FINDINGS);
        let denials = annotation(object, EXPECT).or(results.or(findings).is_none().then_some(""));
        causes.extend(
            findings
                .into_iter()
                .flat_map(|it| self.wrong_findings(object, it)),
        );
        causes.extend(
            scenario::items(results.unwrap_or_default())
                .filter_map(|it| self.wrong_result(object, it)),
        );
        for (listed, effect, should, noun) in [
            (denials, Effect::Deny, "should deny it", "denial"),
            (
                annotation(object, EXPECT_WARNING),
                Effect::Warn,
                "should warn",
                "warning",
            ),
        ] {
            let Some(listed) = listed else { continue };
            let found = object.findings.iter().filter(|it| it.effect == effect);
            let has = |rule: &RuleRef| found.clone().any(|it| it.rule == *rule);
            causes.extend(self.missing(object, listed, should, has));
            let others = found.filter(|it| scenario::items(listed).all(|id| id != it.rule.id()));
            unexpected.extend(others.map(|it| {
                format!(
                    "This {noun} is not expected:\n{}",
                    text::finding(object, it)
                )
            }));
        }
        if let Some(listed) = annotation(object, EXPECT_EXCUSED) {
            let has = |rule: &RuleRef| object.excused.iter().any(|it| it.rule == *rule);
            causes.extend(self.missing(
                object,
                listed,
                "should find something that is excused",
                has,
            ));
            let others = (object.excused.iter())
                .filter(|it| scenario::items(listed).all(|id| id != it.rule.id()));
            causes.extend(others.map(|it| {
                format!(
                    "Exception {:?} excuses {}, which is not expected",
                    it.exception.name, it.rule
                )
            }));
        }
        if let Some(fields) = annotation(object, EXPECT_PATCHED) {
            match scenario::fields_in(EXPECT_PATCHED, fields) {
                Ok(wanted) => compare_fields(
                    &wanted,
                    &object.trial.admitted,
                    Path::default(),
                    &mut causes,
                ),
                Err(error) => causes.push(error.to_string()),
            }
        }
        let unverified = object
            .findings
            .iter()
            .filter(|it| it.is_failure_of_registry());
        causes.extend(unverified.map(|it| format!("{} has no result: {}", it.rule, it.message)));
        let repeated = object
            .trial
            .not_idempotent
            .iter()
            .filter(|it| self.is_selected(&it.rule));
        causes.extend(repeated.map(|Violation { rule, message, .. }| {
            format!(
                "{rule} is not idempotent. On its own result, {message}. Add a condition that is \
                 false once the change is made"
            )
        }));
        let placed = causes.into_iter().filter_map(|cause| {
            let cause = format!("{}: {cause}", object.full_title());
            Some(text::error(&InputError::at(
                object.location.clone()?,
                cause,
            )))
        });
        placed.chain(unexpected).collect()
    }

    /// The cause, unless an object has a result that is written as `id=pass` or `id=fail`. A rule
    /// fails if it has a finding other than a patch, whatever its action.
    fn wrong_result(&self, object: &CheckedObject, written: &str) -> Option<String> {
        let Some((name, result @ ("pass" | "fail"))) = written.split_once('=') else {
            return Some(format!(
                "{written:?} in {EXPECT_RESULTS} must end with =pass or =fail"
            ));
        };
        let Some(rule) = self.known.iter().find(|it| it.is_named_by(name)) else {
            return self.missing(object, name, "", |_| false).pop();
        };
        let mut findings = object
            .findings
            .iter()
            .filter(|it| it.effect != Effect::Patch);
        match (findings.find(|it| it.rule.is_named_by(name)), result) {
            _ if !self.is_selected(rule) => None,
            (Some(found), "pass") => Some(format!(
                "{name} should pass it, but finds: {}",
                found.message
            )),
            (None, "fail") => Some(format!(
                "{name} should fail it, but {}",
                what_became_of(rule, object)
            )),
            _ => None,
        }
    }

    fn wrong_findings(&self, object: &CheckedObject, written: &str) -> Vec<String> {
        let difference = |expected: ExpectedFindings| match self
            .known
            .iter()
            .find(|it| it.id() == expected.rule)
        {
            Some(rule) => expected
                .difference(object)
                .filter(|_| self.is_selected(rule)),
            None => self.missing(object, &expected.rule, "", |_| false).pop(),
        };
        match ExpectedFindings::all_in(written) {
            Ok(all) => all.into_iter().filter_map(difference).collect(),
            Err(cause) => vec![cause],
        }
    }

    /// A cause for each listed rule that does not have the result.
    fn missing(
        &self,
        object: &CheckedObject,
        listed: &str,
        should: &str,
        has: impl Fn(&RuleRef) -> bool,
    ) -> Vec<String> {
        let cause_for = |id| match self.known.iter().find(|rule| rule.id() == id) {
            None => Some(format!(
                "it expects the {}; a Rule of your own must be passed with --policy",
                unknown("rule", id, self.known.iter().map(RuleRef::id))
            )),
            Some(rule) if !self.is_selected(rule) || has(rule) => None,
            Some(rule) => Some(format!(
                "{rule} {should}, but {}",
                what_became_of(rule, object)
            )),
        };
        BTreeSet::from_iter(scenario::items(listed))
            .into_iter()
            .filter_map(cause_for)
            .collect()
    }
}

/// Adds a cause for each field of `wanted` that `actual` does not have. A list must have as many
/// items, and null stands for an absent field.
fn compare_fields(wanted: &Value, actual: &Value, path: Path, causes: &mut Vec<String>) {
    match (wanted, actual) {
        (Value::Object(fields), _)
            if actual.is_object() || actual.is_null() && !fields.is_empty() =>
        {
            for (name, field) in fields {
                compare_fields(field, &actual[name], path.clone().key(name.clone()), causes);
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            for (index, (item, other)) in items.iter().zip(others).enumerate() {
                compare_fields(item, other, path.clone().index(index), causes);
            }
        }
        _ if wanted == actual => {}
        _ => {
            let [wanted, actual] = [wanted, actual].map(|value| match value {
                Value::Null => "absent".to_owned(),
                value => clip(&value.to_string(), 200),
            });
            causes.push(format!(
                "{path} should be {wanted} once it is patched, but it is {actual}"
            ));
        }
    }
}

fn what_became_of(rule: &RuleRef, object: &CheckedObject) -> String {
    if let Some(finding) = object.findings.iter().find(|it| it.rule == *rule) {
        return format!("its action is {}", finding.effect.name());
    }
    if let Some(excused) = object.excused.iter().find(|it| it.rule == *rule) {
        return format!("Exception {:?} excuses it", excused.exception.name);
    }
    object.unchecked.clone().unwrap_or("it does not".to_owned())
}
