//! `plimsoll migrate`.

use std::path::PathBuf;

use super::common::{Common, namespace_name, read_manifests};
use super::failure::Failure;
use super::output::{print, tell, warn};
use crate::load::{self, Loaded};
use crate::manifest::{self, InputRole, Inputs};
use crate::migrate::{Conversion, gatekeeper, kyverno, psp};
use crate::model::facts::Facts;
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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Product {
    /// PodSecurityPolicies, with their roles and bindings
    Psp,
    /// ConstraintTemplates and their constraints
    Gatekeeper,
    /// ClusterPolicies, Policies and ValidatingPolicies
    Kyverno,
}

/// Prints the converted policies, and returns exit status 1 if a Gatekeeper or Kyverno policy could
/// not be converted exactly.
pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let paths = [&options.paths[..], &common.policy].concat();
    let conversion = match options.from {
        Product::Psp => return security_policies(&paths, options, common).map(|()| 0),
        Product::Gatekeeper => {
            let (inputs, crds) = read(&paths)?;
            gatekeeper::convert(&inputs.documents, &crds)
        }
        Product::Kyverno => {
            let (inputs, crds) = read(&paths)?;
            kyverno::convert(&inputs.documents, &crds, &options.namespace)
        }
    };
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
            "Rules do not run in {}, Plimsoll's own namespace or any other excluded one, do not \
             check deletions, and deny an update only if it adds a violation",
            excluded.join(", ")
        )]);
    }
    losses
        .iter()
        .for_each(|loss| tell(&format!("error: {loss}")));
    Ok((!losses.is_empty()).into())
}
