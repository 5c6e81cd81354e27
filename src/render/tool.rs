//! Runs the user's kustomize, kubectl, helm and git without access to clusters or plugins, and by
//! default without the network.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::process::{self, Error, Limits};
use crate::interrupts;

const RENDERING: Limits = Limits {
    seconds: 60,
    mebibytes: 64,
};
const FETCHING: Limits = Limits {
    seconds: 300,
    ..RENDERING
};

/// The prefixes of the environment variables that are removed, because they lead to a cluster or
/// enable plugins or debug output. Those of git lead to the user's repository within a commit hook.
const WITHHELD: [&str; 9] = [
    "HELM_KUBE",
    "KUBERNETES_",
    "KUSTOMIZE_ENABLE_",
    "HELM_DEBUG",
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];

/// An address to which every connection fails, since nothing can listen on port 0.
const NO_WAY_OUT: &str = "http://127.0.0.1:0";

/// Whether `PATH` has an executable file with this name.
pub fn is_installed(program: &str) -> bool {
    let is_executable = |path: &Path| {
        let metadata = path.metadata();
        metadata.is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| is_executable(&folder.join(program)))
}

/// Says that a program is missing, if it is.
pub fn lack_of(program: &str) -> Option<String> {
    (!is_installed(program)).then(|| because_missing(&format!("{program} is not on PATH")))
}

/// The cause of an error for a build that lacks a program.
pub fn because_missing(what: &str) -> String {
    format!(
        "cannot be rendered, because {what}; install it, or pass --no-render to check only plain \
         files"
    )
}

/// Runs a command that needs no network, and returns its standard output.
pub fn run_offline(command: &mut Command) -> Result<String, Error> {
    cut_off(command);
    run(command, RENDERING)
}

/// Runs a command that may use the network, and returns its standard output.
pub fn run_online(command: &mut Command) -> Result<String, Error> {
    run(command, FETCHING)
}

fn run(command: &mut Command, limits: Limits) -> Result<String, Error> {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if WITHHELD.iter().any(|start| text.starts_with(start)) {
            command.env_remove(name);
        }
    }
    let _deferral = interrupts::defer();
    let empty = tempfile::tempdir()?;
    command
        .env("KUBECONFIG", "/dev/null")
        // Without a cluster, kubectl would still ask localhost:8080 for its version.
        .env("KUBERNETES_MASTER", NO_WAY_OUT)
        .env("KUBERC", "off")
        .env("HELM_PLUGINS", empty.path())
        .env("KUSTOMIZE_PLUGIN_HOME", empty.path())
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("SSH_ASKPASS_REQUIRE", "force")
        .env("SSH_ASKPASS", "false");
    let output = process::output(command, limits)?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// Points the command's proxies at a dead address, and disables git's protocols. Remote references
/// are rejected before a program runs, so this only stops one that was not recognised.
fn cut_off(command: &mut Command) {
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        command.env(name, NO_WAY_OUT);
    }
    command
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .env("GIT_ALLOW_PROTOCOL", "none");
}
