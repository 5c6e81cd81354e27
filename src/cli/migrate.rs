//! `plimsoll migrate`.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::common::{Common, namespace_name, read_manifests};
use super::failure::Failure;
use super::output::{print, tell, warn};
use crate::load::{self, Loaded};
use crate::manifest::{self, InputError, InputRole, Inputs};
use crate::migrate::{Cases, Conversion, gatekeeper, kyverno, psp};
use crate::model::facts::Facts;
use crate::model::words::counted;
use crate::policy::Config;
use crate::render;

#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if something could not be converted exactly.")]
pub struct Options {
    /// Files or folders with the policies, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The product that the policies were written for
    #[arg(long, value_enum, default_value = "psp")]
    from: Product,
    /// The namespace for namespaced objects that do not name one
    #[arg(long, short, default_value = "default", value_parser = namespace_name)]
    namespace: String,
    /// Convert each kyverno-test.yaml or gator Suite too, and write the objects for `plimsoll test`
    /// to this file
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Product {
    /// PodSecurityPolicies, with their roles and bindings
    Psp,
    /// ConstraintTemplates with their constraints, and mutators
    Gatekeeper,
    /// Policies that validate or mutate, and their exceptions
    Kyverno,
}

/// Prints the converted policies, and returns exit status 1 if a Gatekeeper or Kyverno policy could
/// not be converted exactly.
pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let paths = [&options.paths[..], &common.policy].concat();
    let with_tests = options.tests.is_some();
    let (conversion, cases) = match options.from {
        Product::Psp if with_tests => {
            let cause = "--tests needs --from kyverno or --from gatekeeper";
            return Err(Failure::Usage(cause.to_owned()));
        }
        Product::Psp => return security_policies(&paths, options, common).map(|()| 0),
        Product::Gatekeeper => {
            let (inputs, crds) = read(&paths)?;
            gatekeeper::convert(&inputs.documents, &crds, with_tests)
        }
        Product::Kyverno => {
            let tests = paths.iter().filter(|_| with_tests).flat_map(hidden_tests);
            let (inputs, crds) = read(&Vec::from_iter(paths.iter().cloned().chain(tests)))?;
            kyverno::convert(&inputs.documents, &crds, &options.namespace, with_tests)
        }
    };
    (options.tests.iter()).try_for_each(|file| write_tests(file, &cases))?;
    finish(&conversion, common)
}

fn security_policies(paths: &[PathBuf], options: &Options, common: &Common) -> Result<(), Failure> {
    // Nothing is rendered: builds may hold different forms of one policy, and only the author can
    // choose between them.
    let as_written = render::Options {
        no_render: true,
        ..render::Options::default()
    };
    let inputs = read_manifests(paths, &as_written, render::Target::default());
    let loaded = Loaded::from_inputs(&inputs, &options.namespace)?;
    let migration = psp::migrate(&inputs.documents, &loaded, &common.exclude_namespace);
    warn(loaded.warnings.iter().chain(&migration.warning));
    print(|out| out.write_all(migration.yaml.as_bytes()))
}

/// Reads the documents, and returns them with facts that hold the CRDs among them.
fn read(paths: &[PathBuf]) -> Result<(Inputs, Facts), Failure> {
    let inputs = manifest::read(paths, InputRole::Foreign);
    if !inputs.errors.is_empty() {
        return Err(inputs.errors.into());
    }
    let mut facts = Facts::default();
    for document in &inputs.documents {
        // Test objects are often stored beside the policies, and need not be valid.
        let _ = load::add_fact(&mut facts, document, &Config::default(), "");
    }
    Ok((inputs, facts))
}

/// Kyverno's tests are usually in hidden folders, which are otherwise not read.
fn hidden_tests(folder: &PathBuf) -> impl Iterator<Item = PathBuf> + use<> {
    let all = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(DirEntry::into_path);
    all.filter(|it| it.ends_with(".kyverno-test/kyverno-test.yaml"))
}

fn write_tests(file: &Path, cases: &Cases) -> Result<(), Failure> {
    let name = file.display().to_string();
    warn(&cases.left);
    if cases.count == 0 {
        let cause = "the input holds no test with a result for a converted policy; pass each \
            kyverno-test.yaml or Suite, or its folder";
        return Err(Failure::Usage(cause.to_owned()));
    }
    std::fs::write(file, &cases.yaml).map_err(|error| vec![InputError::in_file(&name, error)])?;
    tell(&format!(
        "{name} expects {}",
        counted(cases.count, "result")
    ));
    Ok(())
}

fn finish(conversion: &Conversion, common: &Common) -> Result<u8, Failure> {
    let Conversion { yaml, losses, .. } = conversion;
    if yaml.is_empty() && losses.is_empty() {
        let cause = "the input holds no policy or constraint of that product";
        return Err(Failure::Usage(cause.to_owned()));
    }
    print(|out| out.write_all(yaml.as_bytes()))?;
    warn(&conversion.warnings);
    if !yaml.is_empty() {
        let excluded = [&["kube-system".to_owned()], &common.exclude_namespace[..]].concat();
        warn([format!(
            "Rules do not run in {}, Plimsoll's own namespace or any other excluded one",
            excluded.join(", ")
        )]);
    }
    losses
        .iter()
        .for_each(|loss| tell(&format!("error: {loss}")));
    tell(&summary(conversion.tally()));
    Ok((!losses.is_empty()).into())
}

/// How many policies and exceptions had each fate, and what to do about them.
fn summary(tally: [usize; 3]) -> String {
    let fates = [
        "converted exactly. Compare the results with plimsoll audit, and then apply the output.",
        "converted in part or with a difference. Decide for each error above whether you can \
            accept it.",
        "not converted. Each error above says what to do instead.",
    ];
    let lines = tally.iter().zip(fates).map(|(count, fate)| match count {
        0 => format!("0 {}.", fate.split('.').next().unwrap_or(fate)),
        _ => format!("{count} {fate}"),
    });
    Vec::from_iter(lines).join("\n")
}
