//! What following one deployer can use, and the steps that Flux and Argo CD have in common.

use std::path::{Path, PathBuf};

use super::checkout::{Checkout, Tree};
use super::field::Field;
use super::files::name_of;
use super::helm::{self, Release};
use super::kustomize::{self, Request};
use super::objects::{Entry, Objects, Viewpoint};
use super::output::{Obstacle, Output};
use super::remote::RemoteRepository;
use super::renderer::Renderer;
use crate::manifest::origin::BuildOrigin;
use crate::manifest::{Document, InputError, Location};

/// The surroundings of one deployer.
pub struct Context<'a> {
    pub renderer: &'a Renderer<'a>,
    pub checkout: &'a Checkout,
    pub objects: &'a Objects,
    pub viewpoint: &'a Viewpoint,
    /// The deployer's own namespace, if that is known.
    pub namespace: Option<&'a str>,
    /// Where the deployer is written.
    pub location: Location,
    /// Whether to wait for other builds, if an object that it refers to may still come from one.
    pub may_wait: bool,
}

/// A folder or a packed chart that a deployer names, and the tree that it lies in.
pub struct Located {
    pub tree: Tree,
    /// The real path.
    pub path: PathBuf,
}

impl Located {
    /// The root of a tree.
    pub fn whole(tree: Tree) -> Self {
        let path = tree.root.clone();
        Self { tree, path }
    }
}

impl Context<'_> {
    /// The object that a deployer refers to. `None` if the inputs do not have it.
    pub fn find(
        &self,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<&Entry>, Obstacle> {
        let found = self.objects.find(kind, namespace, name, self.viewpoint);
        if self.may_wait && !found.is_some_and(|it| it.is_settled(self.viewpoint)) {
            return Err(Obstacle::Waiting);
        }
        Ok(found)
    }

    /// The files of a Git repository: the checkout's if it is this repository, or else a fetched
    /// copy. Outside a checkout, it is this repository if `is_here` finds what is wanted of it.
    pub fn repository(
        &self,
        repository: &RemoteRepository,
        url: &Field,
        is_here: impl FnOnce(&Tree) -> bool,
    ) -> Result<Tree, Obstacle> {
        let own = &self.checkout.tree;
        let is_own = self.checkout.has_remote(&repository.url);
        // Another branch may hold quite different files, such as those of a tenant.
        let is_checked_out = match is_own {
            Some(true) => repository.revision.is_main_line() || is_here(own),
            Some(false) => false,
            None => is_here(own),
        };
        if is_checked_out {
            return Ok(own.clone());
        }
        let fetched = self.renderer.fetch_repository(repository, url.location());
        fetched.map_err(|obstacle| match obstacle {
            Obstacle::Remote(mut error) if is_own.is_none() => {
                error.cause += ", unless the path is wrong: it does not exist here";
                Obstacle::Remote(error)
            }
            Obstacle::Remote(mut error) if is_own == Some(true) => {
                error.cause = format!(
                    "its path is not in the checkout, and {} is remote",
                    repository.revision.text()
                );
                Obstacle::Remote(error)
            }
            other => other,
        })
    }

    /// Finds what a deployer deploys in a tree. `field` is where the path is written.
    pub fn locate(
        &self,
        tree: Tree,
        path: &str,
        field: &Field,
        output: &mut Output,
    ) -> Result<Located, Obstacle> {
        let hint = match tree.is_copy || self.checkout.is_git {
            true => "",
            false => "; outside a Git checkout, paths start at the folder that you name",
        };
        let resolved = tree.resolve(&tree.root, path);
        let path = resolved.map_err(|cause| field.error(cause + hint))?;
        output.uses.deployed.insert(path.clone());
        if self.renderer.exclusions.covers(&path) {
            return Err(Obstacle::LeftOut("--exclude leaves out its path"));
        }
        Ok(Located { tree, path })
    }

    /// Builds a kustomization for the deployer.
    pub fn kustomize(
        &self,
        request: Request,
        output: &mut Output,
    ) -> Result<Vec<Document>, Obstacle> {
        let tree = request.tree;
        let mut documents = kustomize::build(self.renderer, request, output)?;
        self.adopt(&mut documents, tree);
        Ok(documents)
    }

    /// Renders a release of a chart that is a folder or is packed.
    pub fn helm(
        &self,
        chart: &Located,
        release: &Release,
        post_render: &dyn Fn(Vec<Document>) -> Result<Vec<Document>, Obstacle>,
        output: &mut Output,
    ) -> Result<Vec<Document>, Obstacle> {
        let mut build = |tree: &Tree, folder: &Path| {
            helm::build(self.renderer, (tree, folder), release, post_render, output)
        };
        match chart.path.is_dir() {
            true => build(&chart.tree, &chart.path),
            false if self.renderer.is_dry => Ok(Vec::new()),
            false => {
                let refuse = |cause| InputError::in_file(&name_of(&chart.path), cause);
                let unpacked = self.renderer.unpack(&chart.path).map_err(refuse)?;
                build(&unpacked, &unpacked.root)
            }
        }
    }

    /// Makes findings point at the deployer, for the objects that are in none of the user's files.
    pub fn adopt(&self, documents: &mut [Document], tree: &Tree) {
        for document in documents {
            let is_in_no_file = || document.locate(&Default::default()).source.path.is_none();
            if tree.is_copy || is_in_no_file() {
                let deployer = BuildOrigin::at(self.location.clone());
                document.origin = Some(match document.origin.take() {
                    Some(BuildOrigin::Overridden(_, overrides)) => {
                        BuildOrigin::Overridden(Box::new(deployer), overrides)
                    }
                    _ => deployer,
                });
            }
        }
    }
}
