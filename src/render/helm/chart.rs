//! What a `Chart.yaml` says, and the charts that it leads to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::manifest::tree::Node;
use crate::manifest::{self, CHART_FILE, InputError, Location, Source};
use crate::render::checkout::Tree;
use crate::render::files::{Files, name_of};
use crate::render::yaml::{select, text_at};

/// Bounds the work where links or local dependencies lead to the same charts over and over.
const MOST_CHARTS: usize = 1000;

/// A Helm chart in a folder, with its subcharts.
pub struct Chart {
    /// The real path of the chart's folder.
    pub folder: PathBuf,
    pub source: Arc<Source>,
    pub name: String,
    /// Whether this is a library chart, which only provides templates to other charts.
    pub is_library: bool,
    /// The range of Kubernetes versions that the chart accepts. Empty for all.
    pub kube_versions: String,
    /// The charts that are unpacked in `charts/`, and those that a `file://` dependency names.
    pub subcharts: Vec<Chart>,
    pub dependencies: Vec<Dependency>,
}

/// One of the `dependencies` that a chart declares.
pub struct Dependency {
    pub name: String,
    pub alias: Option<String>,
    /// The locked version, or else the range.
    pub version: String,
    pub repository: String,
    pub location: Location,
    pub supply: Supply,
}

/// Where a dependency comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Supply {
    /// From `charts/`. This also covers a missing dependency without a repository, which helm will
    /// report.
    Vendored,
    /// From another folder. The number is its index in the chart's `subcharts`.
    Local(usize),
    Remote,
}

impl Chart {
    /// Reads the chart in a folder, and its subcharts at any depth. Fails on a cycle of charts, and
    /// for a chart outside `tree`.
    pub fn read(folder: &Path, tree: &Tree, files: &Files) -> Result<Self, InputError> {
        let mut reader = Reader {
            files,
            tree,
            parents: Vec::new(),
            count: 0,
        };
        reader.read(folder)
    }

    /// This chart, followed by its subcharts at any depth.
    pub fn family(&self) -> Vec<&Chart> {
        let descendants = self.subcharts.iter().flat_map(Chart::family);
        std::iter::once(self).chain(descendants).collect()
    }

    /// The subchart that goes by this name or alias.
    pub fn subchart(&self, called: &str) -> Option<&Chart> {
        let is_aliased = |dependency: &&Dependency| dependency.alias.as_deref() == Some(called);
        let aliased = self.dependencies.iter().find(is_aliased);
        let name = aliased.map_or(called, |dependency| &dependency.name);
        self.subcharts.iter().find(|chart| chart.name == name)
    }

    /// Whether the chart has anything to render.
    pub fn has_output(&self) -> bool {
        let has_folder = |name| self.folder.join(name).is_dir();
        let has_folders = ["templates", "charts", "crds"].into_iter().any(has_folder);
        !self.is_library && (has_folders || !self.dependencies.is_empty())
    }
}

struct Reader<'a> {
    files: &'a Files,
    tree: &'a Tree,
    parents: Vec<PathBuf>,
    count: usize,
}

impl Reader<'_> {
    fn read(&mut self, folder: &Path) -> Result<Chart, InputError> {
        let source = self.source(&folder.join(CHART_FILE))?;
        let refuse = |cause: &str| InputError::in_file(&source.name, cause);
        let folder = folder
            .canonicalize()
            .map_err(|error| InputError::in_file(&name_of(folder), error))?;
        let confined = self.tree.confine(&folder, "this chart");
        confined.map_err(|cause| refuse(&cause))?;
        if self.parents.contains(&folder) {
            return Err(refuse("this chart is among its own subcharts"));
        }
        self.count += 1;
        if self.count > MOST_CHARTS {
            return Err(refuse(&format!("more than {MOST_CHARTS} subcharts")));
        }
        let trees = manifest::parse_trees(&source)?;
        let field = |key| trees.first().and_then(|tree| text_at(tree, key));
        let mut chart = Chart {
            name: field("name").unwrap_or_default().to_owned(),
            is_library: field("type") == Some("library"),
            kube_versions: field("kubeVersion").unwrap_or_default().to_owned(),
            subcharts: Vec::new(),
            dependencies: self.dependencies(&folder)?,
            source,
            folder,
        };
        self.parents.push(chart.folder.clone());
        self.add_subcharts(&mut chart)?;
        self.parents.pop();
        Ok(chart)
    }

    fn source(&self, path: &Path) -> Result<Arc<Source>, InputError> {
        let real = path
            .canonicalize()
            .unwrap_or_else(|_| self.tree.root.clone());
        let confined = self.tree.confine(&real, "this path");
        confined.map_err(|cause| InputError::in_file(&name_of(path), cause))?;
        self.files.source(path)
    }

    /// A chart's dependencies, with their locked versions. Charts of `apiVersion: v1` list them in
    /// `requirements.yaml` and `requirements.lock`.
    fn dependencies(&mut self, folder: &Path) -> Result<Vec<Dependency>, InputError> {
        let mut dependencies = self.listed(folder, [CHART_FILE, "requirements.yaml"])?;
        let locked = self.listed(folder, ["Chart.lock", "requirements.lock"])?;
        for dependency in &mut dependencies {
            if let Some(lock) = locked.iter().find(|lock| lock.name == dependency.name) {
                dependency.version.clone_from(&lock.version);
            }
        }
        Ok(dependencies)
    }

    fn listed(&mut self, folder: &Path, names: [&str; 2]) -> Result<Vec<Dependency>, InputError> {
        let mut dependencies = Vec::new();
        let paths = names.map(|name| folder.join(name));
        for path in paths.iter().filter(|path| path.is_file()) {
            let source = self.source(path)?;
            for tree in manifest::parse_trees(&source)? {
                let entries = select(&tree, "dependencies").into_iter();
                dependencies.extend(entries.filter_map(|entry| Dependency::of(entry, &source)));
            }
        }
        Ok(dependencies)
    }

    fn add_subcharts(&mut self, chart: &mut Chart) -> Result<(), InputError> {
        let vendored = entries_of(&chart.folder.join("charts"));
        for folder in &vendored {
            if folder.join(CHART_FILE).is_file() {
                chart.subcharts.push(self.read(folder)?);
            }
        }
        for dependency in &mut chart.dependencies {
            let is_unpacked = chart.subcharts.iter().any(|it| it.name == dependency.name);
            let is_packed = vendored.iter().any(|path| dependency.is_packed_in(path));
            if is_unpacked || is_packed || dependency.repository.is_empty() {
                continue;
            }
            dependency.supply = Supply::Remote;
            if let Some(path) = dependency.repository.strip_prefix("file://") {
                dependency.supply = Supply::Local(chart.subcharts.len());
                chart.subcharts.push(self.read(&chart.folder.join(path))?);
            }
        }
        Ok(())
    }
}

impl Dependency {
    fn of(entry: &Node, source: &Arc<Source>) -> Option<Self> {
        let field = |key| text_at(entry, key).map(str::to_owned);
        Some(Self {
            name: field("name")?,
            alias: field("alias"),
            version: field("version").unwrap_or_default(),
            repository: field("repository").unwrap_or_default(),
            location: Location::at(source, entry.span.start),
            supply: Supply::Vendored,
        })
    }

    /// `helm dependency build` names an archive `NAME-VERSION.tgz`.
    fn is_packed_in(&self, path: &Path) -> bool {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = file.strip_suffix(".tgz");
        let Some(rest) = stem.and_then(|stem| stem.strip_prefix(&self.name)) else {
            return false;
        };
        let version = rest.trim_start_matches(['-', 'v']);
        rest.is_empty() || rest.starts_with('-') && version.starts_with(char::is_numeric)
    }
}

/// The paths in a folder, sorted. Empty if the folder cannot be listed.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
