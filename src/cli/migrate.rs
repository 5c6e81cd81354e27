//! `plimsoll migrate`.

use std::path::PathBuf;

use super::{Common, Failure};
use crate::load::Loaded;

#[derive(clap::Args)]
pub struct Options {
    /// Files or folders with PodSecurityPolicies, roles and bindings, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The namespace of roles and bindings that name none
    #[arg(long, short, default_value = "default", value_parser = super::namespace_name)]
    namespace: String,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let inputs = super::check::read_manifests(&[&options.paths[..], &common.policy].concat());
    let loaded = Loaded::from_inputs(&inputs, &options.namespace)?;
    let migration = crate::migrate::migrate(&inputs.documents, &loaded, &common.exclude_namespace);
    loaded
        .warnings
        .iter()
        .chain(&migration.warnings)
        .for_each(|warning| super::tell(&format!("warning: {warning}")));
    super::print(|out| out.write_all(migration.yaml.as_bytes()))?;
    Ok(0)
}
