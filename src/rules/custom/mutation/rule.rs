//! Runs the mutations of one Rule.

use std::cell::RefCell;

use serde_json::{Value, json};

use super::draft::Draft;
use super::limits::{Limits, Reach};
use super::patcher::{Patcher, is_for_container};
use super::selection;
use crate::expression::{Evaluation, Input};
use crate::model::findings::{Action, Violation};
use crate::model::json::Path;
use crate::model::json::patch::Edit;
use crate::model::kind::Kind;
use crate::model::patching::Repeats;
use crate::model::schema::UnknownFields;
use crate::model::views::Origin;
use crate::policy::custom::{CustomRule, Mutation, Programs};
use crate::rules::custom::case::{Case, CelObject};
use crate::rules::custom::container::Container;
use crate::rules::custom::conversion::{self, Version};
use crate::rules::custom::{lookups, messages, trace};
use crate::rules::input::{CheckInput, Remarks, Trace};

/// One Rule, and the write that it mutates.
#[derive(Clone, Copy)]
pub struct RuleMutation<'a> {
    pub custom: &'a CustomRule,
    /// The request. Its `object` is replaced by the draft's view.
    pub case: &'a Case<'a>,
    pub limits: Limits<'a>,
    pub input: &'a CheckInput<'a>,
    pub repeats: Repeats,
}

/// What an expression was computed for.
#[derive(Clone, Default)]
pub(super) struct Holder {
    /// `None` for the whole object.
    pub path: Option<Path>,
    pub image: Option<String>,
    /// The start of a message.
    pub title: String,
}

/// The patch that a mutation gives for one holder, or why it gives none.
type Computed = (Holder, Result<Value, String>);

impl RuleMutation<'_> {
    /// Mutates the draft as far as the Rule is enforced and not excused. Returns a violation for
    /// each edit, whether it was made or not, and for each mutation that fails.
    pub fn run(&self, draft: &mut Draft, remarks: &mut Remarks) -> Vec<Violation> {
        let context = self.input.context;
        let is_applied = match self.custom.is_for_each_container {
            true => context.settings.action(&self.custom.rule) == Action::Enforce,
            false => self.is_enforced(None),
        };
        let mut shown = (!is_applied).then(|| draft.clone());
        let draft = shown.as_mut().unwrap_or(draft);
        let is_traced = self.input.traced.contains(&self.custom.rule);
        let mut violations = self.mutate(draft, is_applied, is_traced, remarks);
        if is_applied
            && self.input.request.origin == Origin::File
            && self.limits.reach != Reach::Template
        {
            violations.extend(self.restate_defaults(draft));
        }

        if self.input.tests_mutations && violations.iter().any(|it| !it.edits.is_empty()) {
            let as_written = Self {
                repeats: Repeats::Added,
                ..*self
            };
            let mut again = draft.clone();
            let mut second = as_written.mutate(&mut again, true, false, &mut Remarks::default());
            second.retain(|it| !it.is_among(&violations) || !it.is_error);
            second.retain(|it| it.is_error || again.view != draft.view);
            remarks.not_idempotent.extend(second.into_iter().next());
        }
        violations
    }

    /// A file lacks the API server's defaults. Where the Rule would set one of those very values in
    /// it, the value is written, so that it holds even if what it depends on changes.
    fn restate_defaults(&self, draft: &mut Draft) -> Vec<Violation> {
        let Some(spec) = draft
            .written
            .get("spec")
            .filter(|it| **it != draft.view["spec"])
        else {
            return Vec::new();
        };
        let shape = draft.shape.without_defaults();
        let mut plain = Draft {
            shape: &shape,
            ..draft.clone()
        };
        plain.view["spec"] = spec.clone();
        self.mutate(&mut plain, true, false, &mut Remarks::default());
        let edits = draft.restate(&plain.written["spec"], "spec".into());
        self.violations(edits.into_iter().map(|it| (None, it)), &draft.view, true)
    }

    fn is_enforced(&self, image: Option<String>) -> bool {
        let probe = Violation {
            image,
            ..Violation::supposed(&self.custom.rule)
        };
        self.input.context.enforces(&probe)
    }

    fn mutate(
        &self,
        draft: &mut Draft,
        is_applied: bool,
        is_traced: bool,
        remarks: &mut Remarks,
    ) -> Vec<Violation> {
        let (mut violations, mut empty, mut trace) = (Vec::new(), Vec::new(), None);
        let Ok(programs) = &self.custom.programs else {
            return violations;
        };
        for (position, mutation) in programs.mutations.iter().enumerate() {
            let compute = |case: &Case<'_>, remarks: &mut Remarks| {
                if position == 0 && is_traced {
                    let constraints = &self.custom.constraints;
                    trace = Some(trace::start(
                        &self.custom.rule,
                        constraints,
                        case,
                        self.input,
                    ));
                }
                self.compute(programs, position, case, trace.as_mut(), remarks)
            };
            match self.with_case(draft, remarks, compute) {
                Ok(Some(patches)) => {
                    let place = (position, mutation);
                    violations.extend(self.apply(place, patches, draft, &mut empty, is_applied));
                    if position + 1 < programs.mutations.len() {
                        draft.restore(&empty);
                    }
                }
                Ok(None) => break,
                Err(cause) => {
                    violations.extend(self.failure(&Holder::default(), position, cause, draft));
                    break;
                }
            }
        }
        remarks.traces.extend(trace);
        violations
    }

    /// The API version that the Rule is written for, if the object is in another.
    fn other_version(&self) -> Option<&str> {
        let (case, facts) = (self.case, self.input.context.facts);
        let constraints = &self.custom.constraints;
        match conversion::version_for(constraints, case.kind, &case.attributes, false, facts)? {
            Version::Converted(version) => Some(version),
            Version::AsSent => None,
        }
    }

    fn with_case<T>(
        &self,
        draft: &Draft,
        remarks: &mut Remarks,
        compute: impl FnOnce(&Case, &mut Remarks) -> Result<T, String>,
    ) -> Result<T, String> {
        let kind = self.case.kind;
        let converted = self.other_version().map(|version| {
            let mut object = draft.view.clone();
            conversion::convert_value(&mut object, kind, version);
            object
        });
        let mask = self
            .input
            .context
            .config
            .custom_rules
            .referenced_fields
            .of_object(kind);
        let object = CelObject::of_value(kind, converted.as_ref().unwrap_or(&draft.view), &mask);
        compute(&self.case.showing(&object), remarks)
    }

    /// The patches of one mutation. `None` if the Rule does not match, which only the first
    /// mutation finds out.
    fn compute(
        &self,
        programs: &Programs,
        position: usize,
        case: &Case,
        mut trace: Option<&mut Trace>,
        remarks: &mut Remarks,
    ) -> Result<Option<Vec<Computed>>, String> {
        let (custom, context) = (self.custom, self.input.context);
        if position == 0 && !case.is_selected(&custom.constraints) {
            return Ok(None);
        }
        let remarks = RefCell::new(remarks);
        let look_up = |at: usize| {
            let lookup = &custom.lookups[at];
            lookups::value(
                custom,
                lookup,
                case,
                context.facts,
                &mut remarks.borrow_mut(),
            )
        };
        let mut evaluation = case.evaluation(&programs.variables, programs.inputs, &custom.params);
        evaluation.set_lookups(&look_up);
        let budget = self
            .input
            .budgets
            .for_action(context.settings.action(&custom.rule));
        evaluation.sharing(budget, |evaluation| {
            if position == 0 {
                if let Some(trace) = &mut trace {
                    trace::add_conditions(trace, programs, evaluation, "mutation");
                }
                if !messages::conditions_hold(&programs.conditions, evaluation)? {
                    return Ok(None);
                }
            }
            let mut compute = |container| {
                let patch = patch_for(container, &programs.mutations[position], evaluation);
                if let Some(trace) = &mut trace {
                    trace::add_mutation(trace, programs, position, container, evaluation);
                }
                patch
            };
            Ok(Some(match custom.is_for_each_container {
                true => case
                    .object
                    .containers
                    .iter()
                    .map(Some)
                    .map(compute)
                    .collect(),
                false => vec![compute(None)],
            }))
        })
    }

    /// `empty` gets the edits that set an empty map or list.
    fn apply(
        &self,
        (position, mutation): (usize, &Mutation),
        mut patches: Vec<Computed>,
        draft: &mut Draft,
        empty: &mut Vec<Edit>,
        is_applied: bool,
    ) -> Vec<Violation> {
        let is_within = |it: &Path| self.limits.includes_container(it, &draft.view);
        patches.retain(|(holder, _)| holder.path.as_ref().is_none_or(is_within));
        // A patch for the whole object can move the containers, so those patches come last.
        patches.sort_by_key(|(_, patch)| !patch.as_ref().is_ok_and(is_for_container));

        let (patcher, mut violations, mut begun) = (self.patcher(), Vec::new(), Vec::new());
        // A path into a list names the item that was there before any items moved.
        let mut unshifted = None;
        for (holder, patch) in patches {
            let container = holder.path.as_ref();
            let edits =
                patch.and_then(|it| patcher.edits(draft, mutation.patch_type, it, container));
            let mut edits = match edits {
                Ok(edits) => edits,
                Err(cause) => {
                    violations.extend(self.failure(&holder, position, cause, draft));
                    continue;
                }
            };
            edits.retain(|edit| self.limits.allow(edit, draft));
            if let Some(required) = selection::withdraw(&mut edits, draft, self.limits.selector) {
                violations.extend(self.deselection(&holder, position, &required, draft));
            }
            let is_excused = || is_applied && !self.is_enforced(holder.image.clone());
            if container.is_some() && !edits.is_empty() && is_excused() {
                let shown = edits.into_iter().map(|it| (holder.image.clone(), it));
                violations.extend(self.violations(shown, &draft.view, false));
                continue;
            }
            let is_empty = |it: &&Edit| it.value == json!({}) || it.value == json!([]);
            empty.extend(edits.iter().filter(is_empty).cloned());
            if edits.iter().any(Edit::shifts_items) {
                unshifted.get_or_insert_with(|| draft.view.clone());
            }
            let made = draft.begin(edits).into_iter();
            begun.extend(made.map(|(edit, earlier)| (holder.image.clone(), edit, earlier)));
        }
        let made = draft.settle(begun);
        violations.extend(self.violations(
            made.into_iter(),
            unshifted.as_ref().unwrap_or(&draft.view),
            is_applied,
        ));
        violations
    }

    fn patcher(&self) -> Patcher<'_> {
        let action = self.input.context.settings.action(&self.custom.rule);
        Patcher {
            is_as_api_server: false,
            repeats: self.repeats,
            // A field may be newer than the schemas. But the API server would silently drop a field
            // that only the Rule's version of an HPA has.
            unknown_fields: match self.other_version() {
                Some(_) if *self.case.kind == Kind::HorizontalPodAutoscaler => {
                    UnknownFields::Refused
                }
                _ => UnknownFields::Allowed,
            },
            budget: self.input.budgets.for_action(action),
        }
    }
}

fn patch_for<'v>(
    container: Option<&'v Container<'v>>,
    mutation: &'v Mutation,
    evaluation: &mut Evaluation<'v>,
) -> Computed {
    let holder = container.map_or_else(Holder::default, |container| {
        evaluation.set(Input::Container, &container.data);
        Holder {
            path: Some(container.path.clone()),
            image: Some(container.image.clone()),
            title: format!("{}: ", container.title()),
        }
    });
    (holder, evaluation.patch(&mutation.program))
}
