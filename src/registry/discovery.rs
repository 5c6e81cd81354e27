//! Looks for an image's signatures in each place where cosign puts them, until the signers are
//! satisfied.

use super::candidate::{Candidate, Format};
use super::failure::Failure;
use super::manifest::{Descriptor, Manifest, SIGNATURE_TYPE};
use super::repository::Repository;
use super::tally::Tally;

/// The most candidates that are fetched from each place.
const MOST_CANDIDATES: usize = 32;
/// A longer blob is large. Signatures are far shorter, but an SBOM may not be.
const USUAL_SIZE: usize = 256 << 10;
const BUNDLE_TYPES: &str = "application/vnd.dev.sigstore.bundle";
/// The fallback index of cosign gives this as the type of a bundle.
const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";

/// A place that may hold signatures.
#[derive(Clone, Copy)]
enum Place {
    Referrers,
    /// The index under the tag `sha256-HEX`, which stands in for the referrers API.
    FallbackTag,
    SignatureTag,
    AttestationTag,
}

/// The search for the signatures of one digest.
pub struct Search<'a> {
    pub repository: &'a Repository<'a>,
    pub tally: Tally,
}

impl Search<'_> {
    /// Returns the tally with everything that was found.
    pub async fn run(mut self) -> Tally {
        use Place::{AttestationTag, FallbackTag, Referrers, SignatureTag};
        for place in [Referrers, FallbackTag, SignatureTag, AttestationTag] {
            if self.tally.is_met() {
                break;
            }
            if let Err(failure) = self.look_in(place).await {
                let is_hopeless = matches!(failure, Failure::RateLimited);
                self.tally.fail(failure);
                if is_hopeless {
                    break;
                }
            }
        }
        self.tally
    }

    async fn look_in(&mut self, place: Place) -> Result<(), Failure> {
        let (repository, tag) = (self.repository, self.tally.digest.replace(':', "-"));
        let (suffix, format) = match place {
            Place::Referrers => {
                return self
                    .try_referrers(repository.referrers(&self.tally.digest).await?)
                    .await;
            }
            Place::FallbackTag => {
                return self
                    .try_referrers(repository.manifest(&tag).await?.unwrap_or_default())
                    .await;
            }
            Place::SignatureTag => ("sig", Format::TaggedSignature),
            Place::AttestationTag => ("att", Format::TaggedAttestation),
        };
        let is_signature = format == Format::TaggedSignature;
        if !self
            .tally
            .lacking()
            .any(|it| (it == SIGNATURE_TYPE) == is_signature)
        {
            return Ok(());
        }
        let manifest = repository.manifest(&format!("{tag}.{suffix}")).await?;
        for layer in self.likeliest(manifest.unwrap_or_default().layers) {
            let stated = if is_signature {
                Some(SIGNATURE_TYPE)
            } else {
                stated_type(&layer)
            };
            let stated = stated.map(str::to_owned);
            self.try_blob(format, layer, stated).await?;
        }
        Ok(())
    }

    async fn try_referrers(&mut self, mut index: Manifest) -> Result<(), Failure> {
        if index.is_cut {
            self.tally.fail(Failure::Unusable(
                "it lists too many referrers to read them all".to_owned(),
            ));
        }
        let may_be_bundle =
            |it: &str| it.is_empty() || it == EMPTY_TYPE || it.starts_with(BUNDLE_TYPES);
        (index.manifests).retain(|it| it.artifact_type.as_deref().is_none_or(may_be_bundle));
        for referrer in self.likeliest(index.manifests) {
            if self.tally.is_met() {
                break;
            }
            let result = match self.repository.manifest(&referrer.digest).await {
                Ok(manifest) => self.try_referrer(manifest.unwrap_or_default()).await,
                Err(failure) => Err(failure),
            };
            self.go_on_if_unusable(result)?;
        }
        Ok(())
    }

    async fn try_referrer(&mut self, manifest: Manifest) -> Result<(), Failure> {
        let stated = manifest.annotations.predicate_type().map(str::to_owned);
        let mut layers = manifest.layers.into_iter();
        match layers.find(|it| it.media_type.starts_with(BUNDLE_TYPES)) {
            Some(layer) => self.try_blob(Format::Bundle, layer, stated).await,
            None => Ok(()),
        }
    }

    /// `stated` is the predicate type in an annotation. It only spares the download of a large
    /// blob.
    async fn try_blob(
        &mut self,
        format: Format,
        layer: Descriptor,
        stated: Option<String>,
    ) -> Result<(), Failure> {
        let is_large = layer.size > USUAL_SIZE;
        let is_wanted_attestation = self.may_be_wanted(stated.as_deref())
            && self.tally.lacking().any(|it| it != SIGNATURE_TYPE);
        if self.tally.is_met() || is_large && !is_wanted_attestation {
            return Ok(());
        }
        let client = self.repository.client.clone();
        let permit = match is_large {
            true => client.large.clone().acquire_owned().await.ok(),
            false => None,
        };
        let blob = match self.repository.blob(&layer).await {
            Ok(Some(blob)) => blob,
            Ok(None) => return Ok(()),
            Err(failure) => return self.go_on_if_unusable(Err(failure)),
        };
        let mut tally = self.tally.clone();
        let checking = tokio::task::spawn_blocking(move || {
            let (_permit, annotations) = (permit, layer.annotations.unwrap_or_default());
            match Candidate::read(format, &blob, &annotations) {
                Ok(candidate) => tally.add(&candidate, &client.roots),
                Err(cause) => tally.add_unreadable(&cause, stated.as_deref()),
            }
            tally
        });
        match checking.await {
            Ok(tally) => self.tally = tally,
            Err(_) => self.tally.add_unreadable("it cannot be checked", None),
        }
        Ok(())
    }

    /// One candidate that cannot be used must not hide the others.
    fn go_on_if_unusable(&mut self, result: Result<(), Failure>) -> Result<(), Failure> {
        match result {
            Err(failure @ Failure::Unusable(_)) => self.tally.fail(failure),
            other => other?,
        }
        Ok(())
    }

    fn may_be_wanted(&self, stated: Option<&str>) -> bool {
        stated.is_none_or(|own| self.tally.lacking().any(|it| it == own))
    }

    /// The candidates to fetch, in order. Those of a wanted type come first. An image may have a
    /// scan report for each day, and its signature is then among the first or the last.
    fn likeliest(&mut self, all: Vec<Descriptor>) -> Vec<Descriptor> {
        let count = all.len();
        let mut numbered = Vec::from_iter(all.into_iter().enumerate());
        numbered.sort_by_key(|(position, it)| {
            let from_an_end = (*position).min(count - 1 - position);
            (!self.may_be_wanted(stated_type(it)), from_an_end)
        });
        let first_left_out = numbered.get(MOST_CANDIDATES);
        if first_left_out.is_some_and(|(_, it)| self.may_be_wanted(stated_type(it))) {
            let cause = format!(
                "it holds {count} signatures and attestations of the image, and only \
                 {MOST_CANDIDATES} are read"
            );
            self.tally.fail(Failure::Unusable(cause));
        }
        let kept = numbered.into_iter().take(MOST_CANDIDATES);
        kept.map(|(_, it)| it).collect()
    }
}

fn stated_type(descriptor: &Descriptor) -> Option<&str> {
    descriptor.annotations.as_ref()?.predicate_type()
}
