//! The kind `Rule`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::constraints::{CONNECTIONS, Constraints, MatchResources, Operation, ResourceRule};
use super::lookups::{self, Lookup, LookupSpec};
use super::mutation::{Mutation, MutationSpec};
use super::programs::{
    FailurePolicy, NamedExpression, ProgramSources, Programs, ValidationSpec, check_name,
};
use super::rego::{Rego, RegoSpec};
use crate::expression::{Data, FieldMask, Input, InputSet, Scope};
use crate::model::apis;
use crate::model::findings::{Action, Example, Rule, RuleRef, RuleType};
use crate::model::json::{AnyValue, FieldError, Path};
use crate::model::kind::{Kind, OWN_GROUP};
use crate::model::words::{one_line, printable};
use crate::policy::fields::require;
use crate::policy::strict::decode_spec;

/// The family of the rule ids of Rules, as in `custom/NAME`.
pub const CUSTOM_FAMILY: &str = "custom";

/// A rule of your own, in CEL or Rego. Its id is custom/NAME.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct RuleSpec {
    /// Why it is needed.
    description: Option<String>,
    /// What happens when an object violates the Rule. A Policy can override it. Default: Enforce.
    action: Option<Action>,
    /// The requests that the Rule checks, written as in a ValidatingAdmissionPolicy.
    match_constraints: MatchResources,
    /// What happens if an expression fails. Fail reports a violation, and Ignore skips the
    /// expression. Default: Fail.
    failure_policy: Option<FailurePolicy>,
    /// Other objects, which expressions read as lookups.NAME.
    #[serde(default)]
    lookups: BTreeMap<String, LookupSpec>,
    /// CEL expressions that must all be true for a request to be checked.
    #[serde(default)]
    match_conditions: Vec<NamedExpression>,
    /// Named CEL expressions, which later expressions read as variables.NAME.
    #[serde(default)]
    variables: Vec<NamedExpression>,
    /// The changes to make to the object, written as in a MutatingAdmissionPolicy.
    #[serde(default)]
    mutations: Vec<MutationSpec>,
    /// The CEL expressions that a request must pass.
    #[serde(default)]
    validations: Vec<ValidationSpec>,
    /// A check in Rego, written as in a ConstraintTemplate of Gatekeeper. It stands in place of
    /// `validations`.
    rego: Option<RegoSpec>,
    /// Run the mutations and validations once for each regular, init and ephemeral container,
    /// which they read as `container`.
    each: Option<Each>,
    /// Any value, which expressions read as `params`.
    #[serde(default)]
    #[schemars(with = "Value")]
    params: AnyValue,
    /// Whether the Rule also checks templates, as the pods, PersistentVolumeClaims, ReplicaSets or
    /// Jobs that a controller would create from them. Default: true, unless it matches a workload
    /// kind itself.
    workloads: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Each {
    Containers,
}

/// A compiled Rule.
#[derive(Debug)]
pub struct CustomRule {
    pub rule: RuleRef,
    pub constraints: Constraints,
    /// The compiled expressions, or the error of an invalid Rule that the cluster stores anyway.
    pub programs: Result<Programs, FieldError>,
    pub lookups: Vec<Lookup>,
    /// Whether an expression that fails is skipped.
    pub ignores_errors: bool,
    pub is_for_each_container: bool,
    pub params: Data<'static>,
    /// False if the Rule's author set `workloads: false`.
    pub checks_templates: bool,
    /// Whether the Rule matches some workload kind itself, and so reads pod templates on its own.
    pub names_a_workload: bool,
}

impl CustomRule {
    /// Whether the expressions can read a Secret, when they run on an object of this kind.
    pub fn reads_secrets(&self, kind: &Kind) -> bool {
        kind.name() == "Secret" || self.lookups.iter().any(|it| it.source.is_of_secrets())
    }

    /// Validates and compiles the `spec` of the Rule with this name.
    pub fn parse(name: &str, written: &Value) -> Result<Self, FieldError> {
        let spec: RuleSpec = decode_spec(written)?;
        let constraints = compile_constraints(spec.match_constraints)?;
        let cause = "is empty; say what must be true, or add mutations";
        let has_mutations = !spec.mutations.is_empty();
        let has_checks = !spec.validations.is_empty() || spec.rego.is_some();
        let rule_type = if has_checks {
            RuleType::VALIDATING
        } else {
            RuleType::MUTATING
        };
        require(has_mutations || has_checks, "spec.validations", cause)?;
        let is_for_cel = !spec.validations.is_empty() || spec.each.is_some();
        let cause = "cannot be set together with validations or each; write two Rules";
        require(spec.rego.is_none() || !is_for_cel, "spec.rego", cause)?;
        let allowed = match spec.each {
            Some(Each::Containers) => InputSet::USUAL.with(Input::Container),
            None => InputSet::USUAL,
        };
        let expressions = ProgramSources {
            conditions: spec.match_conditions,
            variables: spec.variables,
            mutations: spec.mutations,
            validations: spec.validations,
        };
        let names = Vec::from_iter(spec.lookups.keys().map(String::as_str));
        for name in &names {
            check_name(name, Path::from("spec.lookups").key((*name).to_owned()))?;
        }
        let mut programs = expressions.compile(Scope {
            inputs: allowed,
            variables: &[],
            lookups: &names,
            is_of_rule: true,
            is_patch: false,
        })?;
        if let Some(rego) = spec.rego {
            programs.set_rego(rego.compile(&spec.params.0)?);
        }
        let inventory = programs
            .rego
            .as_ref()
            .map(|it| &it.program.reads.inventory_fields);
        let lookups = lookups::compile(spec.lookups, &programs.seen(), inventory)?;
        (programs.rego.iter()).try_for_each(|it| it.require_lookups(&lookups))?;
        Ok(Self {
            lookups,
            ignores_errors: spec.failure_policy == Some(FailurePolicy::Ignore),
            rule: entry(
                name,
                spec.action,
                spec.description,
                rule_type.patching_if(has_mutations),
            ),
            checks_templates: spec.workloads != Some(false),
            names_a_workload: names_a_workload(&constraints),
            constraints,
            programs: Ok(programs),
            is_for_each_container: spec.each.is_some(),
            params: spec.params.0.into(),
        })
    }

    /// Stands in for an invalid Rule, and reports a finding for every request that the Rule
    /// matches. `None` if it ignores errors, or if its `matchConstraints` or `action` cannot be
    /// read either.
    pub fn of_invalid(name: &str, written: &Value, error: FieldError) -> Option<Self> {
        if written["failurePolicy"] == "Ignore" {
            return None;
        }
        let constraints = decode_spec(&written["matchConstraints"]).ok()?;
        Some(Self {
            rule: entry(
                name,
                decode_spec(&written["action"]).ok()?,
                None,
                RuleType::VALIDATING,
            ),
            constraints: compile_constraints(constraints).ok()?,
            programs: Err(error),
            lookups: Vec::new(),
            ignores_errors: false,
            is_for_each_container: false,
            params: Data::NULL.clone(),
            checks_templates: false,
            names_a_workload: false,
        })
    }

    /// The Rule's `metadata.name`, which is its id without `custom/`.
    pub fn name(&self) -> &str {
        &self.rule.id()[CUSTOM_FAMILY.len() + 1..]
    }

    /// The Rule's mutations. An invalid Rule has none.
    pub fn mutations(&self) -> &[Mutation] {
        self.programs.as_ref().map_or(&[], |it| &it.mutations)
    }

    /// The Rule's Rego. An invalid Rule has none.
    pub fn rego(&self) -> Option<&Rego> {
        self.programs.as_ref().ok()?.rego.as_ref()
    }

    /// Whether the Rule runs when a request is validated, as an invalid Rule does too.
    pub fn validates(&self) -> bool {
        !self.rule.rule_type().is_mutating
    }

    /// Whether the Rule's result can depend on this field of the object or of the old object.
    pub fn reads(&self, field: &Path) -> bool {
        let is_selected_by =
            |labels| !self.constraints.object_selector.is_empty() && *field == labels;
        is_selected_by("metadata.labels".into())
            || self.observed_of_objects().any(|it| it.includes(field))
    }

    /// Whether the Rule reads only what a Scale says about its object: the kind, the name, the
    /// namespace and the number of replicas.
    pub fn reads_only_scale(&self, replicas: &Path) -> bool {
        let known = ["apiVersion", "kind", "metadata.name", "metadata.namespace"].map(Path::from);
        let fields = Vec::from_iter(known.iter().chain([replicas]).map(Path::segments));
        self.constraints.object_selector.is_empty()
            && !self.is_for_each_container
            && (self.observed_of_objects()).all(|it| it.is_limited_to(&fields))
    }

    /// Whether the Rule's result can depend on the requests and limits of a pod.
    pub fn reads_pod_resources(&self) -> bool {
        let of_list = |list| Path::from("spec").key(list).end().key("resources");
        let fields = [
            Path::from("spec.resources"),
            of_list("containers"),
            of_list("initContainers"),
        ];
        let of_container = self.observed(Input::Container);
        fields.iter().any(|field| self.reads(field))
            || of_container.is_some_and(|it| it.of_field("resources").is_some())
    }

    /// Whether an update that changes only this field can violate the Rule.
    pub fn can_fail_on_change_of(&self, field: &Path) -> bool {
        self.reads(field)
            || self
                .programs
                .as_ref()
                .is_ok_and(Programs::apply_to_every_update)
    }

    /// Whether the Rule's result can depend on who makes the request.
    pub fn reads_requester(&self) -> bool {
        self.programs.as_ref().is_ok_and(Programs::read_requester)
    }

    /// Whether the Rule limits the number of replicas, regardless of who sets the number and of
    /// what it was before.
    pub fn limits_replicas(&self, replicas: &Path) -> bool {
        let reads_old_object = self
            .programs
            .iter()
            .any(|it| it.inputs.has(Input::OldObject));
        self.reads(replicas) && !reads_old_object && !self.reads_requester()
    }

    fn observed(&self, input: Input) -> Option<&FieldMask> {
        self.programs.as_ref().ok()?.observed.of_field(input.name())
    }

    fn observed_of_objects(&self) -> impl Iterator<Item = &FieldMask> {
        let inputs = [Input::Object, Input::OldObject].into_iter();
        inputs.filter_map(|input| self.observed(input))
    }

    /// A warning if the Rule matches something that it will never check, such as a status.
    pub fn warning(&self) -> Option<String> {
        let rules = &self.constraints.rules;
        let lacks_containers = self.is_for_each_container && !rules.iter().any(may_have_containers);
        let of_each = lacks_containers.then(|| "has each, but matches no containers".to_owned());
        let mutates_nothing = !self.mutations().is_empty() && !rules.iter().any(may_be_mutated);
        let of_mutations = mutates_nothing.then(|| {
            "has mutations, but they run only when an object outside the group plimsoll.dev is \
             created or updated, or a pod gets an ephemeral container"
                .to_owned()
        });
        let futility = rules
            .iter()
            .find_map(futility)
            .or(of_each)
            .or(of_mutations)?;
        Some(format!("Rule {:?} {futility}", self.name()))
    }
}

fn compile_constraints(written: MatchResources) -> Result<Constraints, FieldError> {
    let place = "spec.matchConstraints".into();
    let constraints = written.compile().map_err(|error| error.below(&place))?;
    let cause = "needs resourceRules, which say what it checks";
    require(!constraints.rules.is_empty(), place, cause)?;
    Ok(constraints)
}

fn entry(
    name: &str,
    action: Option<Action>,
    description: Option<String>,
    rule_type: RuleType,
) -> RuleRef {
    RuleRef::from(Rule {
        id: format!("{CUSTOM_FAMILY}/{name}"),
        built_in: action.unwrap_or(Action::Enforce),
        rule_type,
        summary: printable(one_line(&description.unwrap_or_default())),
        why: String::new(),
        example: Example::default(),
    })
}

fn names_a_workload(constraints: &Constraints) -> bool {
    let is_named = |kind: &Kind, rule: &ResourceRule| {
        let is_it =
            |(plural, below)| [kind.plural(), "*"].contains(&plural) && ["", "*"].contains(&below);
        rule.has_group(kind.group()) && rule.split_resources().any(is_it)
    };
    let mut workloads = Kind::BUILT_IN.iter().filter(|kind| kind.is_workload());
    workloads.any(|kind| constraints.rules.iter().any(|rule| is_named(kind, rule)))
}

fn futility(rule: &ResourceRule) -> Option<String> {
    if rule.names_deletion() && rule.api_groups.iter().any(|group| group == OWN_GROUP) {
        return Some("names DELETE, but Plimsoll's own objects can always be deleted".to_owned());
    }
    rule.split_resources().find_map(|(plural, subresource)| {
        let is_of_pod = ["ephemeralcontainers", "resize"].contains(&subresource)
            || CONNECTIONS.contains(&subresource);
        let is_checked = ["", "*", "scale"].contains(&subresource) || plural == "pods" && is_of_pod;
        if subresource == "status" {
            return Some(format!(
                "names {plural}/status, but a change of the status alone is never checked"
            ));
        }
        if !is_checked {
            return Some(format!(
                "names {plural}/{subresource}, which is never checked"
            ));
        }
        if CONNECTIONS.contains(&subresource) && !rule.has_operation(Operation::Connect) {
            return Some(format!(
                "names pods/{subresource} without the operation CONNECT"
            ));
        }
        if subresource.is_empty() && rule.operations == [Operation::Connect] {
            return Some(format!(
                "names CONNECT on {plural}, but only pods/exec and the like have it"
            ));
        }
        let unknown = apis::unknown_resource(&rule.api_groups, plural)
            .map(|cause| format!("names the {cause}"));
        unknown.or_else(|| unserved_version(rule, plural))
    })
}

fn may_be_mutated(rule: &ResourceRule) -> bool {
    let is_whole = |(_, subresource)| ["", "*", "ephemeralcontainers"].contains(&subresource);
    (rule.has_operation(Operation::Create) || rule.has_operation(Operation::Update))
        && rule.api_groups != [OWN_GROUP]
        && rule.split_resources().any(is_whole)
}

/// A Policy may name any custom resource as a workload.
fn may_have_containers(rule: &ResourceRule) -> bool {
    let has_pods = |plural: &str| {
        let mut with_pods = Kind::BUILT_IN.iter().filter(|kind| kind.pods().is_some());
        plural == "*" || with_pods.any(|kind| kind.plural() == plural)
    };
    let is_custom = |group: &String| !apis::is_built_in_group(group);
    rule.api_groups.iter().any(is_custom) || rule.split_resources().any(|(it, _)| has_pods(it))
}

fn unserved_version(rule: &ResourceRule, plural: &str) -> Option<String> {
    let is_it = |(version, kind): &(&str, &str)| {
        rule.has_group(apis::group_of(version)) && apis::plural_of(kind) == plural
    };
    let own = apis::served().filter(is_it);
    let served = Vec::from_iter(own.filter_map(|(version, _)| version.rsplit('/').next()));
    let is_served = |version: &String| version == "*" || served.contains(&version.as_str());
    let is_futile = !served.is_empty() && !rule.api_versions.iter().any(is_served);
    is_futile.then(|| {
        format!(
            "names no version of {plural} that is served, such as {}",
            served[0]
        )
    })
}
