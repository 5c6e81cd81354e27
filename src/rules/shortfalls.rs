//! Tells the author of a valid Policy or Rule which parts of it will not work as written.

use super::custom::applied::Review;
use super::mutation_hazards;
use super::outage;
use super::own::{conflicting_policies, invalid_resource, not_enforced, rule_type};
use super::requirements::WebhookRequirements;
use super::table::CATALOG;
use crate::model::facts::{Fetch, Fetched};
use crate::model::findings::Violation;
use crate::model::views::Request;
use crate::policy::level::Level;
use crate::policy::{Config, DecisionContext, Resource};

/// The notices for a Policy or a Rule. `outage_level` is the Pod Security level whose pods the API
/// server admits by itself while no replica responds. `needs` gets what else is to be fetched.
pub fn notices(
    request: &Request,
    context: &DecisionContext,
    outage_level: Option<Level>,
    fetched: &Fetched,
    needs: &mut Vec<Fetch>,
) -> Vec<Violation> {
    let object = request.object;
    let resource = Resource::parse(object.kind(), object.json(), &CATALOG);
    let alone = Config::new(&resource);
    let unsent = WebhookRequirements::of(&alone).shortfalls(context.facts.registrations.as_ref());
    let in_outage = outage_level.and_then(|level| outage::shortfall(&alone, level));
    let conflicts = match &resource {
        Ok(Resource::Policy(policy)) => context.config.conflicts_with(policy),
        _ => Vec::new(),
    };
    let review = match &resource {
        Ok(Resource::Rule(custom)) => Review::of(custom, request, context, fetched),
        _ => Review::default(),
    };
    let hazards = match &resource {
        Ok(Resource::Rule(custom)) => {
            mutation_hazards::of_rule(custom, &context.config.custom_rules)
        }
        _ => Vec::new(),
    };
    needs.extend(review.needs);
    let of_lookup = match review.is_refused {
        true => invalid_resource::unreadable_lookup,
        false => not_enforced::lookup_notice,
    };
    let notices = unsent.into_iter().map(not_enforced::notice);
    notices
        .chain(conflicts.iter().map(conflicting_policies::notice))
        .chain(hazards)
        .chain(in_outage.map(not_enforced::outage_notice))
        .chain(review.type_mistakes.into_iter().map(rule_type::notice))
        .chain(
            review
                .unreadable
                .into_iter()
                .map(|(path, cause)| of_lookup(path, cause)),
        )
        .collect()
}
