//! Reads the `verifyImages` of a rule of a ClusterPolicy or Policy.

use serde_json::{Value, json};

use super::demand::{
    ANNOTATIONS, Attestor, CERTIFICATES, Demand, EXTENSIONS, Images, KEY_ELSEWHERE, NOTARY,
    OWN_ROOT, REPOSITORY, TIMESTAMP, WHOLE_NAMESPACES, refuse_any, require_usual_hash, text,
};
use super::globs;
use crate::migrate::conversion::{is_empty, items, texts};
use crate::migrate::kyverno::source::Source;
use crate::migrate::kyverno::workloads::AUTOGEN;
use crate::migrate::kyverno::{actions, namespaces};

const PREDICATE: &str =
    "Plimsoll does not check the predicate of an attestation; keep it in Kyverno";
const END_OF_KEY: &str = "-----END PUBLIC KEY-----";

/// What a rule demands, or why that cannot be converted.
pub fn demand(source: &Source, rule: &Value) -> Result<Demand, String> {
    let (spec, entries) = (source.spec(), items(&rule["verifyImages"]));
    refuse_any(
        rule,
        &[
            (
                "/imageExtractors",
                "a signer covers only the images of pods; keep it in Kyverno",
            ),
            (
                "/validate",
                "it must have only one of verifyImages, validate and mutate",
            ),
            (
                "/mutate",
                "it must have only one of verifyImages, validate and mutate",
            ),
        ],
    )?;
    for attestation in entries.iter().flat_map(|it| items(&it["attestations"])) {
        refuse_any(attestation, &[("/conditions", PREDICATE)])?;
    }
    if rule["verifyImages"].to_string().contains("{{") {
        return Err("a signer has no variables; write their values into the policy".to_owned());
    }
    if spec["applyRules"] == "One" && items(&spec["rules"]).len() > 1 {
        return Err("with applyRules: One, it depends on the rules before it".to_owned());
    }
    let mut demand = Demand {
        selector: namespaces::of_rule(source, rule).ok_or(WHOLE_NAMESPACES)?,
        // Kyverno takes the action of the first entry for all of them.
        action: actions::of_rule(spec, &rule["verifyImages"][0]),
        ..Demand::default()
    };
    let mut with_tags = 0;
    for entry in entries {
        add_entry(&mut demand, entry)?;
        with_tags += usize::from(demand.digests(entry));
    }
    demand.allows_tags = with_tags == entries.len();
    if with_tags > 0 && !demand.allows_tags && demand.action == "Enforce" {
        demand.differ("the images of all of its entries are pinned; see image/pin");
    }
    if !is_empty(&spec["validationFailureActionOverrides"]) {
        demand
            .differ("its action is the same in all its namespaces; add a Policy for each override");
    }
    if text(&source.whole["metadata"]["annotations"][AUTOGEN]).is_some_and(|it| it != "all") {
        demand.differ("it checks every kind of workload");
    }
    Ok(demand)
}

fn add_entry(demand: &mut Demand, entry: &Value) -> Result<(), String> {
    if entry["type"] == "Notary" {
        return Err(NOTARY.to_owned());
    }
    refuse_any(
        entry,
        &[
            ("/annotations", ANNOTATIONS),
            ("/additionalExtensions", EXTENSIONS),
            (
                "/cosignOCI11",
                "Plimsoll reads only bundles as referrers; sign with cosign 3",
            ),
            ("/repository", REPOSITORY),
            ("/roots", OWN_ROOT),
            ("/validate", PREDICATE),
        ],
    )?;
    demand.has_credentials |= !is_empty(&entry["imageRegistryCredentials"]);
    let mut written = texts(&entry["imageReferences"]);
    written.extend(text(&entry["image"]));
    // Kyverno adds the tag to an image, so that a bare name matches nothing.
    let can_match = |glob: &&str| {
        glob.rsplit('/')
            .next()
            .is_some_and(|it| it.contains(['*', ':']))
    };
    let skipped = texts(&entry["skipImageReferences"])
        .into_iter()
        .filter(can_match);
    let images = Images {
        covered: globs::of_repositories(&written)?,
        skipped: skipped.map(str::to_owned).collect(),
    };

    let (attestations, before) = (items(&entry["attestations"]), demand.signers.len());
    let deprecated = deprecated_set(entry);
    let for_signatures = deprecated.iter().filter(|_| attestations.is_empty());
    for set in items(&entry["attestors"]).iter().chain(for_signatures) {
        add_set(demand, &images, set, None)?;
    }
    for attestation in attestations {
        let predicate_type = text(&attestation["type"]).or(text(&attestation["predicateType"]));
        let predicate_type = predicate_type.ok_or("an attestation has no type")?;
        let sets = Vec::from_iter(items(&attestation["attestors"]).iter().chain(&deprecated));
        if sets.is_empty() {
            return Err(format!(
                "anyone may attest {predicate_type}; name an attestor"
            ));
        }
        for set in sets {
            add_set(demand, &images, set, Some(predicate_type))?;
        }
    }
    if demand.signers.len() == before {
        return Err(
            "it verifies no signature; to require digests, enforce image/digest".to_owned(),
        );
    }
    Ok(())
}

/// The set of attestors that an entry's own `key`, or its `issuer` and `subject`, stand for.
fn deprecated_set(entry: &Value) -> Option<Value> {
    let attestor = match (text(&entry["key"]), text(&entry["issuer"])) {
        (Some(key), _) => json!({"keys": {"publicKeys": key}}),
        (None, Some(issuer)) => json!({"keyless": {"issuer": issuer, "subject": entry["subject"]}}),
        (None, None) => return None,
    };
    Some(json!({"entries": [attestor]}))
}

fn add_set(
    demand: &mut Demand,
    images: &Images,
    set: &Value,
    attestation: Option<&str>,
) -> Result<(), String> {
    let mut attestors = Vec::new();
    for entry in items(&set["entries"]) {
        let found = attestors_of(demand, entry)?;
        // For an attestation, Kyverno reads only the first key of an entry.
        attestors.extend(
            found
                .into_iter()
                .take(attestation.map_or(usize::MAX, |_| 1)),
        );
    }
    let count = match &set["count"] {
        Value::Null => 0,
        written => written.as_u64().ok_or("a count must be a whole number")? as usize,
    };
    let count = if count == 0 { attestors.len() } else { count };
    demand.require(images, attestors, count, attestation)
}

/// One attestor for each key of an entry, or else one for its identity.
fn attestors_of(demand: &mut Demand, entry: &Value) -> Result<Vec<Attestor>, String> {
    refuse_any(
        entry,
        &[
            ("/annotations", ANNOTATIONS),
            (
                "/attestor",
                "it nests attestors; write them as entries of one list",
            ),
            ("/certificates", CERTIFICATES),
            ("/repository", REPOSITORY),
            ("/keys/kms", KEY_ELSEWHERE),
            ("/keys/secret", KEY_ELSEWHERE),
            ("/keys/ctlog/tsaCertChain", TIMESTAMP),
            ("/keyless/additionalExtensions", EXTENSIONS),
            ("/keyless/roots", OWN_ROOT),
            ("/keyless/rekor/pubkey", OWN_ROOT),
            ("/keyless/ctlog/pubkey", OWN_ROOT),
            ("/keyless/ctlog/tsaCertChain", OWN_ROOT),
        ],
    )?;
    let (keys, keyless) = (&entry["keys"], &entry["keyless"]);
    for holder in [entry, keys] {
        require_usual_hash(&holder["signatureAlgorithm"])?;
    }
    if let Some(written) = text(&keys["publicKeys"]) {
        if !written.contains(END_OF_KEY) {
            return Err(KEY_ELSEWHERE.to_owned());
        }
        let pems = written
            .split_inclusive(END_OF_KEY)
            .filter(|it| it.ends_with(END_OF_KEY));
        return Ok(pems
            .map(|it| demand.key(it, keys["rekor"]["ignoreTlog"] == true))
            .collect());
    }
    if is_empty(keyless) {
        return Err("an attestor has neither keys nor keyless".to_owned());
    }
    let ignores_a_log =
        keyless["rekor"]["ignoreTlog"] == true || keyless["ctlog"]["ignoreSCT"] == true;
    demand.public_logs(&keyless["rekor"]["url"], ignores_a_log)?;
    let subject = text(&keyless["subject"]);
    if let Some(subject) = subject.filter(|it| it.contains('?')) {
        return Err(format!(
            "the subject {subject:?} has a ?, and a signer's has only *"
        ));
    }
    let glob = subject.map(|it| it.replace("**", "*").replace('*', "**"));
    Ok(vec![Attestor {
        identities: vec![demand.identity(keyless, glob)?],
        ..Attestor::default()
    }])
}
