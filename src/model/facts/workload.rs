//! Workloads and bare pods, by the pods that they keep running.

use super::dns_server::DnsServer;
use super::store::Facts;
use super::table::{Record, Table, Tag, tag};
use crate::model::json::{FieldError, decode};
use crate::model::kind::{Count, Kind};
use crate::model::labels::Labels;
use crate::model::views::{AnyObject, Object, Owner, WorkloadObject};

/// How many pods a workload keeps running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodCount {
    Exactly(u32),
    /// A DaemonSet whose nodes are not known.
    OnEachNode,
    /// A CronJob: none between its runs.
    AtTimes,
}

impl PodCount {
    pub const NONE: PodCount = PodCount::Exactly(0);

    fn exactly(count: i32) -> Self {
        PodCount::Exactly(count.try_into().unwrap_or(0))
    }
}

/// What is remembered of a workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub pod_labels: Labels,
    pub pods: PodCount,
    pub owner: Option<Box<Owner>>,
    /// Set for the Deployment of CoreDNS.
    pub dns_server: Option<Box<DnsServer>>,
}

impl Record for Workload {
    fn is_kept_of(kind: &Kind) -> bool {
        kind.pods().is_some_and(|pods| pods.count != Count::Never)
    }

    /// `None` for what stands for no pods of its own.
    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        let kind = object.kind();
        if *kind == Kind::Pod {
            return Self::of_pod(object);
        }
        object.ensure_readable()?;
        let (Some(workload), Some(pods)) = (object.workload(), kind.pods()) else {
            return Ok(None);
        };
        let owner = workload.metadata.controller();
        let owner_kind = owner.as_ref().map(|owner| &owner.kind);
        let is_counted_by_owner =
            *kind == Kind::ReplicaSet && owner_kind == Some(&Kind::Deployment);
        if is_counted_by_owner || pods.count == Count::Never {
            return Ok(None);
        }
        Ok(Some(Self {
            pod_labels: template_labels(object)?,
            pods: count_pods(workload, pods.count),
            owner: owner.map(Box::new),
            dns_server: DnsServer::of(object).map(Box::new),
        }))
    }

    fn tags(&self, namespace: &str) -> Vec<Tag> {
        self.pod_labels
            .iter()
            .map(|(key, value)| tag(namespace, key, value))
            .collect()
    }
}

impl Workload {
    fn of_pod(object: &Object) -> Result<Option<Self>, FieldError> {
        // A fault in its spec does not stop a pod from counting, but one in its metadata does.
        if object.ensure_readable().is_err() {
            object.decode::<AnyObject>()?;
        }
        let metadata = object.metadata();
        let has_ended = object.status()?.is_finished() || !metadata.deletion_timestamp.is_empty();
        if metadata.has_controller() {
            return Ok(None);
        }
        Ok(Some(Self {
            pod_labels: Labels::from(&metadata.labels),
            pods: if has_ended {
                PodCount::NONE
            } else {
                PodCount::Exactly(1)
            },
            owner: None,
            dns_server: None,
        }))
    }
}

fn template_labels(object: &Object) -> Result<Labels, FieldError> {
    if let Ok(Some(pod)) = object.pod() {
        return Ok(Labels::from(&pod.metadata.labels));
    }
    // A template that is too large or faulty to judge may still have pods that count.
    let template = decode::<AnyObject>(object.template_json()?);
    let template = template.map_err(|error| error.below(&object.kind().pod_path()))?;
    Ok(Labels::from(&template.metadata.labels))
}

fn count_pods(workload: &WorkloadObject, count: Count) -> PodCount {
    let spec = &workload.spec;
    let is_deleted = !workload.metadata.deletion_timestamp.is_empty();
    if workload.status.is_finished() || spec.suspend || is_deleted {
        return PodCount::NONE;
    }
    match count {
        Count::Never => PodCount::NONE,
        Count::One => PodCount::Exactly(1),
        Count::Replicas => PodCount::exactly(spec.replicas.unwrap_or(1)),
        Count::Parallelism => {
            let parallelism = spec.parallelism.unwrap_or(1);
            PodCount::exactly(parallelism.min(spec.completions.unwrap_or(i32::MAX)))
        }
        Count::OnEachNode => match workload.status.scheduled {
            Some(nodes @ 1..) => PodCount::exactly(nodes),
            _ => PodCount::OnEachNode,
        },
        Count::AtTimes => PodCount::AtTimes,
    }
}

impl Facts {
    pub fn workloads(&self, kind: &Kind) -> &Table<Workload> {
        self.table(kind)
    }
}
