//! Runs a Rule's Rego, with the input and the inventory that Gatekeeper would give it.

use std::collections::BTreeMap;

use serde_json::json;

use super::case::Case;
use super::lookups::{self, LookedUp};
use super::messages;
use crate::expression::{Data, Input, InputSet, SharedBudget};
use crate::model::words::{clip, one_line, printable};
use crate::model::work;
use crate::policy::DecisionContext;
use crate::policy::custom::{CustomRule, Lookup, Operation, Rego};
use crate::rego::{Failure, Job, Messages, ProgramId, Review};
use crate::rules::input::Remarks;

/// The messages of each definition of `violation`, or why there are none.
pub type Violations = Result<Messages, Problem>;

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
    let together = case
        .rego_results
        .get_or_init(|| run_together(case, context));
    if let Some(messages) = together.get(&rego.program.id) {
        return Ok(messages.clone());
    }
    let job = job_of(custom, rego, case, context, remarks)?;
    let review = review_of(case, rego.inputs, context);
    job.run(&review, budget).map_err(Problem::Rego)
}

/// Runs the Rego of all Rules that check this case. A Rule that gets no result here, for whatever
/// reason, is run by itself when its turn comes.
fn run_together(case: &Case, context: &DecisionContext) -> BTreeMap<ProgramId, Messages> {
    // With a limit of steps, no cost budget can run out, so the order of Rules does not matter.
    if case.rego_rules.len() < 2 || work::steps_left().is_none() {
        return BTreeMap::new();
    }
    let mut inputs = InputSet::default();
    let jobs = case.rego_rules.iter().filter_map(|custom| {
        let (programs, rego) = (custom.programs.as_ref().ok()?, custom.rego()?);
        let conditions_hold = || {
            let mut evaluation =
                case.evaluation(&programs.variables, programs.inputs, &custom.params);
            messages::conditions_hold(&programs.conditions, &mut evaluation) == Ok(true)
        };
        let is_checked = case.is_selected(&custom.constraints)
            && (programs.conditions.is_empty() || conditions_hold());
        inputs = inputs.and(rego.inputs);
        is_checked.then(|| job_of(custom, rego, case, context, &mut Remarks::default()).ok())?
    });
    let jobs = jobs.collect();
    BTreeMap::from_iter(Job::run_together(jobs, &review_of(case, inputs, context)))
}

fn job_of<'a>(
    custom: &'a CustomRule,
    rego: &'a Rego,
    case: &'a Case,
    context: &'a DecisionContext,
    remarks: &mut Remarks,
) -> Result<Job<'a>, Problem> {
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
    let is_creation = case.attributes.operation == Operation::Create && case.old.is_none();
    let own = tables
        .iter()
        .find_map(|(lookup, table)| table.own(lookup, case));
    Ok(Job {
        program: &rego.program,
        inventory_version: tables.iter().map(version_of).collect(),
        left_out: own.filter(|_| is_creation).map(path_in_inventory),
        inventory_json: Box::new(move || inventory_json(&tables, case)),
    })
}

fn review_of<'a>(case: &'a Case, inputs: InputSet, context: &DecisionContext) -> Review<'a> {
    let mut others = match inputs.has(Input::Request) {
        true => case.request(),
        false => json!({}),
    };
    others["uid"] = "".into();
    if inputs.has(Input::NamespaceObject) {
        others[Input::NamespaceObject.name()] = case.namespace_object();
    }
    let old = match case.attributes.operation {
        Operation::Delete => Some(case.object),
        _ => case.old,
    };
    Review {
        object: case.object.json(),
        old_object: old.map_or("null", |it| it.json()),
        others: others.to_string(),
        now: context.now,
    }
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
