//! `spec.dependsOn`.

use crate::manifest::Document;
use crate::render::objects::Identity;

/// The deployers of the same kind that must be ready before this one is applied.
pub fn dependencies_of(deployer: &Document, own: &Identity) -> Vec<Identity> {
    let listed = deployer
        .root
        .at(&"spec.dependsOn".into())
        .map(|it| it.to_value());
    let listed = listed.unwrap_or_default();
    let references = listed.as_array().into_iter().flatten();
    let identities = references.filter_map(|it| {
        Some(Identity {
            kind: own.kind.clone(),
            namespace: it["namespace"]
                .as_str()
                .map(str::to_owned)
                .or(own.namespace.clone()),
            name: it["name"].as_str()?.to_owned(),
        })
    });
    identities.collect()
}
