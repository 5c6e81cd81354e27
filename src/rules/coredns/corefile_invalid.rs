use super::{CoreDnsRule, Part};
use crate::corefile::Fault;
use crate::model::dns_server::ConfigMapObject;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::{Report, Violation};

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/corefile-invalid",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "CoreDNS would not start with this Corefile.",
        why: "A reload only logs the error and keeps the old configuration, so cluster DNS fails at the next \
              restart. Where the only doubt is a name that a newer or custom build may know, or a file that the \
              pod may mount, it warns.",
        example: Example::new(
            super::COREFILE,
            ".:53 {\n    cahce 30\n}",
            ".:53 {\n    cache 30\n}",
        ),
    },
    check,
};

/// One slip can cause any number of later faults.
const MOST_FAULTS: usize = 20;

fn check(part: Part, report: &mut Report) {
    let Part::Config(config) = part else { return };
    // Fragments can also clash with the Corefile that imports them, which is a second object.
    let importer = config
        .scope
        .facts
        .corefiles
        .get(config.scope.namespace)
        .and_then(|stored| stored.get("coredns"));
    let together = importer
        .filter(|_| config.text.is_none() && config.corefile.starts())
        .map(|text| config.parse(text).faults)
        .unwrap_or_default();
    let clashes = together
        .into_iter()
        .filter(|fault| fault.certain)
        .map(|fault| Fault {
            certain: false,
            ..fault
        });
    let mut faults: Vec<_> = config
        .corefile
        .faults
        .iter()
        .cloned()
        .chain(clashes)
        .collect();
    faults.sort_by_key(|fault| !fault.certain);
    for fault in faults.into_iter().take(MOST_FAULTS) {
        let message = format!(
            "{}, so CoreDNS {} start",
            fault.message,
            if fault.certain {
                "would not"
            } else {
                "may not"
            }
        );
        // A fault that shows in the importing Corefile is laid at the first fragment's door.
        let place = if config.text.is_none() && fault.file.is_none() {
            (Some(0), 1)
        } else {
            (fault.file, fault.line)
        };
        config
            .add(report, place, &message, fault.fix)
            .at_most(if fault.certain {
                Action::Enforce
            } else {
                Action::Warn
            });
    }
}

/// An update that drops the key leaves CoreDNS nothing to read.
pub fn lost_corefile(old: &ConfigMapObject, new: &ConfigMapObject) -> Option<Violation> {
    let message = "the key Corefile is gone, so CoreDNS would not start";
    (old.data.get("Corefile").is_some() && new.data.get("Corefile").is_none())
        .then(|| Violation::new(&RULE.rule, "data.Corefile".into(), message, "put it back"))
}
