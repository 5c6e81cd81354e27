//! The signed images that most tests share. Their registry stands in for registry.example.com.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::cosign::{Cosign, Format, Who};
use super::registry::{Registry, Store};
use crate::support::objects::{pod, policy};
use crate::support::server::Server;
use crate::support::{BINARY, Ran, run, stream};

pub const HOST: &str = "registry.example.com";
pub const PROVENANCE: &str = "https://slsa.dev/provenance/v1";
pub const P256: &str = "-algorithm EC -pkeyopt ec_paramgen_curve:P-256";

/// `shop/web` has the tags `unsigned`, `signed`, `latest`, `next`, `stranger`, `attested`, `index`
/// and `children`. Each but `latest` is an image of its own.
pub struct Samples {
    pub cosign: Cosign,
    pub registry: Registry,
}

pub static SAMPLES: LazyLock<Samples> = LazyLock::new(|| {
    let (cosign, registry) = (Cosign::new(), Registry::start(Store::default()));
    for tag in ["unsigned", "signed", "next", "stranger", "attested"] {
        registry.store().add_image(&format!("shop/web:{tag}"));
    }
    registry.store().retag("shop/web:latest", "shop/web:signed");
    registry.store().add_index("shop/web:index");
    registry.store().add_index("shop/web:children");
    let stranger = json!({"iss": "https://accounts.example.com", "sub": "stranger@example.com"});
    let sign = |claims: &Value, predicate_type, names: &[&str]| {
        cosign.sign(
            &registry,
            Format::Bundle,
            Who::Token(claims),
            predicate_type,
            names,
        );
    };
    sign(
        &release(),
        None,
        &[
            "shop/web:signed",
            "shop/web:next",
            "shop/web:index",
            "shop/web:children-arm64",
        ],
    );
    sign(&release(), Some(PROVENANCE), &["shop/web:attested"]);
    sign(&stranger, None, &["shop/web:stranger"]);
    Samples { cosign, registry }
});

/// The claims of the identity that has signed the samples.
pub fn release() -> Value {
    json!({"iss": "https://accounts.example.com", "sub": "release@example.com"})
}

/// A signer that requires that identity of all images of the registry.
pub fn signer() -> Value {
    let identity = json!({"issuer": release()["iss"], "subject": release()["sub"]});
    json!({"images": [format!("{HOST}/*")], "identities": [identity]})
}

pub fn requiring(signer: Value) -> Value {
    policy(json!({"images": {"signers": {"release": signer}}}))
}

/// The full name of `REPOSITORY:TAG`.
pub fn image(name: &str) -> String {
    format!("{HOST}/{name}")
}

/// A pod with a container for each `REPOSITORY:TAG`.
pub fn pod_of(names: &[&str]) -> Value {
    let container = |(at, name)| json!({"name": format!("c{at}"), "image": image(name)});
    let containers = names.iter().copied().enumerate().map(container);
    pod(json!({"containers": Vec::from_iter(containers)}))
}

/// The flag that makes the samples' authority the default one.
pub fn trust_flag() -> String {
    format!(
        "--trusted-root=sigstore={}",
        SAMPLES.cosign.folder.path("root.json")
    )
}

impl Registry {
    /// A registry of its own with the samples, for a test that changes or watches it.
    pub fn with_samples() -> Self {
        Self::start(SAMPLES.registry.store().clone())
    }

    /// The full name of `REPOSITORY:TAG`, with the digest that the tag stands for now.
    pub fn pinned(&self, name: &str) -> String {
        format!("{}@{}", image(name), self.store().digest(name))
    }

    /// The binary, for which this registry stands in for every host.
    pub fn plimsoll(&self) -> Command {
        let mut command = Command::new(BINARY);
        self.stand_in(&mut command);
        command
    }

    pub fn serve(&self, configuration: &[Value], flags: &[&str]) -> Server {
        let trust = trust_flag();
        let flags = [&["--no-cluster", &trust], flags].concat();
        Server::spawn(self.plimsoll(), configuration, &flags).ready()
    }

    /// Runs `check` for a report in JSON.
    pub fn check(&self, configuration: &[Value], objects: &[Value], flags: &str) -> Ran {
        let policy = self.folder.write("policy.yaml", stream(configuration));
        let mut command = self.plimsoll();
        command.args([
            "check",
            "--output=json",
            "--policy",
            &policy,
            &trust_flag(),
            "-",
        ]);
        run(command.args(flags.split_whitespace()), &stream(objects))
    }

    /// What `check` says against each `REPOSITORY:TAG` under a signer. It is empty for a pass.
    #[track_caller]
    pub fn refusals(&self, signer: Value, names: &[&str], flags: &str) -> Vec<String> {
        let pods = Vec::from_iter(names.iter().map(|it| pod_of(&[it])));
        let ran = self.check(&[requiring(signer)], &pods, flags);
        assert!(ran.status < 2, "{ran:?}");
        let of_result = |result: &Value| {
            assert!(result["judged"].is_null(), "{result}");
            let denials = result["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["action"] == "deny");
            String::from_iter(denials.map(|it| {
                format!(
                    "{} Fix: {}",
                    it["message"].as_str().unwrap(),
                    it["fix"].as_str().unwrap()
                )
            }))
        };
        ran.json()["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(of_result)
            .collect()
    }

    /// Asserts that `check` refuses each image with these words, or passes it if they are empty.
    #[track_caller]
    pub fn assert_verdicts(&self, signer: Value, flags: &str, expected: &[(&str, &str)]) {
        let names = Vec::from_iter(expected.iter().map(|(name, _)| *name));
        let found = self.refusals(signer, &names, flags);
        assert_eq!(found.len(), expected.len());
        for ((name, words), refusal) in expected.iter().zip(found) {
            let is_expected = refusal.contains(words) && refusal.is_empty() == words.is_empty();
            assert!(
                is_expected,
                "{name}: expected {words:?}, but got {refusal:?}"
            );
        }
    }
}
