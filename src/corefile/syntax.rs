//! What the common plugins accept. Others are known by name only.

use super::arguments::MANY;
use super::arguments::Takes::{self, Line, Nothing, Removed, Word};
use super::values::Value::{
    self, Address, Any, Duration, Growing, Integer, OneOf, Percentage, Upstream,
};

const NO_WORDS: Takes = Line(0, 0, &[]);
const ANY_WORDS: Takes = Line(0, MANY, &[]);
const SOME_WORDS: Takes = Line(1, MANY, &[]);
const COUNT: Value = Integer(0, i64::MAX);
const POSITIVE: Value = Integer(1, i64::MAX);
const CACHE_LIMITS: Takes = Line(
    1,
    MANY,
    &[Integer(i64::MIN, i64::MAX), POSITIVE, COUNT, Any],
);

/// What one plugin takes after its name, and inside its braces.
pub(super) struct Syntax {
    pub name: &'static str,
    pub arguments: Takes,
    pub options: &'static [(&'static str, Takes)],
}

impl Syntax {
    /// `None` for a plugin that is known by name only, or not at all.
    pub fn of(plugin: &str) -> Option<&'static Self> {
        SYNTAXES.iter().find(|syntax| syntax.name == plugin)
    }

    /// What an option takes, if this plugin has it.
    pub fn option(&self, word: &str) -> Option<Takes> {
        let (_, takes) = self.options.iter().find(|(option, _)| *option == word)?;
        Some(*takes)
    }
}

/// The first plugin that has an option of this name.
pub(super) fn owner_of_option(word: &str) -> Option<&'static str> {
    let owner = SYNTAXES
        .iter()
        .find(|syntax| syntax.option(word).is_some())?;
    Some(owner.name)
}

const fn syntax(
    name: &'static str,
    arguments: Takes,
    options: &'static [(&'static str, Takes)],
) -> Syntax {
    Syntax {
        name,
        arguments,
        options,
    }
}

const SYNTAXES: &[Syntax] = &[
    syntax(
        "kubernetes",
        ANY_WORDS,
        &[
            (
                "pods",
                Line(1, 1, &[OneOf(&["disabled", "insecure", "verified"])]),
            ),
            ("fallthrough", ANY_WORDS),
            ("ttl", Line(1, MANY, &[Integer(0, 3600), Any])),
            ("endpoint_pod_names", NO_WORDS),
            ("noendpoints", NO_WORDS),
            ("namespaces", SOME_WORDS),
            ("namespace_labels", SOME_WORDS),
            ("labels", SOME_WORDS),
            ("endpoint", SOME_WORDS),
            ("tls", Line(3, 3, &[])),
            ("kubeconfig", Line(1, 2, &[])),
            ("ignore", Line(0, MANY, &[OneOf(&["empty_service"]), Any])),
            ("multicluster", ANY_WORDS),
            ("startup_timeout", Line(1, 1, &[Duration(0.0)])),
            ("apiserver_qps", SOME_WORDS),
            ("apiserver_burst", SOME_WORDS),
            ("apiserver_max_inflight", SOME_WORDS),
            ("upstream", Removed("1.7.0")),
            ("resyncperiod", Removed("1.7.0")),
            ("transfer", Removed("1.8.0")),
        ],
    ),
    syntax(
        "forward",
        Line(2, 16, &[Any, Upstream]),
        &[
            ("except", SOME_WORDS),
            ("force_tcp", NO_WORDS),
            ("prefer_udp", NO_WORDS),
            ("expire", Word(Duration(0.0))),
            ("max_fails", Word(COUNT)),
            ("max_concurrent", Word(COUNT)),
            (
                "policy",
                Word(OneOf(&["random", "round_robin", "sequential"])),
            ),
            (
                "health_check",
                Line(1, MANY, &[Duration(0.0), OneOf(&["no_rec", "domain"]), Any]),
            ),
            ("tls", Line(0, 3, &[])),
            ("tls_servername", Word(Any)),
            ("next", SOME_WORDS),
            ("failover", SOME_WORDS),
            ("failfast_all_unhealthy_upstreams", NO_WORDS),
            ("max_connect_attempts", Word(COUNT)),
            ("max_idle_conns", Word(COUNT)),
        ],
    ),
    syntax(
        "cache",
        ANY_WORDS,
        &[
            ("success", CACHE_LIMITS),
            ("denial", CACHE_LIMITS),
            (
                "prefetch",
                Line(1, 3, &[COUNT, Duration(f64::MIN), Percentage(10, 90)]),
            ),
            (
                "serve_stale",
                Line(
                    0,
                    3,
                    &[Duration(0.0), Growing(&["immediate", "verify"]), Any],
                ),
            ),
            ("servfail", Line(1, 1, &[Duration(0.0)])),
            (
                "disable",
                Line(1, MANY, &[OneOf(&["success", "denial"]), Any]),
            ),
            ("keepttl", NO_WORDS),
        ],
    ),
    syntax(
        "health",
        Line(0, 1, &[Address]),
        &[("lameduck", Line(1, 1, &[Duration(f64::MIN)]))],
    ),
    syntax(
        "ready",
        Line(0, 1, &[Address]),
        &[(
            "monitor",
            Line(1, 1, &[OneOf(&["until-ready", "continuously"])]),
        )],
    ),
    // It only logs a port that it cannot open.
    syntax("prometheus", Line(0, 1, &[Value::HostAndPort]), &[]),
    syntax(
        "errors",
        Line(0, 1, &[OneOf(&["stdout"])]),
        &[
            ("consolidate", Line(2, 4, &[Duration(f64::MIN), Any])),
            ("stacktrace", Nothing),
        ],
    ),
    syntax(
        "log",
        ANY_WORDS,
        &[(
            "class",
            Line(1, MANY, &[OneOf(&["all", "success", "denial", "error"])]),
        )],
    ),
    syntax("loop", NO_WORDS, &[]),
    syntax("reload", Line(0, 2, &[Duration(2.0), Duration(1.0)]), &[]),
    syntax(
        "loadbalance",
        Line(0, 2, &[Growing(&["round_robin", "weighted"]), Any]),
        &[("reload", Word(Duration(0.0))), ("prefer", SOME_WORDS)],
    ),
    syntax(
        "hosts",
        ANY_WORDS,
        &[
            ("fallthrough", ANY_WORDS),
            ("no_reverse", Nothing),
            ("ttl", Line(1, MANY, &[Integer(1, 65535), Any])),
            ("reload", Line(1, 1, &[Duration(0.0)])),
        ],
    ),
    syntax(
        "template",
        Line(
            2,
            MANY,
            &[OneOf(&["IN", "ANY", "CH", "HS", "CS", "NONE"]), Any],
        ),
        &[
            ("match", SOME_WORDS),
            ("answer", SOME_WORDS),
            ("additional", SOME_WORDS),
            ("authority", SOME_WORDS),
            (
                "rcode",
                Word(Growing(&[
                    "NOERROR",
                    "FORMERR",
                    "SERVFAIL",
                    "NXDOMAIN",
                    "NOTIMP",
                    "REFUSED",
                    "YXDOMAIN",
                    "YXRRSET",
                    "NXRRSET",
                    "NOTAUTH",
                    "NOTZONE",
                    "BADSIG",
                    "BADKEY",
                    "BADTIME",
                    "BADMODE",
                    "BADNAME",
                    "BADALG",
                    "BADTRUNC",
                    "BADCOOKIE",
                ])),
            ),
            ("ederror", Line(1, 2, &[])),
            ("fallthrough", ANY_WORDS),
            ("upstream", ANY_WORDS),
        ],
    ),
    syntax("bind", SOME_WORDS, &[("except", SOME_WORDS)]),
    syntax("autopath", SOME_WORDS, &[]),
    syntax("bufsize", Line(0, 1, &[Integer(512, 4096)]), &[]),
    syntax("cancel", Line(0, 1, &[Duration(1e-9)]), &[]),
    syntax(
        "acl",
        ANY_WORDS,
        &[
            ("allow", ANY_WORDS),
            ("block", ANY_WORDS),
            ("filter", ANY_WORDS),
            ("drop", ANY_WORDS),
        ],
    ),
    syntax("debug", NO_WORDS, &[]),
    syntax("whoami", NO_WORDS, &[]),
    syntax("minimal", NO_WORDS, &[]),
];
