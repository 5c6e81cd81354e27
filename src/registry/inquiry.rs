//! The two things that a registry is asked: the digest of an image, and its signatures.

use std::sync::Arc;

use futures::future::join_all;

use super::discovery::Search;
use super::failure::Failure;
use super::repository::Repository;
use super::tally::Tally;
use crate::model::signing::{Signer, Version};

/// The most images of an unsigned index whose own signatures are looked for.
const MOST_CHILDREN: usize = 4;

/// The digest that a version stands for. `None` if there is no such tag.
pub async fn digest_of(
    repository: &Repository<'_>,
    version: &Version,
) -> Result<Option<String>, Failure> {
    let (tag, running) = match version {
        Version::Digest(digest) => return Ok(Some(digest.clone())),
        Version::Tag(tag) => return repository.resolve(tag).await,
        Version::Running { tag, digest } => (tag, digest),
    };
    if let Some(current) = repository.resolve(tag).await?.filter(|it| it != running) {
        let index = repository.manifest(&current).await?.unwrap_or_default();
        if index.manifests.iter().any(|it| it.digest == *running) {
            return Ok(Some(current));
        }
    }
    Ok(Some(running.clone()))
}

/// Checks an image against some signers. `None` if they are not satisfied, and the registry has
/// no such image.
pub async fn verify(
    repository: &Repository<'_>,
    digest: &str,
    signers: &[Arc<Signer>],
) -> Option<Tally> {
    let search = |tally| Search { repository, tally }.run();
    let mut tally = search(Tally::new(digest, signers)).await;
    if tally.is_met() || tally.failure().is_some() {
        return Some(tally);
    }
    // The rest only explains the refusal, so its failures do not count.
    let Ok(manifest) = repository.manifest(digest).await else {
        return Some(tally);
    };
    let children = manifest?.manifests.into_iter().take(MOST_CHILDREN);
    let searches = Vec::from_iter(children.map(|it| search(tally.of_child(&it.digest))));
    for child in join_all(searches).await {
        tally.add_child(&child);
    }
    Some(tally)
}
