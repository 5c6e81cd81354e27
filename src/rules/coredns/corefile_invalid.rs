use super::case::{Case, Check};
use super::config_map::{ConfigMap, Place};
use super::examples;
use crate::corefile::Fault;
use crate::model::findings::{Action, Example, Leniency, Nature, Report, Rule, Violation};
use crate::model::views::ConfigMapObject;

pub static RULE: Check = Check {
    rule: Rule {
        id: "coredns/corefile-invalid",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "CoreDNS would not start with this Corefile.",
        why: "A reload only logs the error and keeps the old configuration, so cluster DNS fails \
              at the next restart. Where the only doubt is a name that a newer or custom build may \
              know, or a file that the pod may mount, it warns.",
        example: Example::new(
            examples::COREFILE,
            ".:53 {\n    cahce 30\n}",
            ".:53 {\n    cache 30\n}",
        ),
    },
    check,
};

/// One slip can cause any number of later faults.
const MOST_FAULTS: usize = 20;

fn check(case: &Case, report: &mut Report) {
    let Case::ConfigMap(config_map) = case else {
        return;
    };
    let mut faults = config_map.corefile.faults.clone();
    faults.extend(clashes_with_importer(config_map));
    faults.sort_by_key(|fault| !fault.certain);
    for fault in faults.into_iter().take(MOST_FAULTS) {
        let verb = if fault.certain {
            "would not"
        } else {
            "may not"
        };
        let message = format!("{}, so CoreDNS {verb} start", fault.message);
        // A fault that shows in the importing Corefile is laid at the first fragment's door.
        let place = match fault.file {
            None if config_map.holds_fragments() => Place {
                file: Some(0),
                line: 1,
            },
            file => Place {
                file,
                line: fault.line,
            },
        };
        let violation = config_map.add(report, place, &message, fault.fix);
        violation.lenient_if(!fault.certain, Leniency::Uncertain);
    }
}

/// Fragments can also clash with the Corefile that imports them. That is a second object, so such
/// a fault is never certain.
fn clashes_with_importer(config_map: &ConfigMap) -> Vec<Fault> {
    if !config_map.holds_fragments() || !config_map.corefile.starts() {
        return Vec::new();
    }
    let scope = config_map.scope;
    let Some(importer) = scope.facts.corefiles().get(scope.namespace, "coredns") else {
        return Vec::new();
    };
    let faults = config_map.parse(&importer.text).faults.into_iter();
    let certain = faults.filter(|fault| fault.certain);
    certain
        .map(|fault| Fault {
            certain: false,
            ..fault
        })
        .collect()
}

/// An update that drops the key leaves CoreDNS nothing to read.
pub(super) fn lost(old: &ConfigMapObject, new: &ConfigMapObject) -> Option<Violation> {
    if old.corefile().is_none() || new.corefile().is_some() {
        return None;
    }
    let message = "the key Corefile is gone, so CoreDNS would not start";
    Some(Violation::new(
        &RULE.rule,
        "data.Corefile".into(),
        message,
        "put it back",
    ))
}
