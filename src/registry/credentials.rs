//! Finds the credential for a repository in a Docker configuration.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::options::normalised;

/// The name under which Docker keeps the credential for Docker Hub.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// A secret for one registry. It has no `Debug`, so that it cannot get into a message.
#[derive(Clone)]
pub enum Credential {
    /// `USER:PASSWORD` in base64.
    Basic(String),
    /// An OAuth 2 refresh token, which the registry's realm exchanges for a token.
    RefreshToken(String),
    /// A token for the registry itself.
    Token(String),
}

/// The credential if there is one, or why it could not be looked for.
type Found = Result<Option<Credential>, String>;

/// The Docker configuration. The file is read each time that a registry asks for a credential.
pub struct Credentials {
    /// `None` if neither `DOCKER_CONFIG` nor `HOME` is set.
    path: Option<PathBuf>,
    /// What the credential helpers gave, by server. `None` if no helper may be run.
    of_helpers: Option<Mutex<BTreeMap<String, Found>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    auths: Option<BTreeMap<String, Entry>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
    #[serde(alias = "Username")]
    username: String,
    #[serde(alias = "Secret")]
    password: String,
    identitytoken: String,
    registrytoken: String,
}

impl Credentials {
    /// The configuration in `$DOCKER_CONFIG`, or else in `~/.docker`.
    pub fn of_environment(may_run_helpers: bool) -> Self {
        let named = std::env::var_os("DOCKER_CONFIG").filter(|it| !it.is_empty());
        let folder = named.map(PathBuf::from);
        let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".docker")));
        Self {
            path: folder.map(|it| it.join("config.json")),
            of_helpers: may_run_helpers.then(Mutex::default),
        }
    }

    /// The credential for a repository on a host, if there is one. This may run a program.
    pub fn find(&self, host: &str, repository: &str) -> Found {
        let (file, host) = (self.read()?, normalised(host));
        let mut helpers = file.cred_helpers.iter().flatten();
        let own_helper = helpers.find(|(server, _)| split(server).0 == host);
        let helper = own_helper.map(|(_, it)| it).or(file.creds_store.as_ref());
        if let Some((helper, known)) = helper
            .filter(|it| !it.is_empty())
            .zip(self.of_helpers.as_ref())
        {
            let server = if host == "docker.io" {
                DOCKER_HUB
            } else {
                &host
            };
            let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
            let answer = known
                .entry(server.to_owned())
                .or_insert_with(|| ask_helper(helper, server));
            if let Some(credential) = answer.clone()? {
                return Ok(Some(credential));
            }
        }
        // As for the kubelet, an entry may be for the repositories below a path.
        let fitting = file.auths.iter().flatten().filter_map(|(server, entry)| {
            let (own_host, path) = split(server);
            let rest = repository.strip_prefix(path).filter(|_| own_host == host)?;
            let is_below = path.is_empty() || rest.is_empty() || rest.starts_with('/');
            Some((path.len(), entry.credential().filter(|_| is_below)?))
        });
        Ok(fitting.max_by_key(|(length, _)| *length).map(|(_, it)| it))
    }

    fn read(&self) -> Result<File, String> {
        let Some(path) = &self.path else {
            return Ok(File::default());
        };
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(File::default()),
            read => read.map_err(|error| format!("{} cannot be read: {error}", path.display()))?,
        };
        match encoding_rs::UTF_8.decode(&bytes).0.trim() {
            "" => Ok(File::default()),
            // The error's own text may quote a password.
            text => serde_json::from_str(text).map_err(|error| {
                let (path, line) = (path.display(), error.line());
                format!("{path} is not a Docker configuration, from line {line} on")
            }),
        }
    }
}

impl Entry {
    fn credential(&self) -> Option<Credential> {
        let Self {
            auth,
            username,
            password,
            identitytoken,
            registrytoken,
        } = self;
        Some(match () {
            _ if !registrytoken.is_empty() => Credential::Token(registrytoken.clone()),
            _ if !identitytoken.is_empty() => Credential::RefreshToken(identitytoken.clone()),
            _ if username == "<token>" => Credential::RefreshToken(password.clone()),
            // `base64` breaks a long password into lines.
            _ if !auth.is_empty() => Credential::Basic(auth.split_whitespace().collect()),
            _ if !password.is_empty() => {
                Credential::Basic(BASE64_STANDARD.encode(format!("{username}:{password}")))
            }
            _ => return None,
        })
    }
}

/// The host of a server's name, which may be a URL, and the path of repositories below it.
fn split(server: &str) -> (String, &str) {
    let server = server.split_once("://").map_or(server, |(_, rest)| rest);
    let (host, path) = server.split_once('/').unwrap_or((server, ""));
    let path = path.trim_matches('/');
    (
        normalised(host),
        if ["v1", "v2"].contains(&path) {
            ""
        } else {
            path
        },
    )
}

fn ask_helper(name: &str, server: &str) -> Found {
    let program = format!("docker-credential-{name}");
    let run = || {
        let mut child = Command::new(&program)
            .arg("get")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        // A helper that ends without reading still has an answer.
        let _ = child
            .stdin
            .take()
            .map(|mut it| it.write_all(server.as_bytes()));
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("{program} cannot be run: {error}"))?;
    if output.stdout.starts_with(b"credentials not found") {
        return Ok(None);
    }
    let entry = serde_json::from_slice::<Entry>(&output.stdout).ok();
    let entry = entry.filter(|_| output.status.success());
    let failure = || format!("{program} gave no credential; try: echo {server} | {program} get");
    Ok(entry.ok_or_else(failure)?.credential())
}
