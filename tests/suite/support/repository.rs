//! Repositories with kustomizations and charts, and the binary with a chosen PATH.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use indoc::{formatdoc, indoc};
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

/// A chart whose Deployment is named after the release. `hostPID` is in its template.
const CHART: [(&str, &str); 3] = [
    ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
    (
        "values.yaml",
        "{image: 'example.com/app:1', network: {host: false}, context: {}}",
    ),
    (
        "templates/web.yaml",
        indoc! {"
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: {{ .Release.Name }}
            spec:
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}}
                spec:
                  hostNetwork: {{ .Values.network.host }}
                  {{- if .Values.debug }}
                  hostPID: true
                  {{- end }}
                  containers:
                    - name: app
                      image: {{ .Values.image | quote }}
                      securityContext:
                        {{- toYaml .Values.context | nindent 12 }}
        "},
    ),
];

impl Folder {
    pub fn add_chart(&self, path: &str) {
        for (name, text) in CHART {
            self.write(&format!("{path}/{name}"), text);
        }
    }

    /// Runs a shell command here, with the usual programs on its PATH.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let mut bash = self.isolated("bash");
        run(bash.args(["-ec", line]), "").ok()
    }

    /// Makes this folder a Git checkout of `url`.
    pub fn check_out(&self, url: &str) {
        self.shell(&format!("git init --quiet && git remote add origin {url}"));
    }

    /// Runs `check --output json` here.
    pub fn check(&self, arguments: &str) -> Ran {
        let mut check = self.isolated(BINARY);
        check.args(["check", "--output=json"]);
        run(check.args(arguments.split_whitespace()), "")
    }

    /// The report of a `check` that finds no error in its input.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        let ran = self.check(arguments);
        assert!(ran.status < 2, "{}", ran.stderr);
        ran.json()
    }

    /// A command that uses none of the settings and caches of whoever runs the tests.
    pub fn isolated(&self, program: &str) -> Command {
        let mut command = command(program);
        command.current_dir(self.path(""));
        command.env("XDG_CACHE_HOME", self.path(".cache"));
        command.env("XDG_CONFIG_HOME", self.path(".config"));
        command.env("GIT_CONFIG_GLOBAL", self.path(".gitconfig"));
        command
            .env("NO_PROXY", "127.0.0.1")
            .env("no_proxy", "127.0.0.1");
        command
    }
}

/// `NAMESPACE/NAME` of each Deployment.
pub fn deployments(report: &Value) -> Vec<String> {
    let results = report["results"].as_array().unwrap().iter();
    let own = results.filter(|result| result["kind"] == "Deployment");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    own.map(|it| format!("{}/{}", text(&it["namespace"]), text(&it["name"])))
        .collect()
}

/// `NAME: REASON` of each result that is not checked.
pub fn unchecked(report: &Value) -> Vec<String> {
    let results = report["results"].as_array().unwrap().iter();
    let line = |it: &Value| {
        Some(format!(
            "{}: {}",
            it["name"].as_str()?,
            it["reason"].as_str()?
        ))
    };
    results.filter_map(line).collect()
}

/// The text of the line that each finding of a rule points at, after the name of its file.
pub fn lines(folder: &Folder, report: &Value, rule: &str) -> Vec<String> {
    let line_at = |place: String| {
        let (file, number) = place.rsplit_once(':').unwrap();
        let text = folder.read(file);
        let line = text
            .lines()
            .nth(number.parse::<usize>().unwrap() - 1)
            .unwrap();
        format!("{}: {}", file.trim_start_matches("./"), line.trim())
    };
    places(report, rule).into_iter().map(line_at).collect()
}

/// A Flux Kustomization of this repository. `more` are further lines of its `spec`.
pub fn flux_kustomization(name: &str, path: &str, more: &str) -> String {
    let head = formatdoc! {"
        ---
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {{name: {name}, namespace: flux-system}}
        spec:
          sourceRef: {{kind: GitRepository, name: flux-system}}
          path: {path}
    "};
    head + &indented(more)
}

/// A HelmRelease in `shop`. `more` are the lines of its `spec`.
pub fn helm_release(name: &str, more: &str) -> String {
    let head = formatdoc! {"
        ---
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {{name: {name}, namespace: shop}}
        spec:
    "};
    head + &indented(more)
}

/// A HelmRelease in `shop` of the chart in `charts/web`.
pub fn local_release(name: &str, more: &str) -> String {
    let source = "{kind: GitRepository, name: flux-system, namespace: flux-system}";
    let chart = format!("chart: {{spec: {{chart: charts/web, sourceRef: {source}}}}}");
    helm_release(name, &format!("{chart}\n{more}"))
}

/// An Application that deploys to `shop`. `more` are further lines of its `spec`.
pub fn application(name: &str, more: &str) -> String {
    let head = formatdoc! {"
        ---
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {{name: {name}, namespace: argocd}}
        spec:
          destination: {{name: in-cluster, namespace: shop}}
    "};
    head + &indented(more)
}

fn indented(lines: &str) -> String {
    lines.lines().map(|line| format!("  {line}\n")).collect()
}
