//! Runs a Rule's Rego, with the input and the inventory that Gatekeeper would give it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::case::Case;
use super::lookups::{self, LookedUp};
use crate::expression::{Data, Input, SharedBudget};
use crate::model::words::{clip, one_line, printable};
use crate::model::work;
use crate::policy::DecisionContext;
use crate::policy::custom::{CustomRule, Lookup, Operation, Rego};
use crate::rego::{Failure, Inventory, Review};
use crate::rules::input::Remarks;

/// The messages of each definition of `violation`, or why there are none.
pub type Violations = Result<Vec<Vec<String>>, Problem>;

/// Why Rego could not judge an object.
pub enum Problem {
    /// The objects of a lookup are not known.
    Lookup(String),
    Rego(Failure),
}

/// A level of `data.inventory`.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Level<'a> {
    Map(BTreeMap<String, Level<'a>>),
    Object(&'a Data<'static>),
}

/// Runs the Rego of a Rule on one request.
pub fn run(
    custom: &CustomRule,
    rego: &Rego,
    case: &Case,
    context: &DecisionContext,
    budget: &SharedBudget,
    remarks: &mut Remarks,
) -> Violations {
    let mut tables = Vec::new();
    for lookup in &custom.lookups {
        let table =
            lookups::table(custom, lookup, context.facts, remarks).map_err(Problem::Lookup)?;
        require_version(rego, table.found(lookup, case).next().map(|(_, it)| it))?;
        tables.push((lookup, table));
    }
    let version_of = |(lookup, table): &(&Lookup, &LookedUp)| match lookup.is_of_all_namespaces {
        true => format!("{};", table.version),
        false => format!(
            "{} {};",
            table.version,
            lookup.source.namespace.as_deref().unwrap_or(case.home())
        ),
    };
    // In Gatekeeper, an object is not in the inventory yet when it is created.
    let is_creation = case.attributes.operation == Operation::Create;
    let own = tables
        .iter()
        .find_map(|(lookup, table)| table.own(lookup, case));
    let inventory = Inventory {
        version: tables.iter().map(version_of).collect(),
        to_json: &|| inventory_json(&tables, case),
        left_out: own.filter(|_| is_creation).map(path_in_inventory),
    };
    let old = match case.attributes.operation {
        Operation::Delete => Some(case.object),
        _ => case.old,
    };
    let review = Review {
        object: case.object.json(),
        old_object: old.map_or("null", |it| it.json()),
        others: &other_fields(rego, case).to_string(),
        now: context.now,
    };
    rego.program
        .run(&review, &inventory, budget)
        .map_err(Problem::Rego)
}

/// The lines of `--explain` for a result.
pub fn explained(rego: &Rego, violations: &Violations) -> Vec<String> {
    let messages = match violations {
        Ok(messages) => messages,
        Err(problem) => return vec![printable(problem.message())],
    };
    let mut lines = Vec::new();
    for (check, messages) in rego.program.reads.checks.iter().zip(messages) {
        let result = if messages.is_empty() {
            "gives nothing"
        } else {
            "gives:"
        };
        lines.push(format!("the violation on line {} {result}", check.line));
        lines.extend(
            messages
                .iter()
                .map(|it| printable(format!("  {}", clip(&one_line(it), 200)))),
        );
    }
    lines
}

impl Problem {
    /// The message of the finding.
    pub fn message(&self) -> String {
        match self {
            Self::Lookup(cause) => format!("its Rego cannot run: {cause}"),
            Self::Rego(failure) => format!("its Rego fails: {failure}"),
        }
    }

    /// What to do about it, for the Rule with this name.
    pub fn fix(&self, name: &str) -> String {
        match self {
            Self::Lookup(_) => {
                format!("try again; if it persists, see the Ready condition of Rule {name:?}")
            }
            Self::Rego(Failure::OverLimit) => {
                format!("make the object smaller, or Rule {name:?} and the other Rules cheaper")
            }
            Self::Rego(Failure::Unavailable(_)) => {
                "try again; if it persists, let Plimsoll start two more processes".to_owned()
            }
            Self::Rego(Failure::Error(_)) => format!("correct the Rego of Rule {name:?}"),
        }
    }
}

fn other_fields(rego: &Rego, case: &Case) -> Value {
    let inputs = rego.inputs();
    let mut fields = if inputs.has(Input::Request) {
        case.request()
    } else {
        json!({})
    };
    fields["uid"] = "".into();
    // A stored object has a violation only if it would have one when it is created. One that only
    // an update can have is always new.
    if case.old.is_some_and(|old| std::ptr::eq(old, case.object)) {
        fields["operation"] = Operation::Create.name().into();
    }
    if inputs.has(Input::NamespaceObject) {
        fields[Input::NamespaceObject.name()] = case.namespace_object();
    }
    fields
}

fn text_at(object: &Data, field: &str) -> String {
    let value = object.get(field);
    value
        .as_ref()
        .and_then(Data::as_text)
        .unwrap_or_default()
        .to_owned()
}

/// Gatekeeper can hold a kind in any version, but a lookup has only the one that the cluster
/// prefers. Rego that asks for another would find no object, and pass.
fn require_version(rego: &Rego, sample: Option<&Data>) -> Result<(), Problem> {
    let Some([version, kind]) =
        sample.map(|it| ["apiVersion", "kind"].map(|field| text_at(it, field)))
    else {
        return Ok(());
    };
    match rego.program.reads.other_version(&version, &kind) {
        Some(other) => Err(Problem::Rego(Failure::Error(format!(
            "it reads {kind} under {other}, but the inventory has it under {version}"
        )))),
        None => Ok(()),
    }
}

fn path_in_inventory((key, object): (&String, &Data)) -> Vec<String> {
    let (namespace, name) = key.split_once('/').unwrap_or_default();
    let scope: &[&str] = if namespace.is_empty() {
        &["cluster"]
    } else {
        &["namespace", namespace]
    };
    let rest = [
        text_at(object, "apiVersion"),
        text_at(object, "kind"),
        name.to_owned(),
    ];
    scope
        .iter()
        .map(|it| (*it).to_owned())
        .chain(rest)
        .collect()
}

fn inventory_json(tables: &[(&Lookup, &LookedUp)], case: &Case) -> String {
    let mut root = Level::Map(BTreeMap::new());
    for found in tables
        .iter()
        .flat_map(|(lookup, table)| table.found(lookup, case))
    {
        work::count(work::FOR_A_RECORD);
        let place =
            path_in_inventory(found)
                .into_iter()
                .fold(&mut root, |level, key| match level {
                    Level::Map(map) => map.entry(key).or_insert(Level::Map(BTreeMap::new())),
                    object => object,
                });
        *place = Level::Object(found.1);
    }
    serde_json::to_string(&root).unwrap_or_default()
}
