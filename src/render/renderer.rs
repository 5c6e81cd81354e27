//! What all the builds of one run share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::Tree;
use super::exclusions::Exclusions;
use super::files::Files;
use super::memo::Memo;
use super::options::{Options, Target};
use super::output::{Obstacle, Output};
use super::remote::{Cache, RemoteChart, RemoteRepository};
use super::{archive, tool};
use crate::manifest::{Document, InputError, Location};
use crate::model::digest::Digest;
use crate::model::facts::{Crd, Record};
use crate::model::views::Object;

/// The settings and caches with which builds are rendered.
pub struct Renderer<'a> {
    pub options: &'a Options,
    pub exclusions: &'a Exclusions,
    pub files: &'a Files,
    pub target: Target,
    /// Whether builds only record the files that they use. Nothing is then run or fetched.
    pub is_dry: bool,
    pub cache: Cache,
    /// The output of `helm template`, so that a release for several clusters is rendered once.
    pub releases: Memo<Digest, Result<Arc<str>, String>>,
    /// The paths below the root of each tree that a Git generator has searched.
    pub listings: Memo<PathBuf, Arc<[PathBuf]>>,
}

impl<'a> Renderer<'a> {
    /// A renderer with empty caches, whose builds are really run.
    pub fn new(
        options: &'a Options,
        exclusions: &'a Exclusions,
        files: &'a Files,
        target: Target,
    ) -> Self {
        Self {
            options,
            exclusions,
            files,
            target,
            is_dry: false,
            cache: Cache::default(),
            releases: Memo::default(),
            listings: Memo::default(),
        }
    }

    /// Lets charts see the APIs of the CRDs among these documents, unless a real cluster's are
    /// known.
    pub fn add_crds(&mut self, documents: &[Document]) {
        if self.target.kube_version.is_none() {
            self.target.api_versions.extend(api_versions_of(documents));
        }
    }

    /// Whether a build gave nothing, for a reason that is reported as an error.
    pub fn has_failed(&self, output: &Output) -> bool {
        let is_error = |obstacle: &Obstacle| match obstacle {
            Obstacle::Error(_) => true,
            Obstacle::Remote(_) => !self.options.skip_remote,
            _ => false,
        };
        output.documents.is_empty() && output.obstacles.iter().any(is_error)
    }

    /// Whether `--exclude` leaves out the file in which a built object is written.
    pub fn excludes(&self, document: &Document) -> bool {
        let file = || document.locate(&Default::default()).source.path.clone();
        !self.exclusions.is_empty() && file().is_some_and(|it| self.exclusions.covers(&it))
    }

    /// Fetches a chart, if that is allowed. `location` is where the chart is named.
    pub fn fetch_chart(&self, chart: &RemoteChart, location: Location) -> Result<Tree, Obstacle> {
        let what = chart.to_string();
        self.fetch(&what, "helm", location, || chart.fetch(&self.cache))
    }

    /// Fetches a Git repository, if that is allowed. `location` is where the repository is named.
    pub fn fetch_repository(
        &self,
        repository: &RemoteRepository,
        location: Location,
    ) -> Result<Tree, Obstacle> {
        let what = format!("the repository {}", repository.url);
        self.fetch(&what, "git", location, || repository.fetch(&self.cache))
    }

    fn fetch(
        &self,
        what: &str,
        program: &str,
        location: Location,
        fetch: impl FnOnce() -> Result<PathBuf, String>,
    ) -> Result<Tree, Obstacle> {
        if !self.options.allow_remote || self.is_dry {
            let error = InputError::at(location, format!("{what} is remote"));
            return Err(Obstacle::Remote(error));
        }
        let fetched = tool::lack_of(program).map_or_else(fetch, Err);
        let folder = fetched.map_err(|cause| InputError::at(location, cause))?;
        Ok(Tree::of_copy(folder))
    }

    /// Unpacks a packed chart for the rest of the run. The error is a clause about the file.
    pub fn unpack(&self, packed: &Path) -> Result<Tree, String> {
        let unpack = || {
            self.cache
                .temporary(&|folder| archive::unpack(packed, folder))
        };
        let key = ["archive", &packed.to_string_lossy()];
        self.cache.once(&key, unpack).map(Tree::of_copy)
    }
}

/// The versions and kinds that the CRDs among some documents define.
pub fn api_versions_of(documents: &[Document]) -> Vec<String> {
    let definitions = documents.iter().filter(|it| Crd::is_kept_of(&it.kind));
    let read = |it: &Document| Crd::read(&Object::new(it.kind.clone(), &it.json), "").ok()?;
    let crds = Vec::from_iter(definitions.filter_map(read));
    crds.iter().flat_map(Crd::api_versions).collect()
}
