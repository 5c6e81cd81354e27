//! The results of `check` and `audit`, and a file for each way to print them.

mod html;
mod json;
mod junit;
mod sarif;
pub mod text;

use std::io::{self, Write};

use json_patch::Patch;

use crate::engine::{Effect, Excused, Finding};
use crate::manifest::{InputError, Location};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Html,
}

#[derive(Default)]
pub struct Report {
    pub objects: Vec<Judged>,
    pub errors: Vec<InputError>,
    /// Files in folders that are not manifests.
    pub skipped: usize,
    /// The weakest effect that fails the run.
    pub fail_on: FailOn,
    pub scanned: Option<Scanned>,
}

/// What only a scan of a cluster can tell.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scanned {
    pub drain_blockers: Vec<Blocker>,
    pub exceptions: Vec<ExceptionNote>,
}

#[derive(serde::Serialize)]
pub struct Blocker {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub reason: String,
}

#[derive(serde::Serialize)]
pub struct ExceptionNote {
    pub name: String,
    /// `unused`, `expiring` or `expired`.
    pub state: &'static str,
    pub expires: Option<String>,
    pub reason: String,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Deny,
    Warn,
    Never,
}

impl FailOn {
    pub fn fails(self, effect: Effect) -> bool {
        effect == Effect::Deny && self != FailOn::Never
            || effect == Effect::Warn && self == FailOn::Warn
    }
}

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
    pub images: std::collections::BTreeSet<String>,
    pub patch: Patch,
    pub findings: Vec<Placed>,
    pub excused: Vec<Excused>,
}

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
        !self.images.is_empty()
            || crate::model::kind::Kind::of(&self.api_version, &self.kind)
                .is_some_and(|kind| kind.pod_path().is_some())
    }

    /// `Deployment shop/web`
    pub fn title(&self) -> String {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        crate::model::words::printable(format!(
            "{} {}{separator}{}",
            self.kind, self.namespace, self.name
        ))
    }
}

/// Counts of objects.
#[derive(serde::Serialize)]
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
        let mut findings = self.objects.iter().flat_map(|object| &object.findings);
        if self.errors.is_empty() {
            findings
                .any(|placed| self.fail_on.fails(placed.finding.effect))
                .into()
        } else {
            2
        }
    }

    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::Html => html::write(self, out),
        }
    }
}
