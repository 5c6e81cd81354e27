//! Gatekeeper runs its mutators by kind and name, again and again until nothing changes. Rules run
//! once, by name. This finds the pairs of mutators for which that can matter.

use super::location::{Node, Step};
use super::mutator::Mutator;
use crate::migrate::conversion::{Conversion, Origin, selector};

/// Reports each mutator that can give another result, since another runs after it. Each comes with
/// the id of its Rule.
pub fn report_dependencies(mutators: &[(Mutator, String)], conversion: &mut Conversion) {
    for (earlier, own_id) in mutators {
        let matters = |(later, id): &&(Mutator, String)| {
            let is_swapped = rank(later) < rank(earlier);
            id > own_id
                && share_a_kind(earlier, later)
                && (enables(later, earlier) || is_swapped && compete(earlier, later))
        };
        for (_, id) in mutators.iter().filter(matters) {
            let difference = format!(
                "Gatekeeper runs it on the result of {id}, but Rules run once, \
                    in the order of their names; rename one of the two Rules if an object can \
                    meet both"
            );
            conversion.differ(&Origin::of(earlier.document), &difference);
        }
    }
}

fn rank<'a>(mutator: &'a Mutator) -> (&'a str, &'a str) {
    (mutator.document.kind.name(), mutator.document.name())
}

fn share_a_kind(one: &Mutator, other: &Mutator) -> bool {
    let others = other.targets();
    one.targets()
        .iter()
        .any(|(own, _)| others.iter().any(|(it, _)| it.overlaps(own)))
}

/// The pairs of steps from the start of two locations that can lead to the same place.
fn shared<'a>(one: &'a Mutator, other: &'a Mutator) -> impl Iterator<Item = (&'a Step, &'a Step)> {
    one.steps
        .iter()
        .zip(&other.steps)
        .take_while(|(one, other)| match (&one.node, &other.node) {
            (Node::Items(key, Some(value)), Node::Items(other_key, Some(other))) => {
                key != other_key || value == other
            }
            (Node::Items(..), Node::Items(..)) => true,
            (one, other) => one == other,
        })
}

/// Whether a mutator can create the place at this position of its location.
fn creates(mutator: &Mutator, position: usize) -> bool {
    !mutator.prunes() && !mutator.steps[position..].iter().any(must_be_there)
}

fn must_be_there(step: &Step) -> bool {
    step.must_exist == Some(true) || matches!(step.node, Node::Items(_, None))
}

/// Whether one mutator can give another something new to do.
fn enables(writer: &Mutator, reader: &Mutator) -> bool {
    let labels = selector(&reader.spec["match"]["labelSelector"]).unwrap_or_default();
    let is_selected_by = |key: &String| labels.0.iter().any(|it| it.key == *key);
    let sets_label = matches!(&writer.steps[..], [_, Step { node: Node::Field(map), .. },
        Step { node: Node::Field(key), .. }]
        if writer.is_of_metadata() && map == "labels" && is_selected_by(key));
    let count = shared(writer, reader).count();
    let replaces_holder = count == writer.steps.len() && count < reader.steps.len();
    let mut positions = shared(writer, reader).enumerate();
    sets_label
        || replaces_holder
        || positions.any(|(at, (_, step))| must_be_there(step) && creates(writer, at))
}

/// Whether it matters which of two mutators runs first: both can set the same place, or one creates
/// what the other wants absent.
fn compete(one: &Mutator, other: &Mutator) -> bool {
    let is_barred_by =
        |step: &Step, writer, at| step.must_exist == Some(false) && creates(writer, at);
    shared(one, other).count() == one.steps.len().min(other.steps.len())
        || shared(one, other)
            .enumerate()
            .any(|(at, (own, its))| is_barred_by(own, other, at) || is_barred_by(its, one, at))
}
