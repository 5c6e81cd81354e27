//! Data that no watch keeps, and that is read from the API server or a registry for one request.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::access::{AccessReviewRequest, AccessReviewResults};
use super::lookup_source::LookupSource;
use super::namespace::Namespace;
use crate::model::kind::Kind;
use crate::model::signing::{ImageQuery, Verification};

/// Something that the engine needs from the API server or a registry. An object is fetched from the
/// request's namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fetch {
    /// The namespace itself, which can be created just before its first pod, ahead of the watch.
    Namespace,
    /// A stored object, by its kind and name.
    Object(Kind, String),
    /// Whether the requester may update the status or the finalizers of an object of this kind and
    /// name, as the object's controller does.
    ControllerAccess(Kind, String),
    /// Whether the requester or the pod's service account may use some PodSecurityPolicies.
    PolicyAccess(AccessReviewRequest),
    /// A CRD, by its name.
    Crd(String),
    /// Whether Plimsoll could watch the objects of a lookup.
    LookupAccess(LookupSource),
    /// The end of the first list of a lookup's objects, which a watch then has put into the facts.
    Lookup(LookupSource),
    /// The digest and the signatures of an image.
    Image(ImageQuery),
}

/// The response to a `Fetch`.
pub enum FetchResult {
    /// `None` if the namespace does not exist.
    Namespace(Option<Namespace>),
    /// The object's JSON, or `None` if it does not exist.
    Object(Option<String>),
    Allowed(bool),
    /// What stands in the way, if anything.
    Obstacle(Option<String>),
    /// Why the call failed.
    Failed(String),
}

/// Everything that has been fetched for one request.
#[derive(Default)]
pub struct Fetched {
    pub results: BTreeMap<Fetch, FetchResult>,
    /// The combined results of every `Fetch::PolicyAccess`.
    pub access_reviews: AccessReviewResults,
    /// The result of each `Fetch::Image`.
    pub images: BTreeMap<ImageQuery, Arc<Verification>>,
}

impl Fetched {
    /// The state at the start of a request, before anything is fetched.
    pub const NOTHING: &Self = &Self {
        results: BTreeMap::new(),
        images: BTreeMap::new(),
        access_reviews: AccessReviewResults {
            all_allowed: false,
            by_policy: BTreeMap::new(),
            failure: None,
            are_final: false,
        },
    };

    /// Whether the result of a fetch is already here, so that repeating it would add nothing.
    pub fn has(&self, fetch: &Fetch) -> bool {
        match fetch {
            Fetch::PolicyAccess(_) => self.access_reviews.are_final,
            Fetch::Image(query) => self.images.contains_key(query),
            _ => self.results.contains_key(fetch),
        }
    }

    /// Records that something could not be fetched, and why.
    pub fn fail(&mut self, fetch: Fetch, cause: String) {
        match fetch {
            Fetch::PolicyAccess(_) => {
                self.access_reviews.failure = Some(cause);
                self.access_reviews.are_final = true;
            }
            Fetch::Image(query) => {
                let unknown = Verification::unknown(&query, &cause);
                self.images.insert(query, Arc::new(unknown));
            }
            _ => {
                self.results.insert(fetch, FetchResult::Failed(cause));
            }
        }
    }
}
