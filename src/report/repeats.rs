//! Shows each cause once, where several of the objects in a report share it.

use std::collections::HashMap;

use super::placed::Placed;
use super::results::CheckedObject;
use crate::model::findings::Effect;

/// Drops a finding if the object that its cause belongs to has a finding with the same cause and at
/// least as strong an effect. Admission sees one object at a time, so there every object gets the
/// finding.
pub fn fold_repeats(objects: &mut [CheckedObject]) {
    let mut firmest: HashMap<(String, String), Effect> = HashMap::new();
    for object in &*objects {
        for finding in &object.findings {
            if let Some(cause) = &finding.cause
                && cause.is_own
            {
                let key = (object.namespace.clone(), cause.name.clone());
                let effect = firmest.entry(key).or_insert(finding.effect);
                *effect = finding.effect.min(*effect);
            }
        }
    }
    for object in objects {
        let is_repeat = |finding: &Placed| match &finding.cause {
            Some(cause) if !cause.is_own => {
                let key = (object.namespace.clone(), cause.name.clone());
                firmest
                    .get(&key)
                    .is_some_and(|effect| *effect <= finding.effect)
            }
            _ => false,
        };
        object.findings.retain(|placed| !is_repeat(placed));
    }
}

/// Lists a finding only under the first of the deployers that have it, as where two clusters deploy
/// one folder.
pub fn fold_deployments(objects: &mut [CheckedObject]) {
    let mut firsts = HashMap::new();
    for index in 0..objects.len() {
        let (earlier, [object, ..]) = objects.split_at_mut(index) else {
            break;
        };
        if !object.is_deployed {
            continue;
        }
        for placed in std::mem::take(&mut object.findings) {
            let place =
                (placed.location.as_ref()).map(|it| (it.source.name.clone(), it.span.start));
            let key = (
                placed.fingerprint,
                (placed.effect, placed.is_known),
                place,
                placed.message.clone(),
            );
            let (owner, position) = *firsts.entry(key).or_insert((index, object.findings.len()));
            match earlier.get_mut(owner) {
                Some(first) => {
                    first.findings[position]
                        .also_in
                        .extend(object.build.clone());
                    object.listed_elsewhere.push(placed.effect);
                }
                None => object.findings.push(placed),
            }
        }
    }
}
