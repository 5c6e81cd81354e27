//! The name, namespace and values with which a chart is rendered.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::manifest::origin::ValuesLayer;
use crate::manifest::{Embedded, InputError, Locate, Location, Place};
use crate::model::json::{Path as FieldPath, patch};
use crate::render::checkout::Tree;
use crate::render::files::{Files, first_tree, source_of_text};
use crate::render::placeholders::Placeholders;

/// One release of a chart.
#[derive(Default)]
pub struct Release {
    /// `None` for helm's default.
    pub name: Option<String>,
    pub namespace: String,
    /// Each overrides those before it, and settings override all others.
    pub values: Vec<Values>,
    /// Whether the chart's own `values.yaml` is left out.
    pub ignores_defaults: bool,
    /// The placeholders among the values.
    pub placeholders: Placeholders,
    /// Further flags for `helm template`, such as `--skip-tests`.
    pub flags: Vec<&'static str>,
    /// If set, these replace the cluster's version and APIs.
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// Where findings point if no value explains them. `None` if they point at the templates.
    pub location: Option<Location>,
}

/// One source of values.
#[derive(Clone)]
pub struct Values {
    pub(super) argument: Argument,
    pub(super) layer: ValuesLayer,
}

/// How values are passed to helm.
#[derive(Clone, Debug)]
pub(super) enum Argument {
    File(PathBuf),
    Text(String),
    Url(String),
    /// A flag such as `--set`, and its `KEY=VALUE`.
    Setting(&'static str, String),
}

impl Values {
    /// A values file within `tree`. If it cannot be parsed, helm will say why.
    pub fn file(path: &Path, tree: &Tree, files: &Files) -> Self {
        let parsed = files.source(path).and_then(|source| first_tree(&source));
        let parsed = parsed.ok().flatten();
        let value = parsed.as_ref().map(|it| it.root.to_value());
        let written = parsed.filter(|_| !tree.is_copy);
        Self::new(
            Argument::File(path.to_owned()),
            value.unwrap_or_default(),
            written.map(|it| Arc::new(it) as _),
        )
    }

    /// A values file that helm fetches.
    pub fn url(url: &str) -> Self {
        Self::new(Argument::Url(url.to_owned()), Value::Null, None)
    }

    /// Values that are written as a map within an object.
    pub fn inline(value: &Value, place: Place) -> Self {
        let argument = Argument::Text(value.to_string());
        Self::new(argument, value.clone(), Some(Arc::new(place)))
    }

    /// Values that are written as YAML in a text field of an object.
    pub fn text(text: &str, field: Place) -> Result<Self, InputError> {
        let parsed = source_of_text("", text).and_then(|source| first_tree(&source));
        let parsed = parsed.map_err(|error| {
            let line = error.location.map(|it| it.line());
            InputError::at(field.locate_line(&FieldPath::default(), line), error.cause)
        })?;
        let value = parsed.as_ref().map(|it| it.root.to_value());
        let embed = |parsed| Arc::new(Embedded { field, parsed }) as _;
        let written = parsed.map(|it| embed(Arc::new(it)));
        let argument = Argument::Text(text.to_owned());
        Ok(Self::new(argument, value.unwrap_or_default(), written))
    }

    /// One value for `flag`, which is `--set` or a variant of it. `key` is a path in helm's syntax.
    pub fn setting(flag: &'static str, key: &str, text: &str, location: Location) -> Self {
        let keys = key.split('.').map(str::to_owned);
        let path = keys.fold(FieldPath::default(), FieldPath::key);
        let mut value = Value::Null;
        // helm nests no deeper than this either.
        if path.segments().len() <= 30 {
            patch::set(&mut value, path.segments(), &text.into());
        }
        let argument = Argument::Setting(flag, format!("{key}={text}"));
        Self::new(argument, value, Some(Arc::new(location)))
    }

    /// The argument of the user's own `--set`.
    pub fn flag(argument: &str) -> Self {
        let argument = Argument::Setting("--set", argument.to_owned());
        Self::new(argument, Value::Null, None)
    }

    fn new(argument: Argument, value: Value, written: Option<Arc<dyn Locate>>) -> Self {
        let layer = ValuesLayer { value, written };
        Self { argument, layer }
    }

    /// The same values with `whole` in place of each text that is a placeholder. One within a
    /// longer text is replaced too.
    pub(super) fn varied(&self, placeholders: &Placeholders, whole: &Value) -> Self {
        let mut varied = self.clone();
        match &mut varied.argument {
            Argument::Text(text) if placeholders.find_in(text).is_some() => {
                vary(&mut varied.layer.value, placeholders, whole);
                *text = varied.layer.value.to_string();
            }
            Argument::Setting(_, setting) => {
                if let Some((key, text)) = setting.split_once('=') {
                    let mut value = text.into();
                    vary(&mut value, placeholders, whole);
                    let text = value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned);
                    *setting = format!("{key}={text}");
                }
            }
            _ => {}
        }
        varied
    }
}

fn vary(value: &mut Value, placeholders: &Placeholders, whole: &Value) {
    match value {
        Value::String(text) => match placeholders.find_in(text) {
            Some((placeholder, _)) if placeholder == text => *value = whole.clone(),
            Some((placeholder, _)) => *text = text.replace(placeholder, "other"),
            None => {}
        },
        Value::Array(items) => items
            .iter_mut()
            .for_each(|it| vary(it, placeholders, whole)),
        Value::Object(map) => map
            .values_mut()
            .for_each(|it| vary(it, placeholders, whole)),
        _ => {}
    }
}
