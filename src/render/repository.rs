//! Renders the inputs, and sorts their files into those of builds and the plain ones.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::deployer::Deployer;
use super::files::{Files, real_path};
use super::given::Given;
use super::objects::{Objects, Position};
use super::options::{Options, Target};
use super::renderer::Renderer;
use super::results::{self, Followed};
use super::root::{Form, Root};
use super::schedule::Schedule;
use super::survey::Survey;
use super::terraform;
use crate::manifest::{self, Document, InputError, InputRole, Inputs, Source};

/// The files under some paths.
pub struct Repository<'a> {
    options: &'a Options,
    target: Target,
    given: Given,
    /// What could not be read, or was skipped.
    unread: Inputs,
}

/// The result of rendering a repository.
pub struct Rendering {
    pub inputs: Inputs,
    /// The files that are manifests as written, whether or not a build uses them. `--fix` may edit
    /// them.
    pub manifests: Vec<Arc<Source>>,
}

/// One file that may be a manifest, and what it holds.
struct Parsed {
    source: Arc<Source>,
    /// The real path. Empty for standard input.
    path: PathBuf,
    inputs: Inputs,
}

impl<'a> Repository<'a> {
    /// Reads files, folders and `-`, and runs nothing yet. There must be at least one path.
    pub fn read(paths: &[PathBuf], options: &'a Options, target: Target) -> Self {
        let mut unread = Inputs::default();
        Self {
            given: Given::read(paths, &options.exclude, &mut unread),
            options,
            target,
            unread,
        }
    }

    /// Replaces files with their newer texts, such as after a fix, so that locations point into the
    /// newer texts.
    pub fn replace(&mut self, newer: &[Arc<Source>]) {
        let by_name = HashMap::<_, _>::from_iter(newer.iter().map(|it| (&it.name, it)));
        for source in &mut self.given.sources {
            *source = by_name.get(&source.name).copied().unwrap_or(source).clone();
        }
    }

    /// Runs the builds, and parses everything.
    pub fn render(&self) -> Rendering {
        let files = Files::of(&self.given.sources);
        let mut survey = Survey::of(&self.given, self.options, &files);
        let mut inputs = std::mem::take(&mut survey.inputs);
        inputs
            .errors
            .splice(0..0, self.unread.errors.iter().cloned());
        inputs.skipped = self.unread.skipped;
        if !self.has_usable_values(&mut inputs) {
            // Without those values a chart would render other objects than the user asked for.
            survey.roots.retain(|it| !it.is_chart());
        }
        let has_chart = survey.roots.iter().any(Root::is_chart);
        let parsed = self.parse(&mut survey, &mut inputs);

        let followed = self.follow(&survey, &parsed, &files, &mut inputs);
        if !followed.has_own_chart && (has_chart || inputs.errors.is_empty()) {
            inputs.errors.extend(self.unused_flag());
        }
        survey.uses.extend(&followed.uses);
        let manifests = sort(parsed, &survey, followed, &mut inputs);
        if self.options.no_render {
            mark_unfollowed(&mut inputs);
        }
        // Two clusters may deploy the same broken thing.
        let mut seen = HashSet::new();
        inputs.errors.retain(|it| seen.insert(it.to_string()));
        inputs.notices.retain(|it| seen.insert(it.to_string()));
        Rendering { inputs, manifests }
    }

    /// Parses the files that are no parts of a build, and adds the roots that are among them.
    fn parse<'s>(&self, survey: &mut Survey<'s>, inputs: &mut Inputs) -> Vec<Parsed> {
        let (mut all, mut roots) = (Vec::new(), Vec::new());
        for source in &self.given.sources {
            let path = real_path(source).unwrap_or_default();
            if survey.uses.parts.contains(&path) {
                continue;
            }
            let mut own = Inputs::default();
            let form = match terraform::read(source, self.options, inputs) {
                Some(documents) => Some(Form::Plan(documents)),
                None => {
                    manifest::parse(source, InputRole::Manifests, &mut own);
                    let deploys = own.documents.iter().any(|it| Deployer::of(it).is_some());
                    let is_root = deploys
                        && !self.options.no_render
                        && !survey.uses.resources.contains(&path);
                    is_root.then(|| Form::File(own.documents.clone()))
                }
            };
            let is_plan = matches!(form, Some(Form::Plan(_)));
            roots.extend(form.map(|it| with_deployers(survey.root(it, source, &path))));
            all.extend((!is_plan).then(|| Parsed {
                source: source.clone(),
                path,
                inputs: own,
            }));
        }
        survey.roots.splice(0..0, roots);
        all
    }

    fn follow(
        &self,
        survey: &Survey,
        parsed: &[Parsed],
        files: &Files,
        inputs: &mut Inputs,
    ) -> Followed {
        let mut renderer = Renderer::new(
            self.options,
            &self.given.exclusions,
            files,
            self.target.clone(),
        );
        if survey.roots.is_empty() {
            return Followed::default();
        }
        parsed
            .iter()
            .for_each(|it| renderer.add_crds(&it.inputs.documents));
        let mut schedule = Schedule::new(renderer, &survey.roots);
        if survey.roots.iter().any(|it| it.may_deploy) {
            let foreseen = schedule.foresee(&objects_in(parsed, |_| false));
            let is_built = |path: &Path| {
                [&foreseen, &survey.uses]
                    .iter()
                    .any(|it| it.resources.contains(path))
            };
            let whole = parsed
                .iter()
                .filter(|it| !foreseen.parts.contains(&it.path));
            schedule.objects = objects_in(whole, is_built);
        }
        schedule.run();
        results::collect(schedule, inputs)
    }

    fn has_usable_values(&self, inputs: &mut Inputs) -> bool {
        let errors_before = inputs.errors.len();
        for path in &self.options.values {
            let cause = match path.metadata() {
                Err(error) => error.to_string(),
                Ok(metadata) if !metadata.is_file() => "--values takes a regular file".to_owned(),
                Ok(_) => continue,
            };
            inputs
                .errors
                .push(InputError::in_file(&path.display().to_string(), cause));
        }
        inputs.errors.len() == errors_before
    }

    /// The error for a flag that describes a release, when no chart takes it.
    fn unused_flag(&self) -> Option<InputError> {
        let Options {
            values,
            set,
            release_name,
            ..
        } = self.options;
        let file = values
            .first()
            .map(|it| ("--values", it.display().to_string()));
        let others = [
            ("--set", !set.is_empty()),
            ("--release-name", release_name.is_some()),
        ];
        let other = others.into_iter().find(|it| it.1);
        let (flag, place) = file.or(other.map(|it| (it.0, "the command line".to_owned())))?;
        let cause = format!("{flag} is given, but no input is a chart that nothing deploys");
        Some(InputError::in_file(&place, cause))
    }
}

fn with_deployers(mut root: Root) -> Root {
    if let Form::File(documents) | Form::Plan(documents) = &root.form {
        let deployers = documents.iter().filter(|it| Deployer::of(it).is_some());
        root.deployers = deployers.cloned().map(Arc::new).collect();
        root.may_deploy = !root.deployers.is_empty();
    }
    root
}

/// The objects in some files that a deployer could refer to.
fn objects_in<'p>(
    files: impl IntoIterator<Item = &'p Parsed>,
    is_built: impl Fn(&Path) -> bool,
) -> Objects {
    let mut objects = Objects::default();
    for file in files {
        let position = Position {
            home: file.path.parent().unwrap_or(&file.path).to_owned(),
            is_unbuilt: is_built(&file.path),
            ..Position::default()
        };
        objects.add(&file.inputs.documents, None, &position);
    }
    objects
}

/// Adds the objects of the plain files to `inputs`, and returns all the files that are manifests.
fn sort(
    parsed: Vec<Parsed>,
    survey: &Survey,
    mut followed: Followed,
    inputs: &mut Inputs,
) -> Vec<Arc<Source>> {
    let mut manifests = Vec::new();
    for Parsed {
        source,
        path,
        inputs: mut own,
    } in parsed
    {
        if survey.uses.resources.contains(&path) {
            inputs.built_from.append(&mut own.documents);
            if followed.unbuilt.contains(&path) {
                inputs.unbuilt.insert(source.name.clone());
            }
        } else if survey.uses.parts.contains(&path) {
            continue;
        } else if let Some(part) = unused_part(&source, &path, &own.documents, survey) {
            let cause = format!("not checked, because it is {part} that no build uses");
            inputs
                .notices
                .push(InputError::in_file(&source.name, cause));
            continue;
        } else {
            inputs
                .documents
                .extend(followed.files.remove(&path).unwrap_or(own.documents));
            inputs.errors.append(&mut own.errors);
            inputs.notices.append(&mut own.notices);
            inputs.skipped += own.skipped;
        }
        manifests.push(source);
    }
    manifests
}

/// What a file that no build uses is, if it makes no sense by itself.
fn unused_part(
    source: &Source,
    path: &Path,
    documents: &[Document],
    survey: &Survey,
) -> Option<&'static str> {
    let is_patch = !documents.is_empty() && documents.iter().all(Document::is_partial);
    if !source.walked {
        None
    } else if is_patch && path.ancestors().any(|it| survey.kustomized.contains(it)) {
        Some("a patch")
    } else {
        let has_variables = survey.in_components.contains(path) && source.text.contains("${");
        has_variables.then_some("a template in a Component")
    }
}

fn mark_unfollowed(inputs: &mut Inputs) {
    let built = inputs.builds.iter_mut().flat_map(|it| &mut it.documents);
    for document in inputs.documents.iter_mut().chain(built) {
        if Deployer::of(document).is_some() {
            document.caveats.unrendered = Some("rendering is off".to_owned());
        }
    }
}
