//! Whether an Exception matches one violation of one object.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;

use super::exception::{Exception, READ_ONLY};
use super::scope::{Inheritance, Scope, Subject};
use crate::model::findings::{Nature, RuleRef, Violation};
use crate::model::kind::Kind;

/// Of the Exceptions that match, the one that lasts longest.
pub(super) fn find<'a>(scope: &Scope<'a>, violation: &Violation) -> Option<&'a Arc<Exception>> {
    let Scope {
        config, subject, ..
    } = scope;
    if scope.is_cluster_scoped() {
        // Its labels are its author's to choose, so only its name can select a Namespace.
        let own_name = match subject.kind {
            Kind::Namespace => &*subject.metadata.name,
            _ => "",
        };
        return longest_lasting(config.exceptions_of_cluster(own_name), scope, violation);
    }
    let near = config.exceptions_near(scope.namespace, scope.namespace_labels);
    longest_lasting(near, scope, violation)
}

fn longest_lasting<'a>(
    candidates: impl Iterator<Item = &'a Arc<Exception>>,
    scope: &Scope,
    violation: &Violation,
) -> Option<&'a Arc<Exception>> {
    let matching = candidates.filter(|exception| excuses(exception, scope, violation));
    matching.min_by_key(|exception| Reverse(exception.expires.unwrap_or(Timestamp::MAX)))
}

fn excuses(exception: &Exception, scope: &Scope, violation: &Violation) -> bool {
    let subject = &scope.subject;
    let rules = [&violation.rule, violation.check()];
    rules
        .iter()
        .any(|rule| covers_rule(exception, rule, violation))
        && !exception.is_expired(scope.now)
        && exception.namespace_selector.matches(scope.namespace_labels)
        && matches_requester(exception, subject)
        && matches_pod(exception, subject)
        && (names_object(exception, subject) || names_owner(exception, scope, violation))
        && matches_images(exception, subject, violation)
}

/// A criterion that was left out matches everything.
fn any_or_unset<T>(criterion: &[T], matches: impl Fn(&T) -> bool) -> bool {
    criterion.is_empty() || criterion.iter().any(matches)
}

fn covers_rule(exception: &Exception, rule: &RuleRef, violation: &Violation) -> bool {
    let is_listed = exception.rules.iter().any(|name| rule.answers_to(name));
    if !is_listed || exception.values.is_empty() {
        return is_listed;
    }
    match rule.nature() {
        Nature::CheckValues => exception
            .values
            .iter()
            .any(|listed| covers_value(listed, violation)),
        Nature::CheckAmong(all) if all.iter().any(|one| lists_word(exception, one)) => violation
            .value
            .as_ref()
            .is_some_and(|value| lists_word(exception, value)),
        // With `values`, a family's name covers only the rules that they are about, so that `[pss]`
        // and one capability do not also excuse a privileged container.
        _ => exception.rules.iter().any(|name| name == rule.id()),
    }
}

fn covers_value(listed: &str, violation: &Violation) -> bool {
    let Some(value) = violation.value.as_deref().filter(|value| !value.is_empty()) else {
        return false;
    };
    let is_same = |listed: &str| listed.trim_end_matches('/') == value.trim_end_matches('/');
    is_same(listed) || violation.is_read_only && listed.strip_suffix(READ_ONLY).is_some_and(is_same)
}

/// In any case, since a word that went unrecognised would widen the Exception.
fn lists_word(exception: &Exception, word: &str) -> bool {
    exception
        .values
        .iter()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

fn matches_requester(exception: &Exception, subject: &Subject) -> bool {
    let user = subject.user;
    any_or_unset(&exception.users, |name| user.name == name.as_str())
        && any_or_unset(&exception.groups, |group| user.groups.has(group))
}

/// An object without a pod has no service account, and lends its own labels.
fn matches_pod(exception: &Exception, subject: &Subject) -> bool {
    let account = subject
        .pod
        .map(|pod| pod.spec.service_account().unwrap_or("default"));
    let labelled = subject.pod.map_or(subject.metadata, |pod| pod.metadata);
    any_or_unset(&exception.service_accounts, |name| account == Some(name))
        && exception.selector.matches_with(|key| labelled.label(key))
}

fn matches_images(exception: &Exception, subject: &Subject, violation: &Violation) -> bool {
    if exception.images.is_empty() {
        return true;
    }
    let is_listed = |image: &str| exception.images.iter().any(|glob| glob.matches(image));
    if let Some(image) = &violation.image {
        return is_listed(image);
    }
    // A fault of the whole pod serves each of its containers, so each must be listed.
    subject
        .pod
        .is_some_and(|pod| pod.spec.images().next().is_some() && pod.spec.images().all(is_listed))
}

fn names(exception: &Exception, kind: &Kind, name: &str) -> bool {
    any_or_unset(&exception.kinds, |listed| listed == kind.name())
        && any_or_unset(&exception.names, |glob| glob.matches(name))
}

fn names_object(exception: &Exception, subject: &Subject) -> bool {
    // A template is judged for the sake of its pods, so what would excuse any pod excuses it.
    let names_any_pod = exception.names.is_empty() && names(exception, &Kind::Pod, "");
    if subject.pod.is_some() && names_any_pod {
        return true;
    }
    match subject.metadata.name.non_empty() {
        Some(name) => names(exception, subject.kind, name),
        // A name that is still to be generated matches only a pattern.
        None => names(
            exception,
            subject.kind,
            &format!("{}\0", subject.metadata.generate_name),
        ),
    }
}

fn names_owner(exception: &Exception, scope: &Scope, violation: &Violation) -> bool {
    let is_same =
        |old: &Violation| old.check() == violation.check() && old.value == violation.value;
    let inherits = match scope.subject.inheritance {
        Inheritance::Full => true,
        Inheritance::Only(admitted) => admitted.iter().any(is_same),
        Inheritance::Nothing => false,
    };
    if !inherits {
        return false;
    }
    let mut owners = scope.top_owners().iter();
    owners.any(|owner| names(exception, &owner.kind, &owner.name))
        || names_stateful_set(exception, &scope.subject)
}

/// A StatefulSet's claims have no owner reference, but are named TEMPLATE-SET-ORDINAL.
fn names_stateful_set(exception: &Exception, subject: &Subject) -> bool {
    // A scan knows no requester.
    let is_trusted = subject.user.is_workload_controller() || subject.user.name.is_empty();
    if *subject.kind != Kind::PersistentVolumeClaim || !is_trusted {
        return false;
    }
    let Some((stem, ordinal)) = subject.metadata.name.rsplit_once('-') else {
        return false;
    };
    // Both names may hold dashes, so any dash may be the one between them.
    let mut sets = stem.match_indices('-').map(|(dash, _)| &stem[dash + 1..]);
    ordinal.parse::<u32>().is_ok() && sets.any(|set| names(exception, &Kind::StatefulSet, set))
}
