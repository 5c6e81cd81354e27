//! A running `plimsoll serve`, and the reviews to send it.

use std::fs::File;
use std::process::{Child, Command};
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::http::{self, Connection};
use super::objects::merged;
use super::{BINARY, Folder, assert_has, eventually, memory, run, stream};

pub struct Server {
    pub process: Child,
    pub port: u16,
    pub metrics_port: u16,
    /// Holds `policy.yaml`, `decisions` and `log`.
    pub folder: Folder,
    connection: Mutex<Option<Connection>>,
}

impl Server {
    pub fn offline(configuration: &[Value]) -> Self {
        Self::start(configuration, &["--no-cluster"])
    }

    pub fn start(configuration: &[Value], flags: &[&str]) -> Self {
        Self::spawn(Command::new(BINARY), configuration, flags).ready()
    }

    /// Returns once it listens. `launcher` is the binary, or something that runs it.
    pub fn spawn(mut launcher: Command, configuration: &[Value], flags: &[&str]) -> Self {
        let folder = Folder::new();
        launcher.args([
            "serve",
            "--metrics-listen",
            "127.0.0.1:0",
            "--policy",
            &folder.write("policy.yaml", stream(configuration)),
        ]);
        if !flags.iter().any(|flag| flag.starts_with("--listen")) {
            launcher.arg("--listen=127.0.0.1:0");
        }
        let file = |name| File::create(folder.path(name)).unwrap();
        let process = launcher
            .args(flags)
            .stdout(file("decisions"))
            .stderr(file("log"))
            .spawn()
            .unwrap();
        let mut server = Self {
            process,
            port: 0,
            metrics_port: 0,
            folder,
            connection: Mutex::default(),
        };
        eventually("it listens", || {
            assert!(
                server.process.try_wait().unwrap().is_none(),
                "{}",
                server.log()
            );
            server.log().contains("\"metrics\"") && server.log().ends_with('\n')
        });
        let line: Value = serde_json::from_str(
            server
                .log()
                .lines()
                .find(|line| line.contains("listening"))
                .unwrap(),
        )
        .unwrap();
        [server.port, server.metrics_port] = ["listen", "metrics"].map(|key| {
            line[key].as_str().unwrap()["127.0.0.1:".len()..]
                .parse()
                .unwrap()
        });
        server
    }

    pub fn ready(self) -> Self {
        eventually("it is ready", || self.readiness() == 200);
        self
    }

    pub fn readiness(&self) -> u16 {
        http::get(self.metrics_port, "/readyz").unwrap().status
    }

    pub fn log(&self) -> String {
        self.folder.read("log")
    }

    pub fn metrics(&self) -> String {
        http::get(self.metrics_port, "/metrics").unwrap().body
    }

    /// The value of a series, written without the prefix `plimsoll_`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.metrics().lines().find_map(|line| {
            line.strip_prefix(&format!("plimsoll_{series} "))?
                .parse()
                .ok()
        })
    }

    /// A field of the process's status, such as `VmRSS` or its peak, `VmHWM`, in MiB.
    pub fn memory(&self, field: &str) -> f64 {
        memory(self.process.id(), field)
    }

    pub fn reconfigure(&self, configuration: &[Value]) {
        let reloads = || self.log().matches("reloaded the policy").count();
        let before = reloads();
        self.folder.write("policy.yaml", stream(configuration));
        eventually("the policy is reloaded", || reloads() > before);
    }

    pub fn terminate(&self) {
        self.signal("-TERM");
    }

    /// Its port still takes connections, and answers none.
    pub fn hang(&self) {
        self.signal("-STOP");
    }

    fn signal(&self, signal: &str) {
        let id = self.process.id().to_string();
        run(Command::new("kill").args([signal, &id]), "").ok();
    }

    pub fn post(&self, route: &str, body: &[u8]) -> http::Reply {
        let mut connection = self.connection.lock().unwrap();
        connection
            .get_or_insert_with(|| Connection::open(self.port).unwrap())
            .post(route, body)
            .unwrap()
    }

    #[track_caller]
    pub fn ask(&self, route: &str, review: &Value) -> Value {
        let reply = self.post(route, review.to_string().as_bytes());
        assert_eq!(reply.status, 200, "{}", reply.body);
        let response = serde_json::from_str::<Value>(&reply.body).unwrap()["response"].take();
        assert_eq!(response["uid"], review["request"]["uid"]);
        response
    }

    pub fn patch(&self, review: &Value) -> json_patch::Patch {
        let response = self.ask("mutate", review);
        assert_eq!(response["allowed"], true, "{response}");
        let decoded = response["patch"]
            .as_str()
            .map(|patch| BASE64_STANDARD.decode(patch).unwrap());
        decoded
            .map(|json| serde_json::from_slice(&json).unwrap())
            .unwrap_or_default()
    }

    /// The review's object after its patch.
    pub fn mutate(&self, review: &Value) -> Value {
        let mut object = review["request"]["object"].clone();
        json_patch::patch(&mut object, &self.patch(review)).unwrap();
        object
    }

    pub fn allows(&self, review: &Value) -> bool {
        self.ask("validate", review)["allowed"] == true
    }

    #[track_caller]
    pub fn assert_denies(&self, review: &Value, words: &[&str]) {
        let response = self.ask("validate", review);
        assert_eq!(response["status"]["code"], 403, "{response}");
        assert_eq!(response["status"]["reason"], "Forbidden", "{response}");
        assert_has(response["status"]["message"].as_str().unwrap(), words);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn create(object: &Value) -> Value {
    let group = object["apiVersion"]
        .as_str()
        .unwrap()
        .rsplit_once('/')
        .map_or("", |(group, _)| group);
    json!({
        "kind": "AdmissionReview",
        "apiVersion": "admission.k8s.io/v1",
        "request": {
            "uid": "1",
            "kind": {"group": group, "version": "v1", "kind": object["kind"]},
            "namespace": object["metadata"]["namespace"].as_str().unwrap_or("default"),
            "operation": "CREATE",
            "userInfo": {"username": "dev", "groups": ["system:authenticated"]},
            "object": object,
            "dryRun": false,
        },
    })
}

pub fn update(old: &Value, new: &Value) -> Value {
    with(
        create(new),
        json!({"operation": "UPDATE", "oldObject": old}),
    )
}

/// The review that `kubectl debug` causes.
pub fn debug(pod: &Value, container: Value) -> Value {
    let new = merged(
        pod.clone(),
        json!({"spec": {"ephemeralContainers": [container]}}),
    );
    with(
        update(pod, &new),
        json!({"subResource": "ephemeralcontainers"}),
    )
}

pub fn by(user: &str, review: Value) -> Value {
    with(review, json!({"userInfo": {"username": user}}))
}

/// Overrides fields of the review's request.
pub fn with(mut review: Value, fields: Value) -> Value {
    review["request"]
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    review
}
