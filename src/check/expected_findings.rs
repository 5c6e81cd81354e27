//! Compares the findings of a test object with its annotation `plimsoll.dev/expect-findings`.

use regex_automata::meta::Regex;
use serde::Deserialize;

use super::scenario::{self, EXPECT_FINDINGS};
use crate::model::findings::Effect;
use crate::model::go::translate_regex;
use crate::model::words::{clip, counted, listed};
use crate::report::CheckedObject;

/// One item of the annotation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct ExpectedFindings {
    /// The id of the rule.
    pub rule: String,
    /// Without it, there must be at least one finding.
    count: Option<usize>,
    /// Only the findings whose message has a match of this regular expression are counted.
    message: Option<String>,
}

impl ExpectedFindings {
    /// The items of the annotation, or what is wrong with it.
    pub fn all_in(text: &str) -> Result<Vec<Self>, String> {
        let items = scenario::list_in(EXPECT_FINDINGS, text).map_err(|error| error.to_string())?;
        serde_json::from_value(items.into())
            .map_err(|error| format!("in {EXPECT_FINDINGS}, {error}"))
    }

    /// How the findings of an object differ from these. A patch is not counted as a finding.
    pub fn difference(&self, object: &CheckedObject) -> Option<String> {
        let pattern = self.message.as_deref().unwrap_or_default();
        let Ok(regex) = Regex::new(&translate_regex(pattern)) else {
            return Some(format!(
                "{pattern:?} in {EXPECT_FINDINGS} is not a regular expression"
            ));
        };
        let own = object
            .findings
            .iter()
            .filter(|it| it.effect != Effect::Patch && it.rule.id() == self.rule);
        let count = own
            .clone()
            .filter(|it| regex.is_match(&*it.message))
            .count();
        if self.count.map_or(count > 0, |wanted| wanted == count) {
            return None;
        }
        let wanted = self
            .count
            .map_or("a finding".to_owned(), |it| counted(it, "finding"));
        let like = self
            .message
            .as_ref()
            .map_or(String::new(), |it| format!(" like {it:?}"));
        let found = Vec::from_iter(own.map(|it| format!("{:?}", clip(&it.message, 200))));
        let found = if found.is_empty() {
            "none".to_owned()
        } else {
            listed(found)
        };
        Some(format!(
            "{} should have {wanted}{like}, but has {found}",
            self.rule
        ))
    }
}
