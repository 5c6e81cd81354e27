//! Checks of plugins that their table of arguments cannot express.

use regex_syntax::ast::ErrorKind;

use super::arguments::Takes::Line;
use super::arguments::{MANY, on_this_line};
use super::values::Value::{self, Any, Growing, Integer};
use super::{Fault, Plugin, Token};

const RECORD_TYPE: Value = Growing(&[
    "A", "AAAA", "ANY", "CAA", "CNAME", "DNAME", "DNSKEY", "DS", "HINFO", "HTTPS", "LOC", "MX",
    "NAPTR", "NS", "NSEC", "PTR", "RP", "RRSIG", "SOA", "SPF", "SRV", "SSHFP", "SVCB", "TLSA",
    "TXT", "URI", "AXFR", "IXFR", "CDS", "CERT", "NSEC3", "NULL",
]);

pub(super) fn check(plugin: &Plugin) -> Result<(), Fault> {
    let (name, arguments) = (&plugin.name, plugin.arguments());
    let block = &plugin.rest[arguments.len()..];
    // The arguments of each use of an option.
    let uses = |option: &'static str| {
        let starts = block
            .iter()
            .enumerate()
            .filter(move |(at, word)| word.text == option && (word.starts_line || *at == 1));
        starts.map(|(at, _)| on_this_line(&block[at + 1..]))
    };
    let needless_block = || {
        Fault::at(
            name,
            format!("{} takes no block", name.text),
            "remove the braces",
        )
    };
    match (&*name.text, arguments) {
        // A first word that is no integer counts as a zone.
        ("cache", [ttl, ..]) if ttl.text.parse::<i64>().is_ok() => {
            Integer(1, i64::MAX).check(ttl, "cache")
        }
        ("kubernetes", _)
            if uses("namespaces").next().is_some() && uses("namespace_labels").next().is_some() =>
        {
            Err(Fault::at(
                name,
                "kubernetes cannot have both namespaces and namespace_labels",
                "keep one",
            ))
        }
        ("loadbalance", [policy, _]) if policy.text == "round_robin" => {
            Line(0, 1, &[]).read(name, arguments).map(drop)
        }
        ("loop" | "debug" | "whoami", _) if !block.is_empty() => Err(needless_block()),
        // Newer releases give these two options.
        ("ready" | "prometheus", _) if block.len() == 2 => Err(needless_block().doubtful()),
        ("autopath", [.., last]) if last.text == "kubernetes" => Err(Fault::at(
            last,
            "autopath reads \"kubernetes\" as a file",
            "write @kubernetes",
        )),
        ("errors", _) => uses("consolidate")
            .filter_map(|words| words.get(1))
            .try_for_each(pattern),
        ("file", []) => Line(1, MANY, &[]).read(name, arguments).map(drop),
        ("rewrite", _) => rewrite(plugin),
        ("template", [_, kind, ..]) => {
            RECORD_TYPE.check(kind, "template")?;
            uses("match").flatten().try_for_each(pattern)?;
            let mut texts = ["answer", "additional", "authority"]
                .into_iter()
                .flat_map(uses)
                .flatten();
            let unclosed = texts
                .find(|text| text.text.matches("{{").count() > text.text.matches("}}").count());
            unclosed.map_or(Ok(()), |text| {
                Err(Fault::at(
                    text,
                    "this template's {{ is never closed",
                    "put the whole record in quotes, and close each {{ with }}",
                ))
            })
        }
        _ => Ok(()),
    }
}

/// Its block only spreads the same words over several lines.
fn rewrite(plugin: &Plugin) -> Result<(), Fault> {
    let flatten = |word: &Token| Token {
        starts_line: false,
        ..word.clone()
    };
    let mut words: Vec<_> = plugin
        .rest
        .iter()
        .filter(|word| word.text != "{" && word.text != "}")
        .map(flatten)
        .collect();
    let is_one_of = |word: Option<&Token>, choices: &[&str]| {
        word.is_some_and(|word| choices.contains(&&*word.text.to_lowercase()))
    };
    if is_one_of(words.first(), &["stop", "continue"]) {
        words.remove(0);
    }
    words
        .iter_mut()
        .take(1)
        .for_each(|field| field.text.make_ascii_lowercase());
    Line(
        3,
        MANY,
        &[
            Growing(&["name", "type", "class", "edns0", "ttl", "cname", "rcode"]),
            Any,
        ],
    )
    .read(&plugin.name, &words)?;

    const MATCHING: &[&str] = &["exact", "prefix", "suffix", "substring", "regex"];
    let lower = |word: &Token| Token {
        text: word.text.to_lowercase(),
        ..word.clone()
    };
    match (&*words[0].text, &words[1..]) {
        ("type", types) => types.iter().take(2).try_for_each(|kind| {
            RECORD_TYPE.check(
                &Token {
                    text: kind.text.to_uppercase(),
                    ..kind.clone()
                },
                "rewrite type",
            )
        }),
        ("ttl", [.., seconds])
            if !seconds.is_placeholder()
                && !seconds
                    .text
                    .bytes()
                    .all(|byte| byte.is_ascii_digit() || byte == b'-') =>
        {
            Integer(0, i64::MAX).check(seconds, "rewrite ttl")
        }
        ("name", [matching, from, _, more @ ..]) => {
            Value::OneOf(MATCHING).check(&lower(matching), "rewrite name")?;
            more.first().map_or(Ok(()), |word| {
                Value::OneOf(&["answer"]).check(&lower(word), "rewrite name")
            })?;
            if is_one_of(Some(matching), &["regex"]) {
                pattern(from)
            } else {
                Ok(())
            }
        }
        _ => Ok(()),
    }
}

/// Only the errors on which Go's and Rust's syntax agree.
fn pattern(word: &Token) -> Result<(), Fault> {
    let error = regex_syntax::ast::parse::Parser::new()
        .parse(&word.text)
        .err();
    let shared = |kind: &ErrorKind| {
        matches!(kind, ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened)
            || *kind == ErrorKind::RepetitionMissing && word.text.starts_with(['*', '+', '?'])
    };
    match error.filter(|error| shared(error.kind()) && !word.is_placeholder()) {
        Some(error) => Err(Fault::at(
            word,
            format!(
                "{:?} is not a regular expression: {}",
                word.text,
                error.kind()
            ),
            "correct it",
        )),
        None => Ok(()),
    }
}
