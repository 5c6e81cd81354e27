//! Finds the kustomizations and charts among the inputs, and the files that they consist of.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::deployer::Deployer;
use super::files::{Files, folder_of, real_path};
use super::given::Given;
use super::helm::{Chart, Contents};
use super::kustomize::{self, Kustomization, References};
use super::options::Options;
use super::output::Uses;
use super::root::{Form, Root};
use super::tool;
use crate::manifest::{CHART_FILE, InputError, Inputs, Source, has_action};

/// The kustomizations and charts among the inputs.
pub struct Survey<'a> {
    given: &'a Given,
    options: &'a Options,
    files: &'a Files,
    /// Those that no other includes.
    pub roots: Vec<Root<'a>>,
    pub uses: Uses,
    /// The real paths of the folders with a kustomization.
    pub kustomized: HashSet<PathBuf>,
    /// The real paths of the resources of Components, whether or not a build uses those.
    pub in_components: HashSet<PathBuf>,
    /// The errors and notices.
    pub inputs: Inputs,
}

impl<'a> Survey<'a> {
    /// Looks through the user's files, and runs nothing.
    pub fn of(given: &'a Given, options: &'a Options, files: &'a Files) -> Self {
        let mut survey = Self {
            given,
            options,
            files,
            roots: Vec::new(),
            uses: Uses::default(),
            kustomized: HashSet::new(),
            in_components: HashSet::new(),
            inputs: Inputs::default(),
        };
        let unreadable = survey.find_kustomizations();
        survey.find_charts();
        survey.find_packed_charts();
        // One that did not parse may have turned out to be a chart's template.
        for (real, error) in unreadable {
            if survey.uses.parts.insert(real) {
                survey.inputs.errors.push(error);
            }
        }
        survey
    }

    /// Chooses the kustomizations to build. Returns those that did not parse, by their real paths.
    fn find_kustomizations(&mut self) -> Vec<(PathBuf, InputError)> {
        let (mut candidates, mut unreadable) = (Vec::new(), Vec::new());
        for source in &self.given.sources {
            match Kustomization::of(source) {
                Ok(Some(_)) if self.options.no_render && !source.walked => {
                    self.notice(source, "not built, because rendering is off");
                }
                _ if self.options.no_render => {}
                Ok(Some(found)) if found.is_component() && !source.walked => {
                    self.notice(source, "not built, because it is a Component");
                }
                Ok(Some(found)) if self.kustomized.insert(found.folder.clone()) => {
                    let tree = self.given.checkout_of(&found.folder).boundary();
                    let references = References::of(&found, None, &tree, self.files);
                    if found.is_component() {
                        self.in_components
                            .extend(references.resources.iter().cloned());
                    }
                    candidates.extend(found.stands_alone().then_some((found, references)));
                }
                Ok(_) => {}
                Err(error) => unreadable.extend(real_path(source).map(|it| (it, error))),
            }
        }
        for (root, references) in outermost(candidates, self.given) {
            // A build that could not be rendered must not pass.
            if let Some(cause) = kustomize::missing_tool(references.needs_helm) {
                self.inputs
                    .errors
                    .push(InputError::in_file(&root.source.name, cause));
                self.kustomized.clear();
                continue;
            }
            references.record(&mut self.uses);
            let may_deploy = |path: &&PathBuf| self.may_have_deployers(path);
            let files = references.resources.iter().filter(may_deploy);
            let documents = files.flat_map(|it| self.files.documents(it).to_vec());
            let deployers = documents.filter(|it| Deployer::of(it).is_some());
            let deployers = Vec::from_iter(deployers.map(Arc::new));
            self.roots.push(Root {
                may_deploy: !deployers.is_empty()
                    || references.others.iter().any(|it| may_deploy(&it)),
                deployers,
                ..self.root(
                    Form::Kustomization(root.clone()),
                    &root.source,
                    &root.folder,
                )
            });
        }
        unreadable
    }

    fn find_charts(&mut self) {
        let lack = tool::lack_of("helm");
        let mut charts = Vec::new();
        for folder in chart_folders(&self.given.paths, &self.given.sources) {
            let tree = self.given.checkout_of(folder).boundary();
            match Chart::read(folder, &tree, self.files) {
                Ok(chart) => charts.push((Contents::of(&chart, &tree), chart)),
                Err(error) => self.set_aside_unreadable(Contents::in_folder(folder, &tree), error),
            }
        }
        let mut included = HashSet::<_>::from_iter(self.uses.included.iter().cloned());
        let subcharts = charts
            .iter()
            .flat_map(|(_, chart)| chart.family().split_off(1));
        included.extend(subcharts.map(|subchart| subchart.folder.clone()));
        for (contents, chart) in charts {
            let is_root = included.insert(chart.folder.clone()) && chart.has_output();
            let is_template = |path: &&PathBuf| {
                self.files
                    .input(path)
                    .is_some_and(|it| has_action(&it.text))
            };
            let all = contents.rendered.iter().chain(&contents.others);
            self.uses.parts.extend(all.filter(is_template).cloned());
            if is_root && self.can_render(&chart.source, lack.as_ref()) {
                self.roots.push(Root {
                    may_deploy: contents
                        .rendered
                        .iter()
                        .any(|it| self.may_have_deployers(it)),
                    is_named: false,
                    ..self.root(Form::Chart, &chart.source, &chart.folder)
                });
                self.uses.resources.extend(contents.rendered);
            }
        }
    }

    fn find_packed_charts(&mut self) {
        let lack = tool::lack_of("helm");
        for source in &self.given.archives {
            if let Some(path) = real_path(source).filter(|_| self.can_render(source, lack.as_ref()))
            {
                self.roots.push(self.root(Form::PackedChart, source, &path));
            }
        }
    }

    /// Says why a chart cannot be rendered, if it cannot. `lack` says that helm is missing.
    fn can_render(&mut self, chart: &Source, lack: Option<&String>) -> bool {
        if self.options.no_render {
            self.notice(chart, "this chart is not checked, because rendering is off");
        } else if let Some(cause) = lack {
            self.inputs
                .errors
                .push(InputError::in_file(&chart.name, cause));
        }
        !self.options.no_render && lack.is_none()
    }

    fn may_have_deployers(&self, file: &Path) -> bool {
        self.files
            .source(file)
            .is_ok_and(|it| Deployer::may_be_in(&it.text))
    }

    /// A root without deployers.
    pub fn root(&self, form: Form, source: &Arc<Source>, path: &Path) -> Root<'a> {
        Root {
            form,
            source: source.clone(),
            path: path.to_owned(),
            checkout: self.given.checkout_of(path),
            is_named: self.given.names(path),
            deployers: Vec::new(),
            may_deploy: false,
        }
    }

    /// Reports a chart that cannot be read. Its templates are set aside, so that one error or
    /// notice stands for all of them.
    fn set_aside_unreadable(&mut self, contents: Contents, error: InputError) {
        self.uses.parts.extend(contents.rendered);
        if !self.options.no_render {
            self.inputs.errors.push(error);
        } else {
            let cause = format!("this chart is not checked: {}", error.cause);
            self.inputs.notices.push(InputError { cause, ..error });
        }
    }

    fn notice(&mut self, source: &Source, text: &str) {
        let notice = InputError::in_file(&source.name, text);
        self.inputs.notices.push(notice);
    }
}

/// The folders of the charts among the inputs, and of any chart of which the user named only the
/// `templates` folder.
fn chart_folders<'a>(paths: &'a [PathBuf], sources: &'a [Arc<Source>]) -> Vec<&'a Path> {
    let is_chart = |source: &&Arc<Source>| source.file_name() == CHART_FILE;
    let of_files = sources.iter().filter(is_chart).map(|it| folder_of(it));
    let templates = paths.iter().filter(|path| path.ends_with("templates"));
    let parents = templates.filter_map(|path| path.parent());
    let parents = parents.map(|it| {
        if it == Path::new("") {
            Path::new(".")
        } else {
            it
        }
    });
    let above_templates = parents.filter(|folder| folder.join(CHART_FILE).is_file());
    of_files.chain(above_templates).collect()
}

/// The kustomizations that no other includes, or that the user named. Of several that include each
/// other in a cycle, the first is kept.
fn outermost(
    candidates: Vec<(Kustomization, References)>,
    given: &Given,
) -> Vec<(Kustomization, References)> {
    let included = candidates.iter().flat_map(|(_, found)| &found.included);
    let included: BTreeSet<_> = included.cloned().collect();
    let (mut roots, inner): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|(candidate, _)| {
            !included.contains(&candidate.folder) || given.names(&candidate.folder)
        });
    let covered = roots.iter().flat_map(|(_, found)| &found.included);
    let mut covered: BTreeSet<_> = covered.cloned().collect();
    for (candidate, references) in inner {
        let is_in_cycle = references.included.contains(&candidate.folder);
        if is_in_cycle && !covered.contains(&candidate.folder) {
            covered.extend(references.included.iter().cloned());
            roots.push((candidate, references));
        }
    }
    roots
}
