//! Matches a Rule against a request, and against the writes that would follow from the request.

use std::borrow::Cow;

use super::deletion;
use super::snapshot::Snapshot;
use super::subject::{MutationSubject, SubjectType};
use crate::model::kind::Kind;
use crate::model::views::{Request, Target};
use crate::policy::custom::{AdmissionAttributes, CustomRule, Operation};
use crate::rules::custom::made_objects::{self, limits_replica_sets};
use crate::rules::custom::{autoscaling, presentation, resources};
use crate::rules::input::Phase;

/// A request's own write and those that would follow from it, as `matchConstraints` see them.
pub(super) struct Writes<'a> {
    snapshot: &'a Snapshot<'a>,
    request: &'a Request<'a>,
    pub own: AdmissionAttributes<'a>,
    /// The creation of a pod, if the request writes a pod template or a running pod.
    new_pod: Option<AdmissionAttributes<'a>>,
    /// The creation of each other kind that controllers would create from the request's templates.
    created: Vec<(&'static Kind, AdmissionAttributes<'a>)>,
    /// The kind and name of what the request's HPA scales.
    autoscaler_target: Option<(Kind, String)>,
    /// Whether some HPA scales the request's object.
    is_autoscaled: bool,
}

impl<'a> Writes<'a> {
    /// Derives the writes that would follow from the request.
    pub fn of(snapshot: &'a Snapshot<'a>, request: &'a Request<'a>) -> Self {
        let (kind, facts) = (request.kind(), snapshot.facts);
        let own = presentation::attributes(request);
        let is_object = request.target == Target::Object;
        let leads_to_pod = match kind {
            Kind::Pod => !request.is_create(),
            _ => is_object && kind.is_workload(),
        };
        let creation = |kind, name| presentation::supposed(Operation::Create, kind, name);
        let created = made_objects::kinds_made_by(request).iter();
        let autoscaler = autoscaling::written_by(request, facts);
        Self {
            snapshot,
            request,
            new_pod: leads_to_pod.then(|| creation(&Kind::Pod, own.name)),
            created: created.map(|kind| (kind, creation(kind, ""))).collect(),
            autoscaler_target: autoscaler.map(|(kind, it)| (kind, it.target.name.to_string())),
            is_autoscaled: is_object
                && !matches!(kind, Kind::Pod | Kind::HorizontalPodAutoscaler)
                && !facts
                    .autoscalers_of(request.namespace, kind, own.name)
                    .is_empty(),
            own,
        }
    }

    /// The plural names of all resources that these writes change, for looking up Rules.
    pub fn resources(&self) -> Vec<Cow<'_, str>> {
        let created = self.created.iter().map(|(_, creation)| creation);
        let all = [&self.own].into_iter().chain(&self.new_pod).chain(created);
        let mut plurals = Vec::from_iter(all.flat_map(|it| &it.plurals).map(|it| Cow::from(&**it)));
        let target = self.autoscaler_target.as_ref().map(|(kind, _)| kind);
        plurals.extend(target.iter().flat_map(|it| it.possible_plurals()));
        if *target.unwrap_or(self.request.kind()) == Kind::Deployment {
            plurals.push(Kind::ReplicaSet.plural().into());
        }
        plurals
    }

    /// Calls `add` with each type of subject that the Rule must be run on.
    pub fn match_rule(&self, custom: &CustomRule, mut add: impl FnMut(SubjectType)) {
        let (request, own, constraints) = (self.request, &self.own, &custom.constraints);
        let kind = request.kind();
        if request.is_deletion() {
            let is_served = |it: &str| presentation::is_served(kind, it, self.snapshot.facts);
            if !request.user.is_control_plane()
                && constraints.match_deletion(own, is_served)
                && deletion::exemption(self.snapshot, request).is_none()
            {
                add(SubjectType::Request);
            }
            return;
        }
        if self.is_left_to_control_plane() {
            return;
        }
        if let Target::Scale(_) = request.target {
            // A Rule that names `scale` is run on the Scale, and any other Rule on the whole
            // object.
            let replicas = self.snapshot.facts.replicas_path(kind);
            let names_scale =
                constraints.name_subresource("scale") && self.admits(custom, kind, own);
            if names_scale {
                add(SubjectType::Request);
            }
            if !names_scale
                && self.admits_as_update(custom)
                && custom.can_fail_on_change_of(&replicas)
                || *kind == Kind::Deployment && limits_replica_sets(custom)
            {
                add(SubjectType::Scaled);
            }
            return;
        }

        if self.admits(custom, kind, own) || self.admits_as_update(custom) {
            add(SubjectType::Request);
        } else if (self.new_pod.as_ref()).is_some_and(|it| constraints.matches(it, |_| false)) {
            if *kind == Kind::Pod {
                add(SubjectType::ChangedPod);
            } else if custom.checks_templates && !custom.names_a_workload {
                add(SubjectType::CreatedPod);
            }
        }
        for (created, creation) in &self.created {
            // A Rule that reads the requester is left out, because a controller will be the
            // requester. So is a Rule that names both kinds, because it reads the template itself.
            let is_for_template = custom.checks_templates
                && constraints.name_resource(creation)
                && !constraints.name_resource(own)
                && !custom.reads_requester();
            if is_for_template || **created == Kind::ReplicaSet && limits_replica_sets(custom) {
                add(SubjectType::Created(created));
            }
        }
        if let Some((target, name)) = &self.autoscaler_target {
            let update = presentation::supposed(Operation::Update, target, name);
            if self.limits_replicas(custom, target, &update) {
                add(SubjectType::AutoscalerTarget);
            }
        } else if self.is_autoscaled {
            let mut update = own.clone();
            update.operation = Operation::Update;
            if self.limits_replicas(custom, kind, &update) {
                add(SubjectType::Autoscaled);
            }
        }
    }

    /// What the Rule's mutations apply to in a phase, if anything.
    pub fn match_mutations(&self, custom: &CustomRule, phase: Phase) -> Option<MutationSubject> {
        let (request, own, kind) = (self.request, &self.own, self.request.kind());
        let is_whole = match request.target {
            Target::Object => own.subresource.is_empty(),
            Target::EphemeralContainers => true,
            _ => false,
        };
        // The kubelet ignores the spec of a mirror pod.
        let is_left_alone =
            kind.is_own() || self.is_left_to_control_plane() || request.is_mirror_pod();
        let are_pods_patched = self.snapshot.are_pods_patched || phase == Phase::Fix;
        if custom.mutations().is_empty()
            || !is_whole
            || is_left_alone
            || *kind == Kind::Pod && !are_pods_patched
        {
            return None;
        }
        let is_for_new_pods = are_pods_patched
            && request.target == Target::Object
            && (self.new_pod.as_ref()).is_some_and(|it| custom.constraints.matches(it, |_| false));
        match phase {
            Phase::Mutate | Phase::Fix if self.admits(custom, kind, own) => {
                Some(MutationSubject::Object)
            }
            _ if !is_for_new_pods => None,
            Phase::Mutate => (*kind == Kind::Pod).then_some(MutationSubject::ChangedPod),
            Phase::Fix if !custom.checks_templates => None,
            Phase::Fix | Phase::Validate => {
                (*kind != Kind::Pod).then_some(MutationSubject::Template)
            }
        }
    }

    /// Of the control plane's writes, Rules see only the objects that it creates from templates.
    fn is_left_to_control_plane(&self) -> bool {
        let request = self.request;
        let is_from_template =
            request.is_create() && resources::is_made_from_templates(request.kind());
        request.user.is_control_plane() && !is_from_template
    }

    /// Whether a Rule limits the replicas of a kind, or of a Deployment's ReplicaSet.
    fn limits_replicas(
        &self,
        custom: &CustomRule,
        kind: &Kind,
        update: &AdmissionAttributes,
    ) -> bool {
        let replicas = self.snapshot.facts.replicas_path(kind);
        self.admits(custom, kind, update) && custom.limits_replicas(&replicas)
            || *kind == Kind::Deployment && limits_replica_sets(custom)
    }

    fn admits(&self, custom: &CustomRule, kind: &Kind, write: &AdmissionAttributes) -> bool {
        // A Rule with a wildcard group must not block its own repair, or an Exception to it.
        let is_locked_out = kind.is_own() && !custom.constraints.name_group(kind.group());
        !is_locked_out
            && presentation::admits(&custom.constraints, kind, write, self.snapshot.facts)
    }

    /// Whether a write to a subresource changes an object whose updates the Rule is for.
    fn admits_as_update(&self, custom: &CustomRule) -> bool {
        if self.own.subresource.is_empty() || self.own.operation != Operation::Update {
            return false;
        }
        let (kind, mut of_object) = (self.request.kind(), self.own.clone());
        of_object.subresource = "";
        let is_served = |version: &str| presentation::is_served(kind, version, self.snapshot.facts);
        self.admits(custom, kind, &of_object) && !custom.constraints.exclude(&self.own, is_served)
    }
}
