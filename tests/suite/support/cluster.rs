//! One test's use of a control plane.

use std::process::Command;

use serde_json::{Value, json};

use super::api::{Api, collection};
use super::control_plane::ControlPlane;
use super::objects::{merged, namespace};
use super::server::Server;
use super::{BINARY, Ran, command, eventually, repository, run, stream};

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";

/// A control plane that no other test is using, and a namespace in it.
pub struct Cluster {
    /// It is `None` only while this is dropped.
    control_plane: Option<ControlPlane>,
    pub namespace: &'static str,
}

impl Cluster {
    pub fn take(namespace: &'static str) -> Self {
        Self::on(ControlPlane::borrow(), namespace)
    }

    pub fn on(control_plane: ControlPlane, namespace: &'static str) -> Self {
        let cluster = Self {
            control_plane: Some(control_plane),
            namespace,
        };
        cluster.add_namespace(namespace);
        cluster
    }

    pub fn control_plane(&self) -> &ControlPlane {
        self.control_plane.as_ref().unwrap()
    }

    pub fn add_namespace(&self, name: &str) {
        let mut api = Api::connect(self);
        let created = api.post("/api/v1/namespaces", &namespace(name, json!({})));
        assert!(matches!(created.status, 201 | 409), "{}", created.body);
        let accounts = collection(name, "v1", "ServiceAccount");
        eventually("it has a service account", || {
            !api.list(&accounts).is_empty()
        });
    }

    pub fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.control_plane().folder)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = command(program);
        command
            .env("KUBECONFIG", self.file("kubeconfig"))
            .env("KUBECACHEDIR", self.file("cache"));
        command
    }

    /// No argument may hold a space.
    pub fn kubectl(&self, arguments: &str) -> Ran {
        self.send(arguments, "")
    }

    pub fn send(&self, arguments: &str, input: &str) -> Ran {
        run(
            self.command("kubectl")
                .args(["--namespace", self.namespace])
                .args(arguments.split_whitespace()),
            input,
        )
    }

    /// Runs the binary as the admin. No argument may hold a space.
    pub fn plimsoll(&self, arguments: &str, input: &str) -> Ran {
        run(
            self.command(BINARY).args(arguments.split_whitespace()),
            input,
        )
    }

    pub fn helm(&self, arguments: &str) -> Ran {
        let mut helm = self.command("helm");
        run(
            helm.args(["--namespace", self.namespace])
                .args(arguments.split_whitespace())
                .current_dir(repository("")),
            "",
        )
    }

    pub fn apply(&self, objects: &[Value]) -> Ran {
        self.send("apply --filename -", &stream(objects))
    }

    pub fn try_apply(&self, object: Value) -> Ran {
        self.send("apply --dry-run=server --filename -", &object.to_string())
    }

    pub fn patch(&self, object: &str, patch: Value) -> Ran {
        self.kubectl(&format!("patch {object} --type=merge --patch {patch}"))
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        self.kubectl(&format!("get {what} --output json")).json()
    }

    /// Waits for this many pods with the label `app`.
    pub fn pods(&self, app: &str, count: usize) -> Vec<Value> {
        let pods = || {
            self.get(&format!("pods --selector app={app}"))["items"]
                .as_array()
                .unwrap()
                .clone()
        };
        eventually(&format!("{app} has {count} pods"), || pods().len() == count);
        pods()
    }

    /// Waits until one of Plimsoll's own objects has this reason, and these words in its message.
    #[track_caller]
    pub fn await_condition(&self, object: &str, reason: &str, words: &str) {
        eventually(&format!("{object} is {reason}: {words}"), || {
            let condition = &self.get(object)["status"]["conditions"][0];
            condition["reason"] == reason && condition["message"].as_str().unwrap().contains(words)
        });
    }

    /// Stands in for the kubelet.
    pub fn mark_ready(&self, pod: &Value) {
        let status = json!({
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        });
        let name = pod["metadata"]["name"].as_str().unwrap();
        self.patch(&format!("pod {name} --subresource=status"), status)
            .ok();
    }

    /// Lets a user edit this namespace, and nothing more.
    pub fn add_editor(&self, user: &str) {
        self.kubectl(&format!(
            "create rolebinding {user} --clusterrole=edit --user={user}"
        ))
        .ok();
        eventually("the grant works", || {
            self.kubectl(&format!("auth can-i create pods --as {user}"))
                .status
                == 0
        });
    }

    /// A kubeconfig that holds only a service account's token.
    pub fn kubeconfig_of(&self, account: &str) -> String {
        let token = self
            .kubectl(&format!("create token {account} --duration=1h"))
            .ok();
        let mut config = self
            .kubectl("config view --raw --flatten --output json")
            .json();
        config["users"][0]["user"] = json!({"token": token.trim()});
        let path = self.file(&format!("{}-{account}.kubeconfig", self.namespace));
        std::fs::write(&path, config.to_string()).unwrap();
        path
    }

    pub fn install_definitions(&self) {
        let definitions = run(Command::new(BINARY).arg("crds"), "").ok();
        self.send("apply --filename -", &definitions).ok();
        self.kubectl("wait --for=condition=Established crd --all")
            .ok();
    }

    /// Installs a definition that accepts any content. The kind's plural must be regular.
    pub fn define(&self, api_version: &str, kind: &str, scope: &str) {
        let (group, version) = api_version.split_once('/').unwrap();
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let version = json!({
            "name": version,
            "served": true,
            "storage": true,
            "schema": {"openAPIV3Schema": schema},
        });
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("{plural}.{group}"),
                // Groups below k8s.io need it.
                "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"},
            },
            "spec": {
                "group": group,
                "scope": scope,
                "names": {"kind": kind, "plural": plural},
                "versions": [version],
            },
        });
        self.apply(&[definition]).ok();
        self.kubectl("wait --for=condition=Established crd --all")
            .ok();
    }

    /// Starts Plimsoll as the admin, and registers it.
    pub fn serve(&self, configuration: &[Value]) -> Server {
        self.serve_as(&self.file("kubeconfig"), configuration)
    }

    pub fn serve_as(&self, kubeconfig: &str, configuration: &[Value]) -> Server {
        let server = Server::start(
            configuration,
            &["--kubeconfig", kubeconfig, "--cert-dir", &self.file("tls")],
        );
        self.register(server.port);
        server
    }

    pub fn register(&self, port: u16) {
        run(
            self.command(repository("scripts/register-webhook"))
                .args([&self.control_plane().folder, &port.to_string()]),
            "",
        )
        .ok();
    }

    pub fn unregister(&self) {
        let mut api = Api::connect(self);
        api.empty(&format!("{ADMISSION}/mutatingwebhookconfigurations"));
        api.empty(&format!("{ADMISSION}/validatingwebhookconfigurations"));
    }

    pub fn restart_api_server(&mut self) {
        self.control_plane.as_mut().unwrap().restart_api_server();
    }

    /// The sum of the API server's own series that hold all of `words`.
    pub fn api_metric(&self, words: &[&str]) -> f64 {
        let metrics = self.kubectl("get --raw /metrics").ok();
        let matching = metrics
            .lines()
            .filter(|line| !line.starts_with('#') && words.iter().all(|word| line.contains(word)));
        matching
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }

    pub fn place(&self, object: Value) -> Value {
        merged(object, json!({"metadata": {"namespace": self.namespace}}))
    }
}

/// Removes what could change the next test's results. After a failed test, or if something cannot
/// be removed, the control plane is stopped, so that one failure does not cause others.
impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.unregister();
        let (mut api, own) = (Api::connect(self), self.namespace);
        api.empty("/apis/storage.k8s.io/v1/storageclasses");
        api.empty("/api/v1/nodes");
        api.empty(&format!("{ADMISSION}/validatingadmissionpolicybindings"));
        api.empty(&format!("{ADMISSION}/validatingadmissionpolicies"));
        api.empty("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
        for plural in ["clusterroles", "clusterrolebindings"] {
            api.discard(&format!(
                "/apis/rbac.authorization.k8s.io/v1/{plural}/{own}"
            ));
        }
        for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
            api.discard(&collection(own, "apps/v1", kind));
        }
        // A claim of any namespace could take the next test's volume, and the other way round.
        for (all, kind) in [
            ("/api/v1/persistentvolumeclaims", "PersistentVolumeClaim"),
            ("/api/v1/persistentvolumes", "PersistentVolume"),
        ] {
            for object in api.list(all) {
                let [namespace, name] =
                    ["namespace", "name"].map(|field| object["metadata"][field].as_str());
                let holder = namespace.map_or(all.to_owned(), |it| collection(it, "v1", kind));
                api.discard(&format!("{holder}/{}", name.unwrap()));
            }
        }
        self.control_plane.take().unwrap().give_back();
    }
}
