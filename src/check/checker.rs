//! Checks the documents of some files, and describes each document for a report.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::gaps::Gaps;
use super::policy_conflicts::PolicyConflicts;
use super::purpose::Purpose;
use super::scenario::{self, Scenario};
use super::stand_ins::{Probe, Trial};
use crate::cluster::Driver;
use crate::engine::{self, Finding, Outcome, Phase, Snapshot};
use crate::load;
use crate::manifest::{Build, Caveats, Document, InputError, Inputs};
use crate::model::facts::Facts;
use crate::model::findings::{Circumstances, Effect, RuleRef, Violation};
use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Request, User};
use crate::policy::Config;
use crate::registry::Verifier;
use crate::report::{CheckedObject, Fingerprinter, Placed, Report, SharedTexts};
use crate::rules::own::{conflicting_policies, removed_api, unknown_kind, unknown_value};
use crate::rules::table;

/// The admission request that would create a document, or the error that prevents the request.
type Asked<'a> = Result<&'a Request<'a>, InputError>;
type Visit<'v, 'd> = &'v mut dyn FnMut(&Snapshot, &'d Document, Asked);
/// The result for one document, or the error that kept it from being checked.
type Checked = Result<CheckedObject, InputError>;
/// A document, and the defaults that `--fix` could write into it.
pub(super) type Defaults<'d> = (&'d Document, Vec<Violation>);

/// Checks manifests as the webhook would if `user` created them.
pub struct Checker<'a> {
    pub config: &'a Config,
    /// The facts of the `--policy` files.
    pub context: &'a Facts,
    pub excluded: &'a [String],
    pub user: &'a User<'a>,
    /// The namespace of objects that do not name one.
    pub namespace: &'a str,
    /// Rule ids and families to report. Empty means all.
    pub select: &'a [String],
    /// Whether new pods are sent to the mutating webhook.
    pub are_pods_patched: bool,
    /// `None` if no registry is to be asked.
    pub verifier: Option<&'a Arc<Verifier>>,
    pub purpose: Purpose<'a>,
}

impl Checker<'_> {
    /// Checks every document of the inputs, including the output of kustomizations and charts.
    pub fn report(&self, inputs: &Inputs) -> Report {
        self.report_and(inputs, &mut |_, _, _| {})
    }

    /// Like `report`, but also calls `also` for each document that does not come from a build,
    /// while that document is decoded and its context is at hand.
    pub(super) fn report_and<'d>(&self, inputs: &'d Inputs, also: Visit<'_, 'd>) -> Report {
        let mut report = Report {
            errors: inputs.errors.clone(),
            notices: inputs.notices.clone(),
            skipped: inputs.skipped,
            ..Report::default()
        };
        self.start_verifying(inputs);
        let mut gaps = Gaps::default();
        let documents = Vec::from_iter(&inputs.documents);
        report.add(self.check_all(&documents, &[], &mut gaps, also));
        for build in &inputs.builds {
            let mut results = self.within(build).check_build(build, &mut gaps);
            for checked in results.iter_mut().flatten() {
                checked.build.get_or_insert_with(|| build.name.clone());
                checked.is_deployed = build.is_deployed;
            }
            report.add(results);
        }
        let unrendered = inputs.unrendered.iter().map(CheckedObject::of_unrendered);
        report.objects.extend(unrendered);
        report.notices.extend(gaps.into_notices());
        report
    }

    /// Starts to fetch the signatures of all images, so that no object waits for those of another.
    fn start_verifying(&self, inputs: &Inputs) {
        if self.verifier.is_none() || self.config.signed_registries().is_empty() {
            return;
        }
        let start = |checker: &Checker, documents: &[Document], namespaces| {
            let known = Vec::from_iter(documents.iter().filter(|it| it.caveats.unknown.is_empty()));
            checker.each_in_context(&known, namespaces, &mut |snapshot, _, request| {
                if let Some(request) = request.ok().filter(|it| it.kind().pods().is_some()) {
                    Driver::of_command(self.verifier).try_admit(snapshot, request);
                }
            });
        };
        start(self, &inputs.documents, &[]);
        for build in &inputs.builds {
            start(&self.within(build), &build.documents, &build.namespaces);
        }
    }

    /// This checker, with the namespace into which a build is deployed.
    pub(super) fn within<'b>(&'b self, build: &'b Build) -> Checker<'b> {
        Checker {
            namespace: build.namespace.as_deref().unwrap_or(self.namespace),
            ..*self
        }
    }

    fn check_build(&self, build: &Build, gaps: &mut Gaps) -> Vec<Checked> {
        let mut check = |documents: Vec<&Document>| {
            self.check_all(&documents, &build.namespaces, gaps, &mut |_, _, _| {})
        };
        let documents = build.documents.iter();
        if documents.clone().all(|it| it.caveats.unknown.is_empty()) {
            return check(documents.collect());
        }
        let trials = Vec::from_iter(documents.map(|it| Trial::of(it, self)));
        let [low, high] =
            [0, 1].map(|at| check(trials.iter().map(|it| &it.variants[at]).collect()));
        let results = trials.iter().zip(low).zip(high);
        results
            .map(|((trial, low), high)| Ok(trial.conclude(low?, high.ok())))
            .collect()
    }

    /// Checks some documents. They and `namespaces` are context for each of them.
    fn check_all<'d>(
        &self,
        documents: &[&'d Document],
        namespaces: &[Document],
        gaps: &mut Gaps,
        also: Visit<'_, 'd>,
    ) -> Vec<Checked> {
        let conflicts = PolicyConflicts::new(self.config, documents);
        let mut results = Vec::with_capacity(documents.len());
        self.each_in_context(documents, namespaces, &mut |snapshot, document, request| {
            also(snapshot, document, request.clone());
            let check = |request| self.check(snapshot, document, request, &conflicts, gaps);
            results.push(request.and_then(check));
        });
        results
    }

    /// Each document, with the defaults that its author could write into it. `namespaces` are
    /// further context.
    pub(super) fn defaults<'d>(
        &self,
        documents: &[&'d Document],
        namespaces: &[Document],
    ) -> Vec<Defaults<'d>> {
        let mut found = Vec::new();
        self.each_in_context(documents, namespaces, &mut |snapshot, document, request| {
            found.push((document, self.defaults_of(snapshot, request)));
        });
        found
    }

    /// The defaults that the selected rules would write into the object of one request.
    pub(super) fn defaults_of(&self, snapshot: &Snapshot, request: Asked) -> Vec<Violation> {
        let outcome = request.map(|request| engine::evaluate(snapshot, request, Phase::Fix));
        // A document that cannot be checked stays as it is, and the report then says why.
        let mut outcome = outcome.unwrap_or_default();
        outcome.select(self.select);
        let findings = outcome.findings.into_iter();
        let patches = findings.filter(|it| it.effect == Effect::Patch);
        patches.map(|it| it.violation).collect()
    }

    fn each_in_context<'d>(
        &self,
        documents: &[&'d Document],
        namespaces: &[Document],
        visit: Visit<'_, 'd>,
    ) {
        let (shared, recorded) = self.facts_with(documents, namespaces);
        for (document, recorded) in documents.iter().zip(recorded) {
            let own = recorded.and_then(|()| self.own_facts(document));
            let facts = own
                .as_ref()
                .ok()
                .and_then(Option::as_ref)
                .unwrap_or(&shared);
            let snapshot = self.snapshot(facts);
            self.with_request(document, facts, |creation| {
                let scenario = match &own {
                    Err(error) => Err(error.clone()),
                    Ok(_) if self.purpose.is_test => {
                        Scenario::of(document, creation.kind(), creation.namespace, facts)
                    }
                    Ok(_) => Ok(Scenario::default()),
                };
                match scenario {
                    Ok(it) => it.with_request(creation, |it| visit(&snapshot, document, Ok(it))),
                    Err(error) => visit(&snapshot, document, Err(error)),
                }
            });
        }
    }

    /// The facts with these documents, and for each whether it could be recorded. Files have no
    /// order, so every document is recorded before any is checked.
    fn facts_with(
        &self,
        documents: &[&Document],
        namespaces: &[Document],
    ) -> (Facts, Vec<Result<(), InputError>>) {
        let mut facts = self.context.clone();
        for namespace in namespaces {
            // Its own build reports a Namespace that cannot be read.
            let _ = load::add_fact(&mut facts, namespace, self.config, "");
        }
        let record = |document: &&Document| {
            load::add_fact(&mut facts, document, self.config, self.namespace)
        };
        let recorded = documents.iter().map(record).collect();
        load::add_looked_up(&mut facts, documents, self.config, self.namespace);
        (facts, recorded)
    }

    /// The facts for a test object that brings its own context.
    fn own_facts(&self, document: &Document) -> Result<Option<Facts>, InputError> {
        if !self.purpose.is_test {
            return Ok(None);
        }
        Ok(scenario::context_of(document)?
            .map(|context| self.facts_with(&Vec::from_iter(&context), &[]).0))
    }

    fn snapshot<'s>(&'s self, facts: &'s Facts) -> Snapshot<'s> {
        let mut snapshot = Snapshot::new(self.config, facts, self.excluded, Timestamp::now());
        snapshot.are_pods_patched = self.are_pods_patched;
        snapshot.traced = self.purpose.traced;
        snapshot.tests_mutations = self.purpose.is_test;
        snapshot.selected = self.select;
        snapshot
    }

    /// Calls `ask` with the request that would create a document.
    fn with_request<T>(
        &self,
        document: &Document,
        facts: &Facts,
        ask: impl FnOnce(&Request) -> T,
    ) -> T {
        let object = Object::new(
            load::completed_kind(document, self.config, facts),
            &document.json,
        );
        let namespace = document.namespace(object.kind(), self.namespace);
        ask(&Request::create(
            &object,
            namespace,
            self.user,
            Origin::File,
        ))
    }

    fn check(
        &self,
        snapshot: &Snapshot,
        document: &Document,
        request: &Request,
        conflicts: &PolicyConflicts,
        gaps: &mut Gaps,
    ) -> Result<CheckedObject, InputError> {
        let mut outcome = if is_removed_policy(document) {
            Outcome::default()
        } else {
            Driver::of_command(self.verifier).admit(snapshot, request)
        };
        if let Some(error) = outcome.unreadable {
            return Err(document.error(error));
        }
        let trial = self.purpose.trial(document, snapshot, request, &outcome);
        gaps.add_lookups(std::mem::take(&mut outcome.remarks.empty_lookups));
        let (version, kind) = (&*document.api_version, document.kind.name());
        let unknown = unknown_kind::notice(version, kind);
        let unchecked = if outcome.remarks.unchecked.is_some() && !outcome.has(Effect::Deny) {
            outcome.remarks.unchecked.take()
        } else if !outcome.findings.is_empty() {
            None
        } else if unknown.is_some() && !document.kind.is_built_in() {
            Some("the kind is unknown".to_owned())
        } else {
            why_unchecked(snapshot, document, request)
        };
        let mut warnings = Vec::from_iter(unknown.or_else(|| removed_api::notice(version, kind)));
        let Caveats {
            unknown: unknown_values,
            missing,
            unrendered,
            has_error,
            ..
        } = &document.caveats;
        let of_fields = unknown_values.iter();
        warnings.extend(of_fields.map(|it| unknown_value::of_field(&it.path, &it.cause)));
        warnings.extend((missing.iter()).map(|it| unknown_value::of_input(&it.path, &it.cause)));
        if document.kind == Kind::Policy {
            // The engine compared this Policy only with the Policies that are already in force.
            outcome
                .findings
                .retain(|it| it.violation.rule != conflicting_policies::RULE);
            warnings.extend(conflicts.of(document));
        }
        outcome
            .findings
            .extend(warnings.into_iter().map(|violation| Finding {
                violation,
                circumstances: Circumstances::default(),
                effect: Effect::Warn,
                policy: None,
                contact: None,
            }));
        outcome.select(self.select);

        let (namespace, needing) = (request.namespace, &outcome.needing_namespace_labels);
        gaps.namespaces.observe(snapshot, namespace, needing);
        let is_undecided = !needing.is_empty() && !outcome.has(Effect::Deny);
        let undecided =
            is_undecided.then(|| format!("the labels of namespace {namespace} are unknown"));
        let unchecked = unrendered.clone().or(unchecked).or(undecided);
        let checked = self.describe(document, request.object, outcome)?;
        Ok(CheckedObject {
            unchecked,
            trial,
            is_named_as_unchecked: unrendered.is_some() && !has_error,
            ..checked
        })
    }

    fn describe(
        &self,
        document: &Document,
        object: &Object,
        outcome: Outcome,
    ) -> Result<CheckedObject, InputError> {
        let patch = outcome
            .patch(object)
            .map_err(|error| document.error(error))?;
        // Both phases may have used the same Exception for the same field.
        let mut excused = outcome.excused;
        let mut seen = HashSet::new();
        excused.retain(|excused| seen.insert((excused.rule.clone(), excused.path.clone())));
        let kind = document.kind.to_string();
        let namespace = document.namespace(object.kind(), self.namespace);
        let prints = Fingerprinter::new([&kind, namespace, document.display_name()], object)
            .ignoring(&document.caveats.random);
        Ok(CheckedObject {
            location: Some(document.locate(&Path::default())),
            api_version: document.api_version.clone(),
            kind,
            namespace: namespace.to_owned(),
            name: document.display_name().to_owned(),
            generated: document.name().is_empty(),
            images: outcome.images,
            owners: outcome.owners,
            patch,
            findings: place(outcome.findings, document, &prints),
            excused,
            build: document.address.clone(),
            ..CheckedObject::default()
        })
    }
}

impl Probe for Checker<'_> {
    fn undecodable(&self, document: &Document) -> Option<Path> {
        let snapshot = self.snapshot(self.context);
        let admit = |request: &Request| Driver::default().admit(&snapshot, request);
        let outcome = self.with_request(document, self.context, admit);
        Some(outcome.unreadable?.path)
    }

    fn unrecordable(&self, document: &Document) -> Option<Path> {
        let kind = load::kind_of(document, self.config);
        Some(table::fact_of(&kind, &document.json, "").err()?.path)
    }

    fn expressions_reading(&self, document: &Document) -> Vec<Vec<RuleRef>> {
        let snapshot = self.snapshot(self.context);
        self.with_request(document, self.context, |request| {
            let fields = document.caveats.unknown.iter().map(|it| &it.path);
            let readers = fields.map(|it| engine::expressions_reading(&snapshot, request, it));
            readers.collect()
        })
    }
}

/// Whether this is a legacy PodSecurityPolicy. No cluster serves that API any more, so the object
/// is not checked.
fn is_removed_policy(document: &Document) -> bool {
    document.kind == Kind::PodSecurityPolicy && document.api_version.ends_with("/v1beta1")
}

/// Why no rule checked an object of a known kind. `None` if the rules did check it.
fn why_unchecked(snapshot: &Snapshot, document: &Document, request: &Request) -> Option<String> {
    if is_removed_policy(document) {
        return Some("the API is removed".to_owned());
    }
    let is_owned = engine::is_left_to_owner(snapshot, request);
    let owned = is_owned.then(|| "a controller owns the workload".to_owned());
    engine::exclusion(snapshot, request).or(owned)
}

/// Locates each finding in its file. Sorts by effect, strongest first, and then by position.
fn place(findings: Vec<Finding>, document: &Document, prints: &Fingerprinter) -> Vec<Placed> {
    let mut texts = SharedTexts::default();
    let locate = |finding: Finding| {
        let location = document.locate_violation(&finding.violation);
        Placed::new(finding, Some(location), prints, &mut texts)
    };
    let mut placed: Vec<_> = findings.into_iter().map(locate).collect();
    placed.sort_by_key(|placed| {
        let offset = placed.location.as_ref().map(|location| location.span.start);
        (placed.effect, offset)
    });
    placed
}
