//! What a verified image costs in `serve`, and what verifying costs beside `kyverno apply`.

use serde_json::{Value, json};

use crate::measure::{self, Target};
use crate::requests::Reviews;
use crate::support::objects::{named, with_spec};
use crate::support::server::with;
use crate::support::signing::*;
use crate::support::stream;
use crate::{kyverno, restricted};

const IMAGES: usize = 100;

pub fn compare(reviews: &Reviews) {
    let (cosign, registry) = (Cosign::new(), Registry::start(Store::default()));
    let key = cosign.add_key(&registry, "release", P256);
    let names = Vec::from_iter((0..IMAGES).map(|number| format!("shop/app-{number}:1")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    for name in names.iter().chain(&["shop/unsigned:1"]) {
        registry.store().add_image(name);
    }
    // Kyverno's ClusterPolicy reads only this format without Sigstore's services.
    cosign.sign(&registry, Format::Tag, Who::Key("release"), None, &names);
    let signer = json!({"images": [image("*")], "keys": [key]});

    compare_servers(&registry, reviews, &signer, &names);

    let pods = names.iter().chain(&["shop/unsigned:1"]).enumerate();
    let pods = pods.map(|(number, name)| named(pod_of(&[name]), &format!("app-{number}")));
    kyverno::side_by_side(
        &format!("{IMAGES} signed images, and an unsigned one"),
        &stream(&Vec::from_iter(pods)),
        [
            &[requiring(signer)],
            &[verifying_cluster_policy("signed", by_key(&key))],
        ],
        1,
        Some(&registry),
    );
}

/// Each of the typical pod's three containers has an image of its own.
fn compare_servers(registry: &Registry, reviews: &Reviews, signer: &Value, names: &[&str]) {
    let signers = json!({"images": {"signers": {"release": signer}}});
    // A rule on the names of images must be given the pod without its pins.
    let naming = with_spec(restricted(), json!({"images": {"deniedTags": ["latest"]}}));
    let [without, verifying, both] = [
        restricted(),
        with_spec(restricted(), signers.clone()),
        with_spec(naming, signers),
    ]
    .map(|policy| registry.serve(&[policy], &[]));
    let mut review: Value = serde_json::from_slice(&reviews.unpatched).unwrap();
    let containers = ["initContainers/0", "containers/0", "containers/1"];
    for (container, name) in containers.iter().zip(names) {
        let field = format!("/request/object/spec/{container}/image");
        *review.pointer_mut(&field).unwrap() = image(name).into();
    }
    let pinned = with(review.clone(), json!({"object": verifying.mutate(&review)}));
    assert_eq!(
        pinned.to_string().matches("@sha256:").count(),
        containers.len()
    );
    assert!(verifying.allows(&pinned) && both.allows(&pinned));
    for (route, review) in [("mutate", review), ("validate", pinned)] {
        let targets = [
            Target::of("no signer", &without, route),
            Target::of("a signer", &verifying, route),
            Target::of("a signer and image/tag", &both, route),
        ];
        let title = format!("/{route}, typical pod with three verified images");
        measure::compare(&title, &targets, review.to_string().as_bytes());
    }
}
