//! The `images` section of a Policy.

use std::str::FromStr;

use wildmatch::WildMatch;

use super::signers::SignerSpec;
use crate::model::findings::Action;
use crate::model::json::Path;
use crate::policy::fields::Checked;
use crate::policy::image_pattern::ImagePattern;
use crate::policy::layer::{Entries, Setting, section};
use crate::policy::parsed::Parsed;

section! {
    pub struct Images {
        /// Globs of the images that pods may use, such as registry.example.com/* or busybox:*.
        /// Built in: any.
        allowed: Setting<Vec<Parsed<ImagePattern>>> = "allowed",
        /// Globs of images that no pod may use, even if they are allowed.
        denied: Setting<Vec<Parsed<ImagePattern>>> = "denied",
        /// Tags, or globs of them, that no pod may use. No tag means latest, and a digest passes.
        denied_tags: Setting<Vec<Parsed<TagPattern>>> = "deniedTags",
        /// Who must have signed which images, under names of your choice. An image must satisfy
        /// every signer that lists it. A later Policy replaces a signer of the same name.
        signers: Entries<SignerSpec> = "signers",
    }
}

impl Images {
    /// The signers that list some image and are not skipped, with their names.
    pub fn signers(&self) -> impl Iterator<Item = (&str, &SignerSpec)> {
        let is_on = |it: &SignerSpec| !it.images.is_empty() && it.action() != Action::Skip;
        self.signers.iter().filter(move |(_, it)| is_on(it))
    }

    /// The strongest action among the signers of attestations, or else among those of signatures.
    pub fn action_of_signers(&self, of_attestations: bool) -> Action {
        let own = self
            .signers()
            .filter(|(_, it)| it.wants_attestations() == of_attestations);
        own.map(|(_, it)| it.action()).max().unwrap_or(Action::Skip)
    }

    /// Validates the `images` section of one Policy.
    pub(super) fn validate(&self) -> Checked {
        let path_of = |name: &str| Path::from("spec.images.signers").key(name.to_owned());
        (self.signers.iter()).try_for_each(|(name, signer)| signer.validate(&path_of(name)))
    }
}

/// A glob of `images.deniedTags`.
#[derive(Debug)]
pub struct TagPattern(WildMatch);

impl TagPattern {
    /// Whether the glob matches the whole tag.
    pub fn matches(&self, tag: &str) -> bool {
        self.0.matches(tag)
    }
}

impl FromStr for TagPattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-*?".contains(&byte);
        if written.is_empty() || !written.bytes().all(is_allowed) {
            return Err(format!(
                "{written:?} is not a tag; write it like latest or *-dev"
            ));
        }
        Ok(Self(WildMatch::new(written)))
    }
}
