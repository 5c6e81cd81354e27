//! Judges by one Rule.

use std::collections::HashSet;

use super::case::{Case, Shown};
use super::messages;
use crate::expression::{Data, Evaluation, Input, Program};
use crate::model::findings::{Leniency, Violation};
use crate::model::json::{Path, text_at};
use crate::model::words::clip;
use crate::policy::custom::{Checks, CustomRule, Validation};

/// Each list of containers, and what one of them is called.
const CONTAINERS: [(&str, &str); 3] = [
    ("spec.initContainers", "init container"),
    ("spec.containers", "container"),
    ("spec.ephemeralContainers", "ephemeral container"),
];

/// What an update is compared with.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub stored: &'a Shown<'a>,
    /// Whether the update changes only the number of replicas.
    pub is_scaled: bool,
}

/// A validation that is false, or an expression that fails.
struct Breach {
    violation: Violation,
    /// `None` for what never counts as already there.
    identity: Option<Identity>,
}

#[derive(PartialEq, Eq, Hash)]
struct Identity {
    validation: usize,
    /// The container's name, if it is of one.
    holder: String,
    /// What tells one offending value from another.
    offence: String,
}

struct Container<'a> {
    data: Data<'a>,
    path: Path,
    name: String,
    image: String,
    noun: &'static str,
}

pub fn judge<'a>(
    custom: &'a CustomRule,
    case: &Case<'a>,
    before: Option<Before<'a>>,
) -> Vec<Violation> {
    let mut found = breaches(custom, case);
    if let Some(before) = before.filter(|_| found.iter().any(|it| it.identity.is_some())) {
        let earlier = breaches(custom, &case.keeping(before.stored));
        spare_existing(&mut found, earlier, before.is_scaled);
    }
    found.into_iter().map(|breach| breach.violation).collect()
}

fn spare_existing(found: &mut [Breach], earlier: Vec<Breach>, is_scaled: bool) {
    let compared = |mut identity: Identity| {
        // A message may well quote the number, and scaling adds no violation.
        if is_scaled {
            identity.offence.clear();
        }
        identity
    };
    let earlier = earlier.into_iter().filter_map(|breach| breach.identity);
    let existing: HashSet<_> = earlier.map(compared).collect();
    for breach in found {
        let identity = breach.identity.take().map(compared);
        let was_there = identity.is_some_and(|it| existing.contains(&it));
        breach
            .violation
            .lenient_if(was_there, Leniency::AlreadyThere);
    }
}

fn breaches<'a>(custom: &'a CustomRule, case: &Case<'a>) -> Vec<Breach> {
    if !case.is_selected(&custom.constraints) {
        return Vec::new();
    }
    let checks = match &custom.checks {
        Ok(checks) => checks,
        Err(error) => {
            let message = format!("the Rule is invalid, so this cannot be judged: {error}");
            let fix = format!("correct or delete Rule {:?}", custom.name());
            let violation = Violation::new(&custom.rule, case.place.clone(), message, fix);
            return vec![Breach::of_error(violation)];
        }
    };
    let mut run = Run {
        custom,
        checks,
        case,
        evaluation: case.evaluation(&checks.variables, checks.inputs, &custom.params),
        found: Vec::new(),
    };
    match messages::conditions_hold(&checks.conditions, &mut run.evaluation) {
        Ok(false) => {}
        Ok(true) if custom.is_for_each_container => {
            containers(case).for_each(|it| run.validate(Some(&it)))
        }
        Ok(true) => run.validate(None),
        Err(message) => run.fail(Path::default(), message, None),
    }
    run.found
}

fn containers<'a>(case: &Case<'a>) -> impl Iterator<Item = Container<'a>> {
    let lists = CONTAINERS.iter().filter(|_| case.kind.pods().is_some());
    lists.flat_map(|&(list, noun)| {
        let list = case.kind.pod_path().join(list);
        let items = case.object.data.at(&list).map(|it| it.items());
        items
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |(index, data)| {
                let text = |field| {
                    data.get(field)
                        .and_then(|it| it.as_text().map(str::to_owned))
                };
                Container {
                    path: list.clone().index(index),
                    name: text("name").unwrap_or_default(),
                    image: text("image").unwrap_or_default(),
                    noun,
                    data,
                }
            })
    })
}

struct Run<'r, 'a> {
    custom: &'a CustomRule,
    checks: &'a Checks,
    case: &'r Case<'a>,
    evaluation: Evaluation<'a>,
    found: Vec<Breach>,
}

impl<'a> Run<'_, 'a> {
    fn validate(&mut self, container: Option<&Container<'a>>) {
        if let Some(container) = container {
            self.evaluation
                .set(Input::Container, container.data.clone());
        }
        for (position, validation) in self.checks.validations.iter().enumerate() {
            let was_spent = self.evaluation.is_spent();
            // One finding says so. It names no image, so no Exception for one excuses the rest.
            if was_spent && self.found.last().is_some_and(Breach::is_error_of_whole) {
                return;
            }
            let holder = container.map_or(Path::default(), |it| it.path.clone());
            let path = validation.field.clone().unwrap_or_default().below(&holder);
            match messages::complaint(validation, &mut self.evaluation) {
                Ok(None) => {}
                Ok(Some(message)) => {
                    self.complain((position, validation), path, message, container)
                }
                Err(message) => self.fail(path, message, container.filter(|_| !was_spent)),
            }
        }
    }

    fn complain(
        &mut self,
        (position, validation): (usize, &Validation),
        path: Path,
        message: String,
        container: Option<&Container>,
    ) {
        let identity = self.is_about_object(&validation.test).then(|| Identity {
            validation: position,
            holder: container.map_or(String::new(), |it| it.name.clone()),
            offence: format!(
                "{message}\n{}",
                self.offending_values(validation, &path, container)
            ),
        });
        let message = match container {
            // It ends a sentence, unless it starts one.
            Some(it) if message.starts_with(char::is_lowercase) && validation.has_message() => {
                format!("{} {message}", it.title())
            }
            Some(it) => format!("{}: {message}", it.title()),
            None => message,
        };
        let fix = validation.fix.clone().unwrap_or_else(|| self.usual_fix());
        let violation = self.violation(path, message, fix, container);
        self.found.push(Breach {
            violation,
            identity,
        });
    }

    fn fail(&mut self, path: Path, message: String, container: Option<&Container>) {
        let message = match container {
            Some(container) => format!("{}: {message}", container.title()),
            None => message,
        };
        let name = self.custom.name();
        let fix = format!(
            "give the object what the expression reads, or have Rule {name:?} read it with .?"
        );
        let violation = self.violation(path, message, fix, container);
        self.found.push(Breach::of_error(violation));
    }

    fn violation(
        &self,
        path: Path,
        message: String,
        fix: String,
        container: Option<&Container>,
    ) -> Violation {
        let mut violation = Violation::new(
            &self.custom.rule,
            path.below(&self.case.place),
            message,
            fix,
        );
        violation.image = container.map(|container| container.image.clone());
        violation
    }

    fn usual_fix(&self) -> String {
        let name = self.custom.name();
        match self.custom.rule.summary() {
            "" => format!("change it to meet Rule {name:?}"),
            description => format!("change it to meet Rule {name:?}: {description}"),
        }
    }

    /// Whether it judges a state, which may be old, and not a change or a requester.
    fn is_about_object(&self, test: &Program) -> bool {
        let mut programs = self.checks.conditions.iter().chain([test]);
        let inputs = test.inputs();
        let reads_object = inputs.has(Input::Object) || inputs.has(Input::Container);
        let is_of_change =
            self.case.old.is_some() && programs.any(|it| it.inputs().has(Input::OldObject));
        !is_of_change && (reads_object || !inputs.has(Input::Request))
    }

    /// The value at its `field`, and the images and debug containers if it reads those. Another
    /// forbidden image is another violation, though the message be the same.
    fn offending_values(
        &self,
        validation: &Validation,
        path: &Path,
        container: Option<&Container>,
    ) -> String {
        let at = |path: &Path| {
            text_at(self.case.object.json, path.segments())
                .ok()
                .flatten()
        };
        let mut values = String::new();
        if validation.field.is_some() {
            values += at(path).unwrap_or_default();
        }
        let reads_images = validation.test.selects("image");
        match container {
            Some(container) if reads_images => values += &container.image,
            Some(_) => {}
            None => {
                if reads_images {
                    values.extend(containers(self.case).map(|it| it.image + "\n"));
                }
                if validation.test.selects("ephemeralContainers") {
                    values += at(&"spec.ephemeralContainers".into()).unwrap_or_default();
                }
            }
        }
        values
    }
}

impl Breach {
    fn of_error(mut violation: Violation) -> Self {
        violation.is_error = true;
        Self {
            violation,
            identity: None,
        }
    }

    fn is_error_of_whole(&self) -> bool {
        self.identity.is_none() && !self.violation.is_of_container()
    }
}

impl Container<'_> {
    fn title(&self) -> String {
        format!("{} {:?}", self.noun, clip(&self.name, 100))
    }
}
