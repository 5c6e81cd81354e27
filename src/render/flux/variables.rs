//! A Kustomization's `spec.postBuild`.

use std::collections::{BTreeSet, HashMap};

use super::envsubst::{self, Environment, Lookup};
use super::stored::Store;
use crate::manifest::{Document, InputError, Unknown};
use crate::model::json::Path;
use crate::model::words::listed;
use crate::render::context::Context;
use crate::render::field::Field;
use crate::render::files::parse_output;
use crate::render::kustomize::ORIGIN;
use crate::render::output::Obstacle;
use crate::render::placeholders::Placeholders;

/// The label or annotation that, with the value `disabled`, keeps an object as it is.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// The variables of one Kustomization.
#[derive(Default)]
pub struct Variables {
    /// Each variable's value, or why that is unknown.
    values: HashMap<String, Result<String, String>>,
    /// The objects of `substituteFrom` that the inputs lack.
    absent: Vec<String>,
    /// The first of those that is not optional, and where it is named.
    required: Option<(String, Path)>,
    /// The variables that took their defaults.
    defaulted: BTreeSet<String>,
    is_on: bool,
    placeholders: Placeholders,
}

impl Variables {
    /// Reads the variables that `post_build` defines.
    pub fn read(context: &Context, post_build: &Field) -> Result<Self, Obstacle> {
        let mut variables = Self::default();
        for reference in post_build.get("substituteFrom").items()? {
            let store = Store::find(context, &reference)?;
            for stored in store.values() {
                let encrypted = || format!("is encrypted in {}", store.title);
                let value = stored.text.ok_or_else(encrypted);
                variables.define(stored.key, value, &stored.field);
            }
            if store.object.is_none() {
                let required = (!store.is_optional).then(|| (store.title.clone(), reference.path));
                variables.required = variables.required.or(required);
                variables.absent.push(store.title);
            }
        }
        for (name, field) in post_build.get("substitute").entries()? {
            let text = field.text_with_placeholders()?.unwrap_or_default();
            variables.define(name, Ok(text.to_owned()), &field);
        }
        // Without any variable Flux leaves the objects as they are, and even their defaults.
        variables.is_on = !variables.values.is_empty()
            || !variables.absent.is_empty()
            || *post_build.get("substituteStrategy").value == "Always";
        Ok(variables)
    }

    fn define(&mut self, name: &str, value: Result<String, String>, field: &Field) {
        let value = value.and_then(|text| match field.unknown() {
            Some(unknown) => Err(format!("is unknown, since {}", unknown.cause)),
            None => Ok(text.replace('\n', "")),
        });
        self.values.insert(name.to_owned(), value);
    }

    /// Replaces the variables in kustomize's output. An object for which that fails is left out,
    /// and gives an error.
    pub fn substitute(
        &mut self,
        documents: Vec<Document>,
        errors: &mut Vec<InputError>,
    ) -> Vec<Document> {
        let mut substituted = Vec::new();
        for document in documents {
            match self.substitute_in(document) {
                Ok(mut document) => {
                    if !is_switched_off(&document) {
                        self.placeholders.mark(&mut document);
                    }
                    substituted.push(document);
                }
                Err(error) => errors.push(error),
            }
        }
        substituted
    }

    fn substitute_in(&mut self, document: Document) -> Result<Document, InputError> {
        if !self.is_on || !document.source.text.contains('$') || is_switched_off(&document) {
            return Ok(document);
        }
        let refuse = |cause: String| {
            let object = format!("{} {}", document.kind, document.name());
            let cause = format!("cannot replace the variables in {object}: {cause}");
            InputError::at(document.locate(&Path::default()), cause)
        };
        let text = envsubst::substitute(&document.source.text, self).map_err(refuse)?;
        let mut errors = Vec::new();
        let Some(mut new) = parse_output("", &text, &mut errors).pop() else {
            return Err(refuse(errors.pop().map(|it| it.cause).unwrap_or_default()));
        };
        new.take_annotation(ORIGIN);
        new.origin = document.origin;
        Ok(new)
    }

    /// The warning for defaults that an absent object may override in the cluster.
    pub fn doubt(&self) -> Option<Unknown> {
        let (title, path) = self
            .required
            .clone()
            .filter(|_| !self.defaulted.is_empty())?;
        let names = listed(&self.defaulted);
        Some(Unknown {
            path,
            cause: format!("the inputs lack {title}, so the defaults of {names} are assumed"),
            placeholder: String::new(),
        })
    }

    /// Makes the placeholders of the Kustomization itself known, since its patches may pass them
    /// on.
    pub fn inherit(&mut self, kustomization: &Document) {
        self.placeholders
            .add_those_of(kustomization, &"spec".into());
    }
}

impl Environment for Variables {
    fn look_up(&self, name: &str) -> Lookup {
        match self.values.get(name) {
            Some(Ok(text)) => Lookup::Set(text.clone()),
            Some(Err(_)) => Lookup::Unknown,
            None => Lookup::Unset,
        }
    }

    fn note_default(&mut self, name: &str) {
        self.defaulted.insert(name.to_owned());
    }

    fn placeholder(&mut self, name: &str) -> String {
        let state = match (self.values.get(name), &self.absent[..]) {
            (Some(Err(cause)), _) => cause.clone(),
            (_, []) => "is not defined, and has no default".to_owned(),
            (_, absent) => format!(
                "has no default, and the inputs lack {}",
                absent.join(" and ")
            ),
        };
        self.placeholders
            .add(name, format!("the variable {name} {state}"))
    }
}

fn is_switched_off(document: &Document) -> bool {
    ["metadata.labels", "metadata.annotations"]
        .into_iter()
        .any(|map| {
            let map = document.root.at(&map.into());
            map.and_then(|it| it.text_at(SWITCH)) == Some("disabled")
        })
}
