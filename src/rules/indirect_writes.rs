//! The requests that change an object without updating its own resource, and that therefore must
//! reach the webhook too: writes to `status` and `scale`, and HPAs.

use super::activation::{FailureMode, MatchedOperation};
use super::custom::made_objects;
use super::custom::resources::{self, Named};
use super::requirements::{RequiredOperation, WebhookRequirements};
use super::table;
use crate::model::facts::ServedResource;
use crate::model::findings::Action;
use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::kind_name::KindName;
use crate::policy::custom::CustomRule;
use crate::policy::{Config, PossibleSettings};

/// The metadata that a write to `status` can change.
const WRITABLE_WITH_STATUS: [&str; 4] = [
    "metadata.labels",
    "metadata.annotations",
    "metadata.ownerReferences",
    "metadata.finalizers",
];

/// The built-in kinds whose `status` subresource also stores changes to metadata. The `status`
/// subresource of a CRD's custom resources does not.
const WITH_STATUS: [Kind; 16] = [
    Kind::Pod,
    Kind::ReplicationController,
    Kind::ReplicaSet,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
    Kind::CronJob,
    Kind::DeploymentConfig,
    Kind::HorizontalPodAutoscaler,
    Kind::PodDisruptionBudget,
    Kind::PersistentVolumeClaim,
    Kind::PersistentVolume,
    Kind::Service,
    Kind::Ingress,
    Kind::Namespace,
];

/// The indirect writes that can break a Rule, or remove a label or annotation that a Policy
/// requires.
pub fn of(
    config: &Config,
    requirements: &WebhookRequirements,
    served: &[ServedResource],
) -> Vec<RequiredOperation> {
    let mut wanted = Vec::new();
    for direct in &requirements.writes {
        if !direct.is_mutation && config.requires_metadata_of(&direct.kind) {
            let subresources =
                resources_named(&direct.kind, served).flat_map(Resource::status_writes);
            wanted.extend(subresources.map(|(kind, write)| RequiredOperation {
                kind,
                write,
                versions: Vec::new(),
                failure_mode: FailureMode::Open,
                is_mutation: false,
            }));
        }
    }
    let possible_settings = PossibleSettings::of(config);
    for custom in table::checks(config).filter_map(|check| check.custom_rule()) {
        let action = possible_settings.strongest_action(&custom.rule, |_| true);
        if action != Action::Skip && custom.validates() {
            wanted.extend(
                of_rule(custom, served)
                    .into_iter()
                    .map(|it| RequiredOperation::of(it, action)),
            );
        }
    }
    wanted
}

fn of_rule(custom: &CustomRule, served: &[ServedResource]) -> Vec<Named> {
    let mut updated = resources::named_by(&custom.constraints);
    updated.retain(|named| {
        matches!(
            named.write,
            MatchedOperation::Any | MatchedOperation::Update
        )
    });
    let reads_metadata =
        (WRITABLE_WITH_STATUS.into_iter()).any(|it| custom.can_fail_on_change_of(&it.into()));

    let mut indirect = Vec::new();
    for Named { kind, versions, .. } in updated {
        let mut add = |(kind, write)| {
            let versions = versions.clone();
            indirect.push(Named {
                kind,
                versions,
                write,
            });
        };
        for resource in resources_named(&kind, served) {
            // A Namespace's own labels decide which Policies and selectors apply to it.
            if reads_metadata || *resource.kind == Kind::Namespace {
                resource.clone().status_writes().for_each(&mut add);
            }
            let Some(replicas) = &resource.replicas_path else {
                continue;
            };
            if custom.can_fail_on_change_of(replicas) {
                add((resource.kind.into(), MatchedOperation::Subresource("scale")));
            }
            if custom.limits_replicas(replicas) {
                add((
                    (&Kind::HorizontalPodAutoscaler).into(),
                    MatchedOperation::Any,
                ));
            }
            if *resource.kind == Kind::ReplicaSet && made_objects::limits_replica_sets(custom) {
                add(((&Kind::Deployment).into(), MatchedOperation::Update));
                add((
                    (&Kind::Deployment).into(),
                    MatchedOperation::Subresource("scale"),
                ));
            }
        }
    }
    indirect
}

/// An API resource, with the subresources that it has.
#[derive(Clone)]
struct Resource<'a> {
    kind: &'a Kind,
    has_status: bool,
    replicas_path: Option<Path>,
}

impl Resource<'_> {
    fn status_writes(self) -> impl Iterator<Item = (KindName, MatchedOperation)> + use<> {
        let status = self.has_status.then_some("status");
        let finalize = (*self.kind == Kind::Namespace).then_some("finalize");
        let kind = KindName::from(self.kind);
        let subresources = status.into_iter().chain(finalize);
        subresources.map(move |name| (kind.clone(), MatchedOperation::Subresource(name)))
    }
}

fn resources_named<'a>(
    name: &'a KindName,
    served: &'a [ServedResource],
) -> impl Iterator<Item = Resource<'a>> {
    let of_table = name.built_in().map(|kind| Resource {
        kind,
        has_status: WITH_STATUS.contains(kind),
        replicas_path: kind.has_scale().then(|| kind.replicas_path()),
    });
    let discovered = served
        .iter()
        .filter(|it| !it.kind.is_built_in() && name.matches(&it.kind));
    of_table
        .into_iter()
        .chain(discovered.map(|resource| Resource {
            kind: &resource.kind,
            has_status: resource.has_status,
            replicas_path: resource.scale.as_ref().map(|it| it.replicas_path.clone()),
        }))
}
