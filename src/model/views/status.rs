//! The `status` of pods, workloads, claims and volumes.

use crate::model::json::{List, Text, view};

view! {
    pub struct Status<'a> {
        phase: Text<'a> = "phase",
        start_time: Text<'a> = "startTime",
        conditions: List<Condition<'a>> = "conditions",
        /// The number of nodes on which a DaemonSet runs.
        scheduled: Option<i32> = "desiredNumberScheduled",
    }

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

    /// Whether a pod or a Job has ended, well or badly.
    pub fn is_finished(&self) -> bool {
        matches!(&*self.phase, "Succeeded" | "Failed")
            || self.holds("Complete")
            || self.holds("Failed")
    }
}
