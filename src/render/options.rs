//! The flags that say how to render, and the cluster to render for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ignore::gitignore::GitignoreBuilder;

/// How kustomizations, charts and what Flux and Argo CD deploy are rendered.
#[derive(Clone, clap::Args, Default)]
#[group(id = "rendering")]
pub struct Options {
    /// Leave out the files and folders that match this pattern, as in .gitignore (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    pub exclude: Vec<String>,
    /// Do not run kustomize or helm. Check plain files as written, and list each chart and
    /// deployer as not checked
    #[arg(long, conflicts_with_all = ["values", "set", "release_name", "allow_remote"])]
    pub no_render: bool,
    /// Fetch remote charts, Git repositories, bases and files with your helm and git
    #[arg(long)]
    pub allow_remote: bool,
    /// List a remote source that is not fetched as not checked, and not as an error
    #[arg(long, overrides_with = "skip_remote")]
    pub skip_remote: bool,
    /// A values file for the charts that nothing deploys (repeatable)
    #[arg(long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// Values for the charts that nothing deploys, as in helm (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The release name for the charts that nothing deploys [default: release-name]
    #[arg(long, value_name = "NAME")]
    pub release_name: Option<String>,
    /// Leave out the tests of charts
    #[arg(long)]
    pub skip_tests: bool,
    /// The Kubernetes version that charts see [default: the cluster's with --cluster, or else one
    /// that the chart accepts]
    #[arg(long, value_name = "VERSION", value_parser = kube_version)]
    pub kube_version: Option<String>,
    /// A further API that charts see, such as monitoring.coreos.com/v1 (repeatable)
    #[arg(long, value_name = "API", value_delimiter = ',')]
    pub api_versions: Vec<String>,
    /// Whether a kustomization that nothing deploys may load files from outside its own folder
    #[arg(long, value_enum, default_value_t, value_name = "RESTRICTION")]
    pub load_restrictor: LoadRestrictor,
}

/// The values of kustomize's `--load-restrictor`.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum LoadRestrictor {
    #[default]
    #[value(name = "LoadRestrictionsRootOnly")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone")]
    None,
}

/// What is known of the cluster for which the inputs are rendered.
#[derive(Clone, Default)]
pub struct Target {
    /// The namespace of a release for which nothing names one.
    pub namespace: String,
    /// The version of a real cluster. If it is set, `api_versions` are all that the cluster serves,
    /// apart from the core group.
    pub kube_version: Option<String>,
    /// Versions and kinds, as `apps/v1` and `apps/v1/Deployment`.
    pub api_versions: BTreeSet<String>,
}

fn pattern(text: &str) -> Result<String, ignore::Error> {
    let pattern = text.strip_prefix("./").unwrap_or(text);
    let mut builder = GitignoreBuilder::new("");
    builder
        .allow_unclosed_class(false)
        .add_line(None, pattern)?;
    Ok(pattern.to_owned())
}

fn kube_version(text: &str) -> Result<String, &'static str> {
    let mut numbers = text.trim_start_matches('v').split(['.', '-', '+']);
    let mut is_number = || numbers.next().is_some_and(|it| it.parse::<u32>().is_ok());
    if is_number() && is_number() {
        return Ok(text.to_owned());
    }
    Err("write a version such as 1.34 or v1.34.3")
}
