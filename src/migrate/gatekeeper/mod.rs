//! Converts Gatekeeper's constraints and mutators to Rules, and its suites to test objects.

mod constraint;
mod inventory;
mod library;
mod location;
mod matching;
mod mutator;
mod order;
mod patches;
mod setup;
mod suite;

use super::cases::Cases;
use super::conversion::{Conversion, Origin};
use super::defaults::keep_defaults_away;
use crate::manifest::Document;
use crate::model::facts::Facts;
use mutator::Mutator;
use setup::Setup;

const EXPANSION: &str = "to have workloads checked, remove workloads: false from the Rules";

/// Converts the documents. `crds` has the CRDs among them. The cases are empty without
/// `with_tests`.
pub fn convert(documents: &[Document], crds: &Facts, with_tests: bool) -> (Conversion, Cases) {
    let setup = Setup::of(documents, crds);
    let mut conversion = Conversion::default();
    let (mut constraints, mut mutators, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for document in documents {
        let origin = Origin::of(document);
        match document.kind.group() {
            "constraints.gatekeeper.sh" => {
                let draft = constraint::draft(&document.to_value(), &setup);
                let text = draft.as_ref().map(|it| it.spec().to_string());
                let text = text.unwrap_or_default();
                if let Some(id) = conversion.add(&origin, draft) {
                    constraints.push((document, id));
                    texts.push(text);
                }
            }
            "mutations.gatekeeper.sh" => match Mutator::read(document) {
                Ok(mutator) => mutators.extend(
                    conversion
                        .add(&origin, mutator.draft(&setup))
                        .map(|id| (mutator, id)),
                ),
                Err(reason) => conversion.refuse(document, &reason),
            },
            "expansion.gatekeeper.sh" => conversion.refuse(document, EXPANSION),
            "externaldata.gatekeeper.sh" => {
                conversion.refuse(document, "a Rule calls no other service")
            }
            _ => {}
        }
    }
    order::report_dependencies(&mutators, &mut conversion);
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    keep_defaults_away("gatekeeper", &texts, &mut conversion);

    let mut cases = Cases::default();
    let suites = documents
        .iter()
        .filter(|it| it.kind.group() == "test.gatekeeper.sh");
    for suite in suites.filter(|_| with_tests) {
        suite::add(&mut cases, suite, &constraints);
    }
    (conversion, cases)
}
