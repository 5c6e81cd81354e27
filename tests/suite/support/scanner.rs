//! A running `plimsoll audit --every`.

use std::fs::File;
use std::process::Command;

use super::{BINARY, Folder, Process, eventually, free_port, http};

pub struct Scanner {
    pub process: Process,
    pub port: u16,
    folder: Folder,
}

impl Scanner {
    /// Returns once it listens.
    pub fn start(kubeconfig: &str, flags: &[&str]) -> Self {
        let (folder, port) = (Folder::new(), free_port());
        let mut audit = Command::new(BINARY);
        audit
            .args(["audit", "--every=1s", "--kubeconfig", kubeconfig])
            .arg(format!("--metrics-listen=127.0.0.1:{port}"))
            .args(flags)
            .stderr(File::create(folder.path("log")).unwrap());
        let process = Process(audit.spawn().unwrap());
        eventually("it listens", || http::get(port, "/healthz").is_ok());
        Self {
            process,
            port,
            folder,
        }
    }

    pub fn log(&self) -> String {
        self.folder.read("log")
    }

    pub fn scans(&self) -> usize {
        self.log().matches("\"scanned\"").count()
    }

    pub fn metrics(&self) -> String {
        http::get(self.port, "/metrics").unwrap().body
    }

    /// The value of a series, written without the prefix `plimsoll_audit_`.
    pub fn gauge(&self, series: &str) -> Option<f64> {
        let start = format!("plimsoll_audit_{series} ");
        let metrics = self.metrics();
        let mut lines = metrics.lines();
        lines.find_map(|line| line.strip_prefix(&start)?.parse().ok())
    }
}
