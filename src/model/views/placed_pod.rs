//! A pod, by what a node drain makes of it.

use super::metadata::Metadata;
use super::status::Status;
use crate::model::json::{List, Raw, Text, view};

view! {
    pub struct PlacedPod<'a> {
        metadata: Metadata<'a> = "metadata",
        spec: Placement<'a> = "spec",
        status: Status<'a> = "status",
    }

    pub struct Placement<'a> {
        node: Text<'a> = "nodeName",
        volumes: List<LocalVolume<'a>> = "volumes",
    }

    pub struct LocalVolume<'a> {
        name: Text<'a> = "name",
        empty_dir: Raw<'a> = "emptyDir",
    }
}
