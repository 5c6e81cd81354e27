//! The expressions of a Rule or an admission policy.

use schemars::JsonSchema;
use serde::Deserialize;

use super::mutation::{Mutation, MutationSpec};
use super::rego::Rego;
use crate::expression::{FieldMask, Input, InputSet, Program, Scope, Variable};
use crate::model::json::{FieldError, Path, Segment};
use crate::policy::fields::{Checked, require};

/// The most items in each of `matchConditions`, `variables`, `mutations` and `validations`.
const MOST_EXPRESSIONS: usize = 256;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct NamedExpression {
    /// Its name.
    name: String,
    /// A CEL expression.
    expression: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct ValidationSpec {
    /// A CEL expression that is true if the object is allowed.
    expression: String,
    /// The message to show if the expression is false. If the Rule has `each`, the container's name
    /// comes before it.
    message: Option<String>,
    /// A CEL expression that returns the message.
    message_expression: Option<String>,
    /// The field to report, such as spec.replicas. If the Rule has `each`, the path starts at the
    /// container.
    field: Option<String>,
    /// How to correct the object. It is shown after "Fix:".
    fix: Option<String>,
    /// Ignored, since every denial is Forbidden.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum FailurePolicy {
    Fail,
    Ignore,
}

/// The expressions of a `spec`, before they are compiled.
pub struct ProgramSources {
    pub conditions: Vec<NamedExpression>,
    pub variables: Vec<NamedExpression>,
    pub mutations: Vec<MutationSpec>,
    pub validations: Vec<ValidationSpec>,
}

/// The compiled expressions of a Rule or an admission policy.
#[derive(Debug)]
pub struct Programs {
    pub conditions: Vec<Program>,
    pub variables: Vec<Variable>,
    pub mutations: Vec<Mutation>,
    pub validations: Vec<Validation>,
    pub rego: Option<Rego>,
    /// The inputs, such as `object` or `request`, that any of the expressions reads.
    pub inputs: InputSet,
    /// The fields of each input that the conditions observe.
    pub observed_by_conditions: FieldMask,
    /// The fields of each input on which any condition or validation depends.
    pub observed: FieldMask,
}

/// One compiled item of `validations`.
#[derive(Debug)]
pub struct Validation {
    pub test: Program,
    /// The fields of each input that `test` observes.
    pub observed: FieldMask,
    pub message: Option<String>,
    pub message_program: Option<Program>,
    pub field: Option<Path>,
    pub fix: Option<String>,
}

impl ProgramSources {
    /// Compiles every expression. `scope` says what they may read, apart from the variables.
    pub fn compile(self, scope: Scope) -> Result<Programs, FieldError> {
        let mut conditions = Vec::new();
        for (place, written) in placed("spec.matchConditions", self.conditions)? {
            let inputs = scope.inputs.without(Input::Container);
            let of_whole = Scope { inputs, ..scope };
            conditions.push(compile(
                &written.expression,
                place.key("expression"),
                &of_whole,
            )?);
        }
        let mut variables: Vec<Variable> = Vec::new();
        for (place, NamedExpression { name, expression }) in
            placed("spec.variables", self.variables)?
        {
            check_name(&name, place.clone().key("name"))?;
            let is_new = variables.iter().all(|variable| variable.name != name);
            let cause = format!("another variable is called {name}");
            require(is_new, place.clone().key("name"), cause)?;
            let scope = Scope {
                variables: &variables,
                ..scope
            };
            let program = compile(&expression, place.key("expression"), &scope)?;
            variables.push(Variable { name, program });
        }
        let mut mutations = Vec::new();
        for (place, written) in placed("spec.mutations", self.mutations)? {
            let (patch_type, source) = written.into_parts().map_err(|it| it.below(&place))?;
            let scope = Scope {
                variables: &variables,
                is_patch: true,
                ..scope
            };
            let program = compile(&source, patch_type.place().below(&place), &scope)?;
            mutations.push(Mutation {
                patch_type,
                observed: program.observed(&variables),
                program,
            });
        }
        let mut validations = Vec::new();
        for (place, written) in placed("spec.validations", self.validations)? {
            let compiled = written.compile(&Scope {
                variables: &variables,
                ..scope
            });
            validations.push(compiled.map_err(|error| error.below(&place))?);
        }

        let mut observed_by_conditions = FieldMask::default();
        for condition in &conditions {
            observed_by_conditions.widen_by(&condition.seen);
        }
        let mut observed = observed_by_conditions.clone();
        for validation in &validations {
            observed.widen_by(&validation.observed);
        }

        let of_validations = validations.iter().flat_map(Validation::programs);
        let of_mutations = mutations.iter().map(|it| &it.program);
        let programs = conditions.iter().chain(of_mutations).chain(of_validations);
        Ok(Programs {
            inputs: programs.fold(InputSet::default(), |all, it| all.and(it.inputs())),
            conditions,
            variables,
            mutations,
            validations,
            rego: None,
            observed_by_conditions,
            observed,
        })
    }
}

impl Programs {
    /// Adds the Rego that stands in place of validations.
    pub fn set_rego(&mut self, rego: Rego) {
        rego.observed
            .iter()
            .for_each(|it| self.observed.widen_by(it));
        self.inputs = self.inputs.and(rego.inputs);
        self.rego = Some(rego);
    }

    /// Every compiled expression.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let of_variables = self.variables.iter().map(|variable| &variable.program);
        let of_validations = self.validations.iter().flat_map(Validation::programs);
        self.conditions
            .iter()
            .chain(of_variables)
            .chain(self.mutations.iter().map(|it| &it.program))
            .chain(of_validations)
    }

    /// The fields that any of the expressions observes, including those of messages.
    pub fn seen(&self) -> FieldMask {
        let mut seen = FieldMask::default();
        self.programs()
            .for_each(|program| seen.widen_by(&program.seen));
        // Rego gets the objects as text, so only `request` is built for it.
        let (of_rego, name) = (
            self.rego.iter().flat_map(|it| &it.observed),
            Input::Request.name(),
        );
        (of_rego.filter_map(|it| it.of_field(name))).for_each(|it| seen.field(name).widen_by(it));
        seen
    }

    /// Whether the result can depend on a field of the object, also by way of `container`.
    pub fn observe(&self, field: &Path) -> bool {
        let observes = |input: Input, path: &[Segment]| {
            let of_mutations = self.mutations.iter().map(|it| &it.observed);
            let mut masks = of_mutations
                .chain([&self.observed])
                .filter_map(|it| it.of_field(input.name()));
            masks.any(|it| it.includes(&path.into()))
        };
        let segments = field.segments();
        let lists = ["containers", "initContainers", "ephemeralContainers"];
        let is_list = |it: &Segment| matches!(it, Segment::Key(key) if lists.contains(&&**key));
        let list = segments.iter().position(is_list);
        let in_container = list.map(|at| segments.get(at + 2..).unwrap_or_default());
        observes(Input::Object, segments)
            || in_container.is_some_and(|path| observes(Input::Container, path))
    }

    /// Whether a match condition reads `oldObject`, so that all checks apply to every update.
    pub fn conditions_read_old_object(&self) -> bool {
        (self.conditions.iter()).any(|it| it.inputs().has(Input::OldObject))
    }

    /// Whether an update can be denied although it changes nothing that the checks read. An object
    /// can pass a check of the operation when it is created, and fail it on every update.
    pub fn apply_to_every_update(&self) -> bool {
        let of_rego = |it: &Rego| (0..it.observed.len()).any(|at| it.applies_to_every_update(at));
        self.conditions_read_old_object()
            || self.read_field_of_request("operation")
            || self
                .validations
                .iter()
                .any(Validation::applies_to_every_update)
            || self.rego.as_ref().is_some_and(of_rego)
    }

    /// Whether a condition or a validation reads `userInfo`, so that the result may depend on who
    /// makes the request.
    pub fn read_requester(&self) -> bool {
        self.read_field_of_request("userInfo")
    }

    fn read_field_of_request(&self, field: &str) -> bool {
        let tests = self.validations.iter().map(|it| &it.test);
        let mut checks = self.rego.iter().flat_map(|it| &it.program.reads.checks);
        self.conditions
            .iter()
            .chain(tests)
            .any(|it| it.selects(field))
            || checks.any(|it| it.review.of_field(field).is_some())
    }
}

impl ValidationSpec {
    fn compile(self, scope: &Scope) -> Result<Validation, FieldError> {
        let written = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let of_message = |source: String| compile(&source, "messageExpression".into(), scope);
        let as_path = |field: String| {
            field
                .parse()
                .map_err(|cause: String| FieldError::new("field", cause))
        };
        let test = compile(&self.expression, "expression".into(), scope)?;
        Ok(Validation {
            observed: test.observed(scope.variables),
            test,
            message: written(self.message),
            message_program: written(self.message_expression)
                .map(of_message)
                .transpose()?,
            field: written(self.field).map(as_path).transpose()?,
            fix: written(self.fix),
        })
    }
}

impl Validation {
    /// Whether a violation never counts as one that the object had before an update. That is so if
    /// the validation reads `oldObject` or the requester, or the request and no part of the object.
    pub fn applies_to_every_update(&self) -> bool {
        let reads = |input| self.test.inputs().has(input);
        reads(Input::OldObject)
            || self.test.selects("userInfo")
            || reads(Input::Request) && !reads(Input::Object) && !reads(Input::Container)
    }

    /// Whether the author wrote a `message` or a `messageExpression`.
    pub fn has_message(&self) -> bool {
        self.message.is_some() || self.message_program.is_some()
    }

    /// The compiled `expression`, and the `messageExpression` if there is one.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        std::iter::once(&self.test).chain(&self.message_program)
    }
}

/// Compiles one CEL expression. An error names the field `place`, and points into `source`.
pub fn compile(source: &str, place: Path, scope: &Scope) -> Result<Program, FieldError> {
    let compiled = Program::compile(source, scope);
    compiled.map_err(|mistake| FieldError::new(place, mistake.cause).within(source, mistake.offset))
}

/// Each item of a list, with its path.
fn placed<T>(
    field: &'static str,
    items: Vec<T>,
) -> Result<impl Iterator<Item = (Path, T)>, FieldError> {
    let cause = format!("has more than {MOST_EXPRESSIONS} items");
    require(items.len() <= MOST_EXPRESSIONS, field, cause)?;
    let places = (0..).map(move |index| Path::from(field).index(index));
    Ok(places.zip(items))
}

/// Refuses the name of a variable or a lookup that an expression could not write.
pub fn check_name(name: &str, place: Path) -> Checked {
    let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_');
    let cause = format!("{name:?} is not a name of letters, digits and _");
    require(is_identifier, place, cause)
}
