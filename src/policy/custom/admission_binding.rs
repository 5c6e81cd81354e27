//! The bindings of admission policies, and the parameters that they choose.

use serde::Deserialize;
use serde_json::Value;

use super::admission_object::AdmissionObject;
use super::constraints::{Constraints, MatchResources};
use crate::expression::Data;
use crate::model::findings::Action;
use crate::model::json::FieldError;
use crate::model::kind::{Kind, Scope};
use crate::model::labels::{Labels, Selector};
use crate::policy::selector::LabelSelector;
use crate::policy::strict::decode_spec;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
struct BindingSpec {
    policy_name: String,
    param_ref: Option<ParamRef>,
    #[serde(default)]
    match_resources: MatchResources,
    #[serde(default)]
    validation_actions: Vec<Response>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
struct ParamRef {
    name: Option<String>,
    namespace: Option<String>,
    selector: Option<LabelSelector>,
    parameter_not_found_action: Option<Absence>,
}

#[derive(Clone, Copy, Deserialize)]
enum Response {
    Deny,
    Warn,
    Audit,
}

#[derive(PartialEq, Deserialize)]
enum Absence {
    Allow,
    Deny,
}

/// The objects of a policy's `paramKind`.
pub struct Parameters {
    scope: Scope,
    all: Vec<Parameter>,
}

struct Parameter {
    namespace: String,
    name: String,
    labels: Labels,
    data: Data<'static>,
}

/// A compiled binding. `action` is its strongest validation action, or `Enforce` for mutations.
pub struct Binding {
    pub constraints: Constraints,
    pub action: Action,
    pub choice: Option<ParameterChoice>,
}

/// A binding's compiled `paramRef`, which selects the objects that are passed as `params`.
pub struct ParameterChoice {
    name: Option<String>,
    namespace: Option<String>,
    selector: Selector,
    allows_none: bool,
}

impl Parameters {
    /// The parameters that a binding's `paramRef` selects, or why that fails. `namespace` is the
    /// namespace of the object that is validated.
    pub fn chosen(
        &self,
        choice: &ParameterChoice,
        namespace: &str,
    ) -> Result<Vec<Data<'static>>, String> {
        let namespace = match (self.scope, choice.namespace.as_deref()) {
            (Scope::Cluster, Some(_)) => {
                return Err("its paramRef has a namespace, and the kind has none".into());
            }
            (Scope::Namespaced, None) if namespace.is_empty() => {
                return Err("its paramRef needs a namespace for an object that is in none".into());
            }
            (_, named) => named.unwrap_or(namespace),
        };
        let is_chosen = |parameter: &&Parameter| {
            (parameter.namespace.is_empty() || parameter.namespace == namespace)
                && choice
                    .name
                    .as_ref()
                    .is_none_or(|name| *name == parameter.name)
                && choice.selector.matches(&parameter.labels)
        };
        let chosen = self.all.iter().filter(is_chosen);
        let chosen: Vec<_> = chosen.map(|parameter| parameter.data.clone()).collect();
        if chosen.is_empty() && !choice.allows_none {
            return Err("no parameters were found, and parameterNotFoundAction is Deny".into());
        }
        Ok(chosen)
    }

    /// Collects the objects of a policy's `paramKind` from all loaded objects.
    pub fn among(objects: &[&AdmissionObject], kind: &Kind) -> Self {
        let own: Vec<_> = objects.iter().filter(|it| it.kind == *kind).collect();
        let parameter = |object: &&&AdmissionObject| {
            let labels = object.whole["metadata"]["labels"]
                .as_object()
                .into_iter()
                .flatten();
            Parameter {
                namespace: object.metadata("namespace").to_owned(),
                name: object.metadata("name").to_owned(),
                labels: Labels::new(labels.filter_map(|(key, it)| Some((&**key, it.as_str()?)))),
                data: object.whole.clone().into(),
            }
        };
        Self {
            scope: own.first().map_or(kind, |object| &object.kind).scope(),
            all: own.iter().map(parameter).collect(),
        }
    }
}

impl Binding {
    /// Compiles a binding's `spec`. Returns the name of its policy, and the binding.
    pub(super) fn parse(written: &Value, is_mutating: bool) -> Result<(String, Self), FieldError> {
        let spec: BindingSpec = decode_spec(written)?;
        let actions = spec
            .validation_actions
            .iter()
            .map(|response| match response {
                Response::Deny => Action::Enforce,
                Response::Warn => Action::Warn,
                Response::Audit => Action::Audit,
            });
        let place = "spec.matchResources".into();
        let binding = Self {
            action: actions
                .max()
                .or(is_mutating.then_some(Action::Enforce))
                .ok_or(FieldError::new("spec.validationActions", "is empty"))?,
            constraints: spec
                .match_resources
                .compile()
                .map_err(|it| it.below(&place))?,
            choice: spec.param_ref.map(ParamRef::compile).transpose()?,
        };
        Ok((spec.policy_name, binding))
    }
}

impl ParamRef {
    fn compile(self) -> Result<ParameterChoice, FieldError> {
        let selector = self.selector.unwrap_or_default();
        Ok(ParameterChoice {
            name: self.name.filter(|name| !name.is_empty()),
            namespace: self.namespace.filter(|name| !name.is_empty()),
            selector: selector.compile("spec.paramRef.selector")?,
            allows_none: self.parameter_not_found_action == Some(Absence::Allow),
        })
    }
}
