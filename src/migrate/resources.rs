//! Other products match by kind, and a Rule by resource.

use serde_json::{Value, json};

use super::conversion::Draft;
use crate::model::apis;
use crate::model::facts::Facts;
use crate::model::kind::Kind;

/// Any of its parts may be `*`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kinds<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
}

impl Kinds<'_> {
    /// Its entry in `resourceRules`. `definitions` are those among the input.
    pub fn rule(&self, operations: &[&str], definitions: &Facts, draft: &mut Draft) -> Value {
        json!({
            "apiGroups": [self.group],
            "apiVersions": [self.version],
            "operations": operations,
            "resources": [self.plural(definitions, draft)],
        })
    }

    fn plural(&self, definitions: &Facts, draft: &mut Draft) -> String {
        let Self { group, kind, .. } = *self;
        if kind == "*" {
            return kind.to_owned();
        }
        let is_meant = |own: &&Kind| own.name() == kind && (group == "*" || own.group() == group);
        if let Some(known) = Kind::BUILT_IN
            .iter()
            .chain(definitions.defined_kinds())
            .find(is_meant)
        {
            return known.plural().to_owned();
        }
        let plural = apis::plural_of(kind);
        if apis::served().all(|(_, served)| served != kind) {
            let doubt = format!(
                "takes {plural} for the plural of {kind}; to be sure, pass its definition too"
            );
            draft.doubts.push(doubt);
        }
        plural
    }
}
