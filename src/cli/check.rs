//! `plimsoll check`.

use std::path::PathBuf;

use super::common::{Common, admission_policies, refuse_empty, rendering_for};
use super::explain::{Explain, write_explanations};
use super::failure::Failure;
use super::fix;
use super::output::{print, print_aside};
use super::profile::Profile;
use super::reporting::{Reporting, Stream, require_loaded};
use super::surroundings::{self, Surroundings};
use crate::check::{Checker, Overlays, Purpose, Unwritten};
use crate::manifest::{self, InputRole, Inputs};
use crate::model::views::User;
use crate::policy::Config;
use crate::registry::{self, Verifier};
use crate::render::{self, Rendering, Repository};

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input. Kustomizations, charts and what Flux or Argo CD
    /// deploys are rendered, and Terraform plans in JSON are read
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the defaults and hardening into the files, then report the remaining findings. If the
    /// input is -, print the fixed text
    #[arg(long, conflicts_with = "explain")]
    fix: bool,
    /// Print what --fix would change, and write nothing
    #[arg(long, conflicts_with = "explain")]
    diff: bool,
    #[command(flatten)]
    explain: Explain,
    #[command(flatten)]
    surroundings: surroundings::Options,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    rendering: render::Options,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    registries: registry::CommandOptions,
}

/// Checks the files, after fixing them for `--fix` or `--diff`, and returns the exit status.
pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let baseline = options.reporting.baseline()?;
    let around = Surroundings::new(&options.surroundings, common)?;
    let profile = options.profile.policy()?;
    let mut config = Config::new(around.loaded.resources.values().chain(&profile));
    config.admission = admission_policies(&around.loaded.admission);
    require_loaded(&options.reporting.select, &config)?;
    let verifier = Verifier::unless_offline(&options.registries).map_err(Failure::Usage)?;
    let explained = options.explain.rule(&config)?;
    let checker = Checker {
        purpose: Purpose {
            is_test: false,
            explained: explained.as_ref(),
            traced: explained.as_slice(),
        },
        config: &config,
        context: &around.loaded.facts,
        excluded: &around.excluded,
        user: &User::new(&around.user, around.groups.iter().map(String::as_str)),
        namespace: &around.namespace,
        select: &options.reporting.select,
        are_pods_patched: around.are_pods_patched,
        verifier: verifier.as_ref(),
    };
    let rendering = rendering_for(&options.rendering, &options.reporting.select, &config);
    let mut repository = Repository::read(&options.paths, &rendering, around.target()?);
    let is_fixing = options.fix || options.diff;
    let mut write_errors = Vec::new();
    let mut unwritten = Unwritten::default();
    if is_fixing {
        // A policy that was only partly read could write the wrong defaults.
        if !around.errors.is_empty() {
            return Err(around.errors.into());
        }
        let Rendering {
            inputs: preview,
            manifests: mut sources,
        } = repository.render();
        let mut written = Inputs::default();
        for source in &sources {
            manifest::parse(source, InputRole::Manifests, &mut written);
        }
        let (context, _) = around.context(&config, &[&preview, &written])?;
        let checker = Checker {
            context: &context,
            ..checker
        };
        let overlays = Overlays::of(&preview, &checker);
        unwritten = fix::run(
            &checker,
            &mut sources,
            &overlays,
            options.diff,
            &mut write_errors,
        )?;
        repository.replace(&sources);
    }
    let Rendering {
        mut inputs,
        manifests,
    } = repository.render();
    let has_standard_input = manifests.iter().any(|it| it.path.is_none());
    inputs.errors.append(&mut write_errors);
    refuse_empty(&options.paths, &mut inputs);
    let (context, unread) = around.context(&config, &[&inputs])?;
    inputs.errors.extend_from_slice(&around.errors);
    inputs
        .notices
        .extend(around.notices.iter().cloned().chain(unread));

    let checker = Checker {
        context: &context,
        ..checker
    };
    let mut report = match is_fixing {
        true => checker.report(&inputs),
        false => checker.report_with_forecast(&inputs),
    };
    report.is_rendering_off = options.rendering.no_render;
    // The process is about to end, and need not free every node of every file first.
    std::mem::forget(inputs);
    for location in report.locations_mut() {
        unwritten.restore(location);
    }
    match options.reporting.is_text() {
        true => print(|out| write_explanations(&report, out))?,
        false => print_aside(|out| write_explanations(&report, out))?,
    }
    let is_output_taken = options.diff || options.fix && has_standard_input;
    let stream = if is_output_taken {
        Stream::Error
    } else {
        Stream::Output
    };
    options.reporting.print(&mut report, baseline, stream)
}
