//! Renders the roots, and follows every deployer in them to what it deploys.
//!
//! A root that a deployer deploys must be checked only through that deployer. But some deployers
//! are found only by rendering. So a dry run over the deployers as they are written foresees which
//! roots to start with, and a root is dropped again if a real build turns out to use it.

use std::collections::HashMap;

use indicatif::ProgressBar;

use super::claims::Claims;
use super::deployer::Deployer;
use super::objects::{Objects, Position, Viewpoint};
use super::output::{Obstacle, Output, Uses};
use super::parallel;
use super::renderer::Renderer;
use super::root::Root;
use super::task::Task;
use crate::interrupts;
use crate::manifest::InputError;
use crate::model::digest::Digest;

/// The longest chain of deployers, and the most in all. A chart can make new ones without end.
const MOST_DEPTH: usize = 16;
const MOST_TASKS: usize = 50_000;

/// One build that was rendered.
pub struct Rendered {
    pub root: usize,
    /// The number of the task that deploys it. `None` for the root itself.
    pub task: Option<usize>,
    pub output: Output,
    /// For each deployer among the documents, its index there and the number of its task.
    pub deployers: Vec<(usize, usize)>,
    pub viewpoint: Viewpoint,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unstarted,
    Started,
    /// It was started, but another root turned out to deploy it.
    Dropped,
}

/// The builds of one run.
pub struct Schedule<'a> {
    pub renderer: Renderer<'a>,
    pub roots: &'a [Root<'a>],
    pub objects: Objects,
    pub tasks: Vec<Task>,
    pub builds: Vec<Rendered>,
    /// The errors in how deployers are arranged, each with the number of its root.
    pub errors: Vec<(usize, InputError)>,
    states: Vec<State>,
    claims: Claims<'a>,
    foreseen: Claims<'a>,
    /// The tasks that are not rendered yet, and those of them that wait for an object.
    ready: Vec<usize>,
    waiting: Vec<usize>,
    /// The task for each deployer, by its root and its digest.
    known: HashMap<(usize, Digest), usize>,
    progress: ProgressBar,
}

impl<'a> Schedule<'a> {
    /// A schedule in which nothing is rendered yet.
    pub fn new(renderer: Renderer<'a>, roots: &'a [Root<'a>]) -> Self {
        Self {
            renderer,
            roots,
            objects: Objects::default(),
            tasks: Vec::new(),
            builds: Vec::new(),
            errors: Vec::new(),
            states: vec![State::Unstarted; roots.len()],
            claims: Claims::new(roots),
            foreseen: Claims::new(roots),
            ready: Vec::new(),
            waiting: Vec::new(),
            known: HashMap::new(),
            progress: parallel::progress_bar(),
        }
    }

    /// Does the dry run, in which deployers refer to the objects in `written`. Returns the files
    /// and folders that they will probably use.
    pub fn foresee(&mut self, written: &Objects) -> Uses {
        let mut tasks = Vec::new();
        for (number, root) in self.roots.iter().enumerate() {
            let from = self.viewpoint_of(number);
            tasks.extend(
                root.deployers
                    .iter()
                    .filter_map(|it| Task::of(it, None, number, &from)),
            );
        }
        self.renderer.is_dry = true;
        let render = |task: &Task| task.render(&self.renderer, self.roots, written, false).uses;
        let results = parallel::map(&tasks, render);
        self.renderer.is_dry = false;
        let mut all = Uses::default();
        for (task, uses) in tasks.iter().zip(results) {
            self.foreseen.add(task.root, &uses);
            all.extend(&uses);
        }
        all
    }

    /// Renders everything.
    pub fn run(&mut self) {
        while interrupts::received().is_none() && self.step() {}
        self.progress.finish_and_clear();
    }

    /// Does the most urgent sort of work that there is. Builds that can give objects to others come
    /// first, and releases last. Returns false if nothing is left.
    fn step(&mut self) -> bool {
        let is_release = |task: &usize| self.tasks[*task].deployer.kind == "HelmRelease";
        let (releases, others): (Vec<_>, Vec<_>) = self.ready.drain(..).partition(is_release);
        self.ready = releases;
        if !others.is_empty() {
            return self.follow(others, true);
        }
        self.drop_claimed_roots();
        let unclaimed = Vec::from_iter((0..self.roots.len()).filter(|it| self.is_startable(*it)));
        let select = |test: &dyn Fn(usize) -> bool| {
            Vec::from_iter(unclaimed.iter().copied().filter(|it| test(*it)))
        };
        let is_idle = self.ready.is_empty() && self.waiting.is_empty();
        // What a root was foreseen to deploy no longer counts once that root has been followed.
        let is_expected = |root| {
            self.foreseen
                .is_claimed_by(root, |it| !is_idle || self.is_startable(it))
        };
        let deploying = select(&|it| self.roots[it].may_deploy && !is_expected(it));
        let giving = select(&|it| !self.roots[it].is_chart() && !is_expected(it));
        let in_cycle = unclaimed
            .iter()
            .copied()
            .find(|it| self.roots[*it].may_deploy);

        if !deploying.is_empty() {
            self.start(deploying)
        } else if !is_idle && !giving.is_empty() {
            self.start(giving)
        } else if !self.waiting.is_empty() {
            let waiting = std::mem::take(&mut self.waiting);
            self.follow(waiting, false)
        } else if !self.ready.is_empty() {
            let releases = std::mem::take(&mut self.ready);
            self.follow(releases, false)
        } else {
            self.start(in_cycle.map_or(unclaimed, |root| vec![root]))
        }
    }

    fn is_startable(&self, root: usize) -> bool {
        self.states[root] == State::Unstarted
            && !self.claims.is_claimed_by(root, |it| self.is_kept(it))
    }

    /// Whether a root was started and is reported.
    pub fn is_kept(&self, root: usize) -> bool {
        self.states[root] == State::Started
    }

    /// Whether a root's own objects are reported through one of its deployers instead.
    pub fn deploys_itself(&self, root: usize) -> bool {
        self.claims.claims_itself(root)
    }

    /// Of two roots that deploy each other, the first is kept.
    fn drop_claimed_roots(&mut self) {
        for root in (0..self.roots.len()).rev() {
            if self.is_kept(root) && self.claims.is_claimed_by(root, |it| self.is_kept(it)) {
                self.states[root] = State::Dropped;
            }
        }
        let is_wanted = |task: &usize| self.states[self.tasks[*task].root] == State::Started;
        self.ready.retain(is_wanted);
        self.waiting.retain(is_wanted);
    }

    fn viewpoint_of(&self, root: usize) -> Viewpoint {
        let position = Position {
            home: self.roots[root].home().to_owned(),
            root: Some(root),
            ..Position::default()
        };
        Viewpoint {
            position,
            lineage: Vec::new(),
        }
    }

    fn start(&mut self, roots: Vec<usize>) -> bool {
        let outputs = self.render_all(&roots, |root| self.roots[root].render(&self.renderer));
        for (&root, output) in roots.iter().zip(outputs) {
            self.states[root] = State::Started;
            self.add(root, None, output, self.viewpoint_of(root));
        }
        self.ready.append(&mut self.waiting);
        !roots.is_empty()
    }

    fn follow(&mut self, tasks: Vec<usize>, may_wait: bool) -> bool {
        let render = |task: usize| {
            self.tasks[task].render(&self.renderer, self.roots, &self.objects, may_wait)
        };
        let outputs = self.render_all(&tasks, render);
        let builds_before = self.builds.len();
        for (task, output) in tasks.into_iter().zip(outputs) {
            if output
                .obstacles
                .iter()
                .any(|it| matches!(it, Obstacle::Waiting))
            {
                self.waiting.push(task);
                continue;
            }
            let Task {
                root,
                ref viewpoint,
                ..
            } = self.tasks[task];
            self.claims.add(root, &output.uses);
            self.add(root, Some(task), output, viewpoint.clone());
        }
        if self.builds.len() > builds_before {
            self.ready.append(&mut self.waiting);
        }
        true
    }

    fn render_all(&self, items: &[usize], render: impl Fn(usize) -> Output + Sync) -> Vec<Output> {
        let later = self.ready.len() + self.waiting.len();
        self.progress
            .set_length((self.builds.len() + items.len() + later) as u64);
        self.progress.set_position(self.builds.len() as u64);
        parallel::map(items, |item| {
            let output = render(*item);
            self.progress.inc(1);
            output
        })
    }

    /// Records a build, and schedules the deployers in it.
    fn add(
        &mut self,
        root: usize,
        task: Option<usize>,
        mut output: Output,
        mut viewpoint: Viewpoint,
    ) {
        viewpoint.position.build = Some(self.builds.len());
        viewpoint.position.is_unbuilt = self.renderer.has_failed(&output);
        if viewpoint.position.is_unbuilt {
            // One broken file must not hide what the deployers beside it deploy.
            let files = output.uses.resources.iter();
            let written = files.flat_map(|it| self.renderer.files.documents(it).to_vec());
            let written = Vec::from_iter(written);
            self.objects.add(&written, None, &viewpoint.position);
            output.documents = written
                .into_iter()
                .filter(|it| Deployer::of(it).is_some())
                .collect();
        }
        (output.documents).retain(|it| !self.renderer.excludes(it));
        self.renderer.add_crds(&output.documents);
        let namespace = output.namespace.as_deref();
        self.objects
            .add(&output.documents, namespace, &viewpoint.position);
        self.objects.add(
            output.created_namespace.as_slice(),
            None,
            &viewpoint.position,
        );

        let mut deployers = Vec::new();
        for (index, document) in output.documents.iter().enumerate() {
            let found = Task::of(document, namespace, root, &viewpoint);
            if let Some(found) = found.filter(|_| !self.renderer.options.no_render) {
                deployers.push((
                    index,
                    self.schedule(Task {
                        parent: task,
                        ..found
                    }),
                ));
            }
        }
        self.builds.push(Rendered {
            root,
            task,
            output,
            deployers,
            viewpoint,
        });
    }

    /// Returns the number of the task that follows this deployer, which may be an earlier one.
    fn schedule(&mut self, task: Task) -> usize {
        let ancestors = std::iter::successors(task.parent, |it| self.tasks[*it].parent);
        let ancestors = Vec::from_iter(ancestors);
        if let Some(distance) = ancestors
            .iter()
            .position(|it| task.repeats(&self.tasks[*it]))
        {
            // After `flux bootstrap`, a Kustomization deploys itself.
            if distance > 0 && task.deployer.is_of_flux() {
                let members = ancestors[..=distance]
                    .iter()
                    .rev()
                    .map(|it| self.tasks[*it].title());
                let chain = Vec::from_iter(members.chain([task.title()])).join(" deploys ");
                self.refuse(&task, format!("it is in a cycle: {chain}"));
            }
            return ancestors[distance];
        }
        let (key, number) = ((task.root, task.digest()), self.tasks.len());
        if let Some(earlier) = self.known.get(&key) {
            return *earlier;
        }
        self.known.insert(key, number);
        if ancestors.len() >= MOST_DEPTH {
            self.refuse(
                &task,
                format!("it ends a chain of more than {MOST_DEPTH} deployers"),
            );
        } else if number == MOST_TASKS {
            self.refuse(
                &task,
                format!("the inputs lead to more than {MOST_TASKS} deployers"),
            );
        } else if number < MOST_TASKS {
            self.ready.push(number);
        }
        self.objects
            .add_deployer(&task.viewpoint.position.home, task.identity.clone());
        self.tasks.push(task);
        number
    }

    fn refuse(&mut self, task: &Task, cause: String) {
        let error = InputError::at(task.location(), format!("{}: {cause}", task.title()));
        self.errors.push((task.root, error));
    }
}
