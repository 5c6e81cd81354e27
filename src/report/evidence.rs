//! What an auditor needs to know of a scan, beside its findings.

use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// When the scan began.
    pub time: String,
    pub cluster: String,
    /// The uid of kube-system, which outlasts a cluster's names and addresses.
    pub cluster_id: Option<String>,
    pub kubernetes_version: String,
    pub plimsoll_version: &'static str,
    pub policy_digest: String,
    /// The name of the webhook configuration that enforces the policy, if one was found.
    pub webhook: Option<String>,
    /// The one that was scanned, if not all were.
    pub namespace: Option<String>,
    /// The families and rules that are reported, if not all are.
    pub selected: Vec<String>,
    pub excluded_namespaces: Vec<String>,
    pub exceptions: Vec<ExceptionInForce>,
    pub not_judged: Vec<String>,
}

#[derive(Serialize)]
pub struct ExceptionInForce {
    pub name: String,
    pub rules: Vec<String>,
    /// Those that it names. Empty for one that selects them, or is for the cluster's own objects.
    pub namespaces: Vec<String>,
    pub reason: String,
    pub expires: Option<String>,
}

/// How a cluster stands against one control.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ControlState {
    pub id: &'static str,
    pub edition: &'static str,
    pub title: &'static str,
    pub state: &'static str,
    pub rules: &'static [&'static str],
    pub findings: usize,
    pub excused: usize,
    /// How many namespaces were judged, and in how many of those it is checked, and
    /// a Policy or label enforces it.
    pub namespaces: usize,
    pub checked_in: usize,
    pub set_to_enforce_in: usize,
    /// What of it admission cannot show.
    pub limit: &'static str,
}

impl Evidence {
    /// Each fact with its heading, apart from the two lists.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let or = |known: &Option<String>, otherwise: &str| {
            known.as_deref().unwrap_or(otherwise).to_owned()
        };
        let rules = match self.selected[..] {
            [] => "all".to_owned(),
            _ => self.selected.join(", "),
        };
        vec![
            ("Time", self.time.clone()),
            ("Cluster", self.cluster.clone()),
            ("Cluster id", or(&self.cluster_id, "unknown")),
            ("Kubernetes", self.kubernetes_version.clone()),
            ("Plimsoll", self.plimsoll_version.to_owned()),
            ("Policy digest", self.policy_digest.clone()),
            ("Webhook", or(&self.webhook, "none found")),
            ("Namespaces", or(&self.namespace, "all")),
            ("Excluded", self.excluded_namespaces.join(", ")),
            ("Rules", rules),
        ]
    }
}

impl ExceptionInForce {
    /// All but its name.
    pub fn terms(&self) -> String {
        let expiry = match &self.expires {
            Some(time) => format!("until {time}"),
            None => "with no expiry".to_owned(),
        };
        format!("{}, {expiry}: {}", self.scope(), self.reason)
    }

    /// `pss/privileged in shop`
    pub fn scope(&self) -> String {
        match self.namespaces[..] {
            [] => self.rules.join(", "),
            _ => format!(
                "{} in {}",
                self.rules.join(", "),
                self.namespaces.join(", ")
            ),
        }
    }
}
