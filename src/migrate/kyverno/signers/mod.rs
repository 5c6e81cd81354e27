//! Converts `verifyImages` and ImageValidatingPolicies to Policies with signers.
//!
//! An Exception holds for every signer that lists its images. So the policies are first collected,
//! and none of them may then loosen another.

mod cel_policy;
mod classic;
mod demand;
mod globs;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use self::demand::{Demand, Signer};
use super::namespaces::are_apart;
use super::source::{Converted, Source, Verified};
use crate::migrate::conversion::{Conversion, Origin, fault_of};
use crate::model::kind::Kind;

/// The rules and policies that verify images.
#[derive(Default)]
pub struct Verifications<'a>(Vec<Verification<'a>>);

struct Verification<'a> {
    source: &'a Source<'a>,
    origin: Origin<'a>,
    /// `None` for an ImageValidatingPolicy.
    rule: Option<&'a str>,
    name: String,
    demand: Demand,
}

impl<'a> Verifications<'a> {
    /// Collects the rule at this index of a ClusterPolicy or Policy.
    pub fn add_rule(
        &mut self,
        source: &'a Source,
        index: usize,
        origin: Origin<'a>,
        conversion: &mut Conversion,
    ) {
        let rule = &source.spec()["rules"][index];
        let name = super::classic::name(source, index);
        let demand = classic::demand(source, rule);
        self.add(
            source,
            origin,
            rule["name"].as_str(),
            name,
            demand,
            conversion,
        );
    }

    /// Collects an ImageValidatingPolicy.
    pub fn add_policy(&mut self, source: &'a Source, conversion: &mut Conversion) {
        if source.has_shape("ImageValidatingPolicy", conversion) {
            let (origin, demand) = (Origin::of(source.document), cel_policy::demand(source));
            self.add(source, origin, None, source.full_name(), demand, conversion);
        }
    }

    /// Adds a Policy for each, and Exceptions for the images that it skips.
    pub fn convert(self, conversion: &mut Conversion) -> Vec<Converted> {
        let mut names = BTreeSet::new();
        let convert = |own: &Verification| own.convert(&self.0, &mut names, conversion);
        self.0.iter().filter_map(convert).collect()
    }

    fn add(
        &mut self,
        source: &'a Source,
        origin: Origin<'a>,
        rule: Option<&'a str>,
        name: String,
        demand: Result<Demand, String>,
        conversion: &mut Conversion,
    ) {
        let loadable = demand.and_then(|demand| {
            let spec = policy_of(&demand, &name, &mut BTreeSet::new());
            fault_of(&Kind::Policy, &spec).map_or(Ok(demand), Err)
        });
        match loadable {
            Ok(demand) => self.0.push(Verification {
                source,
                origin,
                rule,
                name,
                demand,
            }),
            Err(reason) => drop(conversion.add(&origin, Err(reason))),
        }
    }
}

impl Verification<'_> {
    /// Whether both may apply to one namespace.
    fn meets(&self, other: &Self) -> bool {
        !are_apart(&self.demand.selector, &other.demand.selector)
    }

    fn rules(&self) -> BTreeSet<&'static str> {
        self.demand.signers.iter().map(Signer::rule).collect()
    }

    /// `names` has the names of the signers so far.
    fn convert(
        &self,
        all: &[Self],
        names: &mut BTreeSet<String>,
        conversion: &mut Conversion,
    ) -> Option<Converted> {
        let (demand, origin) = (&self.demand, &self.origin);
        let nearby = Vec::from_iter(all.iter().filter(|it| it.meets(self)));
        let spec = policy_of(demand, &self.name, names);
        conversion
            .add_object(origin, &Kind::Policy, &self.name, spec)
            .then_some(())?;
        for difference in &demand.differences {
            conversion.differ(origin, difference);
        }
        if self.source.ignores_errors() {
            conversion.differ(
                origin,
                "an image whose registry cannot be asked is not let through",
            );
        }
        if demand.has_credentials {
            conversion.doubt(
                origin,
                "has settings for its registry; give them to the chart's registries",
            );
        }
        self.add_exceptions(&nearby, conversion);

        let covered = demand.signers.iter().flat_map(|it| &it.images.covered);
        let images = BTreeSet::from_iter(covered.map(|it| globs::with_any_tag(it)));
        if demand.action == "Enforce" && demand.allows_tags {
            self.allow_tags(&images, &nearby, conversion);
        }
        let others = nearby.iter().filter(|it| !std::ptr::eq(**it, self));
        let rules = self.rules();
        let is_shared = others.flat_map(|it| &it.demand.signers).any(|signer| {
            rules.contains(signer.rule()) && images.iter().any(|it| may_cover(signer, it))
        });
        let id = rules
            .first()
            .filter(|_| rules.len() == 1)
            .unwrap_or(&"image");
        let converted =
            Converted::new(self.source, self.rule, &Value::Null, Some((*id).to_owned()))?;
        Some(Converted {
            verified: Some(Verified {
                rules,
                images,
                is_shared,
            }),
            controllers: super::workloads::CONTROLLERS.iter().collect(),
            ..converted
        })
    }

    /// Excuses the images from `image/pin`, unless another policy needs one of them to be pinned.
    fn allow_tags(&self, images: &BTreeSet<String>, nearby: &[&Self], conversion: &mut Conversion) {
        let shares = |signer: &Signer| images.iter().any(|it| may_cover(signer, it));
        let pins = |demand: &Demand| {
            demand.action == "Enforce" && !demand.allows_tags && demand.signers.iter().any(shares)
        };
        match nearby.iter().find(|it| pins(&it.demand)) {
            Some(other) => {
                let difference = format!("its images are pinned, as {} needs", other.origin.title);
                conversion.differ(&self.origin, &difference);
            }
            None => self.add_exception("image/pin", json!(images), conversion),
        }
    }

    fn add_exception(&self, rule: &str, images: Value, conversion: &mut Conversion) {
        let spec = json!({
            "namespaceSelector": self.demand.selector,
            "rules": [rule],
            "images": images,
            "reason": format!("From {}.", self.origin.title),
        });
        conversion.add_object(&self.origin, &Kind::Exception, &self.name, spec);
    }

    /// Excuses each skipped image, unless another signer may need to check it.
    fn add_exceptions(&self, nearby: &[&Self], conversion: &mut Conversion) {
        let mut skipped: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
        for signer in &self.demand.signers {
            skipped
                .entry(signer.rule())
                .or_default()
                .extend(&signer.images.skipped);
        }
        for (rule, images) in skipped {
            let is_needed = |glob: &&String| {
                let mut signers = nearby.iter().flat_map(|it| &it.demand.signers);
                signers.any(|it| {
                    it.rule() == rule && !it.images.skipped.contains(glob) && may_cover(it, glob)
                })
            };
            let (needed, free): (Vec<_>, Vec<_>) = images.into_iter().partition(is_needed);
            for glob in needed {
                conversion.differ(
                    &self.origin,
                    &format!(
                        "{glob:?} is not skipped, since an Exception would also excuse it from \
                         another signer; narrow the images of this one"
                    ),
                );
            }
            if !free.is_empty() {
                self.add_exception(rule, json!(free), conversion);
            }
        }
    }
}

fn may_cover(signer: &Signer, glob: &str) -> bool {
    (signer.images.covered.iter()).any(|it| globs::may_overlap(it, glob))
}

/// The `spec` of a Policy with the signers. A signer would replace another one of its name, so
/// each gets a name that is not in `names` yet.
fn policy_of(demand: &Demand, name: &str, names: &mut BTreeSet<String>) -> Value {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    let candidates = std::iter::once(name.to_owned()).chain(numbered);
    let free = candidates.filter(|it| names.insert(it.clone()));
    let signers = demand
        .signers
        .iter()
        .map(|it| it.spec(demand.action))
        .zip(free);
    let signers = Map::from_iter(signers.map(|(signer, name)| (name, signer)));
    let mut spec = json!({});
    if demand.selector != json!({}) {
        spec["namespaceSelector"] = demand.selector.clone();
    }
    spec["images"] = json!({"signers": signers});
    spec
}
