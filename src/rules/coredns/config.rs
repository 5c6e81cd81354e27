//! A ConfigMap that configures CoreDNS: a Corefile, or the fragments of `coredns-custom`.

use crate::corefile::{Corefile, Surroundings, Token};
use crate::model::dns_server::{ConfigMapObject, DnsServer};
use crate::model::kind::Kind;
use crate::model::path::Path;
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;

/// How AKS and k3s bring the fragments in.
const IMPORTER: &str = "{$MAIN} {\nimport custom/*.override\n}\nimport custom/*.server\n";

pub struct Config<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) name: &'a str,
    /// `None` for fragments.
    pub text: Option<&'a str>,
    pub(super) files: Vec<(String, &'a str)>,
    pub(super) corefile: Corefile,
}

impl<'a> Config<'a> {
    /// `None` for any other ConfigMap. kubeadm's has no labels, so only names and keys can tell.
    pub fn of(object: &'a ConfigMapObject<'a>, scope: &'a Scope<'a>) -> Option<Self> {
        let (name, text) = (
            &*object.metadata.name,
            object.data.get("Corefile").map(|text| &**text),
        );
        if text.is_none() && name != "coredns-custom" {
            return None;
        }
        let folder = if text.is_some() { "" } else { "custom/" };
        let mut files: Vec<_> = object
            .data
            .iter()
            .map(|(key, content)| (format!("{folder}{key}"), &**content))
            .collect();
        files.sort();
        let mut config = Self {
            scope,
            name,
            text,
            files,
            corefile: Corefile::default(),
        };
        config.corefile = config.parse(text.unwrap_or(IMPORTER));
        Some(config)
    }

    pub(super) fn parse(&self, text: &str) -> Corefile {
        let extra_plugins = self
            .scope
            .settings
            .spec
            .core_dns
            .extra_plugins
            .as_deref()
            .unwrap_or_default();
        Corefile::parse(
            text,
            Surroundings {
                files: &self.files,
                extra_plugins,
            },
        )
    }

    /// Whether this is the cluster's DNS server and would start. A node's cache has other needs.
    pub(super) fn takes_advice(&self) -> bool {
        let is_node_cache = self.name.replace('-', "").contains("nodelocal");
        self.text.is_some() && !is_node_cache && self.corefile.starts()
    }

    /// The Deployments that mount it.
    pub(super) fn servers(&self) -> impl Iterator<Item = (&str, &DnsServer)> {
        let deployments = self
            .scope
            .facts
            .workloads
            .get(&Kind::Deployment)
            .into_iter()
            .flat_map(|table| table.within(self.scope.namespace));
        let servers = deployments
            .filter_map(|(name, workload)| Some((name, workload.dns_server.as_deref()?)));
        servers.filter(|(_, server)| {
            self.text.is_some()
                && self.corefile.starts()
                && server
                    .config_maps
                    .iter()
                    .any(|mounted| mounted == self.name)
        })
    }

    /// Reports at a line. Lines move, so an update tells old faults from new ones by their message.
    pub(super) fn add<'r>(
        &self,
        report: &'r mut Report,
        (file, line): (Option<usize>, usize),
        message: &str,
        fix: impl Into<String>,
    ) -> &'r mut Violation {
        let key = file
            .and_then(|index| self.files.get(index))
            .map_or("Corefile", |(path, _)| path.trim_start_matches("custom/"));
        let violation = report.add(
            Path::from("data").key(key.to_owned()),
            format!("line {line}: {message}"),
            fix,
        );
        violation.line_in_value = Some(line);
        violation.identity(format!("{key}: {message}"))
    }

    /// The place of a word, or else of the main block.
    pub(super) fn place(&self, token: Option<&Token>) -> (Option<usize>, usize) {
        token
            .or_else(|| self.corefile.main_block()?.keys.first())
            .map_or((None, 1), |token| (token.file, token.line))
    }
}
