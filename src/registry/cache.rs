//! What is known of images, and for how long it holds. It does no I/O, and is given the time.

use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lru::LruCache;

use crate::model::digest::Digest;
use crate::model::signing::{ImageQuery, Reference, Signer, Verdict, Verification, Version};

/// How long a tag's digest, a refusal or a failure holds.
const BRIEFLY: Duration = Duration::from_secs(10);
/// After this time, a pass is verified again in the background.
const UNTIL_REFRESH: Duration = Duration::from_mins(10);
/// How long a pass or a tag's digest holds if the registry does not confirm it.
const AT_MOST: Duration = Duration::from_hours(24);
/// For this long after a slow failure, a request that an earlier pass can answer does not wait.
const OUTAGE: Duration = Duration::from_secs(60);
const MOST_ENTRIES: usize = 10_000;
/// An answer holds the texts of refusals, and is soon useless.
const MOST_ANSWERS: usize = 2_000;

/// Only passes and existing tags are kept for long, so that no flood of other names evicts them.
pub struct Cache {
    digests: Table<Reference, String>,
    /// By the image's digest and the signer.
    passes: Table<(Reference, Digest), ()>,
    /// The last answer to each query, and whether the registry was slow to fail.
    answers: Table<ImageQuery, (Arc<Verification>, bool)>,
}

/// An answer that is known without waiting.
pub struct Known {
    pub answer: Arc<Verification>,
    /// Whether the registry is to be asked again in the background.
    pub is_due: bool,
}

struct Table<K: Hash + Eq, V>(LruCache<K, (V, Instant)>, usize);

impl<K: Hash + Eq, V> Table<K, V> {
    /// A value with its age, if that is below a limit.
    fn get(&mut self, key: &K, limit: Duration, now: Instant) -> Option<(&V, Duration)> {
        let (value, since) = self.0.get(key)?;
        Some((value, now.duration_since(*since))).filter(|(_, age)| *age < limit)
    }

    fn put(&mut self, key: K, value: V, now: Instant) {
        self.0.put(key, (value, now));
        if self.0.len() > self.1 {
            self.0.pop_lru();
        }
    }
}

impl Cache {
    /// An empty cache, which has allocated next to nothing.
    pub fn new() -> Self {
        Self {
            digests: Table(LruCache::unbounded(), MOST_ENTRIES),
            passes: Table(LruCache::unbounded(), MOST_ENTRIES),
            answers: Table(LruCache::unbounded(), MOST_ANSWERS),
        }
    }

    /// The answer to a query, unless the registry must be waited for.
    pub fn known(&mut self, query: &ImageQuery, now: Instant) -> Option<Known> {
        match self.answers.get(query, OUTAGE, now) {
            Some(((answer, _), age)) if age < BRIEFLY => {
                return Some(Known {
                    answer: answer.clone(),
                    is_due: false,
                });
            }
            Some(((_, true), _)) => {
                let answer = self.last_known(query, None, "", now);
                return is_passed(&answer).then(|| Known {
                    answer: Arc::new(answer),
                    is_due: true,
                });
            }
            _ => {}
        }
        let digest = self.digest_within(&query.image, BRIEFLY, now)?;
        let ages = query
            .signers
            .iter()
            .map(|it| self.age_of_pass(&query.image, &digest, it, now));
        let oldest = ages.collect::<Option<Vec<_>>>()?.into_iter().max();
        let verdicts = vec![Verdict::Passed; query.signers.len()];
        Some(Known {
            answer: Arc::new(Verification {
                digest: Some(digest),
                mirror: None,
                verdicts,
            }),
            is_due: oldest >= Some(UNTIL_REFRESH),
        })
    }

    /// The digest of an image, if its tag has just been resolved.
    pub fn fresh_digest(&mut self, image: &Reference, now: Instant) -> Option<String> {
        self.digest_within(image, BRIEFLY, now)
    }

    /// Whether a digest has satisfied a signer so recently that it need not be verified again.
    pub fn has_fresh_pass(
        &mut self,
        image: &Reference,
        digest: &str,
        signer: &Signer,
        now: Instant,
    ) -> bool {
        self.age_of_pass(image, digest, signer, now)
            .is_some_and(|age| age < UNTIL_REFRESH)
    }

    /// Records what a tag stands for. `None` means that it does not exist.
    pub fn note_digest(&mut self, image: &Reference, digest: Option<&String>, now: Instant) {
        match digest {
            Some(digest) => self.digests.put(image.clone(), digest.clone(), now),
            None => drop(self.digests.0.pop(image)),
        }
    }

    /// Records a verdict, and returns the one that holds. A refusal ends an earlier pass, but a
    /// failure does not.
    pub fn note_verdict(
        &mut self,
        image: &Reference,
        digest: &str,
        signer: &Signer,
        verdict: Verdict,
        now: Instant,
    ) -> Verdict {
        let key = key_of(image, digest, signer);
        match verdict {
            Verdict::Passed => self.passes.put(key, (), now),
            Verdict::Refused(..) | Verdict::NoSuchImage => drop(self.passes.0.pop(&key)),
            Verdict::Unknown(_) if self.passes.get(&key, AT_MOST, now).is_some() => {
                return Verdict::Passed;
            }
            Verdict::Unknown(_) => {}
        }
        verdict
    }

    /// Records the answer to a query, and whether the registry was slow to fail.
    pub fn note_answer(
        &mut self,
        query: &ImageQuery,
        answer: Arc<Verification>,
        was_slow: bool,
        now: Instant,
    ) {
        self.answers.put(query.clone(), (answer, was_slow), now);
    }

    /// The answer while the registry fails for this cause.
    pub fn last_known(
        &mut self,
        query: &ImageQuery,
        mirror: Option<String>,
        cause: &str,
        now: Instant,
    ) -> Verification {
        let digest = self.digest_within(&query.image, AT_MOST, now);
        let mut verdict_of = |signer: &Arc<Signer>| {
            let age = digest
                .as_ref()
                .and_then(|it| self.age_of_pass(&query.image, it, signer, now));
            age.map_or_else(|| Verdict::Unknown(cause.to_owned()), |_| Verdict::Passed)
        };
        let verdicts = query.signers.iter().map(&mut verdict_of).collect();
        Verification {
            digest,
            mirror,
            verdicts,
        }
    }

    fn digest_within(
        &mut self,
        image: &Reference,
        limit: Duration,
        now: Instant,
    ) -> Option<String> {
        match &image.version {
            Version::Digest(digest) => Some(digest.clone()),
            _ => self
                .digests
                .get(image, limit, now)
                .map(|(digest, _)| digest.clone()),
        }
    }

    fn age_of_pass(
        &mut self,
        image: &Reference,
        digest: &str,
        signer: &Signer,
        now: Instant,
    ) -> Option<Duration> {
        let found = self
            .passes
            .get(&key_of(image, digest, signer), AT_MOST, now);
        found.map(|(_, age)| age)
    }
}

/// Whether an answer has a digest that satisfies all of its signers.
pub fn is_passed(answer: &Verification) -> bool {
    answer.digest.is_some() && answer.verdicts.iter().all(|it| *it == Verdict::Passed)
}

fn key_of(image: &Reference, digest: &str, signer: &Signer) -> (Reference, Digest) {
    (image.with(Version::Digest(digest.to_owned())), signer.id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::signing::Refusal;
    use crate::model::views::Image;

    const SECOND: Duration = Duration::from_secs(1);

    /// A cache in which a tag has just passed, the queries by tag and by digest, and that moment.
    fn after_a_pass() -> (Cache, [ImageQuery; 2], Instant) {
        let signer = Arc::new(Signer {
            id: Digest::of(["a"]),
            keys: Vec::new(),
            identities: Vec::new(),
            attestations: Vec::new(),
            trust: String::new(),
        });
        let tag = Reference::of(&Image::parse("example.com/app:1")).unwrap();
        let (mut cache, now) = (Cache::new(), Instant::now());
        cache.note_digest(&tag, Some(&"d".to_owned()), now);
        cache.note_verdict(&tag, "d", &signer, Verdict::Passed, now);
        let images = [tag.clone(), tag.with(Version::Digest("d".to_owned()))];
        (
            cache,
            images.map(|image| ImageQuery {
                image,
                signers: vec![signer.clone()],
            }),
            now,
        )
    }

    #[test]
    fn a_pass_is_refreshed_after_ten_minutes_and_ends_after_a_day() {
        let (mut cache, [by_tag, by_digest], start) = after_a_pass();
        let mut is_due = |query, age| cache.known(query, start + age).map(|it| it.is_due);
        assert_eq!(is_due(&by_tag, BRIEFLY - SECOND), Some(false));
        assert_eq!(is_due(&by_tag, BRIEFLY), None);
        assert_eq!(is_due(&by_digest, UNTIL_REFRESH - SECOND), Some(false));
        assert_eq!(is_due(&by_digest, UNTIL_REFRESH), Some(true));
        assert_eq!(is_due(&by_digest, AT_MOST), None);
    }

    #[test]
    fn an_outage_is_bridged_for_a_day_and_only_its_first_request_waits() {
        let (mut cache, [by_tag, _], start) = after_a_pass();
        let failed_at = start + AT_MOST - 2 * OUTAGE;
        let answer = Arc::new(cache.last_known(&by_tag, None, "down", failed_at));
        assert!(is_passed(&answer));
        cache.note_answer(&by_tag, answer, true, failed_at);
        assert!(cache.known(&by_tag, failed_at + BRIEFLY).unwrap().is_due);
        assert!(cache.known(&by_tag, failed_at + OUTAGE).is_none());
        assert!(!is_passed(&cache.last_known(
            &by_tag,
            None,
            "down",
            start + AT_MOST
        )));
    }

    #[test]
    fn a_refusal_or_a_deleted_tag_ends_a_pass_but_a_failure_does_not() {
        let (mut cache, [by_tag, by_digest], now) = after_a_pass();
        cache.note_digest(&by_tag.image, None, now);
        assert!(!is_passed(&cache.last_known(&by_tag, None, "down", now)));
        let mut note = |it| cache.note_verdict(&by_tag.image, "d", &by_tag.signers[0], it, now);
        assert_eq!(note(Verdict::Unknown("down".to_owned())), Verdict::Passed);
        note(Verdict::Refused(Refusal::Unsigned, None));
        assert!(!is_passed(&cache.last_known(&by_digest, None, "down", now)));
    }

    #[test]
    fn no_flood_of_refusals_evicts_a_pass() {
        let (mut cache, [by_tag, _], now) = after_a_pass();
        for number in 0..2 * MOST_ENTRIES {
            let image = by_tag.image.with(Version::Tag(format!("x{number}")));
            let query = ImageQuery {
                image,
                ..by_tag.clone()
            };
            cache.note_digest(&query.image, None, now);
            cache.note_answer(
                &query,
                Arc::new(Verification::unknown(&query, "")),
                false,
                now,
            );
        }
        assert_eq!(cache.answers.0.len(), MOST_ANSWERS);
        assert!(is_passed(&cache.known(&by_tag, now).unwrap().answer));
    }
}
