//! The `status` of pods, workloads, PVCs and PersistentVolumes.

use crate::model::json::{List, Text, view};

view! {
    /// The fields of `status` that rules read. Each kind sets only some of them.
    pub struct Status<'a> {
        phase: Text<'a> = "phase",
        start_time: Text<'a> = "startTime",
        conditions: List<Condition<'a>> = "conditions",
        /// The number of nodes on which a DaemonSet runs.
        scheduled: Option<i32> = "desiredNumberScheduled",
    }

    /// The lists of containers in a pod's `status`.
    pub struct ContainerStatuses<'a> {
        init: List<ContainerStatus<'a>> = "initContainerStatuses",
        regular: List<ContainerStatus<'a>> = "containerStatuses",
        ephemeral: List<ContainerStatus<'a>> = "ephemeralContainerStatuses",
    }

    /// What a node reports of one container.
    pub struct ContainerStatus<'a> {
        name: Text<'a> = "name",
        image_id: Text<'a> = "imageID",
    }

    /// One of the `conditions` in a status.
    pub struct Condition<'a> {
        kind: Text<'a> = "type",
        status: Text<'a> = "status",
    }
}

impl Status<'_> {
    /// Whether the condition of this type is true.
    pub fn holds(&self, kind: &str) -> bool {
        let mut conditions = self.conditions.iter();
        conditions.any(|condition| condition.kind == kind && condition.status == "True")
    }

    /// Whether a pod or a Job has succeeded or failed.
    pub fn is_finished(&self) -> bool {
        matches!(&*self.phase, "Succeeded" | "Failed")
            || self.holds("Complete")
            || self.holds("Failed")
    }
}
