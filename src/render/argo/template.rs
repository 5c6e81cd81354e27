//! Fills an ApplicationSet's templates with the parameters that a generator gives.

use std::fmt;

use gotmpl::{MissingKey, TemplateError};
use serde_json::{Map, Value};

use super::functions::{self, LONGEST_TEXT};
use crate::model::json::{FieldError, Path, patch};
use crate::render::field::Field;

/// The most iterations of all the loops in one text.
const MOST_ITERATIONS: u64 = 10_000;

/// The values for one Application. Without Go templates, every value is a text.
pub type Parameters = Map<String, Value>;

/// The template language of one ApplicationSet.
#[derive(Clone, Copy)]
pub struct Language {
    pub is_go: bool,
    missing_key: MissingKey,
}

/// A text that refuses to grow beyond the limit.
struct Bounded(String);

impl Language {
    /// The language that an ApplicationSet's `spec` chooses.
    pub fn of(spec: &Field) -> Self {
        let options = spec
            .get("goTemplateOptions")
            .value
            .as_array()
            .into_iter()
            .flatten();
        let mut choices = options.filter_map(|it| it.as_str()?.strip_prefix("missingkey="));
        Self {
            is_go: spec.get("goTemplate").is_true(),
            missing_key: choices
                .next_back()
                .and_then(|it| it.parse().ok())
                .unwrap_or_default(),
        }
    }

    /// Fills every text and every key within a value.
    pub fn fill_all(self, value: &Value, parameters: &Parameters) -> Result<Value, FieldError> {
        let fill = |text| {
            self.fill(text, parameters)
                .map_err(|it| FieldError::new(Path::default(), it))
        };
        let fill_child = |child, step: Path| {
            self.fill_all(child, parameters)
                .map_err(|it| it.below(&step))
        };
        Ok(match value {
            Value::String(text) => fill(text)?.into(),
            Value::Array(items) => {
                let items = items.iter().enumerate();
                let filled = items.map(|(at, it)| fill_child(it, Path::default().index(at)));
                filled.collect::<Result<_, _>>()?
            }
            Value::Object(map) => {
                let mut filled = Map::new();
                for (key, child) in map {
                    filled.insert(
                        fill(key)?,
                        fill_child(child, Path::default().key(key.clone()))?,
                    );
                }
                filled.into()
            }
            other => other.clone(),
        })
    }

    /// Fills the second generator of a matrix with the parameters of the first. The `values` of a
    /// Git generator may also name its own parameters, and are then left for it to fill.
    pub fn fill_generator(
        self,
        generator: &Value,
        parameters: &Parameters,
    ) -> Result<Value, FieldError> {
        let mut rest = generator.clone();
        let values = rest
            .get_mut("git")
            .and_then(|it| patch::remove(it, "values"));
        let mut filled = self.fill_all(&rest, parameters)?;
        if let Some(values) = values {
            let strict = Self {
                missing_key: MissingKey::Error,
                ..self
            };
            filled["git"]["values"] = strict.fill_all(&values, parameters).unwrap_or(values);
        }
        Ok(filled)
    }

    /// Fills one text.
    pub fn fill(self, text: &str, parameters: &Parameters) -> Result<String, String> {
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }
        let mut filled = Bounded(String::new());
        let result = match self.is_go {
            true => self
                .execute(text, parameters, &mut filled)
                .map_err(|it| it.to_string()),
            false => replace_names(text, parameters, &mut filled).map_err(|it| it.to_string()),
        };
        if filled.0.len() > LONGEST_TEXT {
            return Err(format!(
                "a text grows to more than {} MiB",
                LONGEST_TEXT >> 20
            ));
        }
        result
            .map(|()| filled.0)
            .map_err(|cause| match cause.contains("undefined function") {
                true => format!("{cause}; check has only some of the functions of Argo CD"),
                false => cause,
            })
    }

    fn execute(self, text: &str, parameters: &Parameters, out: &mut Bounded) -> gotmpl::Result<()> {
        let template = functions::template().missing_key(self.missing_key);
        let template = template.max_range_iters(MOST_ITERATIONS).parse(text)?;
        // Templates that call each other twice would take exponential time.
        if !template.defined_templates().is_empty() {
            return Err(TemplateError::Exec(
                "check does not run a template that defines others".to_owned(),
            ));
        }
        template.execute_fmt(out, &functions::from_json(&parameters.clone().into()))
    }
}

/// Replaces each `{{name}}` that is a parameter, and keeps any other as it is.
fn replace_names(
    mut text: &str,
    parameters: &Parameters,
    out: &mut impl fmt::Write,
) -> fmt::Result {
    while let Some((before, after)) = text.split_once("{{")
        && let Some((name, rest)) = after.split_once("}}")
    {
        match parameters.get(name.trim()).and_then(Value::as_str) {
            Some(value) => write!(out, "{before}{value}")?,
            None => write!(out, "{before}{{{{{name}}}}}")?,
        }
        text = rest;
    }
    out.write_str(text)
}

/// The leaves of some parameters as texts, under their keys joined by dots.
pub fn flattened(parameters: &Parameters) -> Parameters {
    let mut flat = Map::new();
    let mut pending = Vec::from_iter(parameters.iter().map(|(key, it)| (key.clone(), it)));
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Object(map) => {
                pending.extend(map.iter().map(|(key, it)| (format!("{name}.{key}"), it)))
            }
            Value::Array(items) => {
                pending.extend(
                    items
                        .iter()
                        .enumerate()
                        .map(|(at, it)| (format!("{name}.{at}"), it)),
                );
            }
            Value::String(_) => drop(flat.insert(name, value.clone())),
            other => drop(flat.insert(name, other.to_string().into())),
        }
    }
    flat
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_TEXT {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
