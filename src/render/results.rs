//! Turns the builds of a finished schedule into inputs for checking.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::cycles;
use super::files::{folder_of, name_of, real_path};
use super::flux::dependencies_of;
use super::output::{Output, Uses};
use super::root::{Form, Root};
use super::schedule::{Rendered, Schedule};
use super::task::Task;
use super::verdict::{Verdict, attribute};
use crate::manifest::{Build, Document, InputError, Inputs, Location, Unrendered};
use crate::model::kind::Kind;

/// What the builds mean for the plain files.
#[derive(Default)]
pub struct Followed {
    /// What the deployers' builds use.
    pub uses: Uses,
    /// The manifests of the builds that failed.
    pub unbuilt: BTreeSet<PathBuf>,
    /// The objects of each plain file with deployers, which now say what became of those.
    pub files: HashMap<PathBuf, Vec<Document>>,
    /// Whether some chart was rendered with the user's own values.
    pub has_own_chart: bool,
}

/// Adds the builds, and their errors and notices, to `inputs`.
pub fn collect(mut schedule: Schedule, inputs: &mut Inputs) -> Followed {
    let mut followed = Followed::default();
    let mut builds = std::mem::take(&mut schedule.builds);
    builds.retain(|it| schedule.is_kept(it.root));
    builds.sort_by_key(|it| it.root);

    let mut verdicts = HashMap::new();
    for build in &mut builds {
        let root = &schedule.roots[build.root];
        if build.viewpoint.position.is_unbuilt {
            followed
                .unbuilt
                .extend(build.output.uses.resources.iter().cloned());
        }
        let mut verdict = Verdict::of(
            std::mem::take(&mut build.output.obstacles),
            schedule.renderer.options,
        );
        verdict.missing.append(&mut build.output.missing);
        verdict.errors.append(&mut build.output.errors);
        match build.task {
            Some(task) => {
                followed.uses.extend(&build.output.uses);
                report_deployer(&schedule.tasks[task], &verdict, &build.output, root, inputs);
                verdicts.insert(task, verdict);
            }
            None if schedule.deploys_itself(build.root) => {}
            None => report_root(root, verdict, build.output.documents.is_empty(), inputs),
        }
    }
    let arranged = schedule
        .errors
        .iter()
        .filter(|(root, _)| schedule.is_kept(*root));
    inputs
        .errors
        .extend(arranged.map(|(_, error)| error.clone()));
    inputs.errors.extend(dependency_cycles(&schedule));

    let names = names_of(&schedule);
    for mut build in builds {
        for (index, task) in &build.deployers {
            if let Some(verdict) = verdicts.get(task) {
                verdict.apply(&mut build.output.documents[*index].caveats);
            }
        }
        let root = &schedule.roots[build.root];
        let name = match (build.task, &root.form) {
            (Some(task), _) => names[task].clone(),
            _ if schedule.deploys_itself(build.root) => continue,
            (None, Form::File(_)) => {
                followed
                    .files
                    .insert(root.path.clone(), build.output.documents);
                continue;
            }
            (None, Form::Plan(_) | Form::PackedChart) => root.source.name.clone(),
            (None, _) => folder_of(&root.source).display().to_string(),
        };
        followed.has_own_chart |= build.task.is_none() && root.is_chart();
        // A plan may rightly have no Kubernetes object, and then still counts as input.
        if !build.output.documents.is_empty()
            || matches!((build.task, &root.form), (None, Form::Plan(_)))
        {
            inputs.builds.push(Build {
                name,
                namespaces: namespaces_for(&build, &schedule),
                is_deployed: build.task.is_some(),
                namespace: build.output.namespace,
                documents: build.output.documents,
            });
        }
    }
    followed
}

fn report_deployer(
    task: &Task,
    verdict: &Verdict,
    output: &Output,
    root: &Root,
    inputs: &mut Inputs,
) {
    let is_editable = |location: &Location| {
        let file = &location.source;
        file.name == "-"
            || real_path(file).is_some_and(|it| it.starts_with(&root.checkout.tree.root))
    };
    let (title, location) = (task.title(), task.location());
    let attributed = |it: &InputError| attribute(it.clone(), &title, &location, is_editable);
    inputs.errors.extend(verdict.errors.iter().map(attributed));
    if verdict.errors.is_empty() && verdict.gaps.is_empty() {
        let is_empty = output.documents.is_empty() && output.notices.is_empty();
        let whole = is_empty.then(|| InputError::at(location.clone(), "it deploys no objects"));
        inputs
            .notices
            .extend(output.notices.iter().chain(&whole).map(attributed));
    }
}

fn report_root(root: &Root, mut verdict: Verdict, is_empty: bool, inputs: &mut Inputs) {
    let is_plan = matches!(root.form, Form::Plan(_));
    if is_empty && !is_plan && verdict.errors.is_empty() && verdict.gaps.is_empty() {
        let cause = "no Kubernetes objects found in what it builds";
        inputs
            .notices
            .push(InputError::in_file(&root.source.name, cause));
    }
    inputs.errors.append(&mut verdict.errors);
    for (reason, location) in verdict.gaps {
        inputs.unrendered.push(Unrendered {
            location: location.unwrap_or_else(|| Location::at(&root.source, 0)),
            kind: if root.is_chart() {
                "Chart"
            } else {
                "Kustomization"
            }
            .to_owned(),
            namespace: String::new(),
            name: name_of(&root.path),
            address: None,
            reason,
        });
    }
}

/// The name of each task's build. Where several clusters have a deployer of one title, the name
/// also says from which folder it is reached.
fn names_of(schedule: &Schedule) -> Vec<String> {
    let mut homes: HashMap<String, HashSet<&Path>> = HashMap::new();
    for task in schedule.tasks.iter().filter(|it| schedule.is_kept(it.root)) {
        homes
            .entry(task.title())
            .or_default()
            .insert(&task.viewpoint.position.home);
    }
    let name = |task: &Task| match homes.get(&task.title()).map_or(0, HashSet::len) {
        0 | 1 => task.title(),
        _ => format!(
            "{} of {}",
            task.title(),
            name_of(&task.viewpoint.position.home)
        ),
    };
    schedule.tasks.iter().map(name).collect()
}

/// The Namespaces of a deployed build's objects. They are usually deployed apart from the
/// workloads, and their labels choose the Policies and the Pod Security level.
fn namespaces_for(build: &Rendered, schedule: &Schedule) -> Vec<Document> {
    if build.task.is_none() {
        return Vec::new();
    }
    let default = build
        .output
        .namespace
        .as_ref()
        .unwrap_or(&schedule.renderer.target.namespace);
    let documents = build.output.documents.iter();
    let names = BTreeSet::from_iter(documents.map(|it| it.namespace(&it.kind, default)));
    let find = |name| {
        schedule
            .objects
            .find(Kind::Namespace.name(), None, name, &build.viewpoint)
    };
    names
        .into_iter()
        .filter_map(find)
        .map(|it| (*it.document).clone())
        .collect()
}

fn dependency_cycles(schedule: &Schedule) -> Vec<InputError> {
    let is_counted = |task: &&Task| task.deployer.is_of_flux() && schedule.is_kept(task.root);
    let tasks = Vec::from_iter(schedule.tasks.iter().filter(is_counted));
    let nodes = tasks.iter().map(|task| {
        let key = |identity| (&task.viewpoint.position.home, identity);
        let dependencies = dependencies_of(&task.document, &task.identity).into_iter();
        (key(task.identity.clone()), dependencies.map(key).collect())
    });
    let error = |cycle: Vec<usize>| {
        let first = tasks[cycle[0]];
        let names = cycle
            .iter()
            .chain(&cycle[..1])
            .map(|it| &*tasks[*it].identity.name);
        let chain = Vec::from_iter(names).join(" depends on ");
        let cause = format!(
            "{}: it is in a cycle, so Flux never applies it: {chain}",
            first.title()
        );
        InputError::at(first.document.locate(&"spec.dependsOn".into()), cause)
    };
    cycles::find(&Vec::from_iter(nodes))
        .into_iter()
        .map(error)
        .collect()
}
