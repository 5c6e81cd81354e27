//! The DNS server: its Corefile, its Deployment and its Service.

mod add_plugins;
mod case;
mod config_map;
pub mod corefile_invalid;
mod examples;
mod forward_loop;
mod give_way;
mod grace_period;
mod lameduck;
mod missing_plugin;
mod no_budget;
mod node_selector;
mod pod_annotations;
mod pre_stop;
mod priority_class;
mod probe_mismatch;
mod probes;
mod replicas;
mod resources;
mod rolling_update;
mod rollout;
mod scrape_annotations;
mod server;
mod single_replica;
mod spreading;
mod tolerations;
mod values;

use serde_json::Value;

use crate::model::facts::{Autoscaler, Budget, Node, StoredCorefile};
use crate::model::findings::Violation;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Object, Request};
use crate::policy::Scope;
use crate::policy::layer::Layer;
use crate::rules::check;
use crate::rules::family::{Context, Family, Found, Hook, Reach};
use crate::rules::need::Need;
use crate::rules::own::cannot_judge;
use case::{Case, Check};

static CHECKS: &[&Check] = &[
    &corefile_invalid::RULE,
    &missing_plugin::RULE,
    &forward_loop::RULE,
    &probe_mismatch::RULE,
    &lameduck::RULE,
    &single_replica::RULE,
    &replicas::RULE,
    &no_budget::RULE,
    &priority_class::RULE,
    &resources::RULE,
    &spreading::RULE,
    &tolerations::RULE,
    &node_selector::RULE,
    &pod_annotations::RULE,
    &rolling_update::RULE,
    &grace_period::RULE,
    &pre_stop::RULE,
    &probes::RULE,
    &give_way::RULE,
    &scrape_annotations::RULE,
    &add_plugins::RULE,
];

pub static FAMILY: Family = Family {
    rules: || check::rules_of(CHECKS),
    reach: Reach::CoreDnsNamespaces,
    needs: &[
        Need::of::<StoredCorefile>().only_in_coredns_namespaces(),
        Need::of::<Budget>(),
        Need::of::<Autoscaler>(),
        // Nodes change all the time, and only advice depends on them.
        Need::of::<Node>()
            .unwatched()
            .scanned_if(replicas::counts_nodes),
    ],
    fill: &[
        Hook::Objects(Kind::ConfigMap, fill_config_map),
        Hook::Objects(Kind::Deployment, fill_deployment),
        Hook::Objects(Kind::Service, fill_service),
    ],
    judge: &[
        Hook::Objects(Kind::ConfigMap, judge_config_map),
        Hook::Objects(Kind::Deployment, judge_deployment),
    ],
};

/// Whether the object is CoreDNS's own ConfigMap or Deployment.
pub fn concerns(object: &Object, scope: &Scope) -> bool {
    let case = Case::of(object, None, scope);
    matches!(case, Ok(Some(Case::ConfigMap(_) | Case::Server(_))))
}

fn fill_config_map(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    if !is_unchanged(context.request, "data") {
        answer(defaults(context)?, context, found);
    }
    Ok(())
}

fn fill_deployment(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let Context { request, scope, .. } = context;
    let mut defaults = defaults(context)?;
    if !defaults.is_empty()
        && let Some(old) = request.old
    {
        rollout::avoid(
            &mut defaults,
            request.object.decode()?,
            &old.decode()?,
            scope,
        );
    }
    answer(defaults, context, found);
    Ok(())
}

fn fill_service(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    answer(defaults(context)?, context, found);
    Ok(())
}

fn judge_config_map(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let Context { request, scope, .. } = context;
    if is_unchanged(request, "data") {
        return Ok(());
    }
    let mut faults = faults(request.object, scope)?;
    if let Some(old) = request.old {
        faults.extend(corefile_invalid::lost(
            &old.decode()?,
            &request.object.decode()?,
        ));
    }
    answer(sparing_existing(faults, context)?, context, found);
    Ok(())
}

fn judge_deployment(context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let faults = faults(context.request.object, context.scope)?;
    if !faults.is_empty() && !is_unchanged(context.request, "spec") {
        answer(sparing_existing(faults, context)?, context, found);
    }
    Ok(())
}

fn defaults(context: &Context) -> Result<Vec<Violation>, FieldError> {
    let Context { request, scope, .. } = context;
    let mut defaults = Vec::new();
    // Under a policy that is not known, a patch could be one that its author switched off.
    if cannot_judge::policy_unavailable(scope).is_none()
        && let Some(case) = Case::of(request.object, request.old, scope)?
    {
        check::fill(CHECKS, &case, &mut defaults);
    }
    Ok(defaults)
}

fn faults(object: &Object, scope: &Scope) -> Result<Vec<Violation>, FieldError> {
    let mut faults = Vec::new();
    if let Some(case) = Case::of(object, None, scope)? {
        check::judge(CHECKS, &case, &mut faults);
    }
    Ok(faults)
}

fn sparing_existing(
    mut found: Vec<Violation>,
    context: &Context,
) -> Result<Vec<Violation>, FieldError> {
    if let Some(old) = context.request.old {
        Violation::spare_existing(&mut found, &faults(old, context.scope)?);
    }
    Ok(found)
}

fn is_unchanged(request: &Request, field: &str) -> bool {
    let part_of = |object: &Object| Some(object.decode::<Value>().ok()?.get_mut(field)?.take());
    request
        .old
        .is_some_and(|old| part_of(old) == part_of(request.object))
}

/// Whichever Policy configures CoreDNS is taken to be behind every finding about it.
fn answer(violations: Vec<Violation>, context: &Context, found: &mut Found) {
    let configuring = context.scope.settings.spec.core_dns.any_origin();
    for mut violation in violations {
        if violation.policy.is_none() {
            violation.under(configuring.as_ref());
        }
        found.violations.push(violation);
    }
}
