//! Workloads: the views that find their pod templates, and the slim records that are cached of them.

use super::dns_server::DnsServer;
use super::kind::Kind;
use super::labels::Labels;
use super::metadata::{Metadata, Owner};
use super::path::Path;
use super::pod::PodObject;
use super::table::{Record, Tag, tag};
use super::view::{FieldError, List, Raw, Text, decode, view};

view! {
    pub struct WorkloadObject<'a> {
        metadata: Metadata<'a> = "metadata",
        spec: WorkloadSpec<'a> = "spec",
        template: Raw<'a> = "template",
        status: Status<'a> = "status",
    }

    pub struct WorkloadSpec<'a> {
        replicas: Option<i32> = "replicas",
        parallelism: Option<i32> = "parallelism",
        completions: Option<i32> = "completions",
        suspend: bool = "suspend",
        template: Raw<'a> = "template",
        job_template: Option<Box<WorkloadObject<'a>>> = "jobTemplate",
        claim_templates: List<super::claim::Claim<'a>> = "volumeClaimTemplates",
    }

    pub struct Status<'a> {
        phase: Text<'a> = "phase",
        conditions: List<Condition<'a>> = "conditions",
        scheduled: Option<i32> = "desiredNumberScheduled",
    }

    pub struct Condition<'a> {
        kind: Text<'a> = "type",
        status: Text<'a> = "status",
    }

    struct TemplateMetadata<'a> {
        metadata: Metadata<'a> = "metadata",
    }
}

impl<'a> WorkloadObject<'a> {
    pub fn template_json(&self, kind: Kind) -> &'a str {
        let template = match kind {
            Kind::PodTemplate => self.template,
            Kind::CronJob => self
                .spec
                .job_template
                .as_ref()
                .and_then(|job| job.spec.template),
            _ => self.spec.template,
        };
        template.map_or("{}", |template| template.get())
    }

    pub fn template(&self, kind: Kind) -> Result<PodObject<'a>, FieldError> {
        self.in_template(kind)
    }

    fn in_template<T: serde::Deserialize<'a>>(&self, kind: Kind) -> Result<T, FieldError> {
        let base = Path::from(kind.pod_path().unwrap_or_default());
        decode(self.template_json(kind))
            .map_err(|error| FieldError::new(error.path.below(&base), error.cause))
    }

    pub fn is_finished(&self) -> bool {
        let ends = |condition: &Condition| {
            matches!(&*condition.kind, "Complete" | "Failed") && condition.status == "True"
        };
        matches!(&*self.status.phase, "Succeeded" | "Failed")
            || self.status.conditions.iter().any(ends)
    }
}

/// How many pods a workload keeps running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodCount {
    Exactly(u32),
    /// A DaemonSet whose nodes are not known.
    OnEachNode,
    /// A CronJob: none between its runs.
    AtTimes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub pod_labels: Labels,
    pub pods: PodCount,
    pub owner: Option<Box<Owner>>,
    /// Set for the Deployment of CoreDNS.
    pub dns_server: Option<Box<DnsServer>>,
}

impl Workload {
    /// `None` for what stands for no pods of its own: a Deployment's ReplicaSet, or a controller's pod.
    pub fn of(kind: Kind, object: &WorkloadObject) -> Result<Option<Self>, FieldError> {
        let owner = object.metadata.controller();
        let counted_by_owner = owner.as_ref().is_some_and(|owner| {
            kind == Kind::Pod || kind == Kind::ReplicaSet && owner.known == Some(Kind::Deployment)
        });
        if counted_by_owner || kind == Kind::PodTemplate {
            return Ok(None);
        }
        let spec = &object.spec;
        let exactly = |count: i32| PodCount::Exactly(count.try_into().unwrap_or(0));
        let pods = match kind {
            _ if object.is_finished()
                || spec.suspend
                || !object.metadata.deletion_timestamp.is_empty() =>
            {
                exactly(0)
            }
            Kind::Pod => exactly(1),
            Kind::Job => exactly(
                spec.parallelism
                    .unwrap_or(1)
                    .min(spec.completions.unwrap_or(i32::MAX)),
            ),
            Kind::CronJob => PodCount::AtTimes,
            Kind::DaemonSet => object
                .status
                .scheduled
                .filter(|&nodes| nodes > 0)
                .map_or(PodCount::OnEachNode, exactly),
            _ => exactly(spec.replicas.unwrap_or(1)),
        };
        let pod_labels = match kind {
            Kind::Pod => Labels::from(&object.metadata.labels),
            _ => Labels::from(
                &object
                    .in_template::<TemplateMetadata>(kind)?
                    .metadata
                    .labels,
            ),
        };
        let dns_server = (kind == Kind::Deployment)
            .then(|| DnsServer::of(object.template_json(kind)))
            .flatten()
            .map(Box::new);
        Ok(Some(Self {
            pod_labels,
            pods,
            owner: owner.map(Box::new),
            dns_server,
        }))
    }
}

impl Record for Workload {
    fn tags(&self, namespace: &str) -> Vec<Tag> {
        self.pod_labels
            .iter()
            .map(|(key, value)| tag(namespace, key, value))
            .collect()
    }
}

view! {
    pub struct AutoscalerObject<'a> {
        metadata: Metadata<'a> = "metadata",
        spec: AutoscalerSpec<'a> = "spec",
    }

    pub struct AutoscalerSpec<'a> {
        target: super::metadata::OwnerReference<'a> = "scaleTargetRef",
        min_replicas: Option<u32> = "minReplicas",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    /// A workload, or an operator's resource that owns one.
    pub target_kind: Box<str>,
    pub target_name: Box<str>,
    pub floor: u32,
}

impl From<&AutoscalerObject<'_>> for Autoscaler {
    fn from(object: &AutoscalerObject) -> Self {
        let AutoscalerSpec {
            target,
            min_replicas,
            ..
        } = &object.spec;
        // A workload scaled to zero blocks nothing, so the count that matters is the lowest above it.
        let floor = min_replicas.unwrap_or(1).max(1);
        Self {
            target_kind: (*target.kind).into(),
            target_name: (*target.name).into(),
            floor,
        }
    }
}

impl Record for Autoscaler {
    fn tags(&self, namespace: &str) -> Vec<Tag> {
        vec![tag(namespace, &self.target_kind, &self.target_name)]
    }
}
