//! Runs the mutations of Rules and admission policies on a request's object, or on its template.

use serde_json::Value;

use super::change::Change;
use super::outcome::Mutated;
use super::pipeline::Pipeline;
use super::pod_owner;
use super::run::Run;
use super::subject::MutationSubject;
use crate::expression::FieldMask;
use crate::model::findings::{Circumstances, Violation};
use crate::model::json::patch::{self, value_at};
use crate::model::json::{FieldError, Path, diff, refuse_too_wide};
use crate::model::kind::Kind;
use crate::model::labels::Selector;
use crate::model::patching::Repeats;
use crate::model::views::{Object, Origin, Target};
use crate::policy::DecisionContext;
use crate::policy::custom::{AdmissionAttributes, CustomRule, Operation};
use crate::rules::check::{Check, Logic};
use crate::rules::custom::mutation::rule::RuleMutation;
use crate::rules::custom::mutation::{Draft, Limits, Reach, Shape, admission, plugins, selection};
use crate::rules::custom::{Case, CelObject, made_pod, presentation};
use crate::rules::input::{CheckInput, Phase, Remarks};
use crate::rules::own::cannot_judge;

/// The API server reads no larger request.
const LARGEST_OBJECT: usize = 3 << 20;

/// One run of mutations on one object.
struct Mutator<'a> {
    run: &'a Run<'a>,
    input: CheckInput<'a>,
    /// The selector of the controller of the request's pod, once it has been fetched.
    selector: Option<&'a Selector>,
    violations: Vec<Violation>,
    remarks: Remarks,
}

/// Mutates the request's object. For `--fix`, that includes a workload's template.
pub(super) fn mutate_object(pipeline: &mut Pipeline) -> Result<(), FieldError> {
    let (run, request) = (pipeline.run, pipeline.run.request);
    if run.matches.mutations.is_empty() {
        return Ok(());
    }
    for object in std::iter::once(request.object).chain(request.old) {
        refuse_too_wide(object.json())?;
        object.ensure_readable()?;
    }
    if matches!(Change::of(request)?, Change::Nothing) {
        return Ok(());
    }
    let context = run.context(request.object, request.object.pod().ok().flatten());
    if context.policy_unread.is_some() {
        // The built-in checks report the same for a pod.
        let unread =
            cannot_judge::policy_unavailable(&context).filter(|_| *request.kind() != Kind::Pod);
        unread
            .into_iter()
            .for_each(|violation| pipeline.report(&context, violation));
        return Ok(());
    }

    let original = request.object.to_value()?;
    let stored = request.old.map(Object::to_value).transpose()?;
    let mut mutator = Mutator::new(run, &context);
    let selector = pod_owner::selector(run, &original);
    mutator.selector = selector.as_ref();
    let mut written = mutator.mutate_whole(original.clone(), stored.as_ref());
    (mutator.remarks.needs).extend(pod_owner::need(run, &original, &written));
    if *request.kind() == Kind::Pod && request.origin == Origin::Admission && request.is_create() {
        plugins::undo(&original, &mut written);
    }
    if !run.has_trusted_controller() {
        mutator.mutate_template(request.object, &mut written, Reach::TemplateInFile);
    }
    let edits = diff(&original, &written, &Path::default());

    let earlier = stored.filter(|_| mutator.has_failed()).map(|stored| {
        let mut earlier = Mutator::new(run, &context);
        earlier.mutate_whole(stored.clone(), Some(&stored));
        earlier
    });
    // When the API server calls again, one Rule may reset what the next one then changes back.
    let is_reported =
        |it: &Violation| !edits.is_empty() || it.edits.is_empty() || !context.enforces(it);
    mutator.violations.retain(is_reported);
    mutator.report(pipeline, earlier, false);
    if !edits.is_empty() {
        pipeline.mutated = Some(Mutated {
            json: encoded(&written)?,
            edits,
        });
    }
    Ok(())
}

/// The JSON of the request's workload and of its old form, each with the template that the pods
/// would have once they are mutated. Each is `None` if no Rule changes it. Reports what a user
/// would otherwise miss, since only a controller gets the response for those pods.
pub(super) fn workloads(pipeline: &mut Pipeline) -> Result<[Option<String>; 2], FieldError> {
    let (run, request) = (pipeline.run, pipeline.run.request);
    let context = run.context(request.object, request.object.pod()?);
    let mutate = |workload: &Object| {
        refuse_too_wide(workload.json())?;
        let (mut mutator, mut written) = (Mutator::new(run, &context), workload.to_value()?);
        mutator.mutate_template(workload, &mut written, Reach::Template);
        let is_changed = mutator.violations.iter().any(|it| !it.edits.is_empty());
        Ok::<_, FieldError>((mutator, is_changed.then(|| encoded(&written)).transpose()?))
    };
    let (mut mutator, json) = mutate(request.object)?;
    // An old template that cannot be read excuses nothing, and must not block its own repair.
    let (earlier, old_json) = request.old.and_then(|old| mutate(old).ok()).unzip();

    let is_for_templates = |violation: &Violation| {
        let mut rules = run.matches.checks().filter_map(Check::custom_rule);
        rules.any(|custom| custom.rule == violation.rule && custom.checks_templates)
    };
    let is_shown = |it: &Violation| it.edits.is_empty() || !context.enforces(it);
    mutator
        .violations
        .retain(|it| is_shown(it) && is_for_templates(it));
    mutator.report(pipeline, earlier, true);
    Ok([json, old_json.flatten()])
}

fn encoded(object: &Value) -> Result<String, FieldError> {
    let json = object.to_string();
    if json.len() > LARGEST_OBJECT {
        let cause = "with its mutations, it is larger than the 3 MiB that Kubernetes accepts";
        return Err(FieldError::new(Path::default(), cause));
    }
    refuse_too_wide(&json)?;
    Ok(json)
}

impl<'a> Mutator<'a> {
    fn new(run: &'a Run<'a>, context: &'a DecisionContext<'a>) -> Self {
        Self {
            run,
            input: run.input(context, run.phase),
            selector: None,
            violations: Vec::new(),
            remarks: Remarks::default(),
        }
    }

    fn has_failed(&self) -> bool {
        self.violations.iter().any(|it| it.is_error)
    }

    /// Passes the results on. `earlier` has run on the object as it was before an update.
    fn report(self, pipeline: &mut Pipeline, earlier: Option<Self>, is_from_template: bool) {
        let failed_before = Vec::from_iter(earlier.into_iter().flat_map(|it| it.violations));
        for violation in self.violations {
            let is_same =
                |it: &Violation| it.rule == violation.rule && it.identity == violation.identity;
            let circumstances = Circumstances {
                existed_before: violation.is_error && failed_before.iter().any(is_same),
                is_from_template: is_from_template && violation.is_error,
                ..Circumstances::default()
            };
            pipeline.add(self.input.context, violation, circumstances);
        }
        pipeline.remarks().extend(self.remarks);
    }

    /// The checks for one subject, without those that are not selected for the patch.
    fn checks(&self, subject: MutationSubject) -> impl Iterator<Item = Check<'a>> + use<'a> {
        let run = self.run;
        let selected = if run.phase == Phase::Validate {
            &[]
        } else {
            run.snapshot.selected
        };
        let own = run
            .matches
            .mutations
            .iter()
            .filter(move |(own, _)| *own == subject);
        own.map(|(_, check)| *check).filter(move |check| {
            let mut names = selected.iter();
            selected.is_empty()
                || check
                    .rule()
                    .is_some_and(|rule| names.any(|it| rule.is_named_by(it)))
        })
    }

    /// Returns the object after the mutations that apply to it as a whole.
    fn mutate_whole(&mut self, written: Value, stored: Option<&Value>) -> Value {
        let (run, request) = (self.run, self.run.request);
        let (kind, attributes) = (request.kind(), presentation::attributes(request));
        let mut view = written.clone();
        presentation::name_kind(&mut view, kind);
        let shape = Shape::of(&view, kind, &attributes, run.snapshot.facts);
        if request.origin == Origin::File {
            self.complete(&mut view, &shape);
        }
        let mut draft = Draft {
            shape: &shape,
            written,
            view,
        };

        let decode = |object| CelObject::of_value(kind, object, FieldMask::whole());
        let (sent, old) = (decode(&Value::Null), stored.map(decode));
        let case = Case {
            old: old.as_ref(),
            call: request.call,
            ..self.case(kind, &attributes, &sent)
        };
        let limits = Limits {
            reach: match request.target {
                Target::EphemeralContainers => Reach::NewEphemeralContainers,
                _ => Reach::Object,
            },
            stored,
            has_controller: run.has_trusted_controller(),
            selector: self.selector,
        };
        let creation = presentation::supposed(Operation::Create, kind, attributes.name);
        let as_created = self.case(kind, &creation, &sent);
        let of_changes = Limits {
            reach: Reach::Changes,
            ..limits
        };
        let mut rules = Vec::from_iter(
            self.rules(MutationSubject::Object)
                .map(|it| (it, &case, limits)),
        );
        rules.extend(
            self.rules(MutationSubject::ChangedPod)
                .map(|it| (it, &as_created, of_changes)),
        );
        rules.sort_by_key(|(custom, ..)| custom.name());

        // The API server runs its own policies before the webhooks, and some again afterwards.
        let mut invocations = self.invocations(&draft, &case);
        let Self {
            input,
            violations,
            remarks,
            ..
        } = self;
        invocations.retain(|it| it.run(&mut draft, &case, input, violations, remarks));
        self.run_rules(&mut draft, &rules);
        for invocation in invocations {
            invocation.run(
                &mut draft,
                &case,
                &self.input,
                &mut self.violations,
                &mut Remarks::default(),
            );
        }
        draft.written
    }

    /// Changes the template in `written`, which is the JSON of `workload`, as its pods would be.
    fn mutate_template(&mut self, workload: &Object, written: &mut Value, reach: Reach) {
        let place = workload.kind().pod_path();
        let rules = Vec::from_iter(self.rules(MutationSubject::Template));
        let template = value_at(written, place.segments());
        let Some(template) = template.filter(|it| !rules.is_empty() && it["spec"].is_object())
        else {
            return;
        };
        let mut view = made_pod::as_sent(workload, template);
        let name = view["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let creation = presentation::supposed(Operation::Create, &Kind::Pod, &name);
        let shape = Shape::of(&view, &Kind::Pod, &creation, self.run.snapshot.facts);
        self.complete(&mut view, &shape);
        let mut draft = Draft {
            shape: &shape,
            written: template.clone(),
            view,
        };

        let sent = CelObject::of_value(&Kind::Pod, &Value::Null, FieldMask::whole());
        let case = Case {
            place: place.clone(),
            ..self.case(&Kind::Pod, &creation, &sent)
        };
        let selector = selection::of_workload(written, workload.kind());
        let limits = Limits {
            selector: selector.as_ref(),
            reach,
            stored: None,
            has_controller: false,
        };
        self.run_rules(
            &mut draft,
            &Vec::from_iter(rules.into_iter().map(|it| (it, &case, limits))),
        );
        patch::set(written, place.segments(), &draft.written);
    }

    fn rules(&self, subject: MutationSubject) -> impl Iterator<Item = &'a CustomRule> + use<'a> {
        // A scan does not know who made an object, and a fix does not know who will apply it.
        let is_unknown = self.run.request.origin == Origin::Stored || self.run.phase == Phase::Fix;
        let reads_requester = |custom: &CustomRule| {
            let mut programs = custom.programs.iter().flat_map(|it| it.programs());
            programs.any(|program| program.selects("userInfo"))
        };
        let rules = self.checks(subject).filter_map(|check| check.custom_rule());
        rules.filter(move |custom| !is_unknown || !reads_requester(custom))
    }

    fn run_rules(&mut self, draft: &mut Draft, rules: &[(&CustomRule, &Case, Limits)]) {
        let input = &self.input;
        let run_all = |draft: &mut Draft, input: &CheckInput, remarks: &mut Remarks| {
            let mut violations = Vec::new();
            for &(custom, case, limits) in rules {
                let rule = RuleMutation {
                    custom,
                    case,
                    limits,
                    input,
                    repeats: Repeats::Merged,
                };
                violations.extend(rule.run(draft, remarks));
            }
            violations
        };
        self.violations
            .extend(run_all(draft, input, &mut self.remarks));

        if input.tests_mutations && self.remarks.not_idempotent.is_empty() {
            let (mut again, once) = (
                draft.clone(),
                CheckInput {
                    tests_mutations: false,
                    ..*input
                },
            );
            let second = run_all(&mut again, &once, &mut Remarks::default());
            let mut made = second.into_iter().filter(|it| input.context.enforces(it));
            self.remarks
                .out_of_order
                .extend(made.next().filter(|_| again.view != draft.view));
        }
    }

    fn invocations(&mut self, draft: &Draft, case: &Case) -> Vec<admission::Invocation<'a>> {
        let mut all = Vec::new();
        for check in self.checks(MutationSubject::Object) {
            if let Logic::AdmissionPolicy(policy) = check.logic {
                let object = CelObject::of_value(case.kind, &draft.view, FieldMask::whole());
                let Self {
                    input,
                    violations,
                    remarks,
                    ..
                } = self;
                all.extend(admission::invocations(
                    policy,
                    &case.showing(&object),
                    input,
                    violations,
                    remarks,
                ));
            }
        }
        all
    }

    /// Turns an object as it was written into the object that the API server would mutate.
    fn complete(&self, object: &mut Value, shape: &Shape) {
        let (namespace, field) = (self.run.request.namespace, Path::from("metadata.namespace"));
        patch::set(object, field.segments(), &namespace.into());
        shape.complete(object);
    }

    fn case<'c>(
        &self,
        kind: &'c Kind,
        attributes: &AdmissionAttributes<'c>,
        object: &'c CelObject<'c>,
    ) -> Case<'c>
    where
        'a: 'c,
    {
        let (run, context) = (self.run, self.input.context);
        Case {
            attributes: attributes.clone(),
            kind,
            object,
            old: None,
            place: Path::default(),
            user: run.request.user,
            call: None,
            namespace: context.namespace,
            namespace_labels: context.namespace_labels,
            stored_namespace: run.snapshot.namespace(context.namespace),
            request_mask: FieldMask::whole(),
            is_compared: false,
            is_for_report: false,
            made: Default::default(),
            rego_rules: &[],
            rego_results: Default::default(),
        }
    }
}
