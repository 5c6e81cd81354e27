//! A ConfigMap that configures CoreDNS: a Corefile, or the fragments of `coredns-custom`.

use crate::corefile::{Corefile, Surroundings, Token};
use crate::model::facts::DnsServer;
use crate::model::findings::{Report, Violation};
use crate::model::json::{FieldError, Path, Text};
use crate::model::kind::Kind;
use crate::model::views::{ConfigMapObject, Object};
use crate::policy::Scope;

const FRAGMENTS_NAME: &str = "coredns-custom";
const FRAGMENTS_FOLDER: &str = "custom/";
/// How AKS and k3s bring the fragments in.
const IMPORTER: &str = "{$MAIN} {\nimport custom/*.override\n}\nimport custom/*.server\n";

/// A line of the Corefile, or of another of the ConfigMap's files.
#[derive(Clone, Copy)]
pub struct Place {
    /// `None` is the Corefile.
    pub file: Option<usize>,
    pub line: usize,
}

impl From<&Token> for Place {
    fn from(token: &Token) -> Self {
        Self {
            file: token.file,
            line: token.line,
        }
    }
}

pub struct ConfigMap<'a> {
    pub scope: &'a Scope<'a>,
    name: &'a str,
    /// The Corefile's text. `None` for fragments.
    pub text: Option<String>,
    /// Each key as the path that an import would name, with its content.
    files: Vec<(String, String)>,
    pub corefile: Corefile,
}

impl<'a> ConfigMap<'a> {
    /// `None` for any other ConfigMap. kubeadm's has no labels, so only names and keys can tell.
    pub fn of(object: &'a Object<'a>, scope: &'a Scope<'a>) -> Result<Option<Self>, FieldError> {
        let view: ConfigMapObject = object.decode()?;
        let name = &*object.metadata().name;
        let folder = match view.corefile() {
            Some(_) => "",
            None if name == FRAGMENTS_NAME => FRAGMENTS_FOLDER,
            None => return Ok(None),
        };
        let as_file =
            |(key, content): (&str, &Text)| (format!("{folder}{key}"), content.to_string());
        let mut files: Vec<_> = view.data.iter().map(as_file).collect();
        files.sort();
        let mut config_map = Self {
            scope,
            name,
            text: view.corefile().map(str::to_owned),
            files,
            corefile: Corefile::default(),
        };
        config_map.corefile = config_map.parse(view.corefile().unwrap_or(IMPORTER));
        Ok(Some(config_map))
    }

    /// Reads a Corefile that may import this ConfigMap's files.
    pub fn parse(&self, text: &str) -> Corefile {
        let surroundings = Surroundings {
            files: &self.files,
            extra_plugins: self.scope.settings.spec.core_dns.extra_plugins.items(),
        };
        Corefile::parse(text, surroundings)
    }

    pub fn holds_fragments(&self) -> bool {
        self.text.is_none()
    }

    fn is_working_corefile(&self) -> bool {
        !self.holds_fragments() && self.corefile.starts()
    }

    /// Whether this is the cluster's DNS server and would start. A node's cache has other needs.
    pub fn takes_advice(&self) -> bool {
        let is_node_cache = self.name.replace('-', "").contains("nodelocal");
        self.is_working_corefile() && !is_node_cache
    }

    /// The Deployments that would run with it, by name.
    pub fn servers(&self) -> Vec<(&str, &DnsServer)> {
        if !self.is_working_corefile() {
            return Vec::new();
        }
        let deployments = self.scope.facts.workloads(&Kind::Deployment);
        let mut servers = Vec::new();
        for (name, workload) in deployments.within(self.scope.namespace) {
            if let Some(server) = workload.dns_server.as_deref()
                && server
                    .config_maps
                    .iter()
                    .any(|mounted| mounted == self.name)
            {
                servers.push((name, server));
            }
        }
        servers
    }

    /// Where the main block starts.
    pub fn main_place(&self) -> Place {
        let key = self
            .corefile
            .main_block()
            .and_then(|block| block.keys.first());
        key.map_or(
            Place {
                file: None,
                line: 1,
            },
            Place::from,
        )
    }

    /// Reports at a line.
    pub fn add<'r>(
        &self,
        report: &'r mut Report,
        place: Place,
        message: &str,
        fix: impl Into<String>,
    ) -> &'r mut Violation {
        let file = place.file.and_then(|index| self.files.get(index));
        let key = file.map_or("Corefile", |(path, _)| {
            path.trim_start_matches(FRAGMENTS_FOLDER)
        });
        let path = Path::from("data").key(key.to_owned());
        let violation = report.add(path, format!("line {}: {message}", place.line), fix);
        violation.line_in_value = Some(place.line);
        // Lines move, so an update tells old faults from new ones by their message.
        violation.identity(format!("{key}: {message}"))
    }
}
