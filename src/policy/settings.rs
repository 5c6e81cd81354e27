//! The effective policy of a namespace: Policies laid over the built-in one, and where each value came from.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::resource::Policy;
use super::spec::PolicySpec;
use crate::model::rule::{Action, Rule};

fn built_in() -> Value {
    json!({
        "mode": "Enforce",
        "podSecurity": {"enforce": "baseline", "version": "latest", "harden": false, "workloads": "Enforce"},
        "podSecurityPolicy": {"enabled": false},
        "storage": {"defaults": {"accessModes": ["ReadWriteOnce"]}},
        "dns": {"ndots": 4, "options": [{"name": "single-request-reopen"}]},
        "coreDNS": {
            "namespaces": ["kube-system"],
            "priorityClassName": "system-cluster-critical",
            "resources": {"requests": {"cpu": "100m", "memory": "70Mi"}},
            "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}],
            "prometheus": {"service": {"enabled": true}},
        },
    })
}

#[derive(Debug)]
pub struct Settings {
    pub spec: PolicySpec,
    /// The same values as written.
    pub written: Map<String, Value>,
    /// The matching Policies, in the order that they were applied.
    pub policies: Vec<Arc<str>>,
    /// The first matching Policy that is invalid, and why.
    pub invalid: Option<(Arc<str>, String)>,
    /// The Policy behind each value that is not built in, by its dotted path.
    origins: BTreeMap<String, Arc<str>>,
}

impl Settings {
    pub(super) fn layered<'a>(policies: impl Iterator<Item = &'a Policy>) -> Self {
        let (mut written, mut origins, mut names, mut invalid) =
            (built_in(), BTreeMap::new(), Vec::new(), None);
        for policy in policies {
            names.push(policy.name.clone());
            let mut layer = match &policy.layer {
                Ok(layer) => layer.clone(),
                Err(error) => {
                    invalid.get_or_insert((policy.name.clone(), error.to_string()));
                    continue;
                }
            };
            if let Some(fields) = layer.as_object_mut() {
                fields.retain(|key, _| key != "namespaceSelector" && key != "priority");
            }
            if let Some(rules) = written.get_mut("rules").and_then(Value::as_object_mut) {
                rules.retain(|id, _| {
                    id.split_once('/')
                        .is_none_or(|(family, _)| layer["rules"].get(family).is_none())
                });
            }
            merge(&mut written, layer, "", &mut |path| {
                drop(origins.insert(path.to_owned(), policy.name.clone()))
            });
        }
        let spec = PolicySpec::deserialize(&written).unwrap_or_else(|error| {
            invalid.get_or_insert((names.last().cloned().unwrap_or_default(), error.to_string()));
            PolicySpec::default()
        });
        let written = if let Value::Object(fields) = written {
            fields
        } else {
            Map::new()
        };
        Self {
            spec,
            written,
            policies: names,
            invalid,
            origins,
        }
    }

    /// The Policy that set a value, or any value below it. `None` means built in.
    pub fn origin(&self, setting: &str) -> Option<&Arc<str>> {
        let below = || {
            self.origins.iter().find(|(path, _)| {
                path.strip_prefix(setting)
                    .is_some_and(|rest| rest.starts_with('.'))
            })
        };
        self.origins
            .get(setting)
            .or_else(|| below().map(|(_, policy)| policy))
    }

    pub fn action(&self, rule: &Rule) -> Action {
        self.entry(rule)
            .map_or(rule.built_in, |(_, action)| action)
            .min(self.cap())
    }

    /// The Policy that gave a rule its action.
    pub fn action_origin(&self, rule: &Rule) -> Option<&Arc<str>> {
        let entry = self.entry(rule);
        if self.cap() < entry.map_or(rule.built_in, |(_, action)| action) {
            return self.origin("mode");
        }
        self.origin(&format!("rules.{}", entry?.0))
    }

    fn cap(&self) -> Action {
        self.spec.mode.map_or(Action::Enforce, Action::from)
    }

    fn entry(&self, rule: &Rule) -> Option<(&str, Action)> {
        let rules = self.spec.rules.as_ref()?;
        let of_family = || {
            rules
                .get_key_value(rule.family())
                .filter(|_| rule.built_in != Action::Skip)
        };
        rules
            .get_key_value(rule.id)
            .or_else(of_family)
            .map(|(name, action)| (&**name, *action))
    }
}

/// Maps merge by key at every depth; anything else replaces.
fn merge(base: &mut Value, layer: Value, path: &str, note: &mut impl FnMut(&str)) {
    match layer {
        Value::Object(fields) => {
            if !base.is_object() {
                *base = Value::Object(Map::new());
            }
            for (key, value) in fields {
                let below = if path.is_empty() {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                merge(&mut base[&key], value, &below, note);
            }
        }
        value => {
            *base = value;
            note(path);
        }
    }
}
