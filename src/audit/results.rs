//! Checks the objects that a cluster stores, and reports each pod under its workload.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::drains::Drains;
use super::lister::{Listing, NamespaceSet};
use crate::cluster::{Driver, RawObject};
use crate::engine::{self, Excused, Finding, Outcome, Snapshot};
use crate::model::findings::Effect;
use crate::model::json::{Text, peek};
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Owner, Request, User};
use crate::registry::Verifier;
use crate::report::{BootstrapRole, CheckedObject, Fingerprinter, Placed, SharedTexts};

/// The most objects that are kept in memory while their images are fetched.
const MOST_WAITING: usize = 500;

type Admit = fn(Driver, &Snapshot, &Request) -> Option<Outcome>;

/// Accumulates the results of a scan, one object at a time.
pub(super) struct Results<'a> {
    snapshot: Snapshot<'a>,
    select: &'a [String],
    team_label: Option<&'a str>,
    verifier: Option<&'a Arc<Verifier>>,
    /// The objects whose images are being fetched.
    waiting: Vec<RawObject>,
    texts: SharedTexts,
    /// By namespace and object.
    pub objects: BTreeMap<(String, Owner), CheckedObject>,
    pub used_exceptions: BTreeSet<String>,
    pub drains: Drains,
    pub bootstrap_roles: Vec<BootstrapRole>,
}

impl<'a> Results<'a> {
    /// `select` names the families and rules to report, and an empty list means all. `team_label`
    /// is the namespace label that names a team.
    pub fn new(
        snapshot: Snapshot<'a>,
        select: &'a [String],
        team_label: Option<&'a str>,
        verifier: Option<&'a Arc<Verifier>>,
    ) -> Self {
        Self {
            snapshot,
            select,
            team_label,
            verifier,
            waiting: Vec::new(),
            texts: SharedTexts::default(),
            objects: BTreeMap::new(),
            used_exceptions: BTreeSet::new(),
            drains: Drains::default(),
            bootstrap_roles: Vec::new(),
        }
    }

    /// Checks one stored object, or keeps it for `check_waiting` while its images are fetched.
    pub fn add(&mut self, listing: &Listing, raw: RawObject) {
        if self.check(listing, &raw, Driver::try_admit).is_none() {
            self.waiting.push(raw);
        }
        if self.waiting.len() >= MOST_WAITING {
            self.check_waiting(listing);
        }
    }

    /// Checks the objects of a listing that `add` has kept.
    pub fn check_waiting(&mut self, listing: &Listing) {
        for raw in std::mem::take(&mut self.waiting) {
            self.check(listing, &raw, |driver, snapshot, it| {
                Some(driver.admit(snapshot, it))
            });
        }
    }

    /// Records an object's findings under the object or its workload. Skips finished pods, and
    /// workloads that are reported under another workload. `None` if `admit` gives no outcome.
    fn check(&mut self, listing: &Listing, raw: &RawObject, admit: Admit) -> Option<()> {
        let namespace = raw.namespace();
        let object = Object::new(listing.kind.clone(), raw.json());
        let workload = self.workload_above(&object, namespace);
        let is_member = workload.is_some();
        let is_passed_over = match object.kind() {
            Kind::Pod => object.status().is_ok_and(|status| status.is_finished()),
            _ => is_member,
        };
        if is_passed_over {
            return Some(());
        }
        let subject = workload.unwrap_or_else(|| Owner::new(listing.kind.clone(), raw.name()));
        let mut outcome = self.outcome_of(&object, namespace, &subject, admit)?;
        if is_bootstrapped(&object) && !outcome.findings.is_empty() {
            self.set_apart(&subject, &outcome);
            return Some(());
        }
        if is_member {
            // Future pods will get these defaults, so the workload has nothing to change.
            outcome
                .findings
                .retain(|finding| finding.effect != Effect::Patch);
        }
        // Few objects in such a listing belong to CoreDNS, and no rule checked the others.
        if listing.namespaces == NamespaceSet::CoreDnsNamespaces && outcome.findings.is_empty() {
            return Some(());
        }
        let exclusion = self.exclusion(&object, namespace);
        let beyond_us = outcome
            .remarks
            .unchecked
            .take()
            .filter(|_| !outcome.has(Effect::Deny));
        let unchecked = beyond_us.or(exclusion.filter(|_| outcome.findings.is_empty()));
        let key = (namespace.to_owned(), subject);
        let is_new = !self.objects.contains_key(&key);
        let team = self.snapshot.facts.team_of(namespace, self.team_label);
        let checked = (self.objects.entry(key))
            .or_insert_with_key(|(_, subject)| without_findings(namespace, subject, team));
        // A workload that was checked still counts as checked, even if its pods were not.
        if is_new || unchecked.is_none() {
            checked.unchecked = unchecked;
        }
        // A workload that is not itself listed takes the creation time of its first pod.
        let metadata = object.metadata();
        if !is_member || checked.created.is_none() {
            checked.created = peek::<Text>(metadata.creation_timestamp).parse().ok();
        }
        if !is_member {
            checked.uid = metadata.uid.to_string();
        }
        if outcome.has(Effect::Patch) {
            checked.patch = outcome.patch(&object).unwrap_or_default();
        }
        let prints = Fingerprinter::new([&checked.kind, namespace, &checked.name], &object);
        merge(checked, outcome, is_member, &prints, &mut self.texts);
        Some(())
    }

    fn set_apart(&mut self, role: &Owner, outcome: &Outcome) {
        for Finding { violation, .. } in &outcome.findings {
            self.bootstrap_roles.push(BootstrapRole {
                kind: role.kind.to_string(),
                name: role.name.to_string(),
                rule: violation.rule.to_string(),
                field: violation.path.to_string(),
                message: violation.message.clone(),
            });
        }
    }

    /// The workload that a pod or another workload is reported under. `None` if the object is
    /// reported under its own name.
    fn workload_above(&self, object: &Object, namespace: &str) -> Option<Owner> {
        object.kind().pods()?;
        let chain = self
            .snapshot
            .facts
            .controller_chain(namespace, object.metadata());
        let named = &self.snapshot.config.workload_kinds;
        let is_workload = |it: &&Owner| it.kind.pods().is_some() || named.contains(&it.kind);
        if let Some(workload) = chain.iter().rfind(is_workload) {
            return Some(workload.clone());
        }
        // A static pod's owner is its Node, which is not a workload. An operator's custom resource
        // counts as the workload only if the pod has no other workload.
        let owner = chain.into_iter().next()?;
        (*object.kind() == Kind::Pod && !owner.kind.is_of_kubernetes()).then_some(owner)
    }

    /// Checks an object. Records the Exceptions that were used and any drain blocker before
    /// `select` removes findings.
    fn outcome_of(
        &mut self,
        object: &Object,
        namespace: &str,
        subject: &Owner,
        admit: Admit,
    ) -> Option<Outcome> {
        let nobody = User::default();
        let request = Request::create(object, namespace, &nobody, Origin::Stored);
        let mut outcome = admit(Driver::of_command(self.verifier), &self.snapshot, &request)?;
        let used = outcome
            .excused
            .iter()
            .map(|excused| excused.exception.name.clone());
        self.used_exceptions.extend(used);
        self.drains
            .observe(&request, subject, &outcome, self.snapshot.facts);
        outcome.select(self.select);
        Some(outcome)
    }

    fn exclusion(&self, object: &Object, namespace: &str) -> Option<String> {
        let nobody = User::default();
        let request = Request::create(object, namespace, &nobody, Origin::Stored);
        engine::exclusion(&self.snapshot, &request)
    }
}

fn without_findings(namespace: &str, subject: &Owner, team: Option<&str>) -> CheckedObject {
    CheckedObject {
        api_version: subject.kind.api_version(),
        kind: subject.kind.to_string(),
        namespace: namespace.to_owned(),
        name: subject.name.to_string(),
        team: team.map(str::to_owned),
        ..CheckedObject::default()
    }
}

/// Whether the object is one of the roles and bindings that the API server restores at every start.
/// Anyone can set the label, so the report still lists each finding about such an object.
fn is_bootstrapped(object: &Object) -> bool {
    matches!(object.kind(), Kind::ClusterRole | Kind::ClusterRoleBinding)
        && object.metadata().label("kubernetes.io/bootstrapping") == Some("rbac-defaults")
}

/// Adds an outcome to the reported object. A pod adds only the findings that its workload's
/// template and the other pods did not have, such as for an injected sidecar or an old revision.
fn merge(
    checked: &mut CheckedObject,
    outcome: Outcome,
    is_member: bool,
    prints: &Fingerprinter,
    texts: &mut SharedTexts,
) {
    checked.images.extend(outcome.images);
    if checked.owners.is_empty() {
        checked.owners = outcome.owners;
    }
    let shown = if is_member { checked.findings.len() } else { 0 };
    for finding in outcome.findings {
        let mut earlier = checked.findings[..shown].iter_mut();
        match earlier.find(|earlier| says_the_same(earlier, &finding)) {
            Some(earlier) => earlier.effect = earlier.effect.min(finding.effect),
            None => checked
                .findings
                .push(Placed::new(finding, None, prints, texts)),
        }
    }
    // A scan keeps the findings of every workload in memory, so spare capacity adds up.
    checked.findings.shrink_to_fit();
    for excused in outcome.excused {
        let is_same = |other: &Excused| {
            other.rule == excused.rule
                && other.value == excused.value
                && other.exception.name == excused.exception.name
        };
        if !checked.excused.iter().any(is_same) {
            checked.excused.push(excused);
        }
    }
}

/// Compares the rule and message only, because a field has different paths in a template and a pod.
fn says_the_same(left: &Placed, right: &Finding) -> bool {
    left.rule == right.violation.rule && *left.message == right.violation.message
}
