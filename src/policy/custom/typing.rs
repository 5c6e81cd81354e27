//! Checks the types of a Rule's expressions.

use super::constraints::Operation;
use super::input_schemas::{self, Definitions, Matched};
use super::mutation::PatchType;
use super::programs::Programs;
use super::rule::CustomRule;
use crate::expression::{Declarations, Input, Program, Type, Wanted};
use crate::model::json::{FieldError, Path};
use crate::model::schema::{self, Schema};

/// The first mistake of each expression that has one.
pub fn type_mistakes(custom: &CustomRule, definitions: Definitions) -> Vec<FieldError> {
    let Ok(programs) = &custom.programs else {
        return Vec::new();
    };
    let matched = Matched::by(&custom.constraints, definitions);
    let looked_up = custom.lookups.iter().map(|lookup| {
        let (group, plural) = (&lookup.source.group, &lookup.source.plural);
        input_schemas::of_resource(group, plural, &["*".to_owned()], definitions)
    });
    let looked_up = Vec::from_iter(looked_up);
    let containers = ["core.v1.Container", "core.v1.EphemeralContainer"];
    let containers = containers.map(|name| Schema::Reference(name.to_owned()));

    let object = any_of(&matched.objects);
    let is_set_in = |wanted: &[Operation]| {
        let in_each = matched
            .operations
            .iter()
            .map(|it| match wanted.contains(it) {
                true => object.clone(),
                false => Type::NULL,
            });
        Type::any_of(in_each)
    };
    let namespace = schema::of_kind("v1", "Namespace").map_or(Type::Dyn, Type::of_schema);
    let mut declarations = Declarations::default();
    declarations.inputs = vec![
        (
            Input::Object,
            is_set_in(&[Operation::Create, Operation::Update, Operation::Connect]),
        ),
        (
            Input::OldObject,
            is_set_in(&[Operation::Update, Operation::Delete]),
        ),
        (Input::Request, Type::of_schema(&matched.request)),
        (Input::Params, Type::of_parameters(&custom.params)),
        (Input::NamespaceObject, namespace.or(Type::NULL)),
        (Input::Container, any_of(&containers)),
    ];
    declarations.patched.push(object.clone());
    if custom.is_for_each_container {
        declarations.patched.push(any_of(&containers));
    }
    for (lookup, schemas) in custom.lookups.iter().zip(&looked_up) {
        declarations.lookups.push(match lookup.source.name {
            Some(_) => any_of(schemas).or(Type::NULL),
            None => Type::list(any_of(schemas)),
        });
    }
    let mistakes = expressions(programs).filter_map(|(place, program, wanted)| {
        let mistake = declarations.check(program, wanted)?;
        Some(FieldError::new(place, mistake.cause).within(program.source(), mistake.offset))
    });
    mistakes.collect()
}

fn any_of(schemas: &[Schema]) -> Type<'_> {
    Type::any_of(schemas.iter().map(Type::of_schema))
}

/// Each expression with its path, in an order in which a variable precedes its readers.
fn expressions(programs: &Programs) -> impl Iterator<Item = (Path, &Program, Wanted)> {
    let place = |list: &'static str, index, field| Path::from(list).index(index).key(field);
    let conditions = programs
        .conditions
        .iter()
        .enumerate()
        .map(move |(index, it)| {
            (
                place("spec.matchConditions", index, "expression"),
                it,
                Wanted::Bool,
            )
        });
    let variables = programs
        .variables
        .iter()
        .enumerate()
        .map(move |(index, it)| {
            (
                place("spec.variables", index, "expression"),
                &it.program,
                Wanted::Variable,
            )
        });
    let validations = programs
        .validations
        .iter()
        .enumerate()
        .flat_map(move |(index, it)| {
            let fields = [
                ("expression", Wanted::Bool),
                ("messageExpression", Wanted::Text),
            ];
            let all = fields.into_iter().zip(it.programs());
            all.map(move |((field, wanted), it)| {
                (place("spec.validations", index, field), it, wanted)
            })
        });
    let mutations = programs.mutations.iter().enumerate().map(|(index, it)| {
        let wanted = match it.patch_type {
            PatchType::ApplyConfiguration => Wanted::ApplyConfiguration,
            PatchType::JsonPatch => Wanted::JsonPatch,
        };
        let place = it
            .patch_type
            .place()
            .below(&Path::from("spec.mutations").index(index));
        (place, &it.program, wanted)
    });
    conditions
        .chain(variables)
        .chain(mutations)
        .chain(validations)
}
