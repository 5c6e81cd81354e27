//! Runs `helm template`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use super::chart::Chart;
use super::contents::Contents;
use super::release::{Argument, Release, Values};
use crate::model::apis;
use crate::model::digest::Digest;
use crate::render::process::Error;
use crate::render::renderer::{Renderer, api_versions_of};
use crate::render::tool;

/// Linux limits the length of one argument, so a long list of APIs is passed in parts.
const APIS_IN_A_FLAG: usize = 500;

/// The arguments of `helm template` for one release, apart from its values.
pub struct Template<'a> {
    chart: &'a Chart,
    release: &'a Release,
    flags: Vec<String>,
    kube_version: Option<&'a str>,
}

impl<'a> Template<'a> {
    /// Prepares to render a release for the renderer's cluster.
    pub fn new(
        chart: &'a Chart,
        contents: &Contents,
        release: &'a Release,
        renderer: &'a Renderer,
    ) -> Self {
        let mut flags = Vec::from_iter(release.flags.iter().copied());
        flags.extend(renderer.options.skip_tests.then_some("--skip-tests"));
        // helm would fetch or read whatever a schema refers to, and a placeholder fits no schema.
        let refers_elsewhere = contents.remote_schema.is_some() || contents.has_archive;
        if refers_elsewhere || release.placeholders.first_cause().is_some() {
            flags.push("--skip-schema-validation");
        }
        let mut flags = Vec::from_iter(flags.into_iter().map(str::to_owned));
        flags.push(format!("--namespace={}", release.namespace));

        let mut apis = match &release.api_versions[..] {
            [] => api_versions(renderer),
            own => own.iter().cloned().collect(),
        };
        // Helm installs a chart's CRDs before it renders the templates.
        let is_crd = |path: &&std::path::PathBuf| path.iter().any(|part| part == "crds");
        for file in contents.rendered.iter().filter(is_crd) {
            apis.extend(api_versions_of(&renderer.files.documents(file)));
        }
        let apis = Vec::from_iter(apis);
        let parts = apis.chunks(APIS_IN_A_FLAG);
        flags.extend(parts.map(|part| format!("--api-versions={}", part.join(","))));
        Self {
            chart,
            release,
            flags,
            kube_version: release.kube_version.as_deref().or(kube_version(renderer)),
        }
    }

    /// Identifies everything that the output depends on.
    pub fn digest(&self, values: &[Values]) -> Digest {
        let arguments = Vec::from_iter(values.iter().map(|it| &it.argument));
        let (folder, name) = (&self.chart.folder, &self.release.name);
        let values = (self.release.ignores_defaults, arguments);
        let all = (folder, name, &self.flags, self.kube_version, values);
        Digest::of([format!("{all:?}")])
    }

    /// Renders the chart in `folder`, which has all its dependencies.
    pub fn run(&self, folder: &Path, values: &[Values]) -> Result<String, Error> {
        let mut result = self.run_for(self.kube_version, folder, values);
        if self.kube_version.is_none() {
            for version in versions_near(&self.chart.kube_versions) {
                if !matches!(&result, Err(Error::Failed(it)) if it.contains("requires kubeVersion"))
                {
                    break;
                }
                result = self.run_for(Some(&version), folder, values);
            }
        }
        result
    }

    fn run_for(
        &self,
        kube_version: Option<&str>,
        folder: &Path,
        values: &[Values],
    ) -> Result<String, Error> {
        let scratch = tempfile::tempdir()?;
        let mut helm = Command::new("helm");
        helm.arg("template").args(&self.flags);
        helm.args(kube_version.map(|it| format!("--kube-version={it}")));
        for (position, Values { argument, .. }) in values.iter().enumerate() {
            helm.arg(match argument {
                Argument::File(path) => values_flag(&std::path::absolute(path)?),
                Argument::Url(url) => values_flag(Path::new(url)),
                Argument::Setting(flag, setting) => format!("{flag}={setting}"),
                Argument::Text(text) => {
                    let path = scratch.path().join(format!("values-{position}.yaml"));
                    std::fs::write(&path, text)?;
                    values_flag(&path)
                }
            });
        }
        helm.arg("--").args(&self.release.name).arg(folder);
        match (values.iter()).any(|it| matches!(it.argument, Argument::Url(_))) {
            true => tool::run_online(&mut helm),
            false => tool::run_offline(&mut helm),
        }
    }
}

/// The Kubernetes version that the user or the cluster states.
pub fn kube_version<'a>(renderer: &'a Renderer) -> Option<&'a str> {
    let of_cluster = renderer.target.kube_version.as_deref();
    renderer.options.kube_version.as_deref().or(of_cluster)
}

/// The APIs that charts see. Without a cluster helm knows no kinds, and a chart that tests for a
/// kind would fall back to a removed API version.
pub fn api_versions(renderer: &Renderer) -> BTreeSet<String> {
    let is_assumed = |version: &str| match renderer.target.kube_version {
        Some(_) => version == "v1",
        None => !version.contains("alpha") && !version.contains("beta"),
    };
    let assumed = apis::served().filter(|(version, _)| is_assumed(version));
    let stated = (renderer.target.api_versions.iter()).chain(&renderer.options.api_versions);
    // helm reads the list as a line of CSV.
    let is_name = |name: &&String| !name.contains(|it: char| it == '"' || it.is_control());
    assumed
        .map(|(version, kind)| format!("{version}/{kind}"))
        .chain(stated.filter(is_name).cloned())
        .collect()
}

/// The versions at and beside the bounds of a chart's `kubeVersion`, newest first. If the range has
/// any release of Kubernetes, one of these is within it.
fn versions_near(range: &str) -> Vec<String> {
    let mut versions = BTreeSet::new();
    for bound in range.split(|it: char| !it.is_ascii_digit() && it != '.') {
        let mut numbers = bound.split('.').map(|it| it.parse::<u16>().map(u32::from));
        if let (Some(Ok(1)), Some(Ok(minor))) = (numbers.next(), numbers.next()) {
            let patch = numbers.next().and_then(Result::ok).unwrap_or(0);
            let earlier = (minor.saturating_sub(1), 99);
            versions.extend([earlier, (minor, patch), (minor, 99), (minor + 1, 0)]);
        }
    }
    let newest_first = versions.into_iter().rev().take(12);
    (newest_first.map(|(minor, patch)| format!("1.{minor}.{patch}"))).collect()
}

/// The flag for one values file. Helm reads its argument as a line of CSV.
fn values_flag(path: &Path) -> String {
    format!(
        "--values=\"{}\"",
        path.to_string_lossy().replace('"', "\"\"")
    )
}
