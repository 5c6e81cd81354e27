//! What `check` and `audit` found, before it is given a format.

use std::collections::BTreeSet;

use json_patch::Patch;
use serde::Serialize;

use crate::engine::{Excused, Finding};
use crate::manifest::{InputError, Location};
use crate::model::findings::Effect;
use crate::model::kind::Kind;
use crate::model::words::printable;

/// The results of one run.
#[derive(Default)]
pub struct Report {
    pub objects: Vec<Judged>,
    pub errors: Vec<InputError>,
    /// Files in folders that are not manifests.
    pub skipped: usize,
    pub fail_on: FailOn,
    pub scanned: Option<Scanned>,
}

/// What only a scan of a cluster can tell.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scanned {
    pub drain_blockers: Vec<Blocker>,
    pub exceptions: Vec<ExceptionNote>,
}

/// A workload whose pods a node drain could not evict.
#[derive(Serialize)]
pub struct Blocker {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub reason: String,
}

/// An Exception that needs a look.
#[derive(Serialize)]
pub struct ExceptionNote {
    pub name: String,
    /// `unused`, `expiring` or `expired`.
    pub state: &'static str,
    pub expires: Option<String>,
    pub reason: String,
}

/// The weakest effect that fails the run.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Deny,
    Warn,
    Never,
}

impl FailOn {
    pub fn fails(self, effect: Effect) -> bool {
        match self {
            FailOn::Deny => effect == Effect::Deny,
            FailOn::Warn => matches!(effect, Effect::Deny | Effect::Warn),
            FailOn::Never => false,
        }
    }
}

/// One object, with its verdict.
#[derive(Default)]
pub struct Judged {
    /// `None` for an object of a cluster.
    pub location: Option<Location>,
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Whether `name` is only the prefix of one still to be generated.
    pub generated: bool,
    pub team: Option<String>,
    pub images: BTreeSet<String>,
    pub patch: Patch,
    pub findings: Vec<Placed>,
    pub excused: Vec<Excused>,
}

/// A finding, with its place in a file if it has one.
pub struct Placed {
    pub finding: Finding,
    pub location: Option<Location>,
}

impl Judged {
    pub fn has(&self, effect: Effect) -> bool {
        self.findings
            .iter()
            .any(|placed| placed.finding.effect == effect)
    }

    pub fn has_pods(&self) -> bool {
        !self.images.is_empty() || Kind::of(&self.api_version, &self.kind).pods().is_some()
    }

    /// `Deployment shop/web`
    pub fn title(&self) -> String {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        printable(format!(
            "{} {}{separator}{}",
            self.kind, self.namespace, self.name
        ))
    }
}

/// Counts of objects.
#[derive(Serialize)]
pub struct Summary {
    pub objects: usize,
    pub denied: usize,
    pub patched: usize,
    pub warned: usize,
}

impl Report {
    pub fn summary(&self) -> Summary {
        let with = |effect| {
            self.objects
                .iter()
                .filter(|object| object.has(effect))
                .count()
        };
        Summary {
            objects: self.objects.len(),
            denied: with(Effect::Deny),
            patched: with(Effect::Patch),
            warned: with(Effect::Warn),
        }
    }

    pub fn exit_status(&self) -> u8 {
        if !self.errors.is_empty() {
            return 2;
        }
        let mut findings = self.objects.iter().flat_map(|object| &object.findings);
        let fails = findings.any(|placed| self.fail_on.fails(placed.finding.effect));
        fails.into()
    }
}
