//! A registry in memory. It records each request, and a test can answer in its place.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::body::Bytes;
use serde_json::{Value, json};
use sigstore_verify::crypto::sha256;

use super::web::{self, Asked, Reply, TLS};
use crate::support::Folder;

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";

/// What a registry holds. Repositories under `api/` have the referrers API.
#[derive(Clone, Default)]
pub struct Store {
    pub blobs: BTreeMap<String, Bytes>,
    /// By repository, and by tag or digest.
    pub manifests: BTreeMap<(String, String), Bytes>,
    uploads: Vec<Vec<u8>>,
}

type Interceptor = Arc<dyn Fn(&Asked) -> Option<Reply> + Send + Sync>;

#[derive(Default)]
struct State {
    store: Mutex<Store>,
    log: Mutex<Vec<Asked>>,
    interceptor: Mutex<Option<Interceptor>>,
}

pub struct Registry {
    /// `127.0.0.1:PORT`.
    pub host: String,
    /// Holds `ca.pem`, and is the `DOCKER_CONFIG`.
    pub folder: Folder,
    state: Arc<State>,
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes).to_hex())
}

impl Registry {
    pub fn start(store: Store) -> Self {
        let state = Arc::new(State {
            store: store.into(),
            ..State::default()
        });
        let shared = state.clone();
        let port = web::serve(move |asked| {
            shared.log.lock().unwrap().push(asked.clone());
            let interceptor = shared.interceptor.lock().unwrap().clone();
            let reply = interceptor
                .filter(|_| asked.method != "CONNECT")
                .and_then(|it| it(&asked));
            reply.unwrap_or_else(|| shared.store.lock().unwrap().answer(&asked))
        });
        let folder = Folder::new();
        folder.write("ca.pem", &TLS.0);
        Self {
            host: format!("127.0.0.1:{port}"),
            folder,
            state,
        }
    }

    /// Makes every host of a program's HTTPS requests this registry.
    pub fn stand_in<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        for name in [
            "NO_PROXY",
            "no_proxy",
            "https_proxy",
            "http_proxy",
            "SSL_CERT_DIR",
        ] {
            command.env_remove(name);
        }
        command
            .envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|it| (it, format!("http://{}", self.host))))
            .env("SSL_CERT_FILE", self.folder.path("ca.pem"))
            .env("DOCKER_CONFIG", self.folder.path(""))
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.state.store.lock().unwrap()
    }

    /// From now on, the registry answers only where `interceptor` gives `None`.
    pub fn intercept(&self, interceptor: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static) {
        *self.state.interceptor.lock().unwrap() = Some(Arc::new(interceptor));
    }

    /// From now on, the registry answers only a request that has this `USER:PASSWORD`.
    pub fn demand_basic(&self, credential: &str) {
        let expected = format!("Basic {}", BASE64_STANDARD.encode(credential));
        let challenge = || Reply::status(401).header("www-authenticate", r#"Basic realm="own""#);
        self.intercept(move |asked| (asked.header("authorization") != expected).then(challenge));
    }

    /// The requests since the last call, with those to the proxy.
    pub fn take_log(&self) -> Vec<Asked> {
        std::mem::take(&mut self.state.log.lock().unwrap())
    }

    /// The requests since the last call, each as `METHOD PATH`.
    pub fn take_requests(&self) -> Vec<String> {
        let all = self
            .take_log()
            .into_iter()
            .filter(|it| it.method != "CONNECT");
        all.map(|it| format!("{} {}", it.method, it.path)).collect()
    }
}

impl Store {
    /// Adds an image as `REPOSITORY:TAG`, and returns its digest, which only the name decides.
    pub fn add_image(&mut self, name: &str) -> String {
        let mut config = self.add_blob(json!({"os": "linux", "name": name}).to_string());
        config["mediaType"] = "application/vnd.oci.image.config.v1+json".into();
        self.put(
            name,
            &json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": []}),
        )
    }

    /// Adds an index of two images, whose tags end in `-amd64` and `-arm64`.
    pub fn add_index(&mut self, name: &str) -> String {
        let children = ["amd64", "arm64"].map(|architecture| {
            let child = format!("{name}-{architecture}");
            let digest = self.add_image(&child);
            let (size, platform) = (
                self.bytes(&child).len(),
                json!({"os": "linux", "architecture": architecture}),
            );
            json!({"mediaType": MANIFEST, "digest": digest, "size": size, "platform": platform})
        });
        self.put(
            name,
            &json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": children}),
        )
    }

    /// Returns the blob's `digest` and `size`.
    pub fn add_blob(&mut self, bytes: impl Into<Bytes>) -> Value {
        let bytes = bytes.into();
        let described = json!({"digest": digest_of(&bytes), "size": bytes.len()});
        self.blobs.insert(digest_of(&bytes), bytes);
        described
    }

    /// Adds a manifest as `REPOSITORY:TAG`, and returns its digest.
    pub fn put(&mut self, name: &str, manifest: &Value) -> String {
        let (repository, tag) = name.split_once(':').unwrap();
        self.put_bytes(repository, tag, manifest.to_string().into())
    }

    /// Makes `REPOSITORY:TAG` stand for the manifest that another such name has.
    pub fn retag(&mut self, name: &str, from: &str) {
        let (repository, tag) = name.split_once(':').unwrap();
        self.put_bytes(repository, tag, self.bytes(from));
    }

    /// The manifest `REPOSITORY:TAG` or `REPOSITORY:DIGEST`.
    pub fn manifest(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    pub fn digest(&self, name: &str) -> String {
        digest_of(&self.bytes(name))
    }

    fn bytes(&self, name: &str) -> Bytes {
        let (repository, version) = name.split_once(':').unwrap();
        let found = self
            .manifests
            .get(&(repository.to_owned(), version.to_owned()));
        found
            .unwrap_or_else(|| panic!("there is no {name}"))
            .clone()
    }

    fn put_bytes(&mut self, repository: &str, version: &str, bytes: Bytes) -> String {
        let digest = digest_of(&bytes);
        for version in [version, &digest] {
            (self.manifests).insert((repository.to_owned(), version.to_owned()), bytes.clone());
        }
        digest
    }

    fn answer(&mut self, asked: &Asked) -> Reply {
        let path = asked.path.trim_start_matches("/v2/");
        let split = |collection| {
            path.split_once(&format!("/{collection}/"))
                .map(|it| (collection, it))
        };
        let Some((collection, (repository, item))) = ["manifests", "blobs", "referrers"]
            .into_iter()
            .find_map(split)
        else {
            return Reply::status(if path.is_empty() { 200 } else { 404 });
        };
        let found = match (asked.method.as_str(), collection) {
            ("GET" | "HEAD", "manifests") => self
                .manifests
                .get(&(repository.to_owned(), item.to_owned()))
                .cloned(),
            ("GET" | "HEAD", "blobs") => self.blobs.get(item).cloned(),
            ("GET", "referrers") => repository
                .starts_with("api/")
                .then(|| self.referrers(repository, item)),
            ("PUT", "manifests") => {
                let digest = self.put_bytes(repository, item, asked.body.clone());
                return Reply::status(201).header("docker-content-digest", digest);
            }
            (method, _) => return self.upload(method, repository, item, &asked.body),
        };
        let Some(bytes) = found else {
            return Reply::status(404).json(&json!({"errors": [{"code": "MANIFEST_UNKNOWN"}]}));
        };
        let content = serde_json::from_slice::<Value>(&bytes).unwrap_or_default();
        let reply = Reply::status(200).header("docker-content-digest", digest_of(&bytes));
        reply.body(content["mediaType"].as_str().unwrap_or(MANIFEST), bytes)
    }

    fn upload(&mut self, method: &str, repository: &str, item: &str, body: &[u8]) -> Reply {
        let id = item
            .trim_start_matches("uploads/")
            .parse()
            .unwrap_or_else(|_| {
                self.uploads.push(Vec::new());
                self.uploads.len() - 1
            });
        self.uploads[id].extend(body);
        if method != "PUT" {
            return Reply::status(202)
                .header("location", format!("/v2/{repository}/blobs/uploads/{id}"));
        }
        let whole = std::mem::take(&mut self.uploads[id]);
        self.add_blob(whole);
        Reply::status(201)
    }

    fn referrers(&self, repository: &str, digest: &str) -> Bytes {
        let own = self
            .manifests
            .iter()
            .filter(|((own, it), _)| own == repository && it.starts_with("sha256:"));
        let listed = own.filter_map(|((_, own), bytes)| {
            let manifest: Value = serde_json::from_slice(bytes).ok()?;
            (manifest["subject"]["digest"] == digest).then(|| {
                json!({
                    "mediaType": MANIFEST, "digest": own, "size": bytes.len(),
                    "artifactType": manifest["artifactType"],
                    "annotations": manifest["annotations"],
                })
            })
        });
        let index =
            json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": Vec::from_iter(listed)});
        index.to_string().into()
    }
}
