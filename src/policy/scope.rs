//! What the configuration makes of one object's violations: their action, and whether an Exception excuses them.

use std::cell::OnceCell;
use std::sync::Arc;

use jiff::Timestamp;

use super::config::Config;
use super::exception::Exception;
use super::settings::Settings;
use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::metadata::{Metadata, Owner};
use crate::model::pod::Pod;
use crate::model::request::User;
use crate::model::rule::{Action, Nature, Rule};
use crate::model::violation::Violation;

/// What Exceptions match against.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub kind: Kind,
    pub metadata: &'a Metadata<'a>,
    /// The object itself, or its pod template.
    pub pod: Option<Pod<'a>>,
    pub user: &'a User<'a>,
    pub inheritance: Inheritance<'a>,
}

/// How far an object shares in its owner's Exceptions. Anyone can write an owner reference.
#[derive(Clone, Copy)]
pub enum Inheritance<'a> {
    Full,
    /// For what a running pod did already, and so was excused from when it was admitted.
    Only(&'a [Violation]),
    Nothing,
}

pub struct Scope<'a> {
    pub config: &'a Config,
    pub settings: &'a Settings,
    pub facts: &'a Facts,
    pub namespace: &'a str,
    pub namespace_labels: &'a Labels,
    pub subject: Subject<'a>,
    pub now: Timestamp,
    pub owners: OnceCell<Vec<Owner>>,
}

impl<'a> Scope<'a> {
    pub fn action(&self, violation: &Violation) -> Action {
        let configured = if violation.binding {
            Action::Enforce
        } else {
            self.settings.action(violation.rule)
        };
        configured.min(violation.cap)
    }

    /// Whether the violation will deny or patch.
    pub fn enforces(&self, violation: &Violation) -> bool {
        self.action(violation) == Action::Enforce && self.exception_for(violation).is_none()
    }

    /// Of the Exceptions that excuse it, the one that lasts longest.
    pub fn exception_for(&self, violation: &Violation) -> Option<&'a Arc<Exception>> {
        let excuses =
            |exception: &&Arc<Exception>| !violation.binding && self.excuses(exception, violation);
        let matching = self
            .config
            .exceptions_near(self.namespace, self.namespace_labels)
            .filter(excuses);
        matching
            .min_by_key(|exception| std::cmp::Reverse(exception.expires.unwrap_or(Timestamp::MAX)))
    }

    /// The workload at the top of the controller chain, and the operator's resource above it if there is one.
    pub fn top_owners(&self) -> &[Owner] {
        self.owners.get_or_init(|| {
            let mut chain = self
                .facts
                .controller_chain(self.namespace, self.subject.metadata);
            chain.split_off(
                chain
                    .iter()
                    .rposition(|owner| owner.known.is_some())
                    .unwrap_or(0),
            )
        })
    }

    fn excuses(&self, exception: &Exception, violation: &Violation) -> bool {
        let Subject {
            user,
            pod,
            metadata,
            ..
        } = self.subject;
        let labelled = pod.map_or(metadata, |pod| pod.metadata);
        let account = || pod.map(|pod| pod.spec.service_account().unwrap_or("default"));
        std::iter::once(violation.rule)
            .chain(violation.serves)
            .any(|rule| covers(exception, rule, violation))
            && !exception.is_expired(self.now)
            && exception.namespace_selector.matches(self.namespace_labels)
            && any_or_unset(&exception.users, |name| user.name == &**name)
            && any_or_unset(&exception.groups, |group| user.groups.has(group))
            && any_or_unset(&exception.service_accounts, |name| account() == Some(name))
            && exception.selector.matches_with(|key| labelled.label(key))
            && self.names_subject(exception, violation)
            && self.images_match(exception, violation)
    }

    fn images_match(&self, exception: &Exception, violation: &Violation) -> bool {
        let listed = |image: &str| exception.images.iter().any(|glob| glob.matches(image));
        exception.images.is_empty()
            || match (&violation.image, self.subject.pod) {
                (Some(image), _) => listed(image),
                (None, Some(pod)) => {
                    pod.spec.images().next().is_some() && pod.spec.images().all(listed)
                }
                (None, None) => false,
            }
    }

    fn names_subject(&self, exception: &Exception, violation: &Violation) -> bool {
        let Subject {
            kind,
            metadata,
            pod,
            user,
            inheritance,
        } = self.subject;
        let named = |kind: &str, name: &str| {
            any_or_unset(&exception.kinds, |listed| listed == kind)
                && any_or_unset(&exception.names, |glob| glob.matches(name))
        };
        // A template is judged for the sake of its pods, so what would excuse any pod excuses it.
        let covers_its_pods = pod.is_some() && exception.names.is_empty() && named("Pod", "");
        // A name that is still to be generated matches only a pattern.
        let is_named = || match metadata.name.non_empty() {
            Some(name) => named(kind.name(), name),
            None => named(kind.name(), &format!("{}\0", metadata.generate_name)),
        };
        if covers_its_pods || is_named() {
            return true;
        }
        let inherits = match inheritance {
            Inheritance::Full => true,
            Inheritance::Only(held) => held.iter().any(|old| {
                old.serves.unwrap_or(old.rule) == violation.serves.unwrap_or(violation.rule)
                    && old.value == violation.value
            }),
            Inheritance::Nothing => false,
        };
        // A StatefulSet's claims have no owner reference, but are named TEMPLATE-SET-ORDINAL.
        let of_stateful_set = || {
            let stem = metadata
                .name
                .rsplit_once('-')
                .filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
            stem.is_some_and(|(stem, _)| {
                stem.match_indices('-')
                    .any(|(at, _)| named("StatefulSet", &stem[at + 1..]))
            })
        };
        inherits
            && self
                .top_owners()
                .iter()
                .any(|owner| named(&owner.kind, &owner.name))
            || inherits
                && kind == Kind::PersistentVolumeClaim
                && (user.is_workload_controller() || user.name.is_empty())
                && of_stateful_set()
    }
}

fn any_or_unset<T>(criterion: &[T], matches: impl Fn(&T) -> bool) -> bool {
    criterion.is_empty() || criterion.iter().any(matches)
}

/// With `values`, a family's name covers only the rules that have values, so that `[pss]` and one capability do not
/// also excuse a privileged container.
fn covers(exception: &Exception, rule: &Rule, violation: &Violation) -> bool {
    if exception.values.is_empty() {
        return exception.rules.iter().any(|name| rule.answers_to(name));
    }
    if rule.nature != Nature::CheckValues {
        return exception.rules.iter().any(|name| name == rule.id);
    }
    let same = |listed: &String, value: &String| {
        !value.is_empty() && listed.trim_end_matches('/') == value.trim_end_matches('/')
    };
    exception.rules.iter().any(|name| rule.answers_to(name))
        && violation
            .value
            .iter()
            .any(|value| exception.values.iter().any(|listed| same(listed, value)))
}
