//! What a release is made of: the image, its files, and the action that downloads them. These need
//! a static binary, so `scripts/test-packaging` builds one and names it in `STATIC_BINARY`.

mod action;
mod image;
#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/cluster/installation.rs"]
mod installation;
mod kubelet;
mod release;
#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;
mod tools;

use std::process::Command;

use support::{Folder, Ran, command_with, repository, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn static_binary() -> String {
    std::env::var("STATIC_BINARY").expect("run these tests through scripts/test-packaging")
}

/// A program, or a script of this repository, that finds every tool already installed.
fn tool(program: &str) -> Command {
    let needed = ["bwrap", "cosign", "crane", "curl", "syft", "umoci"];
    match program.starts_with("scripts/") {
        true => command_with(repository(program), &needed),
        false => command_with(program, &needed),
    }
}

/// No word may hold a space.
fn run_in(folder: &Folder, line: &str) -> Ran {
    let mut words = line.split_whitespace();
    let mut command = tool(words.next().unwrap());
    run(command.args(words).current_dir(folder.path("")), "")
}

/// The architecture of this machine as images name it, and the other one.
fn architectures() -> [&'static str; 2] {
    match std::env::consts::ARCH {
        "aarch64" => ["arm64", "amd64"],
        _ => ["amd64", "arm64"],
    }
}
