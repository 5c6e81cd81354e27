//! An image reference that follows OCI's grammar, so that its parts are safe in a URL.

use crate::model::views::Image;

const LONGEST_REPOSITORY: usize = 255;
const LONGEST_TAG: usize = 128;

/// One image in one registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    /// The host, with its port if it has one.
    pub registry: String,
    pub repository: String,
    pub version: Version,
}

/// What selects an image within its repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    Tag(String),
    Digest(String),
    /// The digest that a node reports for a tag. Some container runtimes report the digest of one
    /// platform's image, although they pulled the tag's index.
    Running {
        tag: String,
        digest: String,
    },
}

impl Reference {
    /// Validates an image's parts. A tag beside a digest is ignored, as a container runtime does.
    pub fn of(image: &Image) -> Result<Self, &'static str> {
        let repository = &*image.repository;
        if !is_host(&image.registry) {
            return Err("its registry is not a host");
        }
        if repository.len() > LONGEST_REPOSITORY || !repository.split('/').all(is_component) {
            return Err("its repository is not a valid name");
        }
        if image.tag.is_some_and(|it| !is_tag(it)) {
            return Err("its tag is not valid");
        }
        let version = match image.digest {
            Some(digest) if is_digest(digest) => Version::Digest(digest.to_owned()),
            Some(_) => return Err("its digest is not sha256: and 64 hexadecimal digits"),
            None => Version::Tag(image.tag.unwrap_or("latest").to_owned()),
        };
        Ok(Self {
            registry: image.registry.to_string(),
            repository: repository.to_owned(),
            version,
        })
    }

    /// Another image of the same repository.
    pub fn with(&self, version: Version) -> Self {
        Self {
            registry: self.registry.clone(),
            repository: self.repository.clone(),
            version,
        }
    }
}

/// Whether a text is a SHA-256 digest, as registries write it.
pub fn is_digest(text: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    (text.strip_prefix("sha256:")).is_some_and(|hex| hex.len() == 64 && hex.bytes().all(is_digit))
}

/// Whether a text is a host's name or its IPv4 address, with or without a port.
pub fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "443"));
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(is_allowed);
    name.split('.').all(is_label) && !port.starts_with('+') && port.parse::<u16>().is_ok()
}

fn is_component(text: &str) -> bool {
    let is_letter = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    let is_separator = |it: &str| [".", "_", "__"].contains(&it) || it.bytes().all(|it| it == b'-');
    text.starts_with(is_letter)
        && text.ends_with(is_letter)
        && text.split(is_letter).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=LONGEST_TAG).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use regex::bytes::RegexBuilder;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn only_the_grammar_of_the_distribution_specification_is_accepted(
            rest in "[ab0./_-]{1,8}[A?#%\\\\ é/]?(:[aA._?/-]{0,3})?",
        ) {
            static GRAMMAR: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
                let part = r"[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*";
                let whole = format!(r"^{part}(/{part})*(:\w[\w.-]*)?$");
                RegexBuilder::new(&whole).unicode(false).build().unwrap()
            });
            let reference = Reference::of(&Image::parse(&format!("example.com/{rest}")));
            prop_assert_eq!(reference.is_ok(), GRAMMAR.is_match(rest.as_bytes()));
        }
    }
}
