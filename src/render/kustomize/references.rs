//! Everything that a kustomization leads to, found without running anything.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kustomization::Kustomization;
use crate::manifest::tree::Node;
use crate::manifest::{self, InputError, Location, Source};
use crate::render::checkout::{Tree, cleaned};
use crate::render::files::Files;
use crate::render::helm::{Chart, Contents};
use crate::render::output::Uses;
use crate::render::remote::RemoteChart;
use crate::render::yaml::{select, text, text_at};

/// What kustomize does with a file.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Resource,
    Component,
    Patch,
    /// The file configures a generator, transformer or validator, and may name other files.
    Plugin,
    Data,
    /// Data, whose path may follow `KEY=`.
    KeyedData,
}

/// The fields of a kustomization that name files or folders.
const FIELDS: [(&str, Use); 23] = [
    ("resources", Use::Resource),
    ("bases", Use::Resource),
    ("components", Use::Component),
    ("patches", Use::Patch),
    ("patches.path", Use::Patch),
    ("patchesStrategicMerge", Use::Patch),
    ("patchesJson6902.path", Use::Patch),
    ("generators", Use::Plugin),
    ("transformers", Use::Plugin),
    ("validators", Use::Plugin),
    ("configurations", Use::Data),
    ("crds", Use::Data),
    ("openapi.path", Use::Data),
    ("replacements.path", Use::Data),
    ("configMapGenerator.files", Use::KeyedData),
    ("configMapGenerator.envs", Use::Data),
    ("configMapGenerator.env", Use::Data),
    ("secretGenerator.files", Use::KeyedData),
    ("secretGenerator.envs", Use::Data),
    ("secretGenerator.env", Use::Data),
    ("helmCharts.valuesFile", Use::Data),
    ("helmCharts.additionalValuesFiles", Use::Data),
    ("helmChartInflationGenerator.values", Use::Data),
];

/// The fields that name files in the configuration of kustomize's built-in plugins.
const PLUGIN_FIELDS: [(&str, Use); 9] = [
    ("path", Use::Patch),
    ("paths", Use::Patch),
    ("files", Use::KeyedData),
    ("envs", Use::Data),
    ("env", Use::Data),
    ("replacements.path", Use::Data),
    ("targetFilePath", Use::Data),
    ("valuesFile", Use::Data),
    ("additionalValuesFiles", Use::Data),
];

/// The real paths of the files and folders that a kustomization uses, through any depth of bases
/// and components.
#[derive(Default)]
pub struct References {
    /// The folders of the included kustomizations and charts.
    pub included: BTreeSet<PathBuf>,
    /// The included folders that are Components.
    pub components: BTreeSet<PathBuf>,
    pub resources: BTreeSet<PathBuf>,
    /// Each patch file, with the folder of its kustomization. The last to apply comes first.
    pub patches: Vec<(PathBuf, PathBuf)>,
    /// The files that are neither resources nor patches.
    pub others: BTreeSet<PathBuf>,
    /// Each kustomization's folder, with a folder or file that it lists as a resource.
    pub edges: Vec<(PathBuf, PathBuf)>,
    /// The kustomization itself, and then those that it includes.
    pub(super) kustomizations: Vec<Kustomization>,
    /// Each path that is written through a link, with the real path that it leads to.
    pub(super) links: Vec<(PathBuf, PathBuf)>,
    /// The folders of the charts that are rendered, as they are written.
    pub(super) charts: Vec<PathBuf>,
    /// The charts that must be fetched, each with the folder in which kustomize looks for it.
    pub(super) remote_charts: Vec<(RemoteChart, PathBuf, Location)>,
    /// The references that kustomize would fetch.
    pub(super) remote: Vec<RemoteReference>,
    /// Whether a kustomization names a file outside its own folder.
    pub(super) leaves_a_folder: bool,
    /// A kustomization that changes the configuration of plugins, and so may change their paths.
    pub(super) plugin_editor: Option<Location>,
    pub needs_helm: bool,
    /// The first reference that cannot be followed.
    pub unreadable: Option<InputError>,
}

/// A URL or a Git repository in a kustomization.
pub(super) struct RemoteReference {
    pub text: String,
    pub location: Location,
    /// Whether it only adds objects, so that the others are the same without it.
    pub is_resource: bool,
}

impl References {
    /// Follows every reference from `root`, and from the fields that are added to it. None may lead
    /// outside `tree`.
    pub fn of(
        root: &Kustomization,
        added: Option<&Kustomization>,
        tree: &Tree,
        files: &Files,
    ) -> Self {
        let mut search = Search {
            found: Self::default(),
            files,
            tree,
            pending: VecDeque::new(),
            visited: HashSet::new(),
        };
        search.found.kustomizations.push(root.clone());
        for kustomization in added.into_iter().chain([root]) {
            search.visit(kustomization, None);
        }
        while let Some((folder, plugin_user)) = search.pending.pop_front() {
            match Kustomization::in_folder(&folder, tree, search.files) {
                Ok(Some(included)) => {
                    search.visit(&included, plugin_user.as_deref());
                    search.found.kustomizations.push(included);
                }
                Ok(None) => {}
                Err(error) => search.give_up(error),
            }
        }
        search.found
    }

    /// Adds the files and folders to those that builds use.
    pub fn record(&self, uses: &mut Uses) {
        uses.included.extend(self.included.iter().cloned());
        uses.resources.extend(self.resources.iter().cloned());
        let patches = self.patches.iter().map(|(file, _)| file);
        uses.parts.extend(patches.chain(&self.others).cloned());
    }
}

struct Search<'a> {
    found: References,
    files: &'a Files,
    tree: &'a Tree,
    /// The folders to visit. A folder that builds plugins' configuration is paired with the folder
    /// of the kustomization that uses those plugins.
    pending: VecDeque<(PathBuf, Option<PathBuf>)>,
    visited: HashSet<(PathBuf, Option<PathBuf>)>,
}

/// The file in which references are written, and the folder to which they are relative.
#[derive(Clone, Copy)]
struct Site<'a> {
    source: &'a Arc<Source>,
    folder: &'a Path,
    /// The folder of the kustomization that takes this one's resources as plugins.
    plugin_user: Option<&'a Path>,
}

impl Search<'_> {
    fn visit(&mut self, kustomization: &Kustomization, plugin_user: Option<&Path>) {
        let site = Site {
            source: &kustomization.source,
            folder: &kustomization.folder,
            plugin_user,
        };
        if kustomization.is_component() {
            self.found.components.insert(kustomization.folder.clone());
        }
        for tree in &kustomization.trees {
            if plugin_user.is_some() && !only_lists_resources(tree) {
                self.found.plugin_editor = Some(Location::at(site.source, tree.span.start));
            }
            self.follow_fields(tree, &FIELDS, site);
            let home = text_at(tree, "helmGlobals.chartHome");
            for chart in select(tree, "helmCharts") {
                self.follow_chart(chart, ["name", "version", "repo"], home, site);
            }
            for chart in select(tree, "helmChartInflationGenerator") {
                let keys = ["chartName", "chartVersion", "chartRepoUrl"];
                self.follow_chart(chart, keys, text_at(chart, "chartHome"), site);
            }
        }
    }

    fn follow_fields(&mut self, tree: &Node, fields: &[(&str, Use)], site: Site) {
        for &(field, usage) in fields {
            for node in select(tree, field).into_iter().rev() {
                if let Some(reference) = text(node) {
                    self.follow(reference, usage, node.span.start, site);
                }
            }
        }
    }

    fn follow(&mut self, mut reference: &str, usage: Use, at: usize, site: Site) {
        let plugin_user = match usage {
            Use::Plugin => Some(site.folder),
            Use::Resource | Use::Component => site.plugin_user,
            _ => None,
        };
        if reference.contains('\n') || reference.starts_with('{') {
            if let Some(user) = plugin_user {
                self.follow_inline_plugin(reference, at, user, site);
            }
            return;
        }
        if usage == Use::KeyedData {
            reference = reference
                .split_once('=')
                .map_or(reference, |(_, path)| path);
        }
        let location = Location::at(site.source, at);
        let path = cleaned(&site.folder.join(reference));
        if reference.to_ascii_lowercase().contains("file://") {
            let cause = format!("{reference} is a file URL, which could lead outside the checkout");
            return self.give_up(InputError::at(location, cause));
        }
        if is_url(reference) || is_repository(reference) && !path.is_file() {
            return self.found.remote.push(RemoteReference {
                text: reference.to_owned(),
                location,
                is_resource: usage == Use::Resource && plugin_user.is_none(),
            });
        }
        let is_included = matches!(usage, Use::Resource | Use::Component);
        // Any other text may be an inline patch, and kustomize will say if it is not.
        if !is_included && !path.exists() && path.starts_with(&self.tree.root) {
            return;
        }
        let Some(real) = self.reach(&path, reference, location) else {
            return;
        };
        if is_included {
            let edge = (site.folder.to_owned(), real.clone());
            self.found.edges.push(edge);
        }
        if real.is_dir() {
            self.found.included.insert(real.clone());
            let visit = (real, plugin_user.map(Path::to_owned));
            if self.visited.insert(visit.clone()) {
                self.pending.push_back(visit);
            }
            return;
        }
        self.found.leaves_a_folder |= !real.starts_with(site.folder);
        match (plugin_user, usage) {
            (Some(user), _) => self.follow_plugin_file(real, user),
            (None, Use::Resource) => drop(self.found.resources.insert(real)),
            (None, Use::Patch) => self.found.patches.push((real, site.folder.to_owned())),
            (None, _) => drop(self.found.others.insert(real)),
        }
    }

    /// The real path of a reference, if that exists within the tree.
    fn reach(&mut self, path: &Path, written: &str, location: Location) -> Option<PathBuf> {
        let missing = || format!("{written} does not exist");
        let real = self.tree.confine(path, written).and_then(|()| {
            let real = path.canonicalize().map_err(|_| missing())?;
            self.tree.confine(&real, written).map(|()| real)
        });
        let real = real
            .map_err(|cause| self.give_up(InputError::at(location, cause)))
            .ok()?;
        if real != path {
            self.found.links.push((path.to_owned(), real.clone()));
        }
        Some(real)
    }

    fn follow_plugin_file(&mut self, real: PathBuf, user: &Path) {
        match self.files.source(&real) {
            Ok(source) => self.follow_plugins(&source, user),
            Err(error) => self.give_up(error),
        }
        self.found.others.insert(real);
    }

    fn follow_inline_plugin(&mut self, yaml: &str, at: usize, user: &Path, site: Site) {
        let name = format!("{}:{} (inline)", site.source.name, site.source.line_of(at));
        match Source::new(name, None, false, yaml.as_bytes()) {
            Ok(source) => self.follow_plugins(&Arc::new(source), user),
            Err(error) => self.give_up(error),
        }
    }

    fn follow_plugins(&mut self, source: &Arc<Source>, folder: &Path) {
        let site = Site {
            source,
            folder,
            plugin_user: None,
        };
        let trees = match manifest::parse_unambiguous_trees(source) {
            Ok(trees) => trees,
            Err(error) => return self.give_up(error),
        };
        let listed = trees.iter().flat_map(|tree| select(tree, "items"));
        for plugin in trees.iter().chain(listed) {
            self.follow_fields(plugin, &PLUGIN_FIELDS, site);
            if text_at(plugin, "kind") == Some("HelmChartInflationGenerator") {
                let home = text_at(plugin, "chartHome");
                self.follow_chart(plugin, ["name", "version", "repo"], home, site);
            }
        }
    }

    /// `keys` names the fields of `entry` that hold the chart's name, version and repository.
    fn follow_chart(&mut self, entry: &Node, keys: [&str; 3], home: Option<&str>, site: Site) {
        let [Some(name), version, repository] = keys.map(|key| text_at(entry, key)) else {
            return;
        };
        self.found.needs_helm = true;
        // This is where kustomize keeps a chart, and it pulls only one that is not there.
        let mut folder = site.folder.join(home.unwrap_or("charts"));
        if let (Some(version), Some(_)) = (version, repository) {
            folder.push(format!("{name}-{version}"));
        }
        let folder = cleaned(&folder.join(name));
        let location = Location::at(site.source, entry.span.start);
        if let Err(cause) = self.tree.confine(&folder, "this chart") {
            return self.give_up(InputError::at(location, cause));
        }
        // kustomize reads the chart's values file as it reads any other file.
        self.found.leaves_a_folder |= !folder.starts_with(site.folder);
        if !folder.is_dir() {
            let remote = repository.map(|url| RemoteChart::new(url, name, version.unwrap_or("")));
            let wanted = remote.map(|chart| (chart, folder, location));
            return self.found.remote_charts.extend(wanted);
        }
        match Chart::read(&folder, self.tree, self.files) {
            Ok(chart) => self.include_chart(&chart),
            Err(error) => self.give_up(error),
        }
        self.found.charts.push(folder);
    }

    fn include_chart(&mut self, chart: &Chart) {
        let contents = Contents::of(chart, self.tree);
        if let Some(error) = contents.bad_link {
            self.give_up(error);
        }
        let folders = chart.family().into_iter().map(|it| it.folder.clone());
        self.found.included.extend(folders);
        self.found.others.extend(contents.rendered);
    }

    fn give_up(&mut self, error: InputError) {
        self.found.unreadable.get_or_insert(error);
    }
}

fn only_lists_resources(kustomization: &Node) -> bool {
    let fields = kustomization.to_value();
    let mut keys = fields.as_object().into_iter().flat_map(|map| map.keys());
    keys.all(|key| ["apiVersion", "kind", "metadata", "resources"].contains(&&**key))
}

fn is_url(reference: &str) -> bool {
    reference.contains("://")
}

/// Whether kustomize takes this reference for a git repository, although it has no URL scheme.
fn is_repository(reference: &str) -> bool {
    let lower = reference.to_ascii_lowercase();
    let starts = ["git::", "gh:", "github.com/", "github.com:"];
    let is_user_name = |name: &str| {
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || character == '-';
        !name.is_empty() && name.chars().all(is_allowed)
    };
    let has_user = lower
        .split_once('@')
        .is_some_and(|(name, _)| is_user_name(name));
    has_user || starts.iter().any(|start| lower.starts_with(start))
}
