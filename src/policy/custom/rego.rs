//! The `rego` of a Rule.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::lookups::Lookup;
use crate::expression::{FieldMask, Input, InputSet};
use crate::model::apis;
use crate::model::json::{FieldError, Path};
use crate::policy::fields::{Checked, require};
use crate::rego::{InventoryKind, Mistake, Program};

/// The fields of `input.review` that are CEL's inputs of the same names. All others are `request`.
const OBJECTS: [Input; 3] = [Input::Object, Input::OldObject, Input::NamespaceObject];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct RegoSpec {
    /// A module in Rego v0 or v1, with a set rule called violation. It reads input.review,
    /// input.parameters, which is `params`, and data.inventory, which has the `lookups`.
    source: String,
    /// Further modules, which the source can import.
    #[serde(default)]
    libs: Vec<String>,
}

/// A Rule's compiled Rego.
#[derive(Debug)]
pub struct Rego {
    pub program: Program,
    /// For each definition of `violation`, the fields that it reads, under the names of CEL's
    /// inputs.
    pub observed: Vec<FieldMask>,
    /// The inputs that any definition reads.
    pub inputs: InputSet,
}

impl RegoSpec {
    /// Compiles the modules. An error points into the one that is at fault.
    pub fn compile(self, params: &Value) -> Result<Rego, FieldError> {
        let modules = [vec![self.source], self.libs].concat();
        let program =
            Program::compile(modules.clone(), params).map_err(|it| error_of(it, &modules))?;
        let observed = Vec::from_iter(program.reads.checks.iter().map(|it| by_input(&it.review)));
        let is_read = |input: &Input| {
            observed
                .iter()
                .any(|it| it.of_field(input.name()).is_some())
        };
        let read = InputSet::USUAL.iter().filter(is_read);
        Ok(Rego {
            inputs: read.fold(InputSet::default(), InputSet::with),
            program,
            observed,
        })
    }
}

fn error_of(Mistake { place, cause }: Mistake, modules: &[String]) -> FieldError {
    let module = place.map_or(0, |it| it.module);
    let field = match module.checked_sub(1) {
        Some(position) => Path::from("spec.rego.libs").index(position),
        None => Path::from("spec.rego.source"),
    };
    match place.zip(modules.get(module)) {
        Some((place, text)) => FieldError::new(field, format!("line {}: {cause}", place.line))
            .within(text, place.offset_in(text)),
        None => FieldError::new(field, cause),
    }
}

fn by_input(review: &FieldMask) -> FieldMask {
    let mut observed = FieldMask::default();
    for input in OBJECTS {
        if let Some(fields) = review.of_field(input.name()) {
            observed.field(input.name()).widen_by(fields);
        }
    }
    let objects = OBJECTS.map(|it| Path::from(it.name()));
    if !review.is_limited_to(&objects.each_ref().map(Path::segments)) {
        observed.field(Input::Request.name()).widen_by(review);
    }
    observed
}

impl Rego {
    /// Like `Validation::applies_to_every_update`, for the definition at this position.
    pub fn applies_to_every_update(&self, position: usize) -> bool {
        let reads = |input: Input| self.observed[position].of_field(input.name()).is_some();
        reads(Input::OldObject)
            || self.program.reads.checks[position].reads_requester()
            || reads(Input::Request) && !reads(Input::Object)
    }

    /// Refuses a Rule whose lookups leave out a kind that its Rego reads, since the Rego would find
    /// no object and pass.
    pub fn require_lookups(&self, lookups: &[Lookup]) -> Checked {
        for wanted in &self.program.reads.kinds {
            let what = wanted.kind.as_deref().unwrap_or("objects");
            let cause =
                format!("needs a lookup for the {what} that the Rego reads in data.inventory");
            require(is_provided(wanted, lookups), "spec.lookups", cause)?;
        }
        Ok(())
    }
}

/// Only its CRD knows the plural of a custom kind, so any lookup in its group may be the one.
fn is_provided(wanted: &InventoryKind, lookups: &[Lookup]) -> bool {
    let group = wanted.api_version.as_deref().map(apis::group_of);
    let is_built_in = |kind: &&str| {
        apis::served().any(|(version, own)| {
            own == *kind && group.is_none_or(|it| it == apis::group_of(version))
        })
    };
    let built_in = wanted.kind.as_deref().filter(is_built_in);
    let is_retired = built_in.is_none()
        && wanted.kind.is_some()
        && group.is_some_and(|it| apis::is_built_in_group(it) || it == "extensions");
    let provides = |Lookup { source, .. }: &Lookup| {
        group.is_none_or(|it| it == source.group)
            && built_in.is_none_or(|it| apis::plural_of(it) == source.plural)
    };
    is_retired || lookups.iter().any(provides)
}
