//! The flags and inputs that several commands share.

use std::path::PathBuf;

use kube::Client;

use super::failure::Failure;
use super::output::warn;
use crate::cluster::{self, InForce};
use crate::load::Loaded;
use crate::manifest::{InputError, Inputs};
use crate::model::words::{is_dns_label, printable};
use crate::policy::Config;
use crate::policy::custom::{AdmissionObject, AdmissionPolicies, CUSTOM_FAMILY, CustomRule};
use crate::render::{self, Repository, Target};
use crate::rules::mutation_hazards;

#[derive(clap::Args)]
pub struct Common {
    /// A file or folder of Policies, Rules, Exceptions, PodSecurityPolicies and related objects
    /// such as Namespaces (repeatable)
    #[arg(long, global = true, value_name = "PATH")]
    pub policy: Vec<PathBuf>,
    /// A namespace to exclude. As in kube-system, only the coredns rules run there (repeatable)
    #[arg(long, global = true, value_name = "NAMESPACE")]
    #[arg(value_delimiter = ',', value_parser = namespace_name)]
    pub exclude_namespace: Vec<String>,
}

impl Common {
    /// Loads the `--policy` files and prints their warnings. `namespace` is for the objects in them
    /// that do not name one.
    pub fn load(&self, namespace: &str) -> Result<Loaded, Failure> {
        let loaded = Loaded::read(&self.policy, namespace)?;
        let config = loaded.config();
        warn(loaded.warnings.iter().chain(&config.warning()));
        warn(config.conflict_warnings());
        warn(mutation_hazards::warnings(&config.custom_rules));
        Ok(loaded)
    }

    /// Reads the cluster's policy, adds the `--policy` files, and warns of conflicts between them.
    pub async fn in_force(
        &self,
        client: &Client,
        files: &Loaded,
    ) -> Result<InForce, cluster::Error> {
        let policy = InForce::read(client, files, &self.exclude_namespace).await?;
        warn(policy.warnings_beside(files));
        Ok(policy)
    }
}

/// Compiles some ValidatingAdmissionPolicies, and prints any warnings about them.
pub fn admission_policies(objects: &[AdmissionObject]) -> AdmissionPolicies {
    let policies = AdmissionPolicies::new(objects);
    warn(policies.warnings.iter().map(printable));
    policies
}

/// Parses a flag's value that must be a valid name for a namespace.
pub fn namespace_name(name: &str) -> Result<String, &'static str> {
    if !is_dns_label(name) {
        return Err("a namespace's name has lower-case letters, digits and '-'");
    }
    Ok(name.to_owned())
}

/// What charts are rendered for without a cluster: the CRDs among the `--policy` files.
pub fn offline_target(loaded: &Loaded, namespace: &str) -> Target {
    Target {
        namespace: namespace.to_owned(),
        kube_version: None,
        api_versions: loaded.facts.defined_api_versions().collect(),
    }
}

/// Reads and renders the manifests under some paths, and prints any notices as warnings.
pub fn read_manifests(paths: &[PathBuf], rendering: &render::Options, target: Target) -> Inputs {
    let mut inputs = Repository::read(paths, rendering, target).render().inputs;
    refuse_empty(paths, &mut inputs);
    warn(&inputs.notices);
    inputs
}

/// Adds an error if the input has no objects, as kubectl does. A failed `helm template` leaves such
/// an empty input in a pipe.
pub fn refuse_empty(paths: &[PathBuf], inputs: &mut Inputs) {
    let has_built = !inputs.builds.is_empty() || !inputs.unrendered.is_empty();
    if has_built || !inputs.documents.is_empty() || !inputs.errors.is_empty() {
        return;
    }
    // The notices about skipped input best explain why nothing was found.
    inputs.errors.append(&mut inputs.notices);
    if inputs.errors.is_empty() {
        let names: Vec<_> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let error = InputError::in_file(&names.join(", "), "no Kubernetes objects found");
        inputs.errors.push(error);
    }
}

/// The rendering options for a run that reports the selected rules. If those are all Rules for Argo
/// CD's own kinds, the user asks about Applications, and need not fetch what they deploy.
pub(super) fn rendering_for(
    given: &render::Options,
    select: &[String],
    config: &Config,
) -> render::Options {
    const OF_ARGO: [&str; 3] = ["applications", "applicationsets", "appprojects"];
    let is_selected = |it: &&CustomRule| select.iter().any(|name| it.rule.is_named_by(name));
    let rules = Vec::from_iter(config.custom_rules.iter().filter(is_selected));
    let is_only_about_argo = select.iter().all(|it| it.starts_with(CUSTOM_FAMILY))
        && !rules.is_empty()
        && rules.iter().all(|it| it.constraints.match_only(&OF_ARGO));
    render::Options {
        skip_remote: given.skip_remote || is_only_about_argo && !given.allow_remote,
        ..given.clone()
    }
}
