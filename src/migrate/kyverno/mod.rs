//! Converts Kyverno's policies, their exceptions and their tests.
//!
//! `classic` converts a rule of a ClusterPolicy or Policy, and `cel_policy` converts the newer
//! kinds. What has no exact form in plain CEL stays as it is written, in `native`. `signers`
//! converts what verifies images.

mod actions;
mod block;
mod cases;
mod cel_policy;
mod classic;
mod exceptions;
mod kinds;
mod library;
mod lookups;
mod matching;
mod namespaces;
mod native;
mod plain;
mod pod_security;
mod requester;
mod rewrite;
mod shape;
mod signers;
mod source;
mod workloads;

use self::signers::Verifications;
use self::source::{Converted, Source};
use super::cases::Cases;
use super::conversion::{Conversion, items};
use super::defaults::keep_defaults_away;
use crate::manifest::Document;
use crate::model::facts::Facts;
use crate::model::json::Path;
use crate::model::words::unknown;

/// The kinds that hold no policy.
#[rustfmt::skip]
const OTHER_KINDS: [&str; 12] = [
    "AdmissionReport", "BackgroundScanReport", "ClusterAdmissionReport",
    "ClusterBackgroundScanReport", "ClusterEphemeralReport", "Context", "EphemeralReport",
    "GlobalContextEntry", "PolicyException", "Test", "UpdateRequest", "UserInfo",
];
const POLICY_KINDS: [&str; 5] = [
    "ClusterPolicy",
    "ImageValidatingPolicy",
    "Policy",
    "ValidatingPolicy",
    "MutatingPolicy",
];

/// Converts the Kyverno policies among the documents, and the cases of the tests among them if
/// `with_tests`. `crds` has the CRDs among the documents, and `namespace` is for a namespaced
/// policy that does not name one.
pub fn convert(
    documents: &[Document],
    crds: &Facts,
    namespace: &str,
    with_tests: bool,
) -> (Conversion, Cases) {
    let is_of_kyverno = |it: &&Document| {
        it.kind.group().ends_with("kyverno.io") && !it.kind.group().starts_with("chainsaw")
    };
    let sources = Vec::from_iter(
        documents
            .iter()
            .filter(is_of_kyverno)
            .map(|it| Source::new(it, namespace)),
    );
    let of_kind = |kind| sources.iter().filter(move |it| it.kind() == kind);
    let (of_cel, of_classic): (Vec<_>, Vec<_>) =
        of_kind("PolicyException").partition(|it| it.is_of_cel());

    let (mut conversion, mut converted) = (Conversion::default(), Vec::new());
    let mut verifications = Verifications::default();
    for source in &sources {
        let reason = match source.kind() {
            "ClusterPolicy" | "Policy" => {
                converted.extend(classic_policy(
                    source,
                    crds,
                    &mut verifications,
                    &mut conversion,
                ));
                continue;
            }
            "ValidatingPolicy" | "MutatingPolicy" => {
                converted.extend(cel_policy::convert(source, &of_cel, &mut conversion));
                continue;
            }
            "ImageValidatingPolicy" => {
                verifications.add_policy(source, &mut conversion);
                continue;
            }
            "GeneratingPolicy" => classic::GENERATION.to_owned(),
            "CleanupPolicy" | "ClusterCleanupPolicy" | "DeletingPolicy" => {
                "Plimsoll deletes nothing; use a CronJob, or keep it in Kyverno".to_owned()
            }
            kind if OTHER_KINDS.contains(&kind) || kind.starts_with("Value") => continue,
            kind => unknown("kind", kind, POLICY_KINDS),
        };
        conversion.refuse(source.document, &reason);
    }
    converted.extend(verifications.convert(&mut conversion));
    for exception in of_classic {
        exceptions::convert(exception, &converted, &mut conversion);
    }
    for exception in of_cel {
        cel_policy::report_exception(exception, &converted, &mut conversion);
    }
    let texts = Vec::from_iter(converted.iter().map(|it| &*it.text));
    keep_defaults_away("kyverno", &texts, &mut conversion);

    let mut cases = Cases::default();
    for test in of_kind("Test").filter(|_| with_tests) {
        self::cases::add(&mut cases, test, &converted);
    }
    (conversion, cases)
}

fn classic_policy<'a>(
    source: &'a Source,
    crds: &Facts,
    verifications: &mut Verifications<'a>,
    conversion: &mut Conversion,
) -> Vec<Converted> {
    let rules = items(&source.spec()["rules"]);
    if !source.has_shape("Policy", conversion) {
        return Vec::new();
    }
    if rules.is_empty() {
        conversion.refuse(source.document, "it has no rules");
    }
    let mut converted = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        let place = Path::from("spec.rules").index(index);
        let origin = source.origin(place, Some(format!("rule {} of ", rule["name"])));
        if !items(&rule["verifyImages"]).is_empty() {
            verifications.add_rule(source, index, origin, conversion);
            continue;
        }
        let mut controllers = Vec::new();
        let id = match rule["validate"]["podSecurity"].is_object() {
            true => {
                controllers.extend(&workloads::CONTROLLERS);
                pod_security::convert(source, index, &origin, conversion)
            }
            false => {
                let overrides = actions::overrides(source.spec(), rule);
                let draft = classic::draft(source, index, crds);
                controllers.extend(draft.iter().flat_map(|it| &it.controllers));
                let id = conversion.add(&origin, draft);
                id.inspect(|id| actions::add_policies(id, overrides, &origin, conversion))
            }
        };
        let own = Converted::new(source, rule["name"].as_str(), rule, id);
        converted.extend(own.map(|it| Converted { controllers, ..it }));
    }
    converted
}
