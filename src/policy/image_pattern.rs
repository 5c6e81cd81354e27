//! The globs of a Policy's `images`.

use std::str::FromStr;

use wildmatch::WildMatch;

use crate::model::signing::is_host;
use crate::model::views::Image;

/// One glob of `images.allowed` or `images.denied`. The registry, the repository and the version
/// are matched separately, so that a `*` never extends from one part into the next.
#[derive(Debug)]
pub struct ImagePattern {
    registry: Glob,
    repository: Glob,
    version: Version,
}

#[derive(Debug)]
enum Version {
    Any,
    /// The glob has no tag or digest. That means `latest` in `allowed`, and any version in
    /// `denied`.
    Unwritten,
    Tag(Glob),
    Digest(Glob),
}

impl ImagePattern {
    /// Whether the glob matches an image for `images.allowed`. The tag of a reference with a digest
    /// does not decide what is pulled, so a glob with one exact tag does not allow such a
    /// reference.
    pub fn allows(&self, image: &Image) -> bool {
        let vouches = match self.version {
            Version::Unwritten => image.digest.is_none() && image.pulled_tag() == Some("latest"),
            Version::Tag(Glob::Exactly(_)) => image.digest.is_none(),
            _ => true,
        };
        vouches && self.names(image)
    }

    /// Whether the glob matches the reference as it is written, as `images.denied` requires.
    pub fn names(&self, image: &Image) -> bool {
        let has_version = match &self.version {
            Version::Any | Version::Unwritten => true,
            Version::Tag(glob) => {
                let tag = image.tag.or(image.pulled_tag());
                tag.is_some_and(|tag| glob.matches(tag))
            }
            Version::Digest(glob) => image.digest.is_some_and(|digest| glob.matches(digest)),
        };
        has_version
            && self.registry.matches(&image.registry)
            && self.repository.matches(&image.repository)
    }
}

impl FromStr for ImagePattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let image = Image::parse(written);
        if let Some(fault) = fault_of(written, &image) {
            return Err(format!("{written:?} is not an image glob: {fault}"));
        }
        let version = match (image.digest, image.tag) {
            (Some(digest), _) => Version::Digest(Glob::new(digest)),
            (None, Some("*")) => Version::Any,
            (None, Some(tag)) => Version::Tag(Glob::new(tag)),
            (None, None) if image.repository.ends_with('*') => Version::Any,
            (None, None) => Version::Unwritten,
        };
        let is_for_any_registry = written.starts_with('*') && !written.contains('/');
        let registry = if is_for_any_registry {
            "*"
        } else {
            &image.registry
        };
        Ok(Self {
            registry: Glob::new(registry),
            repository: Glob::new(&image.repository),
            version,
        })
    }
}

/// One glob of a signer's `images`. It names its registry, since Plimsoll contacts that host. It
/// has no tag or digest, since another name of the same image would then need no signature.
#[derive(Debug)]
pub struct RepositoryPattern {
    pub registry: String,
    repository: Glob,
}

impl RepositoryPattern {
    /// Whether the glob matches the image's registry and repository.
    pub fn matches(&self, image: &Image) -> bool {
        self.registry == image.registry && self.repository.matches(&image.repository)
    }
}

impl FromStr for RepositoryPattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let ImagePattern {
            repository,
            version,
            ..
        } = written.parse()?;
        let registry = Image::parse(written).registry.into_owned();
        if written.starts_with('*') || !is_host(&registry) {
            return Err(format!(
                "{written:?} must start with the exact host of a registry, which Plimsoll will \
                 contact, as in registry.example.com/*"
            ));
        }
        if written.contains("/.") {
            return Err(format!(
                "{written:?} matches no repository; in a glob, write * for .*"
            ));
        }
        if let Version::Tag(_) | Version::Digest(_) = version {
            return Err(format!(
                "{written:?} has a tag or digest, but a signer covers whole repositories"
            ));
        }
        Ok(Self {
            registry,
            repository,
        })
    }
}

/// Why a glob would match nothing, or not what its author meant.
fn fault_of(written: &str, image: &Image) -> Option<String> {
    if let Some((_, rest)) = written.split_once("://") {
        return Some(format!("leave out the scheme, as in {rest:?}"));
    }
    let is_allowed = |letter: &char| letter.is_ascii_alphanumeric() || "._-/:@*?".contains(*letter);
    if let Some(letter) = written.chars().find(|letter| !is_allowed(letter)) {
        return Some(format!(
            "no image has {letter:?} in it; only * and ? are wildcards"
        ));
    }
    let name = written.split([':', '@']).next().unwrap_or_default();
    let is_bare_host = !written.contains('/') && (name.contains('.') || name == "localhost");
    if is_bare_host || written.ends_with('/') {
        let glob = format!("{}/*", written.trim_end_matches(['/', '*']));
        return Some(format!("for all that is below it, write {glob:?}"));
    }
    let parts = image
        .repository
        .split('/')
        .chain(image.tag)
        .chain(image.digest);
    if parts.into_iter().any(str::is_empty) || image.registry.is_empty() {
        return Some("a part of it is empty".to_owned());
    }
    if image.tag.is_some_and(|tag| tag.contains([':', '/'])) {
        return Some("a tag holds no : or /".to_owned());
    }
    let has_capital = image
        .repository
        .bytes()
        .any(|byte| byte.is_ascii_uppercase());
    has_capital.then(|| "a repository's name is in lower case".to_owned())
}

/// A glob for one part of a reference. Exact strings and prefixes are compared directly, since
/// every container is matched against every glob.
#[derive(Debug)]
enum Glob {
    Exactly(String),
    Prefix(String),
    Other(WildMatch),
}

impl Glob {
    fn new(pattern: &str) -> Self {
        let start = pattern.trim_end_matches('*');
        if start.contains(['*', '?']) {
            Glob::Other(WildMatch::new(pattern))
        } else if start == pattern {
            Glob::Exactly(pattern.to_owned())
        } else {
            Glob::Prefix(start.to_owned())
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Glob::Exactly(whole) => text == whole,
            Glob::Prefix(start) => text.starts_with(start),
            Glob::Other(glob) => glob.matches(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn the_shortcuts_agree_with_a_real_glob(pattern in "[ab*?]{0,5}", text in "[ab]{0,5}") {
            let expected = WildMatch::new(&pattern).matches(&text);
            prop_assert_eq!(Glob::new(&pattern).matches(&text), expected);
        }

        #[test]
        fn a_registry_is_matched_only_at_the_start(
            before in "[a-c./:@*é]{0,6}",
            after in "[a-c./:@é]{0,6}",
        ) {
            let pattern: ImagePattern = "r.example.com/*".parse().unwrap();
            let written = format!("{before}r.example.com{after}/app:1");
            let _ = written.parse::<ImagePattern>();
            if pattern.allows(&Image::parse(&written)) {
                let host = written.split('/').next().unwrap();
                prop_assert_eq!(host.trim_end_matches('.'), "r.example.com");
            }
        }
    }
}
