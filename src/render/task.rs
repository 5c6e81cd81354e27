//! One deployer that was found in a build, and is to be followed.

use std::sync::Arc;

use super::context::Context;
use super::deployer::Deployer;
use super::objects::{Destination, Identity, Objects, Viewpoint};
use super::output::Output;
use super::placeholders::Placeholders;
use super::renderer::Renderer;
use super::root::Root;
use crate::manifest::{Document, Location};
use crate::model::digest::Digest;
use crate::model::json::Path;

/// A deployer, and how it was reached.
pub struct Task {
    pub deployer: &'static Deployer,
    pub document: Arc<Document>,
    pub identity: Identity,
    /// The number of the root from which it was reached.
    pub root: usize,
    /// The number of the task that deploys it. `None` if the root itself holds it.
    pub parent: Option<usize>,
    pub viewpoint: Viewpoint,
}

impl Task {
    /// The task for a document, if that is a deployer. `from` is the viewpoint of the document's
    /// build, and `namespace` is for a document that names none.
    pub fn of(
        document: &Document,
        namespace: Option<&str>,
        root: usize,
        from: &Viewpoint,
    ) -> Option<Self> {
        let deployer = Deployer::of(document)?;
        let identity = Identity {
            kind: deployer.kind.to_owned(),
            namespace: document
                .metadata("namespace")
                .or(namespace)
                .map(str::to_owned),
            name: document.name().to_owned(),
        };
        let mut viewpoint = from.clone();
        viewpoint.lineage.push(identity.clone());
        if let Some(destination) = document.root.at(&"spec.destination".into()) {
            let (server, name) = (destination.text_at("server"), destination.text_at("name"));
            viewpoint.position.destination = match (server, name) {
                (Some("https://kubernetes.default.svc"), _) | (_, Some("in-cluster")) => {
                    Some(Destination::Own)
                }
                (Some(server), _) => Some(Destination::Server(server.to_owned())),
                (None, name) => name.map(|it| Destination::Name(it.to_owned())),
            };
        }
        let mut document = document.clone();
        if deployer.is_of_flux() && (from.lineage.is_empty() || from.position.is_unbuilt) {
            Placeholders::mark_unreplaced(&mut document);
        }
        Some(Self {
            deployer,
            document: Arc::new(document),
            identity,
            root,
            parent: None,
            viewpoint,
        })
    }

    /// Such as `HelmRelease shop/web`.
    pub fn title(&self) -> String {
        let Identity {
            kind,
            namespace,
            name,
        } = &self.identity;
        match namespace {
            Some(namespace) => format!("{kind} {namespace}/{name}"),
            None => format!("{kind} {name}"),
        }
    }

    /// Where the deployer is written.
    pub fn location(&self) -> Location {
        self.document.locate(&Path::default())
    }

    /// Identifies the deployer with all its settings.
    pub fn digest(&self) -> Digest {
        Digest::of([self.title(), self.field("spec")])
    }

    /// Whether both are the same object and deploy the same source, although a build may have
    /// changed one of them otherwise.
    pub fn repeats(&self, other: &Self) -> bool {
        let (own, others) = (&self.identity, &other.identity);
        let namespaces = own.namespace.as_ref().zip(others.namespace.as_ref());
        let sources = [
            "spec.path",
            "spec.source",
            "spec.sources",
            "spec.chart",
            "spec.generators",
        ];
        (&own.kind, &own.name) == (&others.kind, &others.name)
            && namespaces.is_none_or(|(left, right)| left == right)
            && sources
                .into_iter()
                .all(|it| self.field(it) == other.field(it))
    }

    /// A field as JSON, with the keys in a fixed order.
    fn field(&self, path: &'static str) -> String {
        let mut value = self
            .document
            .root
            .at(&path.into())
            .map(|it| it.to_value())
            .unwrap_or_default();
        value.sort_all_objects();
        value.to_string()
    }

    /// Renders what the deployer deploys.
    pub fn render(
        &self,
        renderer: &Renderer,
        roots: &[Root],
        objects: &Objects,
        may_wait: bool,
    ) -> Output {
        let context = Context {
            renderer,
            checkout: roots[self.root].checkout,
            objects,
            viewpoint: &self.viewpoint,
            namespace: self.identity.namespace.as_deref(),
            location: self.location(),
            may_wait,
        };
        self.deployer.render(&context, &self.document)
    }
}
