//! Finds the lookups that give a template's Rego its `data.inventory`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::setup::Setup;
use crate::migrate::conversion::{Draft, items, texts};
use crate::migrate::resources::Kinds;
use crate::model::apis;
use crate::model::kind::Kind;
use crate::model::words::listed;
use crate::rego::{InventoryKind, Reads};

const ANNOTATION: &str = "metadata.gatekeeper.sh/requires-sync-data";

/// A group and a kind.
type Named = (String, String);

/// Adds a lookup for each kind that the Rego reads.
pub fn add_lookups(
    draft: &mut Draft,
    reads: &Reads,
    template: &Value,
    setup: &Setup,
) -> Result<(), String> {
    let required = required(template);
    let mut all = BTreeSet::new();
    for wanted in &reads.kinds {
        let kinds = kinds_for(wanted, &required, setup);
        all.extend(kinds.ok_or_else(|| question_about(wanted))?);
    }
    let mut resources = Vec::new();
    for named @ (group, kind) in &all {
        let kinds = Kinds {
            group,
            version: "*",
            kind,
        };
        if !kinds.may_exist() {
            continue;
        }
        let built_in = Kind::BUILT_IN
            .iter()
            .find(|it| (it.group(), it.name()) == (group, kind));
        if let Some(version) = built_in.map(Kind::api_version)
            && let Some(other) = reads.other_version(&version, kind)
        {
            return Err(format!(
                "its Rego reads {kind} under {other} in data.inventory, \
                    but Plimsoll has it under {version}; change the Rego"
            ));
        }
        if !setup.synced.is_empty() && !setup.synced.contains(named) {
            draft.doubts.push(format!(
                "reads each {kind}, which Gatekeeper does not sync, \
                so the Rule can find violations that Gatekeeper misses"
            ));
        }
        let plural = kinds.plural(setup.crds, draft);
        let resource = format!("{plural}.{group}").trim_end_matches('.').to_owned();
        let name = if draft.lookups.contains_key(&plural) {
            resource.replace(['.', '-'], "_")
        } else {
            plural.replace('-', "_")
        };
        draft.lookups.insert(
            name,
            json!({"apiGroup": group, "resource": plural, "allNamespaces": true}),
        );
        resources.push(resource);
    }
    if !resources.is_empty() {
        draft.comments.push(format!(
            "Before you apply it, let Plimsoll list and watch {}.",
            listed(resources)
        ));
    }
    Ok(())
}

fn question_about(wanted: &InventoryKind) -> String {
    let what = match &wanted.kind {
        Some(kind) => format!("the API group of the {kind} that"),
        None => "which kinds".to_owned(),
    };
    format!(
        "its Rego does not show {what} it reads in data.inventory; pass Gatekeeper's Config or \
         SyncSets too, or give the template the annotation {ANNOTATION}"
    )
}

/// The kinds that a template's annotation names. Its JSON is often written within quotes.
fn required(template: &Value) -> Vec<Named> {
    let written = template["metadata"]["annotations"][ANNOTATION]
        .as_str()
        .unwrap_or_default();
    let requirements: Value =
        serde_json::from_str(written.trim().trim_matches('"')).unwrap_or_default();
    let mut all = Vec::new();
    for alternative in items(&requirements).iter().flat_map(items) {
        for group in texts(&alternative["groups"]) {
            all.extend(
                texts(&alternative["kinds"])
                    .into_iter()
                    .map(|kind| (group.to_owned(), kind.to_owned())),
            );
        }
    }
    all
}

/// The kinds that one place in the Rego can mean. `None` if nothing says which they are.
fn kinds_for(wanted: &InventoryKind, required: &[Named], setup: &Setup) -> Option<Vec<Named>> {
    let group = wanted.api_version.as_deref().map(apis::group_of);
    let declared = if required.is_empty() {
        &setup.synced
    } else {
        required
    };
    let Some(kind) = &wanted.kind else {
        let of_group = declared
            .iter()
            .filter(|it| group.is_none_or(|own| own == it.0));
        return (!declared.is_empty()).then(|| of_group.cloned().collect());
    };
    let built_in = apis::served()
        .filter(|it| it.1 == kind)
        .map(|it| apis::group_of(it.0));
    let defined = setup
        .crds
        .defined_kinds()
        .filter(|it| it.name() == kind)
        .map(Kind::group);
    let declared = required
        .iter()
        .chain(&setup.synced)
        .filter(|it| it.1 == *kind)
        .map(|it| &*it.0);
    let groups = group.map_or_else(
        || declared.chain(built_in).chain(defined).collect(),
        |it| vec![it],
    );
    (!groups.is_empty()).then(|| {
        groups
            .into_iter()
            .map(|it| (it.to_owned(), kind.clone()))
            .collect()
    })
}
