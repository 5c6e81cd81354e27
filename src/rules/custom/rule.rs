//! Judges by one Rule.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;

use super::case::{Case, Shown};
use super::container::{self, Container};
use super::messages;
use crate::expression::{Evaluation, Input, Program};
use crate::model::digest::Digest;
use crate::model::findings::{Leniency, Sink, Violation};
use crate::model::json::{Path, text_at};
use crate::model::work;
use crate::policy::custom::{Checks, CustomRule, Validation};

/// What an update is compared with.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub stored: &'a Shown<'a>,
    /// Whether the update changes only the number of replicas.
    pub is_scaled: bool,
}

/// What tells a validation that is false from every other, across an update.
type Identity = [u8; 16];

/// Takes each violation, with its identity if one was asked for and it can count as already there.
type Visit<'v> = &'v mut dyn FnMut(Violation, Option<Identity>);

pub fn judge<'a>(
    custom: &'a CustomRule,
    case: &Case<'a>,
    before: Option<Before<'a>>,
    found: &mut dyn Sink,
) {
    let existing = LazyCell::new(|| before.map(|it| existing(custom, case, it)));
    breaches(custom, case, before, &mut |mut violation, identity| {
        let was_there = identity.is_some_and(|it| existing.iter().any(|all| all.contains(&it)));
        violation.lenient_if(was_there, Leniency::AlreadyThere);
        found.add(violation);
    });
}

fn existing<'a>(custom: &'a CustomRule, case: &Case<'a>, before: Before<'a>) -> HashSet<Identity> {
    let mut existing = HashSet::new();
    let stored = case.keeping(before.stored);
    breaches(custom, &stored, Some(before), &mut |_, identity| {
        existing.extend(identity)
    });
    existing
}

/// Visits each validation that is false, and each expression that fails.
fn breaches<'a>(custom: &'a CustomRule, case: &Case<'a>, before: Option<Before<'a>>, visit: Visit) {
    if !case.is_selected(&custom.constraints) {
        return;
    }
    let checks = match &custom.checks {
        Ok(checks) => checks,
        Err(error) => {
            let message = format!("the Rule is invalid, so this cannot be judged: {error}");
            let fix = format!("correct or delete Rule {:?}", custom.name());
            let mut violation = Violation::new(&custom.rule, case.place.clone(), message, fix);
            violation.is_error = true;
            return visit(violation, None);
        }
    };
    let mut run = Run {
        custom,
        checks,
        case,
        evaluation: case.evaluation(&checks.variables, checks.inputs, &custom.params),
        before,
        visit,
        has_failed_whole: false,
        container_texts: OnceCell::new(),
    };
    match messages::conditions_hold(&checks.conditions, &mut run.evaluation) {
        Ok(false) => {}
        Ok(true) if custom.is_for_each_container => case
            .object
            .containers
            .iter()
            .for_each(|it| run.validate(Some(it))),
        Ok(true) => run.validate(None),
        Err(message) => run.fail(Path::default(), message, None),
    }
}

struct Run<'r, 'a> {
    custom: &'a CustomRule,
    checks: &'a Checks,
    case: &'r Case<'a>,
    evaluation: Evaluation<'a>,
    before: Option<Before<'a>>,
    visit: Visit<'r>,
    /// Whether the last finding was an error, and of no one container.
    has_failed_whole: bool,
    /// Finding them takes a pass over the object, which only a faulty update has a use for.
    container_texts: OnceCell<Vec<&'a str>>,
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
            if was_spent && self.has_failed_whole {
                return;
            }
            let path = || {
                let holder = container.map_or(Path::default(), |it| it.path.clone());
                validation.field.clone().unwrap_or_default().below(&holder)
            };
            match messages::complaint(validation, &mut self.evaluation) {
                Ok(None) => {}
                Ok(Some(message)) => {
                    self.complain((position, validation), path(), message, container)
                }
                Err(message) => self.fail(path(), message, container.filter(|_| !was_spent)),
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
        let compared = self
            .before
            .filter(|_| self.is_about_object(&validation.test));
        let identity = compared.map(|before| {
            let holder = container.map_or("", |it| &it.name);
            // A message may well quote the number, and scaling adds no violation.
            let offence = match before.is_scaled {
                true => String::new(),
                false => format!(
                    "{message}\n{}",
                    self.offending_values(validation, container)
                ),
            };
            work::count_bytes(offence.len());
            Digest::of([&position.to_string(), holder, &offence]).first_half()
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
        self.has_failed_whole = false;
        (self.visit)(violation, identity);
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
        let mut violation = self.violation(path, message, fix, container);
        violation.is_error = true;
        self.has_failed_whole = container.is_none();
        (self.visit)(violation, None);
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

    fn text_of(&self, container: &Container) -> &'a str {
        let find = || container::texts(self.case.kind, self.case.object.json);
        let texts = self.container_texts.get_or_init(find);
        texts.get(container.position).copied().unwrap_or_default()
    }

    /// The value at its `field`, and the images and debug containers if it reads those. Another
    /// forbidden image is another violation, though the message be the same.
    fn offending_values(&self, validation: &Validation, container: Option<&Container>) -> String {
        let json = container.map_or(self.case.object.json, |it| self.text_of(it));
        let at = |path: &Path| text_at(json, path.segments()).ok().flatten();
        let mut values = String::new();
        if let Some(field) = &validation.field {
            values += at(field).unwrap_or_default();
        }
        let reads_images = validation.test.selects("image");
        match container {
            Some(container) if reads_images => values += &container.image,
            Some(_) => {}
            None => {
                if reads_images {
                    let containers = self.case.object.containers.iter();
                    values.extend(containers.flat_map(|it| [&it.image, "\n"]));
                }
                if validation.test.selects("ephemeralContainers") {
                    values += at(&"spec.ephemeralContainers".into()).unwrap_or_default();
                }
            }
        }
        values
    }
}
