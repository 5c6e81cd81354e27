//! Kyverno's policies that verify images.

use serde_json::{Value, json};

use super::samples::image;
use crate::support::objects::merged;

/// A ClusterPolicy that enforces one entry of `verifyImages`, by default for the whole registry.
pub fn verifying_cluster_policy(name: &str, entry: Value) -> Value {
    let usual = json!({"imageReferences": [image("*")], "failureAction": "Enforce"});
    let rule = json!({
        "name": "only",
        "match": {"any": [{"resources": {"kinds": ["Pod"]}}]},
        "verifyImages": [merged(usual, entry)],
    });
    json!({
        "apiVersion": "kyverno.io/v1",
        "kind": "ClusterPolicy",
        "metadata": {"name": name},
        "spec": {"background": false, "rules": [rule]},
    })
}

/// An attestor for a key, which needs none of Sigstore's services.
pub fn key_attestor(key: &str) -> Value {
    json!({
        "keys": {"publicKeys": key, "rekor": {"ignoreTlog": true}, "ctlog": {"ignoreSCT": true}},
    })
}

/// The fields of an entry or an attestation that require one key.
pub fn by_key(key: &str) -> Value {
    json!({"attestors": [{"entries": [key_attestor(key)]}]})
}
