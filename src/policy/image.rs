//! Image references, and the globs that Exceptions match them with.

use wildmatch::WildMatch;

/// The registry and the rest of a reference, with what a container runtime implies written out.
fn normalise(reference: &str) -> (&str, String) {
    let is_registry = |first: &str| first.contains(['.', ':', '*']) || first == "localhost";
    let (registry, rest) = reference
        .split_once('/')
        .filter(|(first, _)| is_registry(first))
        .unwrap_or(("docker.io", reference));
    let registry = if registry == "index.docker.io" {
        "docker.io"
    } else {
        registry
    };
    let library = if registry == "docker.io" && !rest.contains('/') && !rest.starts_with('*') {
        "library/"
    } else {
        ""
    };
    let tag = if rest.contains([':', '@']) || rest.ends_with('*') {
        ""
    } else {
        ":latest"
    };
    (registry, format!("{library}{rest}{tag}"))
}

/// A glob for every version of this image. `None` if it is no reference, such as a placeholder.
pub fn any_version(reference: &str) -> Option<String> {
    let (registry, rest) = normalise(reference);
    let is_reference = !reference.is_empty()
        && reference
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte));
    Some(format!(
        "{registry}/{}*",
        &rest[..=rest.find([':', '@']).filter(|_| is_reference)?]
    ))
}

/// Matches the registry apart from the rest, so that `*.example.com/*` cannot match `evil.io/a.example.com/b`.
#[derive(Debug)]
pub struct ImageGlob {
    registry: WildMatch,
    rest: WildMatch,
}

impl ImageGlob {
    pub fn new(pattern: &str) -> Self {
        let any_registry = pattern.starts_with('*') && !pattern.contains('/');
        let (registry, rest) = normalise(pattern);
        Self {
            registry: WildMatch::new(if any_registry { "*" } else { registry }),
            rest: WildMatch::new(&rest),
        }
    }

    pub fn matches(&self, image: &str) -> bool {
        let (registry, rest) = normalise(image);
        !image.is_empty() && self.registry.matches(registry) && self.rest.matches(&rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_normalised_references() {
        for (pattern, image, expected) in [
            ("docker.io/library/nginx:*", "nginx", true),
            ("nginx:*", "index.docker.io/library/nginx:1.27", true),
            ("nginx", "nginx:1.27", false),
            (
                "docker.io/istio/proxyv2:*",
                "istio/proxyv2:1.24@sha256:00",
                true,
            ),
            ("istio/proxyv2:*", "evil.example/istio/proxyv2:1", false),
            ("istio/proxyv2:*", "istio/proxyv2-evil:1", false),
            ("docker.io/*", "istio/proxyv2:1", true),
            ("*.example.com/*", "a.example.com/team/app:1", true),
            ("*.example.com/*", "evil.example/a.example.com/app:1", false),
            ("localhost:5000/app", "localhost:5000/app:latest", true),
            ("*", "a.example.com/app:1", true),
        ] {
            assert_eq!(
                ImageGlob::new(pattern).matches(image),
                expected,
                "{pattern} against {image}"
            );
        }
    }
}
