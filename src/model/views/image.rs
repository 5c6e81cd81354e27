//! The parts of an image reference that tell which program it holds.

/// `example.com/dns/coredns:1@sha256:00` has the path `example.com/dns/coredns`, the name `coredns`
/// and the tag `1`.
pub struct ImageName<'a> {
    pub path: &'a str,
    pub name: &'a str,
    /// Empty if it has none.
    pub tag: &'a str,
}

impl<'a> ImageName<'a> {
    pub fn of(image: &'a str) -> Self {
        let without_digest = image.split('@').next().unwrap_or_default();
        // A colon before the last slash brings the registry's port.
        let (path, tag) = match without_digest.rsplit_once(':') {
            Some((path, tag)) if !tag.contains('/') => (path, tag),
            _ => (without_digest, ""),
        };
        let name = path.rsplit('/').next().unwrap_or_default();
        Self { path, name, tag }
    }

    /// Such as `coredns`, `hardened-coredns` or `coredns-custom`.
    pub fn is_coredns(&self) -> bool {
        let names_it = self.name.split('-').any(|word| word == "coredns");
        names_it && !self.name.contains("autoscaler")
    }

    /// Whether it is node-local-dns.
    pub fn is_node_cache(&self) -> bool {
        self.name.ends_with("dns-node-cache")
    }
}
