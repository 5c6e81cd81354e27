//! Runs the real cosign, which can reach nothing but loopback.

use std::sync::LazyLock;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::authority::Authority;
use super::registry::Registry;
use crate::support::{Folder, command_with, run};

/// Where cosign puts a signature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// In a bundle that refers to the image, as cosign 3 does.
    Bundle,
    /// Under a tag, as cosign 2 does.
    Tag,
}

/// Who signs.
#[derive(Clone, Copy)]
pub enum Who<'a> {
    /// The key of this name.
    Key(&'a str),
    /// The holder of a token with these claims: `iss`, `sub`, and perhaps `source`.
    Token(&'a Value),
    /// The same, with a timestamp in place of a log entry.
    Unlogged(&'a Value),
}

pub struct Cosign {
    pub folder: Folder,
    pub authority: Authority,
}

impl Cosign {
    pub fn new() -> Self {
        let (folder, authority) = (Folder::new(), Authority::start());
        folder.write("root.json", authority.trusted_root().to_string());
        folder.write("logged.json", authority.signing_config(true).to_string());
        folder.write("unlogged.json", authority.signing_config(false).to_string());
        let no_services =
            json!({"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json"});
        folder.write("no-services.json", no_services.to_string());
        folder.write("predicate.json", r#"{"builder": "ci"}"#);
        Self { folder, authority }
    }

    /// Makes a key from the options of `openssl genpkey`, and returns its public half.
    pub fn add_key(&self, registry: &Registry, name: &str, options: &str) -> String {
        let mut openssl = command_with("openssl", &[]);
        let pem = run(openssl.arg("genpkey").args(options.split(' ')), "").ok();
        self.folder.write(&format!("{name}.pem"), pem);
        self.run(
            registry,
            &format!("import-key-pair --yes --key={name}.pem --output-key-prefix={name}"),
        );
        self.folder.read(&format!("{name}.pub"))
    }

    /// Signs images, each `REPOSITORY:TAG`, or attests them with a predicate type.
    pub fn sign(
        &self,
        registry: &Registry,
        format: Format,
        who: Who,
        predicate_type: Option<&str>,
        names: &[&str],
    ) {
        let url = &self.authority.url;
        let verb = predicate_type.map_or("sign".to_owned(), |it| {
            format!("attest --predicate=predicate.json --type={it}")
        });
        let (identity, config, services) = match who {
            Who::Key(name) => (
                format!("--key={name}.key"),
                "no-services",
                "--tlog-upload=false".to_owned(),
            ),
            Who::Token(claims) => (
                token(claims),
                "logged",
                format!("--fulcio-url={url} --rekor-url={url}"),
            ),
            Who::Unlogged(claims) => (
                token(claims),
                "unlogged",
                format!(
                    "--fulcio-url={url} --tlog-upload=false --timestamp-server-url={url}/timestamp"
                ),
            ),
        };
        let how = match format {
            Format::Bundle => format!("--signing-config={config}.json"),
            Format::Tag => {
                format!("--new-bundle-format=false --use-signing-config=false {services}")
            }
        };
        let by_digest = |name: &&str| {
            let repository = name.split(':').next().unwrap();
            format!(
                "{}/{repository}@{}",
                registry.host,
                registry.store().digest(name)
            )
        };
        let images = Vec::from_iter(names.iter().map(by_digest)).join(" ");
        self.run(
            registry,
            &format!("{verb} --yes --trusted-root=root.json {identity} {how} {images}"),
        );
    }

    pub fn run(&self, registry: &Registry, arguments: &str) -> String {
        static PATH: LazyLock<std::ffi::OsString> = LazyLock::new(|| {
            let command = command_with("cosign", &["cosign"]);
            let path = command.get_envs().find(|(name, _)| *name == "PATH");
            path.unwrap().1.unwrap().to_owned()
        });
        let mut cosign = std::process::Command::new("cosign");
        registry
            .stand_in(&mut cosign)
            .args(arguments.split(' '))
            .current_dir(self.folder.path(""));
        cosign
            .env("PATH", &*PATH)
            .env("HOME", self.folder.path(""))
            .env("COSIGN_PASSWORD", "");
        run(&mut cosign, "").ok()
    }
}

fn token(claims: &Value) -> String {
    let parts = [json!({"alg": "RS256"}), claims.clone(), json!("unsigned")];
    let parts = parts.map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
    format!("--identity-token={}", parts.join("."))
}
