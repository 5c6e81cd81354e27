//! Runs `kustomize build`, or `kubectl kustomize`.

use std::io;
use std::path::Path;
use std::process::Command;

use serde_json::{Map, Value, json};

use super::additions::{self, Additions};
use super::helm_guard;
use super::kustomization::Kustomization;
use super::references::References;
use super::stage::Stage;
use super::trace::Tracer;
use crate::manifest::origin::BuildOrigin;
use crate::manifest::{self, Document, InputError, InputRole, Inputs, emit};
use crate::model::json::{Path as FieldPath, patch};
use crate::render::checkout::Tree;
use crate::render::files::{Files, folder_of, parse_output};
use crate::render::output::{Obstacle, Output};
use crate::render::renderer::Renderer;
use crate::render::{helm, tool};

/// Each program that can build, with its command, in the order of preference.
const PROGRAMS: [(&str, &str); 2] = [("kustomize", "build"), ("kubectl", "kustomize")];

/// The annotation by which `transform` recognises each of its objects in kustomize's output.
const POSITION: &str = "plimsoll.dev/position";

/// One kustomization to build.
pub struct Request<'a> {
    pub root: &'a Kustomization,
    pub additions: Additions,
    pub tree: &'a Tree,
    /// Whether a kustomization may name a file anywhere in the tree, and not only in its folder.
    pub is_unrestricted: bool,
}

/// How kustomize is run.
#[derive(Default)]
struct Mode {
    is_unrestricted: bool,
    needs_helm: bool,
    is_online: bool,
}

/// Says which program a build needs and lacks, if any.
pub fn missing_tool(needs_helm: bool) -> Option<String> {
    if !PROGRAMS.iter().any(|(name, _)| tool::is_installed(name)) {
        return Some(tool::because_missing(
            "neither kustomize nor kubectl is on PATH",
        ));
    }
    needs_helm.then(|| tool::lack_of("helm")).flatten()
}

/// Builds a kustomization, and returns its objects. `output` takes everything else.
pub fn build(
    renderer: &Renderer,
    request: Request,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let Request { root, tree, .. } = request;
    let added = Value::Object(request.additions.fields.clone());
    let added = Kustomization::generated(&root.folder, &added)?;
    let references = References::of(root, Some(&added), tree, renderer.files);
    references.record(&mut output.uses);
    if renderer.is_dry {
        return Ok(Vec::new());
    }
    let refuse = |cause: String| InputError::in_file(&root.source.name, cause);
    let lack = missing_tool(references.needs_helm).map(refuse);
    if let Some(error) = references.unreadable.clone().or(lack) {
        return Err(error.into());
    }
    let mode = Mode {
        is_unrestricted: request.is_unrestricted && references.leaves_a_folder,
        needs_helm: references.needs_helm,
        is_online: renderer.options.allow_remote && !references.remote.is_empty(),
    };
    if let Some(location) = references
        .plugin_editor
        .clone()
        .filter(|_| mode.is_unrestricted)
    {
        let cause = "this kustomization changes the settings of plugins, so it could make them \
            read a file outside the checkout; let it only list resources";
        return Err(InputError::at(location, cause).into());
    }

    let unstaged = |error: io::Error| refuse(format!("cannot copy its files: {error}"));
    let stage = Stage::new().map_err(unstaged)?;
    stage.copy(&references).map_err(unstaged)?;
    let mut skipped = skipped_references(renderer, &references)?;
    for (chart, folder, location) in &references.remote_charts {
        match renderer.fetch_chart(chart, location.clone()) {
            Ok(fetched) => stage.copy_folder(&fetched.root, folder).map_err(unstaged)?,
            Err(remote @ Obstacle::Remote(_)) if renderer.options.skip_remote => {
                skipped.push(remote)
            }
            Err(obstacle) => return Err(obstacle),
        }
    }
    // A cycle can lead back to the root, which is written last so that it keeps its additions.
    for (position, kustomization) in references.kustomizations.iter().enumerate().rev() {
        let mut fields = kustomization.fields();
        if let Value::Object(fields) = &mut fields {
            if position == 0 {
                additions::merge(fields, &request.additions.fields);
                fields.retain(|key, _| !key.eq_ignore_ascii_case("buildMetadata"));
                fields.insert("buildMetadata".to_owned(), json!(["originAnnotations"]));
            }
            if !skipped.is_empty() {
                leave_out_remote(fields, &references);
            }
            describe_cluster(fields, renderer);
        }
        (stage.write_kustomization(&kustomization.folder, &fields)).map_err(unstaged)?;
    }

    let mut ran = run(&stage, &root.folder, &mode);
    let broken = ran
        .is_err()
        .then(|| broken_files(&references, renderer.files));
    if let Some(broken) = broken.filter(|it| !it.is_empty()) {
        // kustomize does not say where a file is broken, and the other files can still be checked.
        for (path, error) in broken {
            stage.write(path, b"").map_err(unstaged)?;
            output.obstacles.push(error.into());
        }
        ran = run(&stage, &root.folder, &mode).or_else(|_| Ok(String::new()));
    }
    let text = match ran {
        Ok(text) => text,
        // A patch may be meant for an object that was left out.
        Err(_) if !skipped.is_empty() => return Err(skipped.swap_remove(0)),
        Err(cause) if references.leaves_a_folder && cause.contains("is not in or below") => {
            let advice = "to allow that, pass --load-restrictor LoadRestrictionsNone";
            return Err(refuse(format!(
                "it names a file outside its folder; {advice}. {cause}"
            ))
            .into());
        }
        Err(cause) => return Err(refuse(cause).into()),
    };
    output.obstacles.append(&mut skipped);
    let name = folder_of(&root.source).display().to_string();
    let mut documents = parse(&name, &text, &mut output.errors);
    let mut tracer = Tracer::new(&references, renderer.files);
    for document in &mut documents {
        let origin = tracer.origin(document, &root.folder);
        document.origin = origin.or_else(|| Some(BuildOrigin::file(&root.source)));
    }
    request.additions.claim(&mut documents);
    Ok(documents)
}

/// The resources that are no Kubernetes objects in YAML, each with the first error in it.
fn broken_files<'a>(references: &'a References, files: &Files) -> Vec<(&'a Path, InputError)> {
    let first_error = |path: &Path| {
        let mut parsed = Inputs::default();
        manifest::parse(
            &files.source(path).ok()?,
            InputRole::Configuration,
            &mut parsed,
        );
        parsed.errors.into_iter().next()
    };
    let resources = references.resources.iter();
    resources
        .filter_map(|it| Some((&**it, first_error(it)?)))
        .collect()
}

/// Applies patches and images to objects that are already rendered. The error is kustomize's.
pub fn transform(documents: Vec<Document>, additions: Additions) -> Result<Vec<Document>, String> {
    if documents.is_empty() || additions.is_empty() {
        return Ok(documents);
    }
    missing_tool(false).map_or(Ok(()), Err)?;
    let mut text = String::new();
    let annotation = FieldPath::from("metadata.annotations").key(POSITION);
    for (position, document) in documents.iter().enumerate() {
        let mut value = document.to_value();
        patch::set(
            &mut value,
            annotation.segments(),
            &position.to_string().into(),
        );
        text += &format!("---\n{}\n", emit::flow(&value));
    }
    let (folder, mut fields) = (Path::new("/"), additions.fields.clone());
    fields.insert("resources".to_owned(), json!(["rendered.yaml"]));
    let stage = Stage::new().and_then(|stage| {
        stage.write(&folder.join("rendered.yaml"), text.as_bytes())?;
        stage.write_kustomization(folder, &fields.into())?;
        Ok(stage)
    });
    let stage = stage.map_err(|error| format!("cannot write a temporary file: {error}"))?;

    let mut errors = Vec::new();
    let mut transformed = parse("", &run(&stage, folder, &Mode::default())?, &mut errors);
    if let Some(error) = errors.pop() {
        return Err(error.cause);
    }
    for document in &mut transformed {
        let position = document
            .take_annotation(POSITION)
            .and_then(|it| it.parse::<usize>().ok());
        // A patch may have replaced the annotations, and the first object then stands in.
        let before = position
            .and_then(|it| documents.get(it))
            .unwrap_or(&documents[0]);
        document.origin = before.origin.clone().map(BuildOrigin::without_template);
    }
    additions.claim(&mut transformed);
    Ok(transformed)
}

/// The remote references that `--skip-remote` leaves out. Fails for one that can be neither fetched
/// nor left out.
fn skipped_references(
    renderer: &Renderer,
    references: &References,
) -> Result<Vec<Obstacle>, Obstacle> {
    let mut skipped = Vec::new();
    for remote in references
        .remote
        .iter()
        .filter(|_| !renderer.options.allow_remote)
    {
        let cause = format!("{} is remote", remote.text);
        let obstacle = Obstacle::Remote(InputError::at(remote.location.clone(), cause));
        if !renderer.options.skip_remote || !remote.is_resource {
            return Err(obstacle);
        }
        skipped.push(obstacle);
    }
    Ok(skipped)
}

fn leave_out_remote(fields: &mut Map<String, Value>, references: &References) {
    let is_remote = |item: &Value| {
        let mut charts = references.remote_charts.iter().map(|(chart, ..)| chart);
        references.remote.iter().any(|it| *item == it.text)
            || !item["repo"].is_null() && charts.any(|chart| item["name"] == chart.name)
    };
    for list in fields.values_mut().filter_map(Value::as_array_mut) {
        list.retain(|item| !is_remote(item));
    }
}

/// Gives the kustomization's charts the cluster's version and APIs, unless they state their own.
fn describe_cluster(fields: &mut Map<String, Value>, renderer: &Renderer) {
    let charts = fields.get_mut("helmCharts").and_then(Value::as_array_mut);
    for chart in charts
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        let apis = || Value::from_iter(helm::api_versions(renderer));
        chart.entry("apiVersions").or_insert_with(apis);
        if let Some(version) = helm::kube_version(renderer) {
            chart.entry("kubeVersion").or_insert(version.into());
        }
    }
}

fn run(stage: &Stage, folder: &Path, mode: &Mode) -> Result<String, String> {
    let installed = PROGRAMS.iter().find(|(name, _)| tool::is_installed(name));
    let (program, verb) = installed.unwrap_or(&PROGRAMS[0]);
    let mut command = Command::new(program);
    command.arg(verb).arg(stage.place_of(folder));
    command.args(
        mode.is_unrestricted
            .then_some("--load-restrictor=LoadRestrictionsNone"),
    );
    // A remote base could otherwise name a repository on this machine.
    command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git");
    let enabled = mode
        .needs_helm
        .then(|| helm_guard::enable_helm(&mut command));
    let ran = match enabled.transpose() {
        Err(error) => Err(error.into()),
        Ok(_) if mode.is_online => tool::run_online(&mut command),
        Ok(_) => tool::run_offline(&mut command),
    };
    ran.map_err(|error| format!("{program} {verb} {}", stage.unstaged(&error.to_string())))
}

/// Parses kustomize's output so that each object has a text of its own, in which Flux's variables
/// can be replaced.
fn parse(name: &str, output: &str, errors: &mut Vec<InputError>) -> Vec<Document> {
    let parts = output.split_inclusive("\n---\n");
    let texts = parts.map(|part| part.strip_suffix("---\n").unwrap_or(part));
    texts
        .flat_map(|text| parse_output(name, text, errors))
        .collect()
}
