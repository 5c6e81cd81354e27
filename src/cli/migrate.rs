//! `plimsoll migrate`.

use std::path::PathBuf;

use super::common::{Common, namespace_name, read_manifests};
use super::failure::Failure;
use super::output::{print, warn};
use crate::load::Loaded;
use crate::migrate::migrate;
use crate::render;

#[derive(clap::Args)]
pub struct Options {
    /// Files or folders with PodSecurityPolicies, roles and bindings, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The namespace of roles and bindings that name none
    #[arg(long, short, default_value = "default", value_parser = namespace_name)]
    namespace: String,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<(), Failure> {
    // Several builds may hold one policy in different forms, and only their author can choose.
    let as_written = render::Options {
        no_render: true,
        ..render::Options::default()
    };
    let paths = [&options.paths[..], &common.policy].concat();
    let inputs = read_manifests(&paths, &as_written, &options.namespace);
    let loaded = Loaded::from_inputs(&inputs, &options.namespace)?;
    let migration = migrate(&inputs.documents, &loaded, &common.exclude_namespace);
    warn(loaded.warnings.iter().chain(&migration.warning));
    print(|out| out.write_all(migration.yaml.as_bytes()))
}
