//! Findings about Plimsoll's own configuration, and about requests that it cannot judge.

use crate::model::rule::{Action, Example, Nature, Rule};

pub const RULES: [&Rule; 3] = [&CANNOT_JUDGE, &INVALID_RESOURCE, &EXCEPTION_EXPIRING];

/// Its example is the one input that `check` reports as unreadable, with exit status 2.
pub static CANNOT_JUDGE: Rule = Rule {
    id: "plimsoll/cannot-judge",
    built_in: Action::Enforce,
    nature: Nature::Check,
    summary: "The object, its namespace or a Policy that selects it could not be read.",
    why: "A pod that cannot be judged is denied, so that a fault never opens a hole. Other kinds get a warning.",
    example: Example::new(
        super::frames::POD,
        "hostNetwork: \"false\"",
        "hostNetwork: false",
    ),
};

pub static INVALID_RESOURCE: Rule = Rule {
    id: "plimsoll/invalid-resource",
    built_in: Action::Enforce,
    nature: Nature::Check,
    summary: "A Policy, Exception or PodSecurityPolicy has an unknown field, rule or value.",
    why: "Ignoring a mistyped field would enforce something other than what its author meant.",
    example: Example::new(
        "apiVersion: plimsoll.dev/v1\nkind: Policy\nmetadata: {name: strict}\nspec:\n  ",
        "podSecurity: {enforce: restrictd}",
        "podSecurity: {enforce: restricted}",
    ),
};

pub static EXCEPTION_EXPIRING: Rule = Rule {
    id: "plimsoll/exception-expiring",
    built_in: Action::Warn,
    nature: Nature::Check,
    summary: "The object relies on an Exception that expires within 14 days.",
    why: "Once it expires, the workload's new pods are denied, even those that replace a failed one.",
    example: Example::new(super::frames::POD, "hostPID: true", "hostPID: false").given(
        "apiVersion: plimsoll.dev/v1\nkind: Exception\nmetadata: {name: profiler}\nspec:\n  namespaces: [default]\n  \
         rules: [pss/host-namespaces]\n  reason: Profiling.\n  expires: NEXT_WEEK",
    ),
};
