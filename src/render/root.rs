//! The inputs from which rendering can start, and how each is rendered if nothing deploys it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::{Checkout, Tree};
use super::helm::{self, Release, Values};
use super::kustomize::{self, Additions, Kustomization, Request};
use super::options::LoadRestrictor;
use super::output::{Obstacle, Output, Uses};
use super::renderer::Renderer;
use crate::manifest::origin::BuildOrigin;
use crate::manifest::{Document, InputError, Source};

/// An input that is checked by itself, unless it turns out that a deployer deploys it.
pub struct Root<'a> {
    pub form: Form,
    /// The file that stands for it in messages.
    pub source: Arc<Source>,
    /// The real path of its folder, or of its file if it is no folder.
    pub path: PathBuf,
    pub checkout: &'a Checkout,
    /// Whether the user named it, so that it is checked even where it is also a base.
    pub is_named: bool,
    /// Its deployers as they are written, and whether it may have any once it is rendered.
    pub deployers: Vec<Arc<Document>>,
    pub may_deploy: bool,
}

/// What sort of input a root is.
pub enum Form {
    /// A plain file with deployers.
    File(Vec<Document>),
    /// The objects in a Terraform plan.
    Plan(Vec<Document>),
    Kustomization(Kustomization),
    Chart,
    PackedChart,
}

impl Root<'_> {
    /// The folder that stands for the cluster which this root describes.
    pub fn home(&self) -> &Path {
        let folder = match self.form {
            Form::Kustomization(_) | Form::Chart => &self.path,
            _ => self.path.parent().unwrap_or(&self.path),
        };
        // `flux bootstrap` makes this folder within that of the cluster.
        let cluster = folder.parent().filter(|_| folder.ends_with("flux-system"));
        cluster.unwrap_or(folder)
    }

    /// Whether it is a chart in either form.
    pub fn is_chart(&self) -> bool {
        matches!(self.form, Form::Chart | Form::PackedChart)
    }

    /// Whether it is a part of the builds that have these uses.
    pub fn is_among(&self, uses: &Uses) -> bool {
        let path = &self.path;
        match self.form {
            Form::Plan(_) => false,
            Form::File(_) => uses.resources.contains(path) || uses.parts.contains(path),
            _ => uses.deployed.contains(path) || !self.is_named && uses.included.contains(path),
        }
    }

    /// Renders it with its own defaults and the user's flags.
    pub fn render(&self, renderer: &Renderer) -> Output {
        let mut output = Output::default();
        let tree = &self.checkout.boundary();
        let rendered = match &self.form {
            Form::File(documents) | Form::Plan(documents) => Ok(documents.clone()),
            Form::Kustomization(root) => {
                let request = Request {
                    root,
                    additions: Additions::default(),
                    tree,
                    is_unrestricted: renderer.options.load_restrictor == LoadRestrictor::None,
                };
                kustomize::build(renderer, request, &mut output)
            }
            Form::Chart => helm::build(
                renderer,
                (tree, &self.path),
                &release(renderer, tree),
                &Ok,
                &mut output,
            ),
            Form::PackedChart => self.render_packed(renderer, &mut output),
        };
        output.add(rendered);
        output
    }

    /// Findings and errors point at the archive, since its files exist only for this run.
    fn render_packed(
        &self,
        renderer: &Renderer,
        output: &mut Output,
    ) -> Result<Vec<Document>, Obstacle> {
        let at_archive = |cause: &str| InputError::in_file(&self.source.name, cause);
        let tree = renderer.unpack(&self.path).map_err(|it| at_archive(&it))?;
        let release = release(renderer, &self.checkout.tree);
        let built = helm::build(renderer, (&tree, &tree.root), &release, &Ok, output);
        output
            .errors
            .iter_mut()
            .for_each(|it| *it = at_archive(&it.cause));
        let mut documents = built.map_err(|obstacle| match obstacle {
            Obstacle::Error(error) => Obstacle::Error(at_archive(&error.cause)),
            Obstacle::Remote(error) => Obstacle::Remote(at_archive(&error.cause)),
            other => other,
        })?;
        for document in &mut documents {
            document.origin = Some(BuildOrigin::file(&self.source));
        }
        Ok(documents)
    }
}

fn release(renderer: &Renderer, tree: &Tree) -> Release {
    let options = renderer.options;
    let files = options
        .values
        .iter()
        .map(|it| Values::file(it, tree, renderer.files));
    Release {
        name: options.release_name.clone(),
        namespace: renderer.target.namespace.clone(),
        values: files
            .chain(options.set.iter().map(|it| Values::flag(it)))
            .collect(),
        flags: vec!["--include-crds"],
        ..Release::default()
    }
}
