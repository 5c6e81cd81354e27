//! `plimsoll policy`: the effective policy of one namespace, as YAML with each value's origin in a comment.

use std::io::{self, Write};

use serde_json::{Map, Value};

use super::{Common, Failure};
use crate::cluster::{self, Connection};
use crate::manifest::emit;
use crate::model::labels::Labels;
use crate::model::words::listed;
use crate::policy::{Config, Settings};
use crate::rules::CATALOG;
use crate::rules::pss::levels::{Source, demands};

#[derive(clap::Args)]
pub struct Options {
    /// The namespace. Its labels come from a Namespace among the --policy files, or from the cluster
    #[arg(long, short, default_value = "default", value_parser = super::namespace_name)]
    namespace: String,
    /// Read the namespace and the Policies from the cluster too. Implied by --kubeconfig and --context
    #[arg(long)]
    cluster: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) fn run(options: &Options, common: &Common) -> Result<u8, Failure> {
    let name = &*options.namespace;
    let (loaded, mut config) = common.load(name)?;
    let mut labels = loaded.facts.namespaces.get("", name).cloned();
    if options.cluster || options.connection.is_named() {
        (config, labels) = cluster::block_on(async {
            let client = options.connection.connect().await?;
            let mut resources = cluster::stored_resources(&client).await?;
            resources.extend(loaded.resources);
            let labels = cluster::fetch_namespace(&client, name).await?;
            Ok::<_, cluster::Error>((Config::new(resources.values()), labels))
        })??;
    }
    let known = labels.is_some();
    let labels = labels.unwrap_or_else(|| Labels::of_namespace(name, &Default::default()));
    let settings = config.settings(&labels);
    super::print(|out| {
        writeln!(
            out,
            "# Namespace {name}{}",
            if known {
                ""
            } else {
                " (not found, so taken to have no labels)"
            }
        )?;
        if crate::engine::Snapshot::is_excluded(&common.exclude_namespace, name) {
            writeln!(out, "# It is excluded: only the coredns rules run here.")?;
        }
        writeln!(
            out,
            "# Policies, in the order applied: {}",
            listed(&settings.policies)
        )?;
        if let Some((policy, error)) = &settings.invalid {
            writeln!(
                out,
                "# Policy {policy} is invalid, so new pods are denied: {error}"
            )?;
        }
        for demand in demands(&settings, &labels) {
            let source = match demand.source {
                Source::Label(label) => format!("the label {label}"),
                Source::Setting(setting) => origin(settings.origin(setting)),
            };
            writeln!(
                out,
                "# Pod security: {} {} ({source})",
                demand.action, demand.standard
            )?;
        }
        let mut written = settings.written.clone();
        if crate::rules::psp::is_enforced(&settings)
            && settings.origin("podSecurity.enforce").is_none()
        {
            written["podSecurity"]["enforce"] = "privileged".into();
        }
        values(&settings, &written, "", 0, out)?;
        actions(&settings, out)
    })?;
    Ok(0)
}

fn origin(policy: Option<&std::sync::Arc<str>>) -> String {
    policy.map_or("built in".to_owned(), |name| format!("Policy {name}"))
}

fn values(
    settings: &Settings,
    map: &Map<String, Value>,
    path: &str,
    depth: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (key, value) in map.iter().filter(|(key, _)| depth > 0 || *key != "rules") {
        let (path, head) = (
            format!("{path}{key}"),
            format!("{}{}:", "  ".repeat(depth), emit::text(key)),
        );
        match value.as_object().filter(|map| !map.is_empty()) {
            Some(map) => {
                writeln!(out, "{head}")?;
                values(settings, map, &format!("{path}."), depth + 1, out)?;
            }
            None => writeln!(
                out,
                "{:46} # {}",
                format!("{head} {}", emit::flow(value)),
                origin(settings.origin(&path))
            )?,
        }
    }
    Ok(())
}

fn actions(settings: &Settings, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "rules:")?;
    for rule in CATALOG.iter() {
        writeln!(
            out,
            "{:46} # {}",
            format!("  {}: {}", rule.id, settings.action(rule)),
            origin(settings.action_origin(rule))
        )?;
    }
    Ok(())
}
