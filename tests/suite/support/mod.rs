//! Runs the binary and other programs, and waits on conditions.

pub mod api;
pub mod cluster;
pub mod control_plane;
pub mod coredns;
pub mod dice;
pub mod expressions;
pub mod file_server;
pub mod gatekeeper;
pub mod hostile;
pub mod http;
pub mod objects;
pub mod relay;
pub mod released;
pub mod repository;
pub mod sarif;
pub mod scanner;
pub mod server;
pub mod signing;

use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

/// `scripts/bench` names the static one that the image holds.
pub const BINARY: &str = match option_env!("PLIMSOLL_BINARY") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_plimsoll"),
};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command whose PATH has the binary under test, and `programs`, which are installed if they are
/// missing.
pub fn command_with(program: impl AsRef<std::ffi::OsStr>, programs: &[&str]) -> Command {
    static INSTALLING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    const ALWAYS: &[&str] = &["etcd", "kube-apiserver", "kubectl", "helm", "openssl"];
    static USUAL: LazyLock<String> = LazyLock::new(|| find(ALWAYS));
    fn find(programs: &[&str]) -> String {
        let _alone = INSTALLING.lock();
        run(Command::new(repository("scripts/tools")).args(programs), "")
            .ok()
            .trim()
            .to_owned()
    }
    let path = match programs {
        [] => USUAL.clone(),
        more => find(&[ALWAYS, more].concat()),
    };
    let binary_folder = Path::new(BINARY).parent().unwrap().display();
    let mut command = Command::new(program);
    command.env("PATH", format!("{binary_folder}:{path}"));
    // kubectl, helm and the API server otherwise spend a quarter of their time collecting garbage.
    command.env("GOGC", "400");
    command
}

pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    command_with(program, &[])
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Succeeded with nothing on standard error, where kubectl prints warnings.
    #[track_caller]
    pub fn quiet(self) {
        assert_eq!(self.status, 0, "{}", self.stderr);
        assert_eq!(self.stderr, "");
    }

    #[track_caller]
    pub fn warned(self, words: &[&str]) {
        assert_eq!(self.status, 0, "{}", self.stderr);
        assert_has(&self.stderr, words);
    }

    #[track_caller]
    pub fn failed(self, status: i32, words: &[&str]) {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        assert_has(&self.stderr, words);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is missing from:\n{text}");
    }
}

pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A program that fails early may not read its input.
        scope.spawn(move || drop(stdin.write_all(input.as_bytes())));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A child that ends with its test.
pub struct Process(pub std::process::Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The processes that a process has started.
pub fn children(pid: u32) -> Vec<u32> {
    let parent_of = |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status
            .lines()
            .find_map(|it| it.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let names = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|it| it.file_name());
    let processes = names.filter_map(|it| it.to_str()?.parse().ok());
    processes.filter(|it| parent_of(it) == Some(pid)).collect()
}

/// A field of a process's status, such as `VmRSS` or its peak, `VmHWM`, in MiB.
pub fn memory(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    let kibibytes: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    kibibytes / 1024.0
}

/// A port that nothing uses, below the range that the kernel hands out, and never the same one
/// twice.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> =
        LazyLock::new(|| AtomicU16::new(10_000 + (std::process::id() % 9000) as u16));
    std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs the binary here. No argument may hold a space.
    pub fn plimsoll(&self, arguments: &str, input: &str) -> Ran {
        run(
            Command::new(BINARY)
                .current_dir(self.0.path())
                .args(arguments.split_whitespace()),
            input,
        )
    }
}

pub fn stream(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("---\n{object}\n"))
        .collect()
}

/// The objects in a YAML file of this repository.
pub fn documents(path: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(repository(path)).unwrap();
    serde_saphyr::from_multiple(&text).unwrap()
}

/// The JSON results of `check`, one for each object.
#[track_caller]
pub fn check(configuration: &[Value], objects: &[Value], flags: &str) -> Vec<Value> {
    let folder = Folder::new();
    folder.write("policy.yaml", stream(configuration));
    let ran = folder.plimsoll(
        &format!("check --policy policy.yaml --output json {flags} -"),
        &stream(objects),
    );
    assert!(ran.status < 2, "{}", ran.stderr);
    ran.json()["results"].as_array().unwrap().clone()
}

/// The sorted rule ids of a result's findings with this action.
pub fn rules<'a>(result: &'a Value, action: &str) -> Vec<&'a str> {
    let findings = result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["action"] == action);
    let mut rules: Vec<_> = findings
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect();
    rules.sort_unstable();
    rules
}

pub const NONE: [&str; 0] = [];

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        let pause = started.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(250)));
    }
}

/// 1, so that every run sees the same cases, unless `TEST_SEED` asks for others.
fn seed() -> u64 {
    match std::env::var("TEST_SEED") {
        Ok(text) => text.parse().expect("TEST_SEED must be a whole number"),
        Err(_) => 1,
    }
}

pub fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(seed());
    let config = proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Default::default()
    };
    proptest::test_runner::TestRunner::new(config)
}
