//! The policy that a cluster's webhook enforces, read from outside it.

use std::collections::BTreeSet;

use kube::Client;

use super::api::{is_not_installed, list};
use super::error::Error;
use super::installed::Installed;
use super::raw_object::RawObject;
use crate::load::{self, Digests, Loaded, Resources};
use crate::manifest::InputError;
use crate::model::digest::Digest;
use crate::model::kind::Kind;
use crate::model::words::listed;
use crate::policy::Config;

const WEBHOOK: &str = "the webhook";
const ADVICE: &str = "pass its --policy files and --exclude-namespace";
const HOW_TO_GET_ACCESS: &str =
    "to get access, ask for your group to be in the chart's policyReaders";

/// The Policies, Rules, Exceptions, PodSecurityPolicies and settings that a cluster's webhook uses,
/// together with the `--policy` files of the command that reads them.
#[derive(Default)]
pub struct InForce {
    pub resources: Resources,
    digests: Digests,
    /// The resources that the cluster itself has, without those of the `--policy` files.
    pub applied: Resources,
    /// The resources of the `--policy` files that the cluster lacks, or has with another `spec`.
    pub not_applied: BTreeSet<(Kind, String)>,
    /// Whether new pods are sent to the mutating webhook.
    pub are_pods_patched: bool,
    /// The excluded namespaces, sorted, including `kube-system`.
    pub excluded: Vec<String>,
    /// The name of the webhook configuration, if one was found.
    pub webhook: Option<String>,
    /// Errors about the parts of the policy that are known to be missing.
    pub errors: Vec<InputError>,
    /// Notices about the parts of the policy that may be missing.
    pub notices: Vec<InputError>,
    /// Whether the API server refused to show the webhook's own settings.
    pub is_withheld: bool,
}

impl InForce {
    /// Reads the custom resources, then the webhook's own policy file, then `files`. A later object
    /// replaces an earlier object of the same kind and name.
    pub async fn read(client: &Client, files: &Loaded, excluded: &[String]) -> Result<Self, Error> {
        let mut policy = Self {
            are_pods_patched: true,
            ..Self::default()
        };
        for kind in Kind::OWN {
            policy.add_stored(client, kind).await?;
        }
        match policy.add_installed(client).await {
            Err(error) if error.is_refusal() => {
                policy.is_withheld = true;
                policy.doubt(format!(
                    "its own settings are unknown, so {ADVICE}: {error}"
                ));
            }
            other => other?,
        }
        policy.applied = policy.resources.clone();
        let of_files = files.digests.iter();
        let differing = of_files.filter(|(key, digest)| policy.digests.get(key) != Some(digest));
        policy.not_applied = differing.map(|(key, _)| key.clone()).collect();
        policy.add_files(files);
        let all = policy.excluded.iter().chain(excluded).cloned();
        let all = BTreeSet::from_iter(all.chain(["kube-system".to_owned()]));
        policy.excluded = all.into_iter().collect();
        Ok(policy)
    }

    async fn add_stored(&mut self, client: &Client, kind: &Kind) -> Result<(), Error> {
        let keep = |object: RawObject| {
            if let (Some(in_force), _) = object.resource(kind) {
                let key = (kind.clone(), object.name().to_owned());
                let digest = load::digest_of(kind, object.json());
                self.digests.insert(key.clone(), digest);
                self.resources.insert(key, in_force);
            }
        };
        match list(client, kind, None, keep).await {
            Err(error) if is_not_installed(client, kind, error.code()).await => {}
            Err(error) if error.is_refusal() => {
                let cause = format!("not scanned: {error}; {HOW_TO_GET_ACCESS}");
                self.errors.push(InputError::in_file(kind.plural(), cause));
            }
            other => other?,
        }
        Ok(())
    }

    async fn add_installed(&mut self, client: &Client) -> Result<(), Error> {
        let installed = match &Installed::all(client).await?[..] {
            [] => return Ok(()),
            [one] => one.clone(),
            several => {
                let names = listed(several.iter().map(|it| &it.name));
                self.doubt(format!(
                    "there are several ({names}); choose one, and {ADVICE}"
                ));
                return Ok(());
            }
        };
        self.webhook = Some(installed.name.clone());
        self.are_pods_patched = installed.are_pods_patched;
        self.excluded.clone_from(&installed.excluded);
        let Some(namespace) = &installed.namespace else {
            self.doubt(
                "it runs outside the cluster, so its policy files cannot be read; pass them with \
                 --policy",
            );
            return Ok(());
        };
        match installed.policy_file(client, namespace).await? {
            Ok(file) => self.add_files(&file),
            Err(errors) => self.errors.extend(errors),
        }
        Ok(())
    }

    fn add_files(&mut self, files: &Loaded) {
        self.resources.extend(files.resources.clone());
        self.digests.extend(files.digests.clone());
    }

    fn doubt(&mut self, cause: impl std::fmt::Display) {
        self.notices.push(InputError::in_file(WEBHOOK, cause));
    }

    /// The warnings that `files` alone did not cause: the type mistakes in the cluster's Rules, and
    /// the conflicts between its Policies and those of the files.
    pub fn warnings_beside(&self, files: &Loaded) -> Vec<String> {
        let of_cluster = self
            .applied
            .iter()
            .filter(|it| !files.resources.contains_key(it.0));
        let mistakes = of_cluster.flat_map(|(_, resource)| load::type_warnings(resource));
        mistakes.chain(self.conflicts_with(files)).collect()
    }

    fn conflicts_with(&self, files: &Loaded) -> Vec<String> {
        if !files
            .resources
            .keys()
            .any(|(kind, _)| *kind == Kind::Policy)
        {
            return Vec::new();
        }
        let among_files = files.config().conflict_warnings();
        let in_cluster = Config::new(self.applied.values()).conflict_warnings();
        let mut all = Config::new(self.resources.values()).conflict_warnings();
        all.retain(|it| !among_files.contains(it) && !in_cluster.contains(it));
        all.into_iter().collect()
    }

    /// A digest that identifies this policy and the excluded namespaces. `more` has a line for each
    /// other input that decides the results.
    pub fn digest(&self, more: impl Iterator<Item = String>) -> String {
        let line =
            |((kind, name), digest): (&(Kind, String), &Digest)| format!("{kind} {name} {digest}");
        let lines = BTreeSet::from_iter(self.digests.iter().map(line).chain(more));
        let excluded = self.excluded.join(",");
        format!("sha256:{}", Digest::of(lines.into_iter().chain([excluded])))
    }
}
