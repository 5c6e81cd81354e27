//! Reads an ImageValidatingPolicy whose validations only count signatures.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::demand::{
    ANNOTATIONS, Attestor, CERTIFICATES, Demand, EXTENSIONS, Images, KEY_ELSEWHERE, NOTARY,
    OWN_ROOT, REPOSITORY, TIMESTAMP, WHOLE_NAMESPACES, refuse_any, require_usual_hash, text,
};
use super::globs;
use crate::migrate::conversion::{is_empty, items};
use crate::migrate::kyverno::source::Source;
use crate::migrate::kyverno::{cel_policy, namespaces};

/// The two usual ways to say that each image needs some signatures, without their spaces.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let name = "[A-Za-z_][A-Za-z0-9_]*";
    let list = r"images\.(?:containers|initContainers|ephemeralContainers)";
    let images = format!(r"(?:{list}|\({list}(?:\+{list})*\))");
    let call = format!(
        r"(?<image>{name}),(?:verifyImageSignatures\((?<signed>{name})|verifyAttestationSignatures"
    ) + &format!(r"\((?<attested>{name}),attestations\.(?<attestation>{name}))")
        + &format!(r",\[(?<attestors>attestors\.{name}(?:,attestors\.{name})*)\]\)");
    let bound = "(?<operator>>|>=|==)(?<bound>[0-9]{1,3})";
    let forms = [
        format!(r"^{images}\.all\({call}{bound}\)$"),
        format!(r"^{images}\.map\({call}\)\.all\((?<count>{name}),(?<counted>{name}){bound}\)$"),
    ];
    forms.iter().filter_map(|it| Regex::new(it).ok()).collect()
});

/// A validation that needs signatures of each image.
struct Call<'a> {
    attestors: Vec<&'a str>,
    count: usize,
    attestation: Option<&'a str>,
}

/// What the policy demands, or why that cannot be converted.
pub fn demand(source: &Source) -> Result<Demand, String> {
    let spec = source.spec();
    cel_policy::require_kubernetes(spec)?;
    let reason = "a signer covers only the images of pods; keep it in Kyverno";
    refuse_any(spec, &[("/images", reason)])?;
    let mut demand = Demand {
        selector: namespaces::of_constraints(source).ok_or(WHOLE_NAMESPACES)?,
        action: cel_policy::action(source),
        has_credentials: !is_empty(&spec["credentials"]),
        ..Demand::default()
    };
    demand.allows_tags = demand.digests(&spec["validationConfigurations"]);
    let references = items(&spec["matchImageReferences"]).iter();
    let written: Option<Vec<_>> = references.map(|it| text(&it["glob"])).collect();
    let written = written.ok_or("it matches images by an expression; write that as a glob")?;
    let images = Images {
        covered: globs::of_repositories(&written)?,
        skipped: Vec::new(),
    };
    for validation in items(&spec["validations"]) {
        let expression = validation["expression"].as_str().unwrap_or_default();
        for term in String::from_iter(expression.split_whitespace()).split("&&") {
            let call = Call::parse(term).ok_or(
                "a validation does more than count the signatures of each image; keep it in \
                 Kyverno",
            )?;
            let attestation = call
                .attestation
                .map(|it| predicate_type(spec, it))
                .transpose()?;
            let attestors = call
                .attestors
                .iter()
                .map(|it| attestor(&mut demand, spec, it));
            let attestors = attestors.collect::<Result<_, _>>()?;
            demand.require(&images, attestors, call.count, attestation)?;
        }
    }
    if demand.signers.is_empty() {
        return Err("it has no validations".to_owned());
    }
    if !is_empty(&spec["auditAnnotations"]) {
        demand.differ("its auditAnnotations are left out");
    }
    if spec["autogen"]["podControllers"]["controllers"].is_array() {
        demand.differ("it checks every kind of workload");
    }
    Ok(demand)
}

impl<'a> Call<'a> {
    fn parse(term: &'a str) -> Option<Self> {
        let found = FORMS.iter().find_map(|it| it.captures(term))?;
        let part = |name| found.name(name).map(|it| it.as_str());
        let attestors = part("attestors")?.split(',');
        let attestors = Vec::from_iter(attestors.filter_map(|it| it.strip_prefix("attestors.")));
        let bound: usize = part("bound")?.parse().ok()?;
        let count = match part("operator")? {
            ">" => bound + 1,
            ">=" => bound,
            _ => Some(bound).filter(|it| *it == attestors.len())?,
        };
        let is_sound = part("image") == part("signed").or(part("attested"))
            && part("count") == part("counted")
            && term.split(".all(").next()?.contains("images.containers");
        is_sound.then(|| Self {
            attestors,
            count,
            attestation: part("attestation"),
        })
    }
}

/// The item with a name in the list `attestors` or `attestations`.
fn named<'a>(spec: &'a Value, list: &str, name: &str) -> Result<&'a Value, String> {
    let found = items(&spec[list]).iter().rfind(|it| it["name"] == name);
    found.ok_or_else(|| format!("its {list} have no {name:?}"))
}

fn predicate_type<'a>(spec: &'a Value, name: &str) -> Result<&'a str, String> {
    text(&named(spec, "attestations", name)?["intoto"]["type"]).ok_or_else(|| NOTARY.to_owned())
}

fn attestor(demand: &mut Demand, spec: &Value, name: &str) -> Result<Attestor, String> {
    let written = named(spec, "attestors", name)?;
    refuse_any(
        written,
        &[
            ("/notary", NOTARY),
            ("/cosign/annotations", ANNOTATIONS),
            ("/cosign/certificate", CERTIFICATES),
            ("/cosign/key/expression", KEY_ELSEWHERE),
            ("/cosign/key/kms", KEY_ELSEWHERE),
            ("/cosign/source/repository", REPOSITORY),
            ("/cosign/source/tagPrefix", REPOSITORY),
        ],
    )?;
    let (cosign, log) = (&written["cosign"], &written["cosign"]["ctlog"]);
    demand.has_credentials |= !is_empty(&cosign["source"]);
    if let Some(pem) = text(&cosign["key"]["data"]) {
        refuse_any(log, &[("/tsaCertChain", TIMESTAMP)])?;
        require_usual_hash(&cosign["key"]["hashAlgorithm"])?;
        return Ok(demand.key(pem, log["insecureIgnoreTlog"] == true));
    }
    refuse_any(
        cosign,
        &[
            ("/keyless/additionalExtensions", EXTENSIONS),
            ("/keyless/roots", OWN_ROOT),
            ("/ctlog/ctLogPubKey", OWN_ROOT),
            ("/ctlog/rekorPubKey", OWN_ROOT),
            ("/ctlog/tsaCertChain", OWN_ROOT),
            ("/trustedRoot", OWN_ROOT),
            ("/tuf", OWN_ROOT),
        ],
    )?;
    let ignores_a_log = log["insecureIgnoreTlog"] == true || log["insecureIgnoreSCT"] == true;
    demand.public_logs(&log["url"], ignores_a_log)?;
    let mut attestor = Attestor::default();
    for identity in items(&cosign["keyless"]["identities"]) {
        let reason = "a signer's subject is no expression; write it as a subjectRegExp";
        refuse_any(identity, &[("/subjectExpression", reason)])?;
        let subject = text(&identity["subject"]);
        if let Some(subject) = subject.filter(|it| it.contains('*')) {
            return Err(format!(
                "Kyverno takes the * in {subject:?} literally; write a subjectRegExp"
            ));
        }
        attestor
            .identities
            .push(demand.identity(identity, subject.map(str::to_owned))?);
    }
    if attestor.identities.is_empty() {
        return Err(format!(
            "the attestor {name:?} has neither a key nor identities"
        ));
    }
    Ok(attestor)
}
