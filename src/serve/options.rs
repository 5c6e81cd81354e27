//! The flags of `plimsoll serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use crate::certs::Installation;
use crate::cluster::Connection;
use crate::flags::{address, duration};
use crate::model::words::{is_dns_label, is_dns_subdomain};
use crate::policy::level::Level;
use crate::registry;

#[derive(clap::Args)]
pub struct Options {
    /// The TLS address of /mutate and /validate [default: 0.0.0.0:8443, or loopback with
    /// --no-cluster]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The plain HTTP address of /metrics, /healthz and /readyz [default: 0.0.0.0:9090, or loopback
    /// with --no-cluster]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    metrics_listen: Option<SocketAddr>,
    /// A folder with tls.crt and tls.key, which are reloaded when they change
    #[arg(long, value_name = "DIR")]
    pub(super) cert_dir: Option<PathBuf>,
    /// Issue, rotate and publish certificates for the Service, Secret and webhook configurations of
    /// this name
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = installation)]
    #[arg(conflicts_with_all = ["cert_dir", "no_cluster"])]
    pub(super) manage_certs: Option<Installation>,
    /// How long a managed certificate is valid. It is replaced when a third of this time is left
    #[arg(long, value_name = "DURATION", value_parser = lifetime, default_value = "8760h")]
    pub(super) cert_lifetime: Duration,
    /// The ValidatingWebhookConfiguration to which Plimsoll adds the resources that Policies and
    /// Rules need [default: the name in --manage-certs]
    #[arg(long, value_name = "NAME", value_parser = object_name, conflicts_with = "no_cluster")]
    webhook_configuration: Option<String>,
    /// The chart's outageMode, baseline or restricted. Plimsoll warns of the rules that are not
    /// enforced in that mode
    #[arg(long, value_name = "LEVEL", value_parser = outage_level)]
    pub(super) outage_mode: Option<Level>,
    /// Say that pods are not sent to /mutate, so that pod templates are checked without Plimsoll's
    /// defaults
    #[arg(long)]
    pub(super) no_pod_patches: bool,
    /// Accept connections only from clients with a certificate that this CA signed
    #[arg(long, value_name = "FILE")]
    pub(super) client_ca: Option<PathBuf>,
    /// Do not connect to a cluster, and use only the --policy files. Without --cert-dir, generate a
    /// temporary certificate
    #[arg(long, conflicts_with_all = ["kubeconfig", "context"])]
    pub(super) no_cluster: bool,
    /// How long to keep serving after SIGTERM, until the Service stops sending requests [default:
    /// 5s, or 0s with --no-cluster]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    shutdown_delay: Option<Duration>,
    #[command(flatten)]
    pub(super) connection: Connection,
    #[command(flatten)]
    pub(super) registries: registry::Options,
}

impl Options {
    /// The address of the webhook's TLS port: `--listen`, or its default.
    pub(super) fn webhook_address(&self) -> SocketAddr {
        self.listen.unwrap_or(self.default_address(8443))
    }

    /// The address of metrics and probes: `--metrics-listen`, or its default.
    pub(super) fn metrics_address(&self) -> SocketAddr {
        self.metrics_listen.unwrap_or(self.default_address(9090))
    }

    fn default_address(&self, port: u16) -> SocketAddr {
        let host = if self.no_cluster {
            Ipv4Addr::LOCALHOST
        } else {
            Ipv4Addr::UNSPECIFIED
        };
        (host, port).into()
    }

    /// The name of the ValidatingWebhookConfiguration whose rules Plimsoll manages, from
    /// `--webhook-configuration` or else from `--manage-certs`.
    pub(super) fn webhook_configuration(&self) -> Option<String> {
        let managed = self.manage_certs.as_ref().map(|it| it.name.clone());
        self.webhook_configuration.clone().or(managed)
    }

    /// How long to keep serving after SIGTERM: `--shutdown-delay`, or its default.
    pub(super) fn shutdown_delay(&self) -> Duration {
        let default_seconds = if self.no_cluster { 0 } else { 5 };
        self.shutdown_delay
            .unwrap_or(Duration::from_secs(default_seconds))
    }
}

fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let lifetime = duration(text)?;
    let valid = Duration::from_secs(10)..=Duration::from_hours(87_600);
    if !valid.contains(&lifetime) {
        return Err("it must be from 10s to 87600h");
    }
    Ok(lifetime)
}

fn outage_level(text: &str) -> Result<Level, &'static str> {
    let level = Level::parse(text).filter(|level| *level > Level::Privileged);
    level.ok_or("write baseline or restricted")
}

fn object_name(text: &str) -> Result<String, &'static str> {
    let name = is_dns_subdomain(text).then(|| text.to_owned());
    name.ok_or("write an object's name, such as plimsoll")
}

fn installation(text: &str) -> Result<Installation, &'static str> {
    match text.split_once('/') {
        Some((namespace, name)) if is_dns_label(namespace) && is_dns_label(name) => {
            Ok(Installation {
                namespace: namespace.to_owned(),
                name: name.to_owned(),
            })
        }
        _ => Err("write it like plimsoll/plimsoll"),
    }
}
