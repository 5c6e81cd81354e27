//! ValidatingAdmissionPolicies and MutatingAdmissionPolicies. `serve` does not load them, since in
//! a cluster the API server enforces them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::admission_binding::{Binding, Parameters};
use super::admission_object::{AdmissionObject, MUTATING, VALIDATING};
use super::constraints::{Constraints, MatchResources};
use super::mutation::MutationSpec;
use super::programs::{
    self, FailurePolicy, NamedExpression, ProgramSources, Programs, ValidationSpec,
};
use crate::expression::{Data, Input, InputSet, Program, Scope};
use crate::model::findings::{Action, Example, Rule, RuleRef, RuleType};
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::policy::fields::require;
use crate::policy::strict::decode_spec;

/// The families of the rule ids of validating and of mutating policies, as in `vap/NAME`.
pub const ADMISSION_FAMILIES: [&str; 2] = ["vap", "map"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
struct PolicySpec {
    param_kind: Option<ParamKind>,
    #[serde(rename = "matchConstraints")]
    _match_constraints: Value,
    #[serde(default)]
    match_conditions: Vec<NamedExpression>,
    #[serde(default)]
    variables: Vec<NamedExpression>,
    #[serde(default)]
    validations: Vec<ValidationSpec>,
    #[serde(default)]
    audit_annotations: Vec<AuditAnnotation>,
    #[serde(default)]
    mutations: Vec<MutationSpec>,
    reinvocation_policy: Option<ReinvocationPolicy>,
    failure_policy: Option<FailurePolicy>,
}

#[derive(PartialEq, Deserialize)]
enum ReinvocationPolicy {
    Never,
    IfNeeded,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a map")]
struct ParamKind {
    api_version: String,
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a map")]
struct AuditAnnotation {
    value_expression: String,
}

/// The loaded admission policies, joined with their bindings and parameters.
#[derive(Default)]
pub struct AdmissionPolicies {
    /// The policies that have a binding. Those of each type are sorted by name.
    pub bound: Vec<AdmissionPolicy>,
    /// Warnings about the policies and bindings that are invalid or have no effect.
    pub warnings: Vec<String>,
}

/// One admission policy, with its bindings.
pub struct AdmissionPolicy {
    pub rule: RuleRef,
    pub constraints: Constraints,
    /// The compiled expressions, or why Plimsoll cannot run them.
    pub expressions: Result<Expressions, String>,
    pub bindings: Vec<Binding>,
}

/// The compiled expressions of an admission policy, and the objects for its `params`.
pub struct Expressions {
    pub programs: Programs,
    pub annotations: Vec<Program>,
    pub ignores_errors: bool,
    /// Whether the mutations run again after all policies have run.
    pub is_reinvoked: bool,
    /// `None` if the policy has no `paramKind`.
    parameters: Option<Parameters>,
}

impl AdmissionPolicies {
    /// Compiles the policies and bindings among `objects`. If two objects have the same kind,
    /// namespace and name, the later object is used.
    pub fn new(objects: &[AdmissionObject]) -> Self {
        let key = |it: &'_ AdmissionObject| {
            (
                it.kind.clone(),
                it.metadata("namespace").to_owned(),
                it.metadata("name").to_owned(),
            )
        };
        let distinct: BTreeMap<_, _> = objects.iter().map(|it| (key(it), it)).collect();
        let objects: Vec<_> = distinct.into_values().collect();

        let mut policies = Self::default();
        for kind in [VALIDATING, MUTATING] {
            policies.add_all(kind, &objects);
        }
        policies
    }

    fn add_all(&mut self, kind: &str, objects: &[&AdmissionObject]) {
        let mut bindings: BTreeMap<String, Vec<Binding>> = BTreeMap::new();
        let binding_kind = format!("{kind}Binding");
        for object in objects.iter().filter(|it| it.is(&binding_kind)) {
            match Binding::parse(&object.spec(), kind == MUTATING) {
                Ok((policy, binding)) => bindings.entry(policy).or_default().push(binding),
                Err(error) => self.warn(object, format!("is passed over: {error}")),
            }
        }
        for object in objects.iter().filter(|it| it.is(kind)) {
            match bindings.remove(object.metadata("name")) {
                Some(bindings) => self.add(object, bindings, objects),
                None => self.warn(object, "has no binding, and so no effect".to_owned()),
            }
        }
        let stray = |name| format!("a binding names {kind} {name:?}, which is not loaded");
        self.warnings.extend(bindings.keys().map(stray));
    }

    fn add(&mut self, object: &AdmissionObject, bindings: Vec<Binding>, all: &[&AdmissionObject]) {
        let spec = object.spec();
        let constraints = match policy_constraints(&spec) {
            Ok(constraints) => constraints,
            Err(error) => return self.warn(object, format!("is passed over: {error}")),
        };
        let expressions = Expressions::parse(&spec, all).map_err(|error| error.to_string());
        if let Err(cause) = &expressions {
            self.warn(object, format!("checks nothing here: {cause}"));
        }
        let name = object.metadata("name");
        let [validating, mutating] = ADMISSION_FAMILIES;
        let (family, rule_type) = match object.is(MUTATING) {
            true => (mutating, RuleType::MUTATING.patching_if(true)),
            false => (validating, RuleType::VALIDATING),
        };
        let rule = Rule {
            id: format!("{family}/{name}"),
            built_in: Action::Enforce,
            rule_type,
            summary: format!("The {}, which the API server enforces.", object.title()),
            why: String::new(),
            example: Example::default(),
        };
        self.bound.push(AdmissionPolicy {
            rule: rule.into(),
            constraints,
            expressions,
            bindings,
        });
    }

    fn warn(&mut self, object: &AdmissionObject, fault: String) {
        let name = object.metadata("name");
        self.warnings
            .push(format!("{} {name:?} {fault}", object.kind));
    }
}

fn policy_constraints(spec: &Value) -> Result<Constraints, FieldError> {
    let place = Path::from("spec.matchConstraints");
    let written: MatchResources = decode_spec(&spec["matchConstraints"])
        .map_err(|error| FieldError::new(place.clone(), error.cause))?;
    let constraints = written.compile().map_err(|error| error.below(&place))?;
    require(!constraints.rules.is_empty(), place, "has no resourceRules")?;
    Ok(constraints)
}

impl Expressions {
    fn parse(written: &Value, objects: &[&AdmissionObject]) -> Result<Self, FieldError> {
        let spec: PolicySpec = decode_spec(written)?;
        let scope = Scope {
            inputs: InputSet::USUAL.with(Input::Authorizer),
            ..Scope::default()
        };
        let lists = ProgramSources {
            conditions: spec.match_conditions,
            variables: spec.variables,
            mutations: spec.mutations,
            validations: spec.validations,
        };
        let mut programs = lists.compile(scope)?;
        let mut annotations = Vec::new();
        for (index, annotation) in spec.audit_annotations.iter().enumerate() {
            let place = Path::from("spec.auditAnnotations").index(index);
            let program = programs::compile(
                &annotation.value_expression,
                place,
                &Scope {
                    variables: &programs.variables,
                    ..scope
                },
            )?;
            programs.inputs = programs.inputs.and(program.inputs());
            annotations.push(program);
        }
        let kind = spec
            .param_kind
            .map(|it| Kind::of(&it.api_version, &it.kind));
        Ok(Self {
            programs,
            annotations,
            is_reinvoked: spec.reinvocation_policy == Some(ReinvocationPolicy::IfNeeded),
            ignores_errors: spec.failure_policy == Some(FailurePolicy::Ignore),
            parameters: kind.map(|kind| Parameters::among(objects, &kind)),
        })
    }

    /// The values of `params` for which the policy runs, or what is wrong with the binding.
    pub fn parameters(
        &self,
        binding: &Binding,
        namespace: &str,
    ) -> Result<Vec<Data<'static>>, String> {
        let (Some(parameters), Some(choice)) = (&self.parameters, &binding.choice) else {
            return Ok(vec![Data::NULL.clone()]);
        };
        parameters.chosen(choice, namespace)
    }
}
