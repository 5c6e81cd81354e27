//! What a check is run on.

use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::policy::DecisionContext;
use crate::rules::check::Form;

/// The things that the engine can derive from a request, in the order in which it checks them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SubjectType {
    /// For built-in checks, the request's pod, or a workload's template with its pods' defaults.
    Pod,
    /// For built-in checks, a workload that no controller owns.
    Workload,
    /// For built-in checks, the request's object.
    Object,
    /// For opt-in checks, the request's object, unless the control plane makes the request.
    OptInObject,
    /// For expressions, the request as it was sent.
    Request,
    /// For Rules on new pods, a running pod that starts a container or is resized.
    ChangedPod,
    /// The request's workload at the lowest and the highest count that its HPAs may set.
    Autoscaled,
    /// The whole object, as a write to its `scale` would leave it.
    Scaled,
    /// The target of the request's HPA, at each bound that the request sets.
    AutoscalerTarget,
    /// For Rules on new pods, the pod that a workload would create.
    CreatedPod,
    /// The objects of this kind that controllers would create from the request's templates.
    Created(&'static Kind),
}

/// The things that the mutations of Rules and admission policies can change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MutationSubject {
    /// The request's object.
    Object,
    /// For Rules on new pods, what an update changes in a running pod.
    ChangedPod,
    /// For Rules on new pods, a workload's template, as the pod that it would create.
    Template,
}

/// One thing to check, as it will be after the request and as it was before.
pub(super) struct Subject<'a> {
    pub new: Form<'a>,
    /// `None` if the subject is new, or if its old form cannot be read.
    pub old: Option<Form<'a>>,
    pub attribution: &'a Attribution<'a>,
}

/// How the violations of a subject are reported for the request.
#[derive(Clone)]
pub(super) struct Attribution<'a> {
    /// What Exceptions match against.
    pub context: &'a DecisionContext<'a>,
    pub relation: Relation<'a>,
    /// Goes before each message, to say how the request leads to the subject.
    pub cause: String,
    /// The field of the request at which the violations are reported, in place of their own paths.
    pub field: Option<Path>,
}

/// How a subject relates to the request's object.
#[derive(Clone, Copy)]
pub(super) enum Relation<'a> {
    /// The request writes the subject, or changes its replicas.
    Written,
    /// The subject is the pod template of the request's workload.
    Template,
    /// A controller would create the subject. Its request would be decided in this context.
    Created(&'a DecisionContext<'a>),
}

impl<'a> Attribution<'a> {
    /// Reports the violations as their rules state them.
    pub fn new(context: &'a DecisionContext<'a>, relation: Relation<'a>) -> Self {
        Self {
            context,
            relation,
            cause: String::new(),
            field: None,
        }
    }

    /// A copy whose messages also start with `cause`, after the causes that are already there.
    pub fn because(&self, cause: impl std::fmt::Display) -> Self {
        Self {
            cause: format!("{}{cause}: ", self.cause),
            ..self.clone()
        }
    }
}
