//! How a cluster stands against each control. To have no findings proves something only where a
//! rule was looking.

use crate::engine::{Snapshot, is_excluded};
use crate::model::facts::Namespace;
use crate::model::findings::{Action, RuleRef};
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::policy::Settings;
use crate::report::{ControlState, Judged, Report};
use crate::rules::controls::{CONTROLS, Control, EDITIONS};
use crate::rules::psp;
use crate::rules::pss::levels::demands;
use crate::rules::table::{CATALOG, OPTIONAL};

/// `select` names the families and rules that the report has. Empty means all.
pub(super) fn states(
    snapshot: &Snapshot,
    select: &[String],
    is_whole_cluster: bool,
    report: &Report,
) -> Vec<ControlState> {
    let has_gaps = !report.errors.is_empty() || report.objects.iter().any(Judged::is_unjudgeable);
    let all = snapshot.facts.table::<Namespace>(&Kind::Namespace).iter();
    let judged = all.filter(|(_, name, _)| !is_excluded(snapshot.excluded, name));
    let namespaces: Vec<_> = judged
        .map(|(.., it)| (&it.labels, snapshot.config.settings(&it.labels)))
        .collect();
    let is_selected =
        |rule: &&RuleRef| select.is_empty() || select.iter().any(|it| rule.answers_to(it));

    let state_of = |control: &'static Control| {
        let serving = CATALOG.iter().filter(|it| control.rules.contains(&it.id()));
        let rules = Vec::from_iter(serving.filter(is_selected));
        let actions = Vec::from_iter(namespaces.iter().map(|(labels, settings)| {
            let each = rules.iter().map(|it| action(control, it, labels, settings));
            each.max().unwrap_or(Action::Skip)
        }));
        // A scan of one namespace sees no ClusterRole or binding of one.
        let misses_roles = !is_whole_cluster && rules.iter().any(|it| it.family() == "rbac");
        describe(control, &actions, has_gaps || misses_roles, report)
    };
    CONTROLS.iter().map(state_of).collect()
}

/// How firmly a rule holds one namespace to a control.
fn action(control: &Control, rule: &RuleRef, labels: &Labels, settings: &Settings) -> Action {
    let is_psp_enforced = psp::is_enforced(settings);
    let asked = match rule.family() {
        _ if settings.invalid.is_some() => None,
        "pss" => {
            let all = demands(settings, labels, is_psp_enforced).into_iter();
            let sufficient = all.filter(|it| it.standard.level >= control.level);
            sufficient.map(|it| it.action).max()
        }
        // A PodSecurityPolicy may allow anything.
        "psp" => None,
        _ => {
            let optional = OPTIONAL.iter().find(|it| *rule == *it.rule);
            let is_set = optional.is_none_or(|it| (it.terms.is_set)(&settings.spec));
            is_set.then_some(Action::Enforce)
        }
    };
    asked.unwrap_or(Action::Skip).min(settings.action(rule))
}

/// `actions` has one for each namespace.
fn describe(
    control: &'static Control,
    actions: &[Action],
    has_gaps: bool,
    report: &Report,
) -> ControlState {
    let (mut findings, mut excused) = (0, 0);
    for object in &report.objects {
        findings += (object.findings.iter())
            .filter(|it| control.is_broken_by(&it.rule, it.value.as_deref()))
            .count();
        excused += (object.excused.iter())
            .filter(|it| control.is_broken_by(&it.rule, it.value.as_deref()))
            .count();
    }
    let at_least = |action| actions.iter().filter(|it| **it >= action).count();
    let checked_in = at_least(Action::Audit);
    let state = match () {
        _ if control.rules.is_empty() => "beyond admission",
        _ if findings > 0 => "findings",
        _ if checked_in == 0 => "not checked",
        _ if checked_in < actions.len() || has_gaps => "partly checked",
        _ if excused > 0 => "excused",
        _ => "no findings",
    };
    let edition = EDITIONS.iter().find(|(it, _)| control.id.starts_with(it));
    ControlState {
        id: control.id,
        edition: edition.map_or("", |(_, edition)| edition),
        title: control.title,
        state,
        rules: control.rules,
        findings,
        excused,
        namespaces: actions.len(),
        checked_in,
        set_to_enforce_in: at_least(Action::Enforce),
        limit: control.limit,
    }
}
