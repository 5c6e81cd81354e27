//! What `check` and `audit` found, before it is given a format.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use json_patch::Patch;
use serde::Serialize;

use super::evidence::{ControlState, Evidence};
use super::placed::Placed;
use crate::engine::Excused;
use crate::manifest::{InputError, Location, Unrendered};
use crate::model::findings::{Effect, RuleRef, Violation};
use crate::model::kind::Kind;
use crate::model::views::Owner;
use crate::model::words::{counted, listed, printable};
use crate::rules::own::cannot_judge;

/// The results of one run.
#[derive(Default)]
pub struct Report {
    pub objects: Vec<CheckedObject>,
    pub errors: Vec<InputError>,
    /// What was skipped or looks wrong, but is not an error.
    pub notices: Vec<InputError>,
    pub would_fix: Vec<Forecast>,
    /// Files in folders that are not manifests.
    pub skipped: usize,
    /// Whether kustomizations and charts were left unrendered.
    pub is_rendering_off: bool,
    /// Whether SARIF and the reports for people list each DNS patch.
    pub lists_dns_patches: bool,
    pub fail_on: FailOn,
    pub scanned: Option<Scanned>,
    pub baseline: Option<Comparison>,
}

/// How the findings differ from those of a baseline.
#[derive(Default, Serialize)]
pub struct Comparison {
    pub known: usize,
    pub new: usize,
    pub gone: Vec<Gone>,
}

/// A finding of the baseline that this run lacks.
#[derive(Serialize)]
pub struct Gone {
    pub rule: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub message: String,
}

impl Comparison {
    /// The counts as text, such as `1 new finding and 2 known; 0 gone`.
    pub fn counts(&self) -> String {
        let Self { known, new, gone } = self;
        format!(
            "{} and {known} known; {} gone",
            counted(*new, "new finding"),
            gone.len()
        )
    }
}

impl Gone {
    /// The finding's object, such as `Deployment shop/web`.
    pub fn title(&self) -> String {
        title(&self.kind, &self.namespace, &self.name)
    }
}

/// `Deployment shop/web`
fn title(kind: &str, namespace: &str, name: &str) -> String {
    let separator = if namespace.is_empty() { "" } else { "/" };
    printable(format!("{kind} {namespace}{separator}{name}"))
}

/// The rules whose defaults `--fix` would write into a file, though no finding shows them.
#[derive(Serialize)]
pub struct Forecast {
    pub file: String,
    pub rules: BTreeSet<String>,
}

/// What only a scan of a cluster can tell.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scanned {
    pub drain_blockers: Vec<Blocker>,
    pub exceptions: Vec<ExceptionNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bootstrap_roles: Vec<BootstrapRole>,
    pub evidence: Evidence,
    pub controls: Vec<ControlState>,
}

/// A finding about one of Kubernetes' own roles or bindings. It never fails a scan.
#[derive(Serialize)]
pub struct BootstrapRole {
    pub kind: String,
    pub name: String,
    pub rule: String,
    pub field: String,
    pub message: String,
}

/// A workload whose pods a node drain could not evict.
#[derive(Serialize)]
pub struct Blocker {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// The first few of the workload's pods that are on a node.
    pub pods: Vec<BlockingPod>,
}

/// One pod of a `Blocker`, and the node that the pod is on.
#[derive(Serialize)]
pub struct BlockingPod {
    pub name: String,
    pub node: String,
}

impl Blocker {
    /// The workload, such as `Deployment shop/web`.
    pub fn title(&self) -> String {
        title(&self.kind, &self.namespace, &self.name)
    }

    /// `web-0 on node-a, web-1 on node-b`
    pub fn places(&self) -> String {
        let place = |pod: &BlockingPod| format!("{} on {}", pod.name, pod.node);
        Vec::from_iter(self.pods.iter().map(place)).join(", ")
    }

    /// Its reason, its team and its pods.
    pub fn details(&self) -> String {
        let team = self.team.iter().map(|team| format!("team {team}"));
        let places = Some(self.places()).filter(|it| !it.is_empty());
        match &Vec::from_iter(team.chain(places))[..] {
            [] => self.reason.clone(),
            more => format!("{} ({})", self.reason, more.join("; ")),
        }
    }
}

/// An Exception that needs attention.
#[derive(Serialize)]
pub struct ExceptionNote {
    pub name: String,
    /// `unused`, `expiring`, `expired`, or `unexplained` if its reason is a placeholder.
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
    /// Whether a finding with this effect fails the run.
    pub fn fails(self, effect: Effect) -> bool {
        match self {
            FailOn::Deny => effect == Effect::Deny,
            FailOn::Warn => matches!(effect, Effect::Deny | Effect::Warn),
            FailOn::Never => false,
        }
    }
}

/// One object, with the result of checking it.
#[derive(Default)]
pub struct CheckedObject {
    /// `None` for an object of a cluster.
    pub location: Option<Location>,
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Whether `name` is a `generateName` prefix.
    pub generated: bool,
    pub team: Option<String>,
    /// `uid` and `created` are known only for an object that a cluster stores.
    pub uid: String,
    pub created: Option<Timestamp>,
    pub images: BTreeSet<String>,
    /// The owners whose Exceptions the object or its pods can inherit, nearest first.
    pub owners: Vec<Owner>,
    pub patch: Patch,
    pub findings: Vec<Placed>,
    pub excused: Vec<Excused>,
    /// The name of the build that made it, or the address of its Terraform resource.
    pub build: Option<String>,
    /// Whether a Flux or Argo CD object deploys it.
    pub is_deployed: bool,
    /// The effects of its findings that are listed under the same object of another build.
    pub listed_elsewhere: Vec<Effect>,
    /// Why no rule checked the object. It is then allowed, but does not count as passed.
    pub unchecked: Option<String>,
    /// Whether a report names the object beside that reason, and does not just count it.
    pub is_named_as_unchecked: bool,
    /// Whether its name, its images or the values in its findings depend on an unknown value.
    pub has_stand_ins: bool,
    pub trial: Trial,
}

/// What `test` and `--explain` need to know of an object. It is empty for any other report.
#[derive(Default)]
pub struct Trial {
    /// The annotations of the object as it is written.
    pub annotations: serde_json::Value,
    /// The object as it would be admitted, with its patch applied.
    pub admitted: serde_json::Value,
    /// The Rules whose mutations or validations ran on it.
    pub matched: Vec<RuleRef>,
    /// As in `Remarks`.
    pub not_idempotent: Vec<Violation>,
    pub out_of_order: Vec<Violation>,
    pub explanation: Vec<String>,
}

impl CheckedObject {
    /// The result for an input that was left unrendered.
    pub fn of_unrendered(input: &Unrendered) -> Self {
        Self {
            location: Some(input.location.clone()),
            kind: input.kind.clone(),
            namespace: input.namespace.clone(),
            name: input.name.clone(),
            build: input.address.clone(),
            unchecked: Some(input.reason.clone()),
            is_named_as_unchecked: true,
            ..Self::default()
        }
    }

    /// Whether the rules could not be run on it, as under an invalid Policy.
    pub fn is_uncheckable(&self) -> bool {
        let mut rules = self.findings.iter().map(|it| &it.rule);
        rules.any(|rule| *rule == cannot_judge::RULE)
    }

    /// The findings that are not in the baseline.
    pub fn new_findings(&self) -> impl Iterator<Item = &Placed> {
        self.findings.iter().filter(|placed| !placed.is_known)
    }

    /// Whether any of the object's findings has this effect.
    pub fn has(&self, effect: Effect) -> bool {
        self.findings.iter().any(|placed| placed.effect == effect)
            || self.listed_elsewhere.contains(&effect)
    }

    /// Whether the object is a pod or creates pods.
    pub fn has_pods(&self) -> bool {
        !self.images.is_empty() || Kind::of(&self.api_version, &self.kind).pods().is_some()
    }

    /// The file of a finding, if that differs from the object's file, as for a kustomize patch.
    pub fn other_file<'a>(&self, placed: &'a Placed) -> Option<&'a str> {
        let file = &placed.location.as_ref()?.source.name;
        (*file != self.location.as_ref()?.source.name).then_some(file)
    }

    /// The title with the name of the build, since several builds may make an object of that name.
    pub fn full_title(&self) -> String {
        match &self.build {
            Some(build) => printable(format!("{} (built from {build})", self.title())),
            None => self.title(),
        }
    }

    /// ` (built from A, B)` for the builds that have a finding. Empty for an object of no build.
    pub fn builds_with(&self, placed: &Placed) -> String {
        match &self.build {
            Some(own) => printable(format!(
                " (built from {})",
                listed([own].into_iter().chain(&placed.also_in))
            )),
            None => String::new(),
        }
    }

    /// The title, without the name of a deployer, so that one line stands for several clusters.
    fn name_in_list(&self) -> String {
        match &self.build {
            Some(address) if self.api_version.is_empty() => printable(address),
            _ => self.title(),
        }
    }

    /// The object's kind, namespace and name, such as `Deployment shop/web`.
    pub fn title(&self) -> String {
        title(&self.kind, &self.namespace, &self.name)
    }
}

/// Counts of objects.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub objects: usize,
    pub denied: usize,
    pub patched: usize,
    pub warned: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub not_judged: usize,
    /// How many of the checked objects are pods or create pods.
    pub workloads: usize,
}

impl Summary {
    /// `3 objects: 1 denied, 0 warned, 0 patched`
    pub fn line(&self) -> String {
        let Self {
            denied,
            warned,
            patched,
            not_judged,
            ..
        } = self;
        let objects = counted(self.objects, "object");
        let line = format!("{objects}: {denied} denied, {warned} warned, {patched} patched");
        match not_judged {
            0 => line,
            _ => format!("{line}, {not_judged} not checked"),
        }
    }

    /// `2 workloads checked`
    pub fn coverage(&self) -> String {
        format!("{} checked", counted(self.workloads, "workload"))
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Report {
    /// Counts the objects by result. One object can count as denied, warned and patched at once.
    pub fn summary(&self) -> Summary {
        let with = |effect| {
            self.objects
                .iter()
                .filter(|object| object.has(effect))
                .count()
        };
        let is_checked = |object: &&CheckedObject| object.unchecked.is_none();
        Summary {
            objects: self.objects.len(),
            denied: with(Effect::Deny),
            patched: with(Effect::Patch),
            warned: with(Effect::Warn),
            not_judged: self.objects.iter().filter(|it| !is_checked(it)).count(),
            workloads: (self.objects.iter().filter(is_checked))
                .filter(|it| it.has_pods())
                .count(),
        }
    }

    /// Adds the results of some documents, and the errors of those that could not be checked.
    pub fn add(&mut self, results: Vec<Result<CheckedObject, InputError>>) {
        for result in results {
            match result {
                Ok(checked) => self.objects.push(checked),
                Err(error) => self.errors.push(error),
            }
        }
    }

    /// A line for each reason, such as `2 objects: namespace kube-system is excluded`, and then one
    /// for each object that is named.
    pub fn unchecked_lines(&self) -> impl Iterator<Item = String> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        let mut named = BTreeSet::new();
        for object in &self.objects {
            match &object.unchecked {
                Some(reason) if object.is_named_as_unchecked => {
                    named.insert(format!("{}: {reason}", object.name_in_list()));
                }
                Some(reason) => *counts.entry(reason).or_default() += 1,
                None => {}
            }
        }
        let line = |(reason, count)| format!("{}: {reason}", counted(count, "object"));
        counts.into_iter().map(line).chain(named)
    }

    /// One line for each thing that could not be read, was skipped or was not checked.
    pub fn gaps(&self) -> impl Iterator<Item = String> {
        let remarks = self.errors.iter().chain(&self.notices);
        let count = self.objects.iter().filter(|it| it.is_uncheckable()).count();
        let uncheckable = (count > 0).then(|| {
            format!(
                "{}: see {}",
                counted(count, "object"),
                cannot_judge::RULE.id
            )
        });
        let lines = remarks.map(ToString::to_string);
        lines.chain(self.unchecked_lines()).chain(uncheckable)
    }

    /// Whether SARIF and the human-readable reports list this finding individually.
    pub fn lists(&self, placed: &Placed) -> bool {
        self.lists_dns_patches || !placed.is_dns_patch()
    }

    /// The line that stands for the DNS patches which are not listed, if there are any.
    pub fn dns_patch_summary(&self) -> Option<String> {
        let mut rules = BTreeSet::new();
        let mut objects = 0;
        for object in &self.objects {
            let mut unlisted = object
                .new_findings()
                .filter(|it| !self.lists(it))
                .peekable();
            objects += usize::from(unlisted.peek().is_some());
            rules.extend(unlisted.map(|placed| placed.rule.id()));
        }
        let (count, rules) = (counted(objects, "object"), Vec::from_iter(rules).join(", "));
        (objects > 0).then(|| {
            format!("Plimsoll will add DNS settings to {count} ({rules}); --select dns lists them.")
        })
    }

    /// The evidence of a cluster scan. `None` for a report on files.
    pub fn evidence(&self) -> Option<&Evidence> {
        Some(&self.scanned.as_ref()?.evidence)
    }

    /// The workloads that would block a node drain. Empty for a report on files.
    pub fn drain_blockers(&self) -> &[Blocker] {
        self.scanned.as_ref().map_or(&[], |it| &it.drain_blockers)
    }

    /// `new` or `known`, if there is a baseline.
    pub fn novelty(&self, placed: &Placed) -> Option<&'static str> {
        let word = if placed.is_known { "known" } else { "new" };
        self.baseline.as_ref().map(|_| word)
    }

    /// Whether a finding gives exit status 1.
    pub fn is_failed_by(&self, placed: &Placed) -> bool {
        !placed.is_known && self.fail_on.fails(placed.effect)
    }

    /// Every location in a file that the report refers to.
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let of_objects = self.objects.iter_mut().flat_map(|object| {
            let of_findings = object.findings.iter_mut().map(|it| &mut it.location);
            of_findings.chain([&mut object.location])
        });
        let remarks = self.errors.iter_mut().chain(&mut self.notices);
        let of_remarks = remarks.map(|remark| &mut remark.location);
        of_objects.chain(of_remarks).flatten()
    }

    /// 2 if there are errors, otherwise 1 if a finding fails the run, otherwise 0.
    pub fn exit_status(&self) -> u8 {
        if !self.errors.is_empty() {
            return 2;
        }
        let mut findings = self.objects.iter().flat_map(|object| &object.findings);
        findings.any(|placed| self.is_failed_by(placed)).into()
    }
}
