//! The chart, installed by helm, with the webhook reached by its Service and holding only its own
//! token.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::api::{Api, collection};
use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::server::Server;
use crate::support::{BINARY, Ran, eventually, free_port};

pub const CONFIGURATIONS: &str = "mutatingwebhookconfigurations,validatingwebhookconfigurations";

pub struct Release {
    pub cluster: Cluster,
    pub tenant: String,
    pub port: u16,
    /// The flags of further replicas.
    pub flags: Vec<String>,
}

impl Release {
    pub fn install(namespace: &'static str, values: &str) -> Self {
        Self::from_chart(namespace, "charts/plimsoll", values)
    }

    /// No webhook may name the Service until it points at loopback.
    pub fn from_chart(namespace: &'static str, chart: &str, values: &str) -> Self {
        let cluster = Cluster::take(namespace);
        let port = free_port();
        let tenant = format!("{namespace}-tenant");
        cluster.add_namespace(&tenant);
        let upgrade = |enabled| {
            let settings = format!("--set service.port={port},webhook.enabled={enabled} {values}");
            let arguments = format!("upgrade --install plimsoll {chart} {settings}");
            cluster.helm(&arguments).ok()
        };
        upgrade(false);
        cluster
            .patch(
                "service plimsoll",
                json!({"spec": {"type": "ExternalName", "externalName": "localhost"}}),
            )
            .ok();
        upgrade(false);
        assert_eq!(
            cluster.get("service plimsoll")["spec"]["type"],
            "ExternalName"
        );
        upgrade(true);

        let mut release = Self {
            cluster,
            tenant,
            port,
            flags: Vec::new(),
        };
        release.read_flags();
        release
    }

    /// Takes the flags of further replicas from the Deployment as it now is.
    pub fn read_flags(&mut self) {
        let mut deployment = self.cluster.get("deployment plimsoll");
        let arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"].take();
        self.flags = serde_json::from_value(arguments).unwrap();
        let in_pod_only = ["serve", "--listen", "--metrics-listen", "--policy"];
        self.flags
            .retain(|flag| !in_pod_only.iter().any(|start| flag.starts_with(start)));
        let kubeconfig = self.cluster.kubeconfig_of("plimsoll");
        self.flags.push(format!("--kubeconfig={kubeconfig}"));
    }

    /// The Service reaches the replica on its port.
    pub fn replica(&self, port: u16) -> Server {
        let listen = format!("--listen=127.0.0.1:{port}");
        Server::spawn(
            Command::new(BINARY),
            &[],
            &self
                .flags
                .iter()
                .chain([&listen])
                .map(String::as_str)
                .collect::<Vec<_>>(),
        )
    }

    pub fn serve(&self) -> Server {
        let server = self.replica(self.port).ready();
        self.await_answers();
        server
    }

    pub fn in_tenant(&self, arguments: &str, object: &Value) -> Ran {
        self.cluster.send(
            &format!("--namespace {} {arguments}", self.tenant),
            &object.to_string(),
        )
    }

    /// Asks the API server whether the tenant could apply this.
    pub fn try_apply(&self, object: &Value) -> Ran {
        self.in_tenant("apply --dry-run=server --filename -", object)
    }

    /// Waits until that draws these words, in a denial or a warning.
    #[track_caller]
    pub fn await_finding(&self, object: &Value, words: &str) {
        eventually(words, || self.try_apply(object).stderr.contains(words));
    }

    /// Applies the Policy `test`, once its definition is served.
    pub fn set_policy(&self, spec: Value) -> Ran {
        self.cluster
            .kubectl("wait --for=condition=Established crd --all")
            .ok();
        self.cluster.apply(&[policy(spec)])
    }

    pub fn create_pod(&self, spec: Value) -> Ran {
        self.in_tenant("create --dry-run=server --filename -", &pod(spec))
    }

    pub fn await_answers(&self) {
        eventually("the webhook answers", || {
            self.create_pod(privileged())
                .stderr
                .contains("pss/privileged")
        });
    }

    /// Creates pods for as long as `change` runs. Each must be admitted.
    pub fn without_a_failure(&self, change: impl FnOnce()) {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::SeqCst);
            }
        }
        let mut api = Api::connect(&self.cluster);
        let path = collection(&self.tenant, "v1", "Pod") + "?dryRun=All";
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::SeqCst) {
                    api.create(&path, &pod(json!({})));
                }
            });
            let _stop = Stop(&is_over);
            change();
        });
    }

    pub fn secret(&self, key: &str) -> String {
        let data = self
            .cluster
            .kubectl("get secret plimsoll --ignore-not-found --output json")
            .ok();
        serde_json::from_str::<Value>(&data)
            .ok()
            .and_then(|secret| secret["data"][key].as_str().map(str::to_owned))
            .unwrap_or_default()
    }

    pub fn is_published(&self) -> bool {
        let listed = self.cluster.get(CONFIGURATIONS);
        let entries = listed["items"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|item| item["webhooks"].as_array().unwrap());
        let bundle = self.secret("ca.crt");
        entries
            .into_iter()
            .all(|entry| entry["clientConfig"]["caBundle"] == bundle)
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        self.cluster.helm("uninstall plimsoll");
    }
}
