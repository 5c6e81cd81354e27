//! Shows a request to the Rules and admission policies that it is for.

use std::borrow::Cow;

use super::change::Change;
use super::outcome::Outcome;
use super::run::Run;
use super::{pods, templates};
use crate::expression::Extent;
use crate::model::findings::{Leniency, Sink, Violation};
use crate::model::json::{FieldError, Path, refuse_too_wide};
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Request, Target};
use crate::policy::Scope;
use crate::policy::custom::{Attempt, Checks, CustomRule};
use crate::rules::custom::rule::Before;
use crate::rules::custom::{Case, Shown, admission, made_pod, presentation, rule};

pub(super) fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let request = run.request;
    for object in std::iter::once(request.object).chain(request.old) {
        refuse_too_wide(object.json())?;
        object.ensure_readable()?;
    }
    let change = Change::of(request)?;
    if change == Change::Bookkeeping {
        return Ok(Outcome::default());
    }
    let mut outcome = judge_request(run, change)?;
    if request.kind().is_workload() {
        outcome = outcome.and(judge_template(run)?);
    }
    Ok(outcome)
}

/// All but the pod that a workload would make.
fn judge_request(run: &Run, change: Change) -> Result<Outcome, FieldError> {
    let request = run.request;
    let as_new_pod: &[_] = match starts_a_container(request)? {
        true => &run.matches.as_new_pod,
        false => &[],
    };
    if run.matches.direct.is_empty() && run.matches.admission.is_empty() && as_new_pod.is_empty() {
        return Ok(Outcome::default());
    }
    let json = presentation::object(request, run.snapshot.facts, run.snapshot.now)?;
    let extent = match run.matches.admission[..] {
        [] => run
            .snapshot
            .config
            .custom_rules
            .sight
            .of_object(request.kind()),
        _ => Cow::Borrowed(Extent::whole()),
    };
    let shorter = without_unread_managers(request, &extent);
    let mut object = Shown::new(request.kind(), shorter.as_deref().unwrap_or(&json), &extent)?;
    object.json = &json;
    let old = request
        .old
        .map(|old| Shown::new(request.kind(), old.json(), &extent));
    let old = old.transpose()?;
    let before = old.as_ref().map(|stored| Before {
        stored,
        is_scaled: change == Change::Scaling,
    });

    let connected = connected_pod(request);
    let connected = connected
        .as_deref()
        .map(|json| Object::new(Kind::Pod, json));
    let subject = connected.as_ref().unwrap_or(request.object);
    let mut scope = run.scope(subject, request.object.pod().ok().flatten());
    if connected.is_some() {
        scope.subject.kind = &Kind::Pod;
    }

    let attempt = presentation::attempt(request);
    let as_sent = Case {
        old: old.as_ref(),
        call: request.call,
        ..case(run, &scope, attempt.clone(), request.kind(), &object)
    };
    let mut sorter = run.sorter(&scope);
    let mut sift = |mut violation: Violation| {
        // Nobody can do anything about those of a running pod.
        if *request.kind() == Kind::Pod && violation.leniency == Some(Leniency::AlreadyThere) {
            return;
        }
        violation.lenient_if(change == Change::Release, Leniency::Repairing);
        sorter.add(violation);
    };
    by_rules(&run.matches.direct, &as_sent, before, request, &mut sift);
    let as_created = case(
        run,
        &scope,
        presentation::pod_creation(attempt.name),
        &Kind::Pod,
        &object,
    );
    by_rules(as_new_pod, &as_created, before, request, &mut sift);

    let mut by_kubernetes = Vec::new();
    let mut unjudged = None;
    for (policy, bindings) in &run.matches.admission {
        let mut bindings = bindings.clone();
        bindings.retain(|binding| as_sent.is_selected(&binding.constraints));
        if !bindings.is_empty() && as_sent.is_selected(&policy.constraints) {
            let ruling = admission::judge(policy, &bindings, &as_sent, request.origin);
            by_kubernetes.extend(ruling.violations);
            unjudged = unjudged.or(ruling.unjudged);
        }
    }
    Ok(Outcome {
        unjudged,
        ..sorter.finish_with(by_kubernetes)
    })
}

/// A text that is quicker to decode, if that comes to the same.
fn without_unread_managers(request: &Request, extent: &Extent) -> Option<String> {
    let metadata = extent.of_field("metadata");
    let is_read = metadata.is_some_and(|it| it.of_field("managedFields").is_some());
    if is_read || request.origin != Origin::Admission {
        return None;
    }
    request.object.json_without_managers()
}

fn starts_a_container(request: &Request) -> Result<bool, FieldError> {
    let (Kind::Pod, Some(old)) = (request.kind(), request.old) else {
        return Ok(false);
    };
    let both = request.object.pod()?.zip(old.pod()?);
    let has_new_image = both.is_some_and(|(pod, old)| pods::has_new_image(pod, old));
    Ok(has_new_image || request.target == Target::EphemeralContainers)
}

/// All that Exceptions can know of the pod which a request connects to.
fn connected_pod(request: &Request) -> Option<String> {
    let call = request.call.filter(|_| request.is_connection())?;
    Some(serde_json::json!({"metadata": {"name": &*call.name}}).to_string())
}

fn judge_template(run: &Run) -> Result<Outcome, FieldError> {
    let request = run.request;
    let is_owned = request.object.metadata().has_controller();
    if run.matches.as_new_pod.is_empty() || is_owned || templates::is_unchanged(request) {
        return Ok(Outcome::default());
    }
    let Some(template) = request.object.pod()?.filter(|pod| pod.spec.present) else {
        return Ok(Outcome::default());
    };
    let scope = run.scope(request.object, Some(template));
    let made_by = |workload: &Object| {
        let template = templates::as_patched(run, workload, &run.context(&scope))?;
        Ok::<_, FieldError>(made_pod::of(
            workload,
            &template,
            request.namespace,
            scope.now,
        ))
    };
    let pod = made_by(request.object)?;
    let name = pod["metadata"]["name"].as_str().unwrap_or_default();
    let name = &name.to_owned();
    let json = pod.to_string();
    drop(pod);
    let extent = run.snapshot.config.custom_rules.sight.of_object(&Kind::Pod);
    let object = Shown::new(&Kind::Pod, &json, &extent)?;
    // An old template that cannot be read spares nothing, and must not block its repair.
    let old_json = request
        .old
        .and_then(|old| Some(made_by(old).ok()?.to_string()));
    let old = old_json
        .as_deref()
        .map(|json| Shown::new(&Kind::Pod, json, &extent));
    let old = old.transpose()?;
    let before = old.as_ref().map(|stored| Before {
        stored,
        is_scaled: false,
    });

    let as_made = Case {
        place: request.kind().pod_path(),
        ..case(
            run,
            &scope,
            presentation::pod_creation(name),
            &Kind::Pod,
            &object,
        )
    };
    let mut sorter = run.sorter(&scope);
    let mut mark = |mut violation: Violation| {
        violation.is_foreseen = true;
        sorter.add(violation);
    };
    by_rules(
        &run.matches.as_new_pod,
        &as_made,
        before,
        request,
        &mut mark,
    );
    Ok(sorter.finish())
}

/// The creation of an object by the requester.
fn case<'a>(
    run: &'a Run,
    scope: &Scope<'a>,
    attempt: Attempt<'a>,
    kind: &'a Kind,
    object: &'a Shown<'a>,
) -> Case<'a> {
    let stored = run.snapshot.facts.namespace_record(scope.namespace);
    Case {
        attempt,
        kind,
        object,
        old: None,
        place: Path::default(),
        user: run.request.user,
        call: None,
        namespace: scope.namespace,
        namespace_labels: scope.namespace_labels,
        stored_namespace: stored.or(run.snapshot.fetched_namespace),
        request_extent: match run.matches.admission[..] {
            [] => &run.snapshot.config.custom_rules.sight.request,
            _ => Extent::whole(),
        },
        made: Default::default(),
    }
}

fn by_rules<'a>(
    rules: &[&'a CustomRule],
    case: &Case<'a>,
    before: Option<Before<'a>>,
    request: &Request,
    found: &mut dyn Sink,
) {
    for custom in rules {
        let reads_requester = custom.checks.as_ref().is_ok_and(Checks::read_requester);
        let is_uncertain = request.origin == Origin::Stored && reads_requester;
        rule::judge(custom, case, before, &mut |mut violation: Violation| {
            violation.lenient_if(is_uncertain, Leniency::Uncertain);
            violation.is_apart_from_pods = case.kind.pods().is_none();
            found.add(violation);
        });
    }
}
