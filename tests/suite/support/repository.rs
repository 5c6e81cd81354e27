//! Repositories with kustomizations and charts, and the binary with a chosen PATH.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use super::{BINARY, Folder, Ran, command, run};

/// A Deployment that meets `baseline`. Its container starts at line 11.
pub const WEB: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
";

/// What follows `WEB` to make it privileged, at line 14.
pub const PRIVILEGED: &str = "          securityContext:
            privileged: true
";

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::new();
        for (name, content) in files {
            folder.write(name, content);
        }
        folder
    }

    /// Runs the binary here, with kubectl and helm on its PATH.
    pub fn with_tools(&self, arguments: &str) -> Ran {
        let mut command = command(BINARY);
        command.current_dir(self.path(""));
        run(command.args(arguments.split_whitespace()), "")
    }

    /// The binary, with no programs on its PATH but those of `stand_in`.
    pub fn bare_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.path(""));
        command.env("PATH", self.path(".bin"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn without_tools(&self, arguments: &str) -> Ran {
        run(&mut self.bare_command(arguments), "")
    }

    /// Puts a shell script in the place of a program.
    pub fn stand_in(&self, program: &str, script: &str) {
        let text = format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n");
        // A file that a thread of this process has open for writing could not be executed.
        let draft = self.write(".bin/draft", text);
        let path = self.path(&format!(".bin/{program}"));
        run(Command::new("cp").args([&draft, &path]), "").ok();
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
}

/// `KIND/NAME` of each result.
pub fn objects(report: &Value) -> Vec<String> {
    let results = report["results"].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    results
        .map(|result| format!("{}/{}", text(&result["kind"]), text(&result["name"])))
        .collect()
}

/// `FILE:LINE` of each finding of a rule.
pub fn places(report: &Value, rule: &str) -> Vec<String> {
    let mut places = Vec::new();
    for result in report["results"].as_array().unwrap() {
        let findings = result["findings"].as_array().unwrap().iter();
        for finding in findings.filter(|finding| finding["rule"] == rule) {
            let file = finding["file"].as_str().or(result["file"].as_str());
            places.push(format!("{}:{}", file.unwrap(), finding["line"]));
        }
    }
    places
}

/// The one error of a run that must end with exit status 2.
#[track_caller]
pub fn only_error(ran: &Ran) -> String {
    assert_eq!(ran.status, 2, "{}", ran.stdout);
    let report = ran.json();
    let [error] = &report["errors"].as_array().unwrap()[..] else {
        panic!("not one error: {}", ran.stderr);
    };
    let text = |key: &str| error[key].as_str().unwrap();
    format!("{}:{}: {}", text("file"), error["line"], text("message"))
}
