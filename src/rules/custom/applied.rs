//! Checks a valid Rule that is being applied against the cluster: against its schemas, and against
//! what Plimsoll may read there.

use std::cell::RefCell;

use crate::model::apis;
use crate::model::facts::{Crd, Fetch, FetchResult, Fetched, Record};
use crate::model::findings::Action;
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Request};
use crate::policy::custom::{CustomRule, type_mistakes};
use crate::policy::{DecisionContext, PossibleSettings};

/// The most CRDs that are read for one Rule while its request waits.
const MOST_CRDS: usize = 16;

/// What is wrong with a Rule in this cluster.
#[derive(Default)]
pub struct Review {
    pub type_mistakes: Vec<FieldError>,
    /// The path of each lookup that Plimsoll cannot read, and why.
    pub unreadable: Vec<(Path, String)>,
    /// Whether the request is to be denied for those lookups.
    pub is_refused: bool,
    pub needs: Vec<Fetch>,
}

impl Review {
    /// Reviews the Rule that a request writes, with what has been fetched so far.
    pub fn of(
        custom: &CustomRule,
        request: &Request,
        context: &DecisionContext,
        fetched: &Fetched,
    ) -> Self {
        let is_live = request.origin == Origin::Admission && context.facts.live;
        let needs = RefCell::new(Vec::new());
        let definitions = |group: &str, plural: &str| {
            if !is_live || apis::is_built_in_group(group) {
                return context.facts.definition_of(group, plural);
            }
            let fetch = Fetch::Crd(format!("{plural}.{group}"));
            let found = fetched.results.get(&fetch);
            needs.borrow_mut().push(fetch);
            let FetchResult::Object(Some(json)) = found? else {
                return None;
            };
            let object = Object::new(Kind::crd(), json);
            Some(Crd::read(&object, "").ok()??.definition())
        };
        let mut review = Self {
            type_mistakes: type_mistakes(custom, &definitions),
            ..Self::default()
        };
        review.needs = needs.into_inner();
        review.needs.truncate(MOST_CRDS);

        for lookup in custom.lookups.iter().filter(|_| is_live) {
            let fetch = Fetch::LookupAccess(lookup.source.clone());
            if let Some(FetchResult::Obstacle(Some(cause))) = fetched.results.get(&fetch) {
                let path = Path::from("spec.lookups").key(lookup.name.clone());
                review.unreadable.push((path, cause.clone()));
            }
            review.needs.push(fetch);
        }
        // A stored Rule must still be able to lose a finalizer or gain a label.
        review.is_refused = !review.unreadable.is_empty()
            && !request.keeps_spec()
            && PossibleSettings::of(context.config).strongest_action(&custom.rule, |_| true)
                == Action::Enforce;
        review
    }
}
