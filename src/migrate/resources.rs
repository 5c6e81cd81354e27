//! Converts the kinds that other products match to the resources that a Rule matches.

use serde_json::{Value, json};

use super::conversion::Draft;
use crate::model::apis;
use crate::model::facts::Facts;
use crate::model::kind::Kind;

/// A group, version and kind that a policy matches. Any of the three may be `*`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kinds<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
}

impl Kinds<'_> {
    /// The item of `resourceRules` that matches these kinds. `crds` has the CRDs among the input.
    /// If the plural must be guessed, the draft gets a warning.
    pub fn rule(&self, operations: &[&str], crds: &Facts, draft: &mut Draft) -> Value {
        json!({
            "apiGroups": [self.group],
            "apiVersions": [self.version],
            "operations": operations,
            "resources": [self.plural(crds, draft)],
        })
    }

    /// Whether an object can be of both, whatever its version.
    pub fn overlaps(&self, other: &Kinds) -> bool {
        let may_equal = |one: &str, other: &str| one == other || one == "*" || other == "*";
        may_equal(self.group, other.group) && may_equal(self.kind, other.kind)
    }

    /// Whether the group is or was one of Kubernetes' own.
    pub fn is_of_built_in_group(&self) -> bool {
        apis::is_built_in_group(self.group) || self.group == "extensions"
    }

    /// False if the group is built in, and has no such kind.
    pub fn may_exist(&self) -> bool {
        let is_it = |(version, kind)| apis::group_of(version) == self.group && kind == self.kind;
        !self.is_of_built_in_group() || self.kind == "*" || apis::served().any(is_it)
    }

    /// The plural of the kind. If it must be guessed, the draft gets a warning.
    pub fn plural(&self, crds: &Facts, draft: &mut Draft) -> String {
        let Self { group, kind, .. } = *self;
        if kind == "*" {
            return kind.to_owned();
        }
        let is_meant = |own: &&Kind| own.name() == kind && (group == "*" || own.group() == group);
        if let Some(known) = Kind::BUILT_IN
            .iter()
            .chain(crds.defined_kinds())
            .find(is_meant)
        {
            return known.plural().to_owned();
        }
        let plural = apis::plural_of(kind);
        if !self.is_of_built_in_group() && apis::served().all(|(_, served)| served != kind) {
            let doubt =
                format!("takes {plural} for the plural of {kind}; to be sure, pass its CRD too");
            draft.doubts.push(doubt);
        }
        plural
    }
}
