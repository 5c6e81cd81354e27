//! Which of the users' Rules and admission policies a request is for, and as what.

use super::snapshot::{Snapshot, is_excluded};
use crate::model::findings::Action;
use crate::model::kind::Kind;
use crate::model::views::{Request, Target};
use crate::policy::Settings;
use crate::policy::custom::{AdmissionPolicy, Attempt, Binding, Constraints, CustomRule};
use crate::rules::custom::presentation;

#[derive(Default)]
pub(super) struct Matches<'a> {
    /// For the request as it is.
    pub direct: Vec<&'a CustomRule>,
    /// For new pods, which is how they see a workload, and a pod's new image or debug container.
    pub as_new_pod: Vec<&'a CustomRule>,
    pub admission: Vec<(&'a AdmissionPolicy, Vec<&'a Binding>)>,
}

impl<'a> Matches<'a> {
    pub fn of(snapshot: &Snapshot<'a>, request: &Request, settings: &Settings) -> Self {
        let mut matches = Self::default();
        if snapshot.config.has_expressions() && !matches!(request.target, Target::Scale(_)) {
            matches.add_rules(snapshot, request, settings);
            matches.add_admission_policies(snapshot, request);
        }
        matches
    }

    pub fn is_empty(&self) -> bool {
        self.direct.is_empty() && self.as_new_pod.is_empty() && self.admission.is_empty()
    }

    /// Whether an object that cannot be judged is to be denied for their sake.
    pub fn guard(&self, settings: &Settings) -> bool {
        let mut direct = self.direct.iter();
        direct.any(|custom| settings.action(&custom.rule) == Action::Enforce)
    }

    fn add_rules(&mut self, snapshot: &Snapshot<'a>, request: &Request, settings: &Settings) {
        let kind = request.kind();
        let plurals = presentation::plurals(request);
        let of_pods = kind.is_workload().then(|| Kind::Pod.plural());
        let near = snapshot
            .config
            .custom_rules
            .near(plurals.iter().map(|it| &**it).chain(of_pods));
        if near.is_empty() || is_excluded(snapshot.excluded, request.home()) || is_spared(request) {
            return;
        }
        let attempt = presentation::attempt(request);
        let as_update = Attempt {
            subresource: "",
            ..attempt.clone()
        };
        let as_creation = presentation::pod_creation(attempt.name);
        for custom in near
            .into_iter()
            .filter(|it| settings.action(&it.rule) != Action::Skip)
        {
            // A wildcard must not block its own repair, or an Exception to it.
            if kind.is_own() && !custom.constraints.name_group(kind.group()) {
                continue;
            }
            let admits = |attempt| admits(&custom.constraints, attempt, request, snapshot);
            let is_for_pod = match request.target {
                Target::Object if kind.is_workload() => custom.judges_templates,
                Target::Object | Target::EphemeralContainers => *kind == Kind::Pod,
                _ => false,
            };
            if admits(&attempt)
                || request.target == Target::EphemeralContainers && admits(&as_update)
            {
                self.direct.push(custom);
            } else if is_for_pod && custom.constraints.admit(&as_creation, |_| false) {
                self.as_new_pod.push(custom);
            }
        }
    }

    fn add_admission_policies(&mut self, snapshot: &Snapshot<'a>, request: &Request) {
        let policies = &snapshot.config.admission.bound;
        if policies.is_empty() || is_beyond_admission(request.kind()) {
            return;
        }
        let attempt = presentation::attempt(request);
        let admits = |constraints| admits(constraints, &attempt, request, snapshot);
        for policy in policies.iter().filter(|it| admits(&it.constraints)) {
            let bindings = policy.bindings.iter().filter(|it| admits(&it.constraints));
            self.admission.push((policy, bindings.collect()));
        }
    }
}

fn admits(
    constraints: &Constraints,
    attempt: &Attempt,
    request: &Request,
    snapshot: &Snapshot,
) -> bool {
    constraints.admit(attempt, |version| {
        presentation::is_served(request.kind(), version, snapshot.facts)
    })
}

/// Of the control plane's own writes, only its new pods are judged.
fn is_spared(request: &Request) -> bool {
    let is_new_pod = *request.kind() == Kind::Pod && request.is_create();
    request.user.is_control_plane() && !is_new_pod
}

/// The API server keeps its policies from locking themselves in.
fn is_beyond_admission(kind: &Kind) -> bool {
    kind.group() == "admissionregistration.k8s.io" && kind.name().contains("AdmissionPolicy")
}
