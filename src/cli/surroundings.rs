//! What `check` and `suggest` check files against: the `--policy` files and, on request, a cluster.

use std::borrow::Cow;
use std::collections::BTreeSet;

use kube::Client;
use tokio::runtime::Runtime;

use super::common::{Common, namespace_name, offline_target};
use super::failure::Failure;
use super::output::warn;
use super::requester::Requester;
use crate::audit::Context;
use crate::cluster::{self, ApiGroups, Connection, InForce};
use crate::load::Loaded;
use crate::manifest::{InputError, Inputs};
use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::words::is_dns_label;
use crate::policy::Config;
use crate::render::Target;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The namespace for objects that do not name one [default: default, or with --cluster the
    /// kubeconfig context's namespace]
    #[arg(long, short, value_parser = namespace_name)]
    namespace: Option<String>,
    /// Check against the cluster's policies and existing objects, as the kubeconfig's user
    #[arg(long)]
    cluster: bool,
    /// Also check against the cluster's ValidatingAdmissionPolicies, with the cluster's namespaces
    #[arg(long)]
    admission_policies: bool,
    /// Assume that pods get no defaults, as with the chart's webhook.mutatePods=false
    #[arg(long)]
    no_pod_patches: bool,
    #[command(flatten)]
    requester: Requester,
    #[command(flatten)]
    connection: Connection,
}

/// The policy, user and related objects with which files are checked.
pub struct Surroundings {
    /// The `--policy` files. With `--cluster`, their resources are merged with the cluster's.
    pub loaded: Loaded,
    pub excluded: Vec<String>,
    pub namespace: String,
    pub are_pods_patched: bool,
    pub user: String,
    pub groups: Vec<String>,
    /// The parts of the policy that could not be read.
    pub errors: Vec<InputError>,
    pub notices: Vec<InputError>,
    /// The cluster from which related objects are read. `None` if they come from the files.
    cluster: Option<(Runtime, Client)>,
}

impl Options {
    /// Builds the options for a command that has only some of these flags.
    pub fn new(namespace: Option<String>, cluster: bool, connection: Connection) -> Self {
        Self {
            namespace,
            cluster,
            connection,
            admission_policies: false,
            no_pod_patches: false,
            requester: Requester::default(),
        }
    }
}

impl Surroundings {
    /// Loads the `--policy` files, and reads the cluster if the options ask for that.
    pub fn new(options: &Options, common: &Common) -> Result<Self, Failure> {
        let namespace = options.namespace.as_deref().unwrap_or("default");
        let mut surroundings = Self {
            loaded: common.load(namespace)?,
            excluded: common.exclude_namespace.clone(),
            namespace: namespace.to_owned(),
            are_pods_patched: !options.no_pod_patches,
            user: options.requester.name().to_owned(),
            groups: options.requester.groups(),
            errors: Vec::new(),
            notices: Vec::new(),
            cluster: None,
        };
        if !options.cluster && !options.admission_policies {
            if options.connection.is_named() {
                let cause = "check reads a cluster only with --cluster or --admission-policies";
                return Err(Failure::Usage(cause.to_owned()));
            }
            return Ok(surroundings);
        }
        let runtime = cluster::runtime()?;
        let client = runtime.block_on(options.connection.connect())?;
        runtime.block_on(surroundings.read(options, &client))?;
        surroundings.cluster = options.cluster.then_some((runtime, client));
        Ok(surroundings)
    }

    async fn read(&mut self, options: &Options, client: &Client) -> Result<(), cluster::Error> {
        if options.admission_policies {
            let from_files = std::mem::take(&mut self.loaded.admission);
            self.loaded.admission = cluster::admission_objects(client, from_files).await?;
        }
        if !options.cluster {
            return cluster::add_namespaces(client, &mut self.loaded.facts).await;
        }
        let policy = InForce::read(client, &self.loaded, &self.excluded).await?;
        warn(policy.warnings_beside(&self.loaded));
        self.loaded.resources = policy.resources;
        self.excluded = policy.excluded;
        self.are_pods_patched &= policy.are_pods_patched;
        self.errors = policy.errors;
        if policy.is_withheld {
            self.errors.extend(policy.notices);
        } else if policy.webhook.is_none() && policy.notices.is_empty() {
            let cause = "none is registered, so only custom resources and --policy are read";
            self.notices.push(InputError::in_file("the webhook", cause));
        } else {
            self.notices = policy.notices;
        }
        if options.namespace.is_none() {
            self.namespace = client.default_namespace().to_owned();
        }
        if !options.requester.is_named() {
            (self.user, self.groups) = cluster::own_user(client).await?;
        }
        Ok(())
    }

    /// The cluster for which charts are rendered.
    pub fn target(&self) -> Result<Target, Failure> {
        let Some((runtime, client)) = &self.cluster else {
            return Ok(offline_target(&self.loaded, &self.namespace));
        };
        let groups = runtime.block_on(ApiGroups::read(client))?;
        Ok(Target {
            namespace: self.namespace.clone(),
            kube_version: Some(runtime.block_on(cluster::kubernetes_version(client))?),
            api_versions: groups.api_versions().into_iter().collect(),
        })
    }

    /// Returns the related objects that rules may look up for these inputs, and a notice if some
    /// could not be read from the cluster.
    pub fn context(
        &self,
        config: &Config,
        inputs: &[&Inputs],
    ) -> Result<(Cow<'_, Facts>, Option<InputError>), Failure> {
        let Some((runtime, client)) = &self.cluster else {
            return Ok((Cow::Borrowed(&self.loaded.facts), None));
        };
        let namespaces = self.namespaces_of(inputs);
        let reading = Context::around(client, config, Some(&namespaces));
        let (context, notice) = runtime.block_on(reading)?;
        Ok((Cow::Owned(context.facts), notice))
    }

    fn namespaces_of(&self, inputs: &[&Inputs]) -> Vec<String> {
        let builds = inputs.iter().flat_map(|it| &it.builds);
        let built = builds.map(|it| (&it.documents, it.namespace.as_ref()));
        let plain = inputs.iter().map(|it| (&it.documents, None));
        let homes = plain.chain(built).flat_map(|(documents, default)| {
            documents.iter().map(move |it| match it.kind {
                Kind::Namespace => it.name(),
                _ => it.namespace(&it.kind, default.unwrap_or(&self.namespace)),
            })
        });
        // Each name goes into a URL, so invalid names are dropped.
        let names = BTreeSet::from_iter(homes.filter(|name| is_dns_label(name)));
        names.into_iter().map(str::to_owned).collect()
    }
}
