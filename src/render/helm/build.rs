//! Renders one release, and traces each object to its template or to the release's values.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::chart::{Chart, Supply};
use super::contents::Contents;
use super::release::{Argument, Release, Values};
use super::template::Template;
use super::{stage, variation};
use crate::manifest::origin::{BuildOrigin, ReleaseValues, TemplatePart, ValuesLayer};
use crate::manifest::{Document, InputError, Source, Unknown};
use crate::render::checkout::Tree;
use crate::render::files::{Files, parse_output};
use crate::render::output::{Obstacle, Output};
use crate::render::renderer::Renderer;
use crate::render::tool;

/// What helm prints before each object, followed by the path of its template.
const MARK: &str = "---\n# Source: ";

/// Changes the objects that helm rendered.
type PostRender<'a> = &'a dyn Fn(Vec<Document>) -> Result<Vec<Document>, Obstacle>;

/// Renders the chart in `folder`, which lies in `tree`. `output` takes everything but the objects.
pub fn build(
    renderer: &Renderer,
    (tree, folder): (&Tree, &Path),
    release: &Release,
    post_render: PostRender,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let chart = Chart::read(folder, tree, renderer.files)?;
    let refuse = |cause: String| InputError::in_file(&chart.source.name, cause);
    let subcharts = chart.family().into_iter().skip(1);
    (output.uses.included).extend(subcharts.map(|it| it.folder.clone()));
    if renderer.is_dry {
        return Ok(Vec::new());
    }
    let contents = Contents::of(&chart, tree);
    if let Some(error) = contents
        .bad_link
        .clone()
        .or(tool::lack_of("helm").map(refuse))
    {
        return Err(error.into());
    }
    let mut dependencies = chart.family().into_iter().flat_map(|it| &it.dependencies);
    let mut staged = None;
    if release.ignores_defaults || dependencies.any(|it| it.supply != Supply::Vendored) {
        let stage = renderer.cache.temporary(&|_| Ok(())).map_err(refuse)?;
        stage::assemble(&chart, &stage, renderer)?;
        if release.ignores_defaults {
            // This removes a link, of which there is none if the chart has no such file.
            let _ = std::fs::remove_file(stage.join("values.yaml"));
        }
        staged = Some(stage);
    }
    let contents = match &staged {
        Some(stage) => contents.with_schemas_in(stage),
        None => contents,
    };

    let template = Template::new(&chart, &contents, release, renderer);
    let run = |values: &[Values]| {
        let text = template.run(staged.as_ref().unwrap_or(&chart.folder), values);
        text.map(Arc::from)
            .map_err(|error| format!("helm template {error}"))
    };
    let run_once =
        |values: &[Values]| (renderer.releases).get(template.digest(values), || run(values));
    let tracer = Tracer::new(&chart, tree, release, renderer.files);
    let finish = |text: Result<Arc<str>, String>, errors: &mut Vec<InputError>| {
        post_render(tracer.parse(&text.map_err(refuse)?, errors))
    };

    let run_varied = |whole: Value| {
        let values = release.values.iter();
        run_once(&Vec::from_iter(
            values.map(|it| it.varied(&release.placeholders, &whole)),
        ))
    };
    let rendered = run_once(&release.values);
    if let Err(failure) = &rendered
        && let Some(gap) = excuse(failure, release, &mut output.missing, run_varied)
    {
        return Err(Obstacle::Unknown(gap));
    }
    let mut documents = finish(rendered, &mut output.errors)?;
    let render_again = || finish(run(&release.values), &mut Vec::new()).ok();
    let texts = texts_of(&contents, release, renderer.files);
    variation::mark_random(&mut documents, &texts, render_again);
    documents
        .iter_mut()
        .for_each(|it| release.placeholders.mark(it));
    if let Some(cause) = release.placeholders.first_cause() {
        // A template takes an empty text for false. If the chart refuses it, the placeholders are
        // all that is known.
        if let Ok(others) = finish(run_varied(json!("")), &mut Vec::new()) {
            let gap = variation::mark_dependent(&mut documents, &others, cause);
            output.obstacles.extend(gap.map(Obstacle::Unknown));
        }
    }
    Ok(documents)
}

/// The gap to report in place of a failure that unknown or missing values can have caused. The
/// warnings in `missing` then become a part of it.
fn excuse(
    failure: &str,
    release: &Release,
    missing: &mut Vec<Unknown>,
    run_varied: impl Fn(Value) -> Result<Arc<str>, String>,
) -> Option<Unknown> {
    let gap = |path, lack: &str| Unknown {
        path,
        cause: format!("{lack}, and {failure}"),
        placeholder: String::new(),
    };
    let is_about_values = ["execution error", "executing", "schema"]
        .iter()
        .any(|it| failure.contains(it));
    if is_about_values && let Some(first) = std::mem::take(missing).into_iter().next() {
        return Some(gap(first.path, &first.cause));
    }
    // If other stand-ins fail in the same words, the fault is elsewhere.
    let cause = release.placeholders.first_cause()?;
    let mut outcomes = [json!(""), json!(1), json!(true)]
        .into_iter()
        .map(run_varied);
    let depends = outcomes.any(|it| it.err().as_deref() != Some(failure));
    depends.then(|| gap("spec".into(), cause))
}

/// The texts from which the chart can have copied a name.
fn texts_of(contents: &Contents, release: &Release, files: &Files) -> Vec<String> {
    let name = release.name.as_deref().unwrap_or("release-name");
    let mut texts = vec![name.to_owned(), release.namespace.clone()];
    texts.extend(release.values.iter().map(|it| it.layer.value.to_string()));
    let is_yaml = |path: &&std::path::PathBuf| path.extension().is_some_and(|it| it == "yaml");
    let paths = (contents.rendered.iter()).chain(contents.others.iter().filter(is_yaml));
    texts.extend(
        paths
            .flat_map(|path| files.source(path))
            .map(|it| it.text.clone()),
    );
    texts
}

/// Gives the objects in helm's output their origins.
struct Tracer<'a> {
    chart: &'a Chart,
    release: &'a Release,
    files: &'a Files,
    values: Arc<ReleaseValues>,
}

impl<'a> Tracer<'a> {
    fn new(chart: &'a Chart, tree: &Tree, release: &'a Release, files: &'a Files) -> Self {
        let mut layers = Vec::new();
        if release.location.is_some() {
            let defaults = Values::file(&chart.folder.join("values.yaml"), tree, files);
            layers.push(ValuesLayer {
                written: None,
                ..defaults.layer
            });
            let mut values = Vec::from_iter(&release.values);
            values.sort_by_key(|it| matches!(it.argument, Argument::Setting(..)));
            layers.extend(values.into_iter().map(|it| it.layer.clone()));
        }
        Self {
            values: Arc::new(ReleaseValues::new(layers)),
            chart,
            release,
            files,
        }
    }

    fn parse(&self, output: &str, errors: &mut Vec<InputError>) -> Vec<Document> {
        let mut documents = Vec::new();
        for (position, part) in format!("\n{output}")
            .split(&format!("\n{MARK}"))
            .enumerate()
        {
            let (path, text) = match part.split_once('\n') {
                Some(halves) if position > 0 => halves,
                _ if position > 0 => continue,
                _ => ("", part),
            };
            let template = self.template_at(path);
            let name = match self.release.location {
                Some(_) => path,
                None => &template.as_ref().unwrap_or(&self.chart.source).name,
            };
            // The split took the last line's ending, which a literal block keeps.
            for mut document in parse_output(name, &format!("{text}\n"), errors) {
                document.origin = Some(self.origin(&document, template.as_ref()));
                documents.push(document);
            }
        }
        documents
    }

    fn origin(&self, built: &Document, template: Option<&Arc<Source>>) -> BuildOrigin {
        let part = template.and_then(|source| TemplatePart::of(source, &built.root));
        match (&self.release.location, part) {
            (Some(release), template) => BuildOrigin::Release {
                release: release.clone(),
                values: self.values.clone(),
                template,
            },
            (None, Some(part)) => BuildOrigin::Template(part),
            (None, None) => BuildOrigin::file(template.unwrap_or(&self.chart.source)),
        }
    }

    /// The file for a path such as `shop/charts/cache/templates/pod.yaml`. `None` in a subchart
    /// that is packed or was fetched.
    fn template_at(&self, path: &str) -> Option<Arc<Source>> {
        let mut chart = self.chart;
        let (_, mut rest) = path.split_once('/')?;
        while let Some(below) = rest.strip_prefix("charts/") {
            let (name, within) = below.split_once('/')?;
            chart = chart.subchart(name)?;
            rest = within;
        }
        // A template can print such a line itself, with any path.
        let is_within = !rest.starts_with('/') && rest.split('/').all(|part| part != "..");
        let path = is_within.then(|| chart.folder.join(rest))?;
        self.files.source(&path).ok()
    }
}
