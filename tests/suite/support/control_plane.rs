//! The control planes that tests borrow. A test has one to itself, because webhooks, CRDs and
//! StorageClasses are cluster-wide. Another is started whenever none is idle.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{command, repository};

static IDLE: Mutex<Vec<ControlPlane>> = Mutex::new(Vec::new());

/// A running `scripts/control-plane`. It stops when its standard input closes, which is when this
/// is dropped or the tests end.
pub struct ControlPlane {
    script: Child,
    /// Holds its kubeconfig, certificates and logs.
    pub folder: String,
    pub port: u16,
    /// The admin's bearer token.
    pub token: String,
    has_mutating_policies: bool,
}

impl ControlPlane {
    /// Takes an idle control plane, or starts one.
    pub fn borrow() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        idle.unwrap_or_else(|| Self::start(false))
    }

    /// Offers it to the next test. It must hold nothing that could change that test's results.
    pub fn give_back(self) {
        if !self.has_mutating_policies {
            IDLE.lock().unwrap().push(self);
        }
    }

    pub fn restart_api_server(&mut self) {
        writeln!(self.script.stdin.as_mut().unwrap(), "restart").unwrap();
        await_ready(&mut self.script);
    }

    /// Starts one. One that serves MutatingAdmissionPolicies is never lent to another test.
    pub fn start(has_mutating_policies: bool) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        let folder = format!("{}/control-plane-{number}", env!("CARGO_TARGET_TMPDIR"));
        let _ = std::fs::remove_dir_all(&folder);
        let mut script = command(repository("scripts/control-plane"))
            .arg(&folder)
            .env("MUTATING_POLICIES", has_mutating_policies.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        await_ready(&mut script);

        let kubeconfig = std::fs::read_to_string(format!("{folder}/kubeconfig")).unwrap();
        let kubeconfig: serde_json::Value = serde_saphyr::from_str(&kubeconfig).unwrap();
        let text = |pointer| kubeconfig.pointer(pointer).unwrap().as_str().unwrap();
        let (_, port) = text("/clusters/0/cluster/server").rsplit_once(':').unwrap();
        Self {
            script,
            folder,
            has_mutating_policies,
            port: port.parse().unwrap(),
            token: text("/users/0/user/token").to_owned(),
        }
    }
}

fn await_ready(script: &mut Child) {
    let mut line = String::new();
    BufReader::new(script.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(line, "ready\n");
}
