//! The effective policy of a namespace: its Policies, laid over the built-in one.

use std::sync::Arc;

use super::layer::Layer;
use super::resource::Policy;
use super::spec::PolicySpec;
use crate::model::json::FieldError;

/// What holds in one namespace.
#[derive(Debug)]
pub struct Settings {
    /// Each value in it knows the Policy that it came from.
    pub spec: PolicySpec,
    /// The matching Policies, in the order that they were applied.
    pub policies: Vec<Arc<str>>,
    /// The first matching Policy that is invalid, and why.
    pub invalid: Option<(Arc<str>, FieldError)>,
}

impl Settings {
    pub(super) fn layered<'a>(policies: impl Iterator<Item = &'a Policy>) -> Self {
        let mut settings = Self {
            spec: PolicySpec::built_in(),
            policies: Vec::new(),
            invalid: None,
        };
        for policy in policies {
            settings.policies.push(policy.name.clone());
            match &policy.spec {
                Ok(spec) => settings.overlay(spec, &policy.name),
                Err(error) => {
                    settings
                        .invalid
                        .get_or_insert_with(|| (policy.name.clone(), error.clone()));
                }
            }
        }
        settings
    }

    fn overlay(&mut self, above: &PolicySpec, policy: &Arc<str>) {
        // Within one Policy an id wins over its family. A later Policy's family wins over both.
        let is_overruled = |name: &str| {
            let family = name.split_once('/').map(|(family, _)| family);
            family.is_some_and(|family| above.rules.get(family).is_some())
        };
        self.spec.rules.retain_keys(|name| !is_overruled(name));
        self.spec.overlay(above, policy);
    }
}
