//! Turns `--policy` files into configuration, and any file's objects into facts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::manifest::{self, Document, InputError, Inputs, Location, Role};
use crate::model::facts::{Fact, Facts};
use crate::model::kind::Kind;
use crate::model::view::FieldError;
use crate::policy::{API_VERSION, Config, Resource};
use crate::rules::CATALOG;

/// Plimsoll's own objects, by kind and name.
pub type Resources = BTreeMap<(Kind, String), Resource>;

#[derive(Default)]
pub struct Loaded {
    pub resources: Resources,
    pub facts: Facts,
    pub warnings: Vec<String>,
}

impl Loaded {
    /// `namespace` is for objects that name none.
    pub fn read(paths: &[PathBuf], namespace: &str) -> Result<Self, Vec<InputError>> {
        Self::from_inputs(&manifest::read(paths, Role::Configuration), namespace)
    }

    pub fn from_inputs(inputs: &Inputs, namespace: &str) -> Result<Self, Vec<InputError>> {
        let (mut loaded, mut errors, mut first_seen) =
            (Self::default(), inputs.errors.clone(), BTreeMap::new());
        for document in &inputs.documents {
            let outcome = match (document.kind, Kind::named(&document.kind_name)) {
                (Some(kind), _) if Kind::OWN.contains(&kind) => {
                    loaded.add(kind, document, &mut first_seen)
                }
                (None, Some(kind)) if Kind::OWN.contains(&kind) => {
                    let cause = format!(
                        "Plimsoll's {kind} is {API_VERSION}, not {}",
                        document.api_version
                    );
                    Err(document.error(FieldError::new("apiVersion", cause)))
                }
                _ => add_fact(&mut loaded.facts, document, namespace),
            };
            errors.extend(outcome.err());
        }
        if errors.is_empty() {
            Ok(loaded)
        } else {
            Err(errors)
        }
    }

    fn add<'a>(
        &mut self,
        kind: Kind,
        document: &'a Document,
        first_seen: &mut BTreeMap<(Kind, &'a str, bool), &'a Document>,
    ) -> Result<(), InputError> {
        if let Some((at, cause)) = &document.repeated_key {
            return Err(InputError::at(
                Location {
                    source: document.source.clone(),
                    span: *at..*at,
                },
                cause,
            ));
        }
        let resource = Resource::parse(kind, &document.json, &CATALOG)
            .map_err(|error| document.error(error))?;
        // `migrate`'s output is often loaded beside the old files, for their RBAC. The migrated policy then wins.
        let is_legacy = document.api_version != API_VERSION;
        let first = *first_seen
            .entry((kind, document.name(), is_legacy))
            .or_insert(document);
        if first.json != document.json {
            let place = first.locate(&Default::default());
            let cause = format!(
                "a different {kind} of this name is at {}:{}",
                place.source.name,
                place.line()
            );
            return Err(document.error(FieldError::new("metadata.name", cause)));
        }
        if !(is_legacy && first_seen.contains_key(&(kind, document.name(), false))) {
            self.warnings.extend(resource.warning());
            self.resources
                .insert((kind, document.name().to_owned()), resource);
        }
        Ok(())
    }

    pub fn config(&self) -> Config {
        Config::new(self.resources.values())
    }
}

pub fn add_fact(
    facts: &mut Facts,
    document: &Document,
    default_namespace: &str,
) -> Result<(), InputError> {
    let Some(kind) = document.kind.filter(|_| !document.name().is_empty()) else {
        return Ok(());
    };
    let namespace = document.namespace(default_namespace);
    let fact =
        Fact::read(kind, namespace, &document.json).map_err(|error| document.error(error))?;
    facts.set(kind, namespace, document.name(), fact);
    Ok(())
}
