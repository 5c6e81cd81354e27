//! The connection, and reading any kind as undecoded JSON, so that only slim records are ever built from it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use kube::api::{Api, ApiResource, ListParams, ObjectMeta};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::DynamicResourceScope;
use kube::{Client, Config};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::load::Resources;
use crate::model::facts::Fact;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::view::{FieldError, Text, view};
use crate::policy::{API_VERSION, Resource};
use crate::rules::CATALOG;

/// Small pages bound the memory of a list, whatever the size of the cluster.
pub(super) const PAGE_SIZE: u32 = 100;
const PAGE_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find a cluster: {0}; pass --kubeconfig, or to serve, --no-cluster")]
    NoCluster(String),
    #[error("cannot {action}: {}", describe(.source))]
    Api {
        action: String,
        source: Box<kube::Error>,
    },
    #[error("cannot {0}: the API server did not answer in time")]
    Timeout(String),
    #[error("cannot start the runtime: {0}")]
    Runtime(#[from] std::io::Error),
}

impl Error {
    pub fn code(&self) -> Option<u16> {
        match self {
            Error::Api { source, .. } => status_code(source),
            _ => None,
        }
    }
}

pub(super) fn status_code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error {
        Some(status.code)
    } else {
        None
    }
}

/// The API server's own words, or else the root cause, such as a refused connection.
pub(super) fn describe(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return status.message.trim().to_owned();
    }
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    });
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Gives an API call a deadline, and its failure a subject.
pub async fn call<T>(
    action: impl Fn() -> String,
    deadline: Duration,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, Error> {
    let answer = tokio::time::timeout(deadline, request)
        .await
        .map_err(|_| Error::Timeout(action()))?;
    answer.map_err(|source| Error::Api {
        action: action(),
        source: Box::new(source),
    })
}

/// For commands that have no runtime of their own.
pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    Ok(tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(work))
}

#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig file. Default: $KUBECONFIG, ~/.kube/config, then the pod's service account
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Connection {
    pub fn is_named(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    pub async fn connect(&self) -> Result<Client, Error> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..Default::default()
        };
        let missing = |error: &dyn std::error::Error| Error::NoCluster(error.to_string());
        let config = match &self.kubeconfig {
            Some(path) => {
                let file = Kubeconfig::read_from(path).map_err(|error| missing(&error))?;
                Config::from_custom_kubeconfig(file, &options)
                    .await
                    .map_err(|error| missing(&error))?
            }
            None if self.context.is_some() => Config::from_kubeconfig(&options)
                .await
                .map_err(|error| missing(&error))?,
            None => Config::infer().await.map_err(|error| missing(&error))?,
        };
        Client::try_from(config).map_err(|error| missing(&error))
    }
}

#[derive(Clone, Debug)]
pub struct RawObject {
    meta: ObjectMeta,
    json: Box<RawValue>,
}

impl RawObject {
    pub fn json(&self) -> &str {
        self.json.get()
    }

    pub fn name(&self) -> &str {
        self.meta.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.meta.namespace.as_deref().unwrap_or_default()
    }

    /// An object that cannot be read is left out, so that it does not take its whole kind with it.
    pub fn fact(&self, kind: Kind) -> Option<Fact> {
        let unreadable = |error: &FieldError| tracing::warn!(%kind, namespace = self.namespace(), name = self.name(), %error, "cannot read an object");
        Fact::read(kind, self.namespace(), self.json())
            .inspect_err(unreadable)
            .ok()
            .flatten()
    }

    /// One of Plimsoll's own objects: what is in force for it, and why it is invalid if it is.
    pub fn resource(&self, kind: Kind) -> (Option<Resource>, Option<FieldError>) {
        match Resource::parse(kind, self.json(), &CATALOG) {
            Ok(resource) => (Some(resource), None),
            Err(error) => (
                Resource::of_invalid(kind, self.name(), self.json(), error.clone()),
                Some(error),
            ),
        }
    }
}

view! {
    struct Head<'a> {
        metadata: HeadMetadata<'a> = "metadata",
    }

    struct HeadMetadata<'a> {
        name: Text<'a> = "name",
        namespace: Text<'a> = "namespace",
        version: Text<'a> = "resourceVersion",
    }
}

impl<'a> Deserialize<'a> for RawObject {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let head = serde_json::from_str::<Head>(json.get())
            .map_err(serde::de::Error::custom)?
            .metadata;
        let [name, namespace, resource_version] = [head.name, head.namespace, head.version]
            .map(|text| text.non_empty().map(str::to_owned));
        Ok(Self {
            meta: ObjectMeta {
                name,
                namespace,
                resource_version,
                ..Default::default()
            },
            json,
        })
    }
}

impl serde::Serialize for RawObject {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl kube::Resource for RawObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.kind).into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.group).into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.version).into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.plural).into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}

pub fn api(client: &Client, kind: Kind, namespace: Option<&str>) -> Api<RawObject> {
    let (group, version, plural) = (
        kind.group().into(),
        kind.version().into(),
        kind.plural().into(),
    );
    let resource = ApiResource {
        group,
        version,
        api_version: kind.api_version(),
        kind: kind.name().into(),
        plural,
    };
    match namespace.filter(|_| kind.is_namespaced()) {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

/// Visits every object of a kind, a page at a time.
pub async fn list(
    client: &Client,
    kind: Kind,
    namespace: Option<&str>,
    mut visit: impl FnMut(RawObject),
) -> Result<(), Error> {
    let (api, mut parameters) = (
        api(client, kind, namespace),
        ListParams::default().limit(PAGE_SIZE),
    );
    loop {
        let page = call(
            || format!("list {}", kind.plural()),
            PAGE_DEADLINE,
            api.list(&parameters),
        )
        .await?;
        page.items.into_iter().for_each(&mut visit);
        parameters.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if parameters.continue_token.is_none() {
            return Ok(());
        }
    }
}

/// Whether this failure to read one of our own kinds only means that its definition is not installed. RBAC refuses
/// before the API server looks for the kind, so a 403 needs a second look.
pub(super) async fn is_not_installed(client: &Client, code: Option<u16>) -> bool {
    let discover = || {
        call(
            String::new,
            Duration::from_secs(5),
            client.list_api_group_resources(API_VERSION),
        )
    };
    code == Some(404)
        || code == Some(403)
            && discover()
                .await
                .is_err_and(|error| error.code() == Some(404))
}

pub async fn stored_resources(client: &Client) -> Result<Resources, Error> {
    let mut resources = Resources::new();
    for kind in Kind::OWN {
        let keep = |object: RawObject| {
            resources.extend(
                object
                    .resource(kind)
                    .0
                    .map(|resource| ((kind, object.name().to_owned()), resource)),
            )
        };
        if let Err(error) = list(client, kind, None, keep).await
            && !is_not_installed(client, error.code()).await
        {
            return Err(error);
        }
    }
    Ok(resources)
}

/// `None` if there is no such namespace.
pub async fn fetch_namespace(client: &Client, name: &str) -> Result<Option<Labels>, Error> {
    if !crate::model::words::is_dns_label(name) {
        return Ok(None);
    }
    let api = api(client, Kind::Namespace, None);
    let found = call(
        || format!("read namespace {name:?}"),
        Duration::from_secs(2),
        api.get_opt(name),
    )
    .await?;
    Ok(found.and_then(|object| {
        if let Fact::Namespace(labels) = object.fact(Kind::Namespace)? {
            Some(labels)
        } else {
            None
        }
    }))
}
