//! Which policies a pod may use.

use super::Admission;
use crate::model::kind::Kind;
use crate::model::rbac::{Permit, as_service_account};
use crate::model::request::Origin;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Violation;
use crate::model::words::listed;
use crate::policy::psp::admits;
use crate::rules::frames;

pub(super) static NO_POLICY: Rule = Rule {
    id: "psp/no-policy",
    built_in: Action::Enforce,
    nature: Nature::Check,
    summary: "Neither the requester nor the pod's service account may use any policy.",
    why: "A policy is usable if podSecurityPolicy.use lists it, or RBAC grants the verb use on it. A pod is also \
          denied when the API server cannot say.",
    example: Example::new(frames::POD, "serviceAccountName: other", "serviceAccountName: web")
        .policy("podSecurityPolicy: {enabled: true}")
        .given(concat!(
            super::open_policy!(),
            "\n---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: use-example}\nrules:\n  \
             - {apiGroups: [policy], resources: [podsecuritypolicies], resourceNames: [example], verbs: [use]}\n\
             ---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: web}\n\
             roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: use-example}\n\
             subjects: [{kind: ServiceAccount, name: web}]"
        )),
};

pub(super) struct Grants<'a> {
    admission: &'a Admission<'a>,
    pub service_account: Option<&'a str>,
    /// The controller that is expected to create the pod, where the requester is not the one who does.
    controller: Option<&'static str>,
    permits: Vec<&'a Permit>,
}

impl<'a> Grants<'a> {
    pub fn of(admission: &'a Admission<'a>) -> Self {
        let Admission {
            pod, scope, origin, ..
        } = admission;
        let (rbac, namespace) = (&scope.facts.rbac, scope.namespace);
        let named_later = pod.is_template() || *origin == Origin::File;
        let service_account = pod
            .spec
            .service_account()
            .or(named_later.then_some("default"));
        let stored_owner = || {
            pod.metadata
                .controller()
                .filter(|_| *origin == Origin::Stored)?
                .known
        };
        let controller = if pod.is_template() {
            Some(scope.subject.kind)
        } else {
            stored_owner()
        }
        .map(controller_of);
        let mut permits = match controller {
            Some(name) => {
                as_service_account("kube-system", name, &["system:authenticated"], |user| {
                    rbac.permits(user, namespace)
                })
            }
            None => rbac.permits(scope.subject.user, namespace),
        };
        if let Some(name) = service_account {
            permits.extend(as_service_account(namespace, name, &[], |user| {
                rbac.permits(user, namespace)
            }));
        }
        Self {
            admission,
            service_account,
            controller,
            permits,
        }
    }

    /// Whether a Policy makes it usable without a grant.
    pub fn is_listed(&self, policy: &str) -> bool {
        admits(
            self.admission
                .scope
                .settings
                .spec
                .pod_security_policy
                .usable
                .as_deref()
                .unwrap_or_default(),
            policy,
        )
    }

    pub fn may_use(&self, policy: &str) -> bool {
        let Admission {
            pod,
            origin,
            answers,
            ..
        } = self.admission;
        // Who created a stored bare pod is not recorded, only the policy that they used.
        let was_used = *origin == Origin::Stored
            && self.controller.is_none()
            && pod.metadata.annotation(super::choice::CHOSEN) == Some(policy);
        let suggested = || {
            answers.all_allowed
                || was_used
                || self.permits.iter().any(|permit| permit.covers(policy))
        };
        self.is_listed(policy)
            || answers.failure.is_none()
                && answers
                    .by_policy
                    .get(policy)
                    .copied()
                    .unwrap_or_else(suggested)
    }

    /// Says whose grant is missing. `wanted` are the policies that would admit the pod.
    pub fn refusal(&self, wanted: &[String]) -> Violation {
        let Admission {
            pod,
            scope,
            answers,
            ..
        } = self.admission;
        let requester = match (self.controller, scope.subject.user.name.non_empty()) {
            (Some(controller), _) => format!("the {controller}"),
            (None, Some(name)) => format!("user {name:?}"),
            (None, None) => "the requester".to_owned(),
        };
        let account = self
            .service_account
            .map(|name| format!("service account {name:?}"));
        let who = account.as_ref().map_or(requester.clone(), |account| {
            format!("{requester} or {account}")
        });
        let (message, fix) = match &answers.failure {
            Some(cause) => (
                format!("cannot tell which PodSecurityPolicies {who} may use: {cause}"),
                "try again; if it persists, check that Plimsoll may create SubjectAccessReviews"
                    .to_owned(),
            ),
            None if scope.config.security_policies.is_empty() => (
                "no working PodSecurityPolicy is loaded".to_owned(),
                "create one, or set podSecurityPolicy.enabled: false".to_owned(),
            ),
            None => (
                format!(
                    "no PodSecurityPolicy is granted to {who} in namespace {:?}",
                    scope.namespace
                ),
                format!(
                    "grant {} the RBAC verb \"use\" on a policy; those that would admit this pod: {}",
                    account.unwrap_or(requester),
                    listed(wanted)
                ),
            ),
        };
        Violation::new(
            &NO_POLICY,
            pod.path("spec.serviceAccountName"),
            message,
            fix,
        )
    }
}

fn controller_of(kind: Kind) -> &'static str {
    match kind {
        Kind::StatefulSet => "statefulset-controller",
        Kind::DaemonSet => "daemon-set-controller",
        Kind::Job | Kind::CronJob => "job-controller",
        Kind::ReplicationController => "replication-controller",
        _ => "replicaset-controller",
    }
}
