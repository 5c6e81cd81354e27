//! Whose signatures an image needs.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

use super::key::PublicKey;
use crate::model::digest::Digest;

/// The name of the trusted root of Sigstore's public services.
pub const DEFAULT_TRUST: &str = "sigstore";

/// What one entry of a Policy's `images.signers` requires. Any one key or identity suffices.
#[derive(Debug)]
pub struct Signer {
    /// A hash of all other fields. Signers are compared by it.
    pub id: Digest,
    pub keys: Vec<PublicKey>,
    pub identities: Vec<Identity>,
    /// The predicate types that must all be attested. If there is none, a signature is needed.
    pub attestations: Vec<String>,
    /// The name of the trusted root for `identities`.
    pub trust: String,
}

/// The holder of a certificate for keyless signing.
#[derive(Debug)]
pub struct Identity {
    pub issuer: String,
    pub subject: NameGlob,
    /// The repository whose workflow ran.
    pub source: Option<NameGlob>,
}

/// A glob of URLs or email addresses. `*` stops at `/` and `@`, and `**` matches any text.
#[derive(Clone, Debug)]
pub struct NameGlob {
    written: String,
    whole: Regex,
}

impl Identity {
    /// Whether a certificate with these claims has this identity.
    pub fn matches(&self, issuer: &str, subject: &str, source: Option<&str>) -> bool {
        self.issuer == issuer
            && self.subject.matches(subject)
            && (self.source.as_ref()).is_none_or(|glob| source.is_some_and(|it| glob.matches(it)))
    }
}

impl NameGlob {
    /// Whether the glob matches the whole name.
    pub fn matches(&self, name: &str) -> bool {
        self.whole.is_match(name.as_bytes())
    }

    /// Whether the glob has nothing but wildcards.
    pub fn is_open(&self) -> bool {
        self.written.bytes().all(|it| b"*@".contains(&it))
    }
}

impl FromStr for NameGlob {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        if written.is_empty() {
            return Err("it is empty".to_owned());
        }
        if written.starts_with('^') || written.ends_with('$') || written.contains('\\') {
            return Err(format!(
                "{written:?} is a regular expression; write a glob with * or **"
            ));
        }
        let within_part =
            |part: &str| Vec::from_iter(part.split('*').map(regex::escape)).join("[^/@]*");
        let pattern = Vec::from_iter(written.split("**").map(within_part)).join(".*");
        let whole = RegexBuilder::new(&format!("^{pattern}$"))
            .unicode(false)
            .build();
        Ok(Self {
            written: written.to_owned(),
            whole: whole.map_err(|_| format!("{written:?} is not a glob"))?,
        })
    }
}

impl fmt::Display for NameGlob {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

impl PartialEq for Signer {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Signer {}

impl PartialOrd for Signer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Signer {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl Hash for Signer {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_star_stops_at_a_slash_and_an_at_sign() {
        let workflow = "https://github.com/example/*/release.yml@refs/tags/*";
        for (glob, name, expected) in [
            (
                workflow,
                "https://github.com/example/shop/release.yml@refs/tags/v1",
                true,
            ),
            (
                workflow,
                "https://github.com/example/a/b/release.yml@refs/tags/v1",
                false,
            ),
            (
                workflow,
                "https://github.com/example/shop/release.yml@refs/tags/v1/x",
                false,
            ),
            (
                workflow,
                "https://githubXcom/example/shop/release.yml@refs/tags/v1",
                false,
            ),
            ("*@example.com", "zoë@example.com", true),
            ("zoë@example.com", "zoë@example.com", true),
            ("*@example.com", "a@example.org@example.com", false),
            ("*@example.com", "a@example.com.example.org", false),
            ("*@example.com", "a@example.com\n", false),
            ("a?c", "abc", false),
            ("https://example.com/**", "https://example.com/a/b@c", true),
        ] {
            assert_eq!(
                glob.parse::<NameGlob>().unwrap().matches(name),
                expected,
                "{glob} {name}"
            );
        }
    }
}
