//! What the rules on signatures read: the images that a request adds and a signer covers, each
//! with what its registry has answered.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::case::{Case, Used, User};
use super::pins;
use crate::model::facts::Fetch;
use crate::model::findings::{ActionSource, Circumstances, Reporter, Rule, Violation};
use crate::model::signing::{ImageQuery, Reference, Verdict, Verification, Version, is_digest};
use crate::model::views::{Image, Origin};
use crate::policy::Decision;
use crate::policy::spec::SignerSpec;
use crate::rules::built_in::BuiltInRule;
use crate::rules::input::{CheckInput, Phase};

/// One of the rules on signatures.
pub type SignedRule = BuiltInRule<fn(&Signed, &mut Reporter)>;

/// The three rules, since what each of them does depends on the actions of the others.
pub struct Rules {
    pub signature: &'static Rule,
    pub attestation: &'static Rule,
    pub pin: &'static Rule,
}

/// A pod or a pod template whose signatures are checked.
pub struct Signed<'a> {
    pub case: &'a Case<'a>,
    pub input: &'a CheckInput<'a>,
    pub images: Vec<Covered<'a>>,
}

/// One use of an image that some signer covers.
pub struct Covered<'a> {
    pub used: Used<'a>,
    /// Says what is wrong with a reference that no registry can be asked for.
    pub reference: Result<Reference, &'static str>,
    pub demands: Vec<Demand<'a>>,
    /// `None` if the registry has not been asked.
    pub answer: Option<Arc<Verification>>,
    /// The digest that this use had before the update, if the update only removes that digest.
    pub dropped_digest: Option<&'a str>,
    /// Whether the image has no digest, and `image/pin` is enforced for it.
    pub needs_pin: bool,
}

/// One signer's demand on one image.
pub struct Demand<'a> {
    pub name: &'a str,
    pub signer: &'a SignerSpec,
    pub is_enforced: bool,
    /// No registry is asked for an excused image, so that the registry's own pods can start.
    pub is_excused: bool,
    pub verdict: Option<Verdict>,
}

impl<'a> Signed<'a> {
    /// Finds the images, and adds those to `needs` whose answers are not known yet. `old` is the
    /// pod or the template before an update.
    pub fn of(
        case: &'a Case,
        old: Option<&'a Case>,
        rules: &Rules,
        input: &'a CheckInput,
        needs: &mut Vec<Fetch>,
    ) -> Self {
        let before = LazyCell::new(|| old.map(Case::images_by_user).unwrap_or_default());
        let running = LazyCell::new(|| running_images(input));
        let mut images = Vec::new();
        for used in case.images() {
            let demands = demands_on(&used, case, rules, input);
            let user = LazyCell::new(|| used.user.to_string());
            let earlier = old.and_then(|_| before.get(&*user)).map(|it| it.written);
            if demands.is_empty() || earlier == Some(used.written) {
                continue;
            }
            let pin = case.pin_of(&used);
            let reference =
                Reference::of(&used.image).map(|image| match (pin, &image.version, &used.user) {
                    (Some(digest), ..) => image.with(Version::Digest(digest.clone())),
                    (None, Version::Tag(tag), User::Container(it))
                        if let Some(digest) =
                            running.get(&*it.name).and_then(|it| digest_in(it, &image)) =>
                    {
                        image.with(Version::Running {
                            tag: tag.clone(),
                            digest,
                        })
                    }
                    _ => image,
                });
            let is_tag = matches!(
                reference,
                Ok(Reference {
                    version: Version::Tag(_),
                    ..
                })
            );
            let is_pinnable = is_tag && demands.iter().any(|it| it.is_enforced);
            if input.phase == Phase::Mutate && !is_pinnable {
                continue;
            }
            let dropped = earlier.and_then(|it| it.strip_prefix(used.written)?.strip_prefix('@'));
            let mut covered = Covered {
                needs_pin: is_pinnable
                    && decision_on(Violation::supposed(rules.pin), &used, input).is_enforced(),
                dropped_digest: dropped
                    .filter(|it| old.is_some_and(|old| pins::listed_in(old.pod).contains(it))),
                used,
                reference,
                demands,
                answer: None,
            };
            if input.phase != Phase::Mutate || covered.dropped_digest.is_none() {
                covered.ask(input, needs);
            }
            images.push(covered);
        }
        Self {
            case,
            input,
            images,
        }
    }
}

impl Covered<'_> {
    /// The digest, if it satisfies every signer that is enforced.
    pub fn verified_digest(&self) -> Option<&str> {
        let mut enforced = self.demands.iter().filter(|it| it.is_enforced);
        let digest = self.answer.as_ref()?.digest.as_deref();
        digest.filter(|_| enforced.all(|it| it.verdict == Some(Verdict::Passed)))
    }

    fn ask(&mut self, input: &CheckInput, needs: &mut Vec<Fetch>) {
        let asked = Vec::from_iter(self.demands.iter_mut().filter(|it| !it.is_excused));
        let Some(image) = self.reference.clone().ok().filter(|_| !asked.is_empty()) else {
            return;
        };
        let signers = asked.iter().map(|it| it.signer.signer().clone()).collect();
        self.answer = input.images.get(ImageQuery { image, signers }, needs);
        let verdicts = self.answer.iter().flat_map(|it| &it.verdicts);
        for (demand, verdict) in asked.into_iter().zip(verdicts) {
            demand.verdict = Some(verdict.clone());
        }
    }
}

fn demands_on<'a>(
    used: &Used,
    case: &Case<'a>,
    rules: &Rules,
    input: &CheckInput,
) -> Vec<Demand<'a>> {
    let covering = case
        .spec
        .images
        .signers()
        .filter(|(_, it)| it.covers(&used.image));
    let demand_of = |(name, signer): (&'a str, &'a SignerSpec)| {
        let rule = if signer.wants_attestations() {
            rules.attestation
        } else {
            rules.signature
        };
        let mut supposed = Violation::supposed(rule);
        supposed.with_action_source(ActionSource::Signer(signer.action()));
        let decision = decision_on(supposed, used, input);
        (!matches!(decision, Decision::Skipped)).then(|| Demand {
            name,
            signer,
            is_enforced: decision.is_enforced(),
            is_excused: matches!(decision, Decision::Excused(_)),
            verdict: None,
        })
    };
    covering.filter_map(demand_of).collect()
}

/// What would become of a violation for this image.
fn decision_on<'a>(mut supposed: Violation, used: &Used, input: &CheckInput<'a>) -> Decision<'a> {
    supposed.image = Some(used.written.to_owned());
    supposed.value(used.written);
    input.context.decide(&supposed, Circumstances::default())
}

/// By the name of each container of a stored pod, the image that its node reports.
fn running_images(input: &CheckInput) -> HashMap<String, String> {
    match input.request.origin {
        Origin::Stored => input.request.object.running_images(),
        Origin::Admission | Origin::File => HashMap::new(),
    }
}

/// The digest in an `imageID`, if that names the repository of the image.
fn digest_in(id: &str, image: &Reference) -> Option<String> {
    let running = Image::parse(id.trim_start_matches("docker-pullable://"));
    let is_same = running.registry == image.registry && running.repository == image.repository;
    running
        .digest
        .filter(|it| is_same && is_digest(it))
        .map(str::to_owned)
}
