//! A check is the unit that the engine runs. It is either the built-in rules of a family that read
//! the same object, or a user's Rule, or an admission policy.

use super::activation::{FailureMode, OptInRule};
use super::custom::{Case, admission, rule};
use super::input::{CheckInput, CheckOutput, Phase};
use crate::model::findings::{Action, RuleRef};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Pod, Target};
use crate::policy::Settings;
use crate::policy::custom::{AdmissionPolicy, Constraints, CustomRule};

/// Some logic, with the conditions under which the engine runs it.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub logic: Logic<'a>,
    pub ratchet: Ratchet,
    pub namespaces: NamespaceFilter,
    /// If this list is not empty, the check runs only where a Policy has turned on one of its
    /// rules.
    pub opt_in_rules: &'static [OptInRule],
}

/// What a check runs, and for which writes. The engine, and not the family, classifies each write,
/// so that no family can block the removal of a finalizer or fight a controller.
#[derive(Clone, Copy)]
pub enum Logic<'a> {
    Pod(PodWrites, OnPod),
    Object(ObjectWrites, OnObject),
    Rule(&'a CustomRule),
    AdmissionPolicy(&'a AdmissionPolicy),
}

type OnPod = fn(Pod, &CheckInput, &mut CheckOutput) -> Result<(), FieldError>;
type OnObject = fn(&CheckInput, &mut CheckOutput) -> Result<(), FieldError>;

/// The writes for which a built-in check is given a pod or a pod template.
#[derive(Clone, Copy, PartialEq)]
pub enum PodWrites {
    /// A new pod, and the new or changed template of a workload that no controller owns.
    New,
    /// The writes of `New`, and a running pod that gains an image or an ephemeral container. A
    /// template is validated with the defaults that such checks would give its pods. A Policy's
    /// `podSecurity.workloads` limits the action for violations in a template.
    PodSecurity,
    /// The writes of `PodSecurity`, and a running pod that gains a toleration or is resized. The
    /// check runs only where a Policy has turned on one of the family's rules.
    OptIn,
    /// The writes of `PodSecurity`, also when they are mutated. The check runs only where a Policy
    /// has turned on one of the family's rules, and itself skips the images that an update keeps.
    Images,
}

/// The writes for which a built-in check reads the request's object.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectWrites {
    /// The creation of an object of this kind.
    Create(&'static Kind),
    /// Any write of an object of this kind.
    Any(&'static Kind),
    /// Any write of a workload that no controller owns.
    Workload,
    /// A write of a workload's `scale`.
    Scale,
    /// Any write, except the control plane's, of a kind for which a Policy has turned on one of the
    /// family's rules.
    OptIn,
}

/// How the engine finds the violations that existed before a request. Such violations never deny
/// the request.
#[derive(Clone, Copy, PartialEq)]
pub enum Ratchet {
    /// Every violation counts as new.
    Never,
    /// On an update, the engine also runs the check on the old object.
    OldObject,
    /// The engine also runs the check with `is_before_request` set. This is for rules whose result
    /// depends on other objects, where a violation can exist even before the object is created.
    StateBefore,
}

/// The namespaces in which a check runs, from narrowest to widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamespaceFilter {
    /// The namespaces that `coreDNS.namespaces` lists, even if they are excluded.
    CoreDnsNamespaces,
    AllButExcluded,
    All,
}

/// The object being checked, in the form that a check's logic reads.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// No prepared form: the check decodes the request's object itself.
    Object,
    Pod(Pod<'a>),
    Cel(&'a Case<'a>),
}

impl<'a> Check<'a> {
    /// A check with the default ratchet and namespaces for its logic. Opt-in rules and users' Rules
    /// deny only the violations that an update adds. Only an admission policy also runs in
    /// the excluded namespaces.
    pub const fn new(logic: Logic<'a>) -> Self {
        let (ratchet, namespaces) = match logic {
            Logic::Pod(PodWrites::OptIn, _)
            | Logic::Object(ObjectWrites::OptIn, _)
            | Logic::Rule(_) => (Ratchet::OldObject, NamespaceFilter::AllButExcluded),
            Logic::Pod(..) | Logic::Object(..) => (Ratchet::Never, NamespaceFilter::AllButExcluded),
            Logic::AdmissionPolicy(_) => (Ratchet::Never, NamespaceFilter::All),
        };
        Self {
            logic,
            ratchet,
            namespaces,
            opt_in_rules: &[],
        }
    }

    /// A built-in check of pods and pod templates.
    pub const fn of_pod(writes: PodWrites, logic: OnPod) -> Self {
        Self::new(Logic::Pod(writes, logic))
    }

    /// A built-in check of whole objects.
    pub const fn of_object(writes: ObjectWrites, logic: OnObject) -> Self {
        Self::new(Logic::Object(writes, logic))
    }

    /// Makes the check deny only the violations that its namespace did not have before the request.
    pub const fn with_state_before(self) -> Self {
        Self {
            ratchet: Ratchet::StateBefore,
            ..self
        }
    }

    /// Runs the check on a subject, which the engine has derived in the form that the check reads.
    pub fn run(
        &self,
        subject: Form<'a>,
        input: &CheckInput,
        output: &mut CheckOutput,
    ) -> Result<(), FieldError> {
        match (self.logic, subject) {
            (Logic::Object(_, logic), _) => logic(input, output)?,
            (Logic::Pod(_, logic), Form::Pod(pod)) => logic(pod, input, output)?,
            (Logic::Rule(custom), Form::Cel(case)) => rule::validate(custom, case, input, output),
            (Logic::AdmissionPolicy(policy), Form::Cel(case)) => {
                admission::validate(policy, case, input, output);
            }
            _ => debug_assert!(false, "a check was given a form that it does not read"),
        }
        Ok(())
    }

    /// The user's Rule, if the check is one.
    pub fn custom_rule(&self) -> Option<&'a CustomRule> {
        match self.logic {
            Logic::Rule(custom) => Some(custom),
            _ => None,
        }
    }

    /// The rule of a Rule or an admission policy.
    pub fn rule(&self) -> Option<&'a RuleRef> {
        match self.logic {
            Logic::Rule(custom) => Some(&custom.rule),
            Logic::AdmissionPolicy(policy) => Some(&policy.rule),
            Logic::Pod(..) | Logic::Object(..) => None,
        }
    }

    /// The `matchConstraints` of a Rule or an admission policy.
    pub fn constraints(&self) -> Option<&'a Constraints> {
        match self.logic {
            Logic::Rule(custom) => Some(&custom.constraints),
            Logic::AdmissionPolicy(policy) => Some(&policy.constraints),
            Logic::Pod(..) | Logic::Object(..) => None,
        }
    }

    /// Whether the check belongs to a built-in family, and was not written by a user.
    pub fn is_built_in(&self) -> bool {
        matches!(self.logic, Logic::Pod(..) | Logic::Object(..))
    }

    /// Whether this is a built-in check that runs only where a Policy turns it on.
    pub fn is_opt_in(&self) -> bool {
        matches!(
            self.logic,
            Logic::Pod(PodWrites::OptIn | PodWrites::Images, _)
                | Logic::Object(ObjectWrites::OptIn, _)
        )
    }

    /// Whether these settings let the check run on objects of a kind.
    pub fn is_active(&self, kind: &Kind, settings: &Settings) -> bool {
        match self.logic {
            Logic::Rule(custom) => settings.action(&custom.rule) != Action::Skip,
            _ if !self.is_opt_in() => true,
            _ if settings.policies.is_empty() => false,
            _ => (self.opt_in_rules.iter()).any(|it| it.action(kind, settings) != Action::Skip),
        }
    }

    /// The failure mode of one of the check's opt-in rules. `None` for any other rule.
    pub fn failure_mode_of(&self, rule: &RuleRef) -> Option<FailureMode> {
        let opt_in = self.opt_in_rules.iter().find(|it| *rule == *it.rule)?;
        Some(opt_in.activation.failure_mode)
    }

    /// Whether this is a built-in check for writes of this kind and target in this phase.
    pub fn is_for(&self, kind: &Kind, target: Target, is_create: bool, phase: Phase) -> bool {
        // In a cluster, a pod template belongs to its author and is never patched. The pods created
        // from it are patched instead.
        let is_template = phase != Phase::Mutate && kind.is_workload();
        let is_pod = *kind == Kind::Pod;
        match (self.logic, target) {
            (Logic::Pod(PodWrites::New, _), Target::Object) => is_template || is_pod && is_create,
            (Logic::Pod(..), Target::Object) => is_template || is_pod,
            (
                Logic::Pod(PodWrites::PodSecurity | PodWrites::Images, _),
                Target::EphemeralContainers,
            ) => is_pod,
            (Logic::Pod(PodWrites::OptIn, _), Target::EphemeralContainers | Target::Resize) => {
                is_pod && phase == Phase::Validate
            }
            (Logic::Object(writes, _), Target::Object) => match writes {
                ObjectWrites::Create(own) => own == kind && is_create,
                ObjectWrites::Any(own) => own == kind,
                ObjectWrites::Workload => is_template,
                ObjectWrites::Scale => false,
                ObjectWrites::OptIn => true,
            },
            (Logic::Object(ObjectWrites::Scale, _), Target::Scale(_)) => kind.has_scale(),
            _ => false,
        }
    }
}
