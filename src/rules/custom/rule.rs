//! Checks an object against one Rule.

use std::cell::{Cell, LazyCell, OnceCell, RefCell};

use super::case::Case;
use super::container::Container;
use super::observed::{self, ListOrder};
use super::{lookups, messages, rego, trace};
use crate::expression::{Evaluation, FieldMask, Input, SharedBudget};
use crate::model::digest::Digest;
use crate::model::findings::{Identity, Sink, Violation, WarnOnly};
use crate::model::json::Path;
use crate::model::json::patch::value_at;
use crate::model::kind::Kind;
use crate::model::views::Origin;
use crate::model::words::one_line;
use crate::policy::custom::{CustomRule, Operation, Programs, Rego, Validation};
use crate::rules::input::{CheckInput, CheckOutput, Trace};

/// Reports each validation that is false, and each expression that fails.
pub fn validate(custom: &CustomRule, case: &Case, input: &CheckInput, output: &mut CheckOutput) {
    let is_selected = case.is_selected(&custom.constraints);
    let is_traced = input.traced.contains(&custom.rule);
    let mut trace = is_traced.then(|| trace::start(&custom.rule, &custom.constraints, case, input));
    match &custom.programs {
        _ if !is_selected => {}
        Ok(programs) => evaluate(custom, programs, case, input, output, trace.as_mut()),
        Err(error) => {
            let cause = format!("the Rule is invalid, so this cannot be judged: {error}");
            let fix = format!("correct or delete Rule {:?}", custom.name());
            output.add(cannot_run(custom, case.place.clone(), cause, fix));
        }
    }
    output.remarks.traces.extend(trace);
}

fn evaluate(
    custom: &CustomRule,
    programs: &Programs,
    case: &Case,
    input: &CheckInput,
    output: &mut CheckOutput,
    trace: Option<&mut Trace>,
) {
    let CheckOutput { sink, remarks } = output;
    let (remarks, is_lookup_unknown) = (RefCell::new(remarks), Cell::new(false));
    let look_up = |position: usize| {
        let (lookup, facts) = (&custom.lookups[position], input.context.facts);
        let found = lookups::value(custom, lookup, case, facts, &mut remarks.borrow_mut());
        found.inspect_err(|_| is_lookup_unknown.set(true))
    };
    let prepare = || {
        let mut evaluation = case.evaluation(&programs.variables, programs.inputs, &custom.params);
        evaluation.set_lookups(&look_up);
        evaluation
    };
    let run_rego = |own: &Rego, budget: &SharedBudget| {
        rego::run(
            custom,
            own,
            case,
            input.context,
            budget,
            &mut remarks.borrow_mut(),
        )
    };
    if let Some(trace) = trace {
        let containers_of = custom.is_for_each_container.then_some(case);
        let conditions_hold = trace::add_values(trace, programs, &mut prepare(), containers_of);
        if let Some(own) = programs.rego.as_ref().filter(|_| conditions_hold) {
            let violations = run_rego(own, &SharedBudget::for_evaluations(1));
            trace.lines.extend(rego::explained(own, &violations));
        }
    }
    let budget = input
        .budgets
        .for_action(input.context.settings.action(&custom.rule));
    prepare().sharing(budget, |evaluation| {
        let mut run = RuleEvaluation {
            custom,
            programs,
            case,
            evaluation,
            is_uncertain: input.request.origin == Origin::Stored && custom.reads_requester(),
            is_lookup_unknown: &is_lookup_unknown,
            sink: &mut **sink,
            has_failed_whole: false,
            object_digests: Vec::new(),
        };
        run.check_object(&|own| run_rego(own, budget));
    });
}

/// Says that a Rule could not be run, because the object that a request scales could not be read.
pub fn scaled_object_unreadable(custom: &CustomRule, kind: &Kind, cause: &str) -> Violation {
    let cause = format!("the {kind} that is scaled cannot be read: {cause}");
    let fix = format!(
        "try again, or grant list on {} in a ClusterRole with the label \
         plimsoll.dev/aggregate-to-reader: \"true\"",
        kind.resource()
    );
    cannot_run(custom, Path::default(), cause, fix)
}

/// Says that a Rule could not be run on an object. The violation gets the Rule's own action.
fn cannot_run(custom: &CustomRule, place: Path, cause: String, fix: String) -> Violation {
    let mut violation = Violation::new(&custom.rule, place, cause, fix);
    violation.is_error = true;
    violation.identity = Identity::New;
    violation
}

struct RuleEvaluation<'r, 'a> {
    custom: &'a CustomRule,
    programs: &'a Programs,
    case: &'a Case<'a>,
    evaluation: &'r mut Evaluation<'a>,
    /// Whether the result depends on a requester who is not known.
    is_uncertain: bool,
    /// Whether an expression has read a lookup whose objects are not known.
    is_lookup_unknown: &'r Cell<bool>,
    sink: &'r mut dyn Sink,
    /// Whether the last violation was an evaluation error that is not attributed to a container.
    has_failed_whole: bool,
    /// For each validation, the digest of what it reads of `object`, which all containers share.
    object_digests: Vec<OnceCell<Digest>>,
}

/// One validation, as it is run on the object or on one of its containers.
#[derive(Clone, Copy)]
struct Step<'s, 'a> {
    position: usize,
    validation: &'s Validation,
    container: Option<&'s Container<'a>>,
}

impl<'a> RuleEvaluation<'_, 'a> {
    fn check_object(&mut self, run_rego: &dyn Fn(&Rego) -> rego::Violations) {
        match messages::conditions_hold(&self.programs.conditions, self.evaluation) {
            Ok(false) => {}
            Ok(true) if let Some(own) = &self.programs.rego => self.report_rego(own, run_rego(own)),
            Ok(true) if self.custom.is_for_each_container => {
                let containers = self.case.object.containers.iter();
                containers.for_each(|container| self.validate(Some(container)));
            }
            Ok(true) => self.validate(None),
            Err(_) if self.custom.ignores_errors => {}
            Err(message) => {
                let violation = self.error(Path::default(), message, None);
                let observed = [&self.programs.observed_by_conditions];
                let digest = self.list_order().map(|order| {
                    observed::of_input(&observed, Input::Object, self.case.object.value(), order)
                });
                self.report(violation, digest, false);
            }
        }
    }

    fn validate(&mut self, container: Option<&'a Container<'a>>) {
        if let Some(container) = container {
            self.evaluation.set(Input::Container, &container.data);
        }
        for (position, validation) in self.programs.validations.iter().enumerate() {
            let was_spent = self.evaluation.is_spent();
            // Once the cost budget is spent, one violation reports that. It names no image, so an
            // Exception for one image cannot excuse the containers that were not checked.
            if was_spent && (self.has_failed_whole || self.custom.ignores_errors) {
                return;
            }
            let step = Step {
                position,
                validation,
                container,
            };
            let violation = match messages::complaint(validation, self.evaluation) {
                Ok(None) => continue,
                Err(_) if self.custom.ignores_errors => continue,
                Ok(Some(message)) => self.complaint(step, message),
                Err(message) => self.error(step.path(), message, container.filter(|_| !was_spent)),
            };
            let digest = self.list_order().map(|order| self.digest_of(step, order));
            self.report(violation, digest, validation.applies_to_every_update());
        }
    }

    /// Each definition of `violation` is treated as a validation is.
    fn report_rego(&mut self, rego: &Rego, violations: rego::Violations) {
        let (custom, case, order) = (self.custom, self.case, self.list_order());
        let digest_of = |observed: &FieldMask| {
            let observed = [&self.programs.observed_by_conditions, observed];
            order.map(|it| observed::of_input(&observed, Input::Object, case.object.value(), it))
        };
        let is_about_change = |position| rego.applies_to_every_update(position);
        let mut found = Vec::new();
        match violations {
            Ok(by_definition) => {
                for (position, messages) in by_definition.iter().enumerate() {
                    let digest = LazyCell::new(|| digest_of(&rego.observed[position]));
                    found.extend(messages.iter().map(|message| {
                        let (place, fix) = (case.place.clone(), self.usual_fix());
                        let violation = Violation::new(&custom.rule, place, one_line(message), fix);
                        let digest = digest.map(|it| Digest::of([&it.to_string(), message]));
                        (violation, digest, is_about_change(position))
                    }));
                }
            }
            Err(_) if custom.ignores_errors => {}
            Err(problem) => {
                let (cause, fix) = (problem.message(), problem.fix(custom.name()));
                let violation = cannot_run(custom, case.place.clone(), cause, fix);
                let is_new = (0..rego.observed.len()).any(is_about_change);
                found.push((violation, digest_of(&self.programs.observed), is_new));
            }
        }
        for (violation, digest, is_about_change) in found {
            self.report(violation, digest, is_about_change);
        }
    }

    fn report(&mut self, mut violation: Violation, read: Option<Digest>, is_about_change: bool) {
        violation.input_digest = read
            .filter(|_| self.case.is_for_report)
            .map(Digest::first_half);
        self.has_failed_whole = violation.is_error && !violation.is_of_container();
        // Once the cost budget is spent, one error stands for expressions that never ran.
        let is_about_change = is_about_change || self.programs.conditions_read_old_object();
        let is_comparable =
            self.case.is_compared && !is_about_change && !self.evaluation.is_spent();
        // A violation existed before an update only if nothing that it depends on has changed.
        violation.identity = match read.filter(|_| is_comparable) {
            Some(digest) => Identity::Text(digest.to_string()),
            None => Identity::New,
        };
        violation.only_warn_if(self.is_uncertain, WarnOnly::Uncertain);
        self.sink.add(violation);
    }

    fn complaint(&self, step: Step, message: String) -> Violation {
        let Step {
            validation,
            container,
            ..
        } = step;
        let message = match container {
            // A message that starts in lower case continues the sentence that the container's name
            // begins. Any other message follows a colon.
            Some(it) if message.starts_with(char::is_lowercase) && validation.has_message() => {
                format!("{} {message}", it.title())
            }
            Some(it) => format!("{}: {message}", it.title()),
            None => message,
        };
        let fix = validation.fix.clone().unwrap_or_else(|| self.usual_fix());
        let path = step.path().below(&self.case.place);
        let mut violation = Violation::new(&self.custom.rule, path, message, fix);
        violation.image = container.map(|container| container.image.clone());
        violation
    }

    fn error(&self, path: Path, mut message: String, container: Option<&Container>) -> Violation {
        if self.custom.reads_secrets(self.case.kind) {
            message = messages::without_values(&message);
        }
        let message = match container {
            Some(container) => format!("{}: {message}", container.title()),
            None => message,
        };
        let name = self.custom.name();
        let fix = match self.evaluation.is_spent() {
            true => {
                format!("make the object smaller, or Rule {name:?} and the other Rules cheaper")
            }
            false if self.is_lookup_unknown.get() => {
                format!("try again; if it persists, see the Ready condition of Rule {name:?}")
            }
            false => format!(
                "give the object what the expression reads, or correct Rule {name:?}: check the \
                 spelling of the field, and read it with .? only if it may be absent"
            ),
        };
        let mut violation = cannot_run(self.custom, path.below(&self.case.place), message, fix);
        violation.image = container.map(|container| container.image.clone());
        violation
    }

    fn usual_fix(&self) -> String {
        let name = self.custom.name();
        let fix = match self.case.attributes.operation {
            Operation::Delete => format!("keep it, or first change it to meet Rule {name:?}"),
            _ => format!("change it to meet Rule {name:?}"),
        };
        match self.custom.rule.summary() {
            "" => fix,
            description => format!("{fix}: {description}"),
        }
    }

    /// Whether digests depend on the order of lists. `None` if no digest is needed.
    fn list_order(&self) -> Option<ListOrder> {
        match self.case.is_compared {
            true => Some(ListOrder::Counts),
            false => self.case.is_for_report.then_some(ListOrder::Ignored),
        }
    }

    /// The digest of what a validation and the Rule's conditions read, and of the value at the
    /// validation's `field`.
    fn digest_of(&mut self, step: Step, order: ListOrder) -> Digest {
        let Step {
            position,
            validation,
            container,
        } = step;
        let object = self.case.object.value();
        let observed = [&self.programs.observed_by_conditions, &validation.observed];
        (self.object_digests).resize_with(self.programs.validations.len(), OnceCell::new);
        let of_object = self.object_digests[position]
            .get_or_init(|| observed::of_input(&observed, Input::Object, object, order));
        let of_container = container
            .and_then(|it| value_at(object, it.path.segments()))
            .map(|it| observed::of_input(&observed, Input::Container, it, order));
        let of_field =
            (validation.field.as_ref()).map(|_| observed::of_field(object, &step.path(), order));

        // A baseline must still match after a Rule's validations are reordered, so its digest omits
        // the position.
        let position = self.case.is_compared.then(|| position.to_string());
        let digests = [Some(*of_object), of_container, of_field]
            .into_iter()
            .flatten();
        let names = position
            .into_iter()
            .chain(container.map(|it| it.name.clone()));
        Digest::of(names.chain(digests.map(|digest| digest.to_string())))
    }
}

impl Step<'_, '_> {
    /// The field at fault, within the object that the Rule is shown.
    fn path(&self) -> Path {
        let holder = self.container.map_or(Path::default(), |it| it.path.clone());
        let field = self.validation.field.clone().unwrap_or_default();
        field.below(&holder)
    }
}
