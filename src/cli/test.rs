//! `plimsoll test`.

use std::path::PathBuf;

use super::common::{
    Common, admission_policies, namespace_name, offline_target, read_manifests, rendering_for,
};
use super::explain::{Explain, write_explanations};
use super::failure::Failure;
use super::output::{print, print_errors, warn};
use super::reporting::{require_loaded, rule_name};
use super::requester::Requester;
use crate::check::{Checker, Expectations, Purpose};
use crate::manifest::InputError;
use crate::model::views::User;
use crate::registry::{self, Verifier};
use crate::render;

#[derive(clap::Args)]
#[command(
    after_help = "In each object's annotation plimsoll.dev/expect, list the rules that must deny \
        it, separated by commas. Further annotations under plimsoll.dev/ are expect-warning, \
        expect-excused, expect-patched, expect-results, expect-findings, context, operation, \
        old-object, as and as-group. The exit status is 1 if a result differs, if a Rule has a \
        type mistake, if a mutation is not idempotent, or if no object matches a Rule."
)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(long, short, default_value = "default", value_parser = namespace_name)]
    namespace: String,
    /// Compare only this family or rule (repeatable)
    #[arg(long, value_name = "FAMILY_OR_RULE", value_delimiter = ',', value_parser = rule_name)]
    select: Vec<String>,
    #[command(flatten)]
    explain: Explain,
    #[command(flatten)]
    rendering: render::Options,
    #[command(flatten)]
    requester: Requester,
    #[command(flatten)]
    registries: registry::Options,
}

/// Compares the results with the expected results. Returns exit status 1 for a difference, and 2
/// for an error in the input.
pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let loaded = common.load(&options.namespace)?;
    let mut config = loaded.config();
    config.admission = admission_policies(&loaded.admission);
    require_loaded(&options.select, &config)?;
    let groups = options.requester.groups();
    let verifier = Verifier::for_command(&options.registries).map_err(Failure::Usage)?;
    let explained = options.explain.rule(&config)?;
    let checker = Checker {
        purpose: Purpose {
            is_test: true,
            explained: explained.as_ref(),
            traced: &Vec::from_iter(config.loaded_rules().cloned()),
        },
        config: &config,
        context: &loaded.facts,
        excluded: &common.exclude_namespace,
        user: &User::new(options.requester.name(), groups.iter().map(String::as_str)),
        namespace: &options.namespace,
        select: &options.select,
        are_pods_patched: true,
        verifier: Some(&verifier),
    };
    let inputs = read_manifests(
        &options.paths,
        &rendering_for(&options.rendering, &options.select, &config),
        offline_target(&loaded, &options.namespace),
    );
    let report = checker.report(&inputs);
    let expectations = Expectations::compare(&report, &config, &options.select, &loaded.mistaken);

    print(|out| write_explanations(&report, out))?;
    let is_new = |it: &&InputError| inputs.notices.iter().all(|own| own.cause != it.cause);
    warn(report.notices.iter().filter(is_new));
    print_errors(&report.errors);
    print(|out| expectations.write(out))?;
    Ok(match report.errors[..] {
        [] => (!expectations.are_met()).into(),
        _ => 2,
    })
}
