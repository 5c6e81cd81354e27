//! Checks of plugins that their table of arguments cannot express.

use regex_syntax::ast::ErrorKind;
use regex_syntax::ast::parse::Parser;

use super::arguments::MANY;
use super::arguments::Takes::{self, Line};
use super::block::Plugin;
use super::fault::Fault;
use super::lexer::{Token, on_this_line};
use super::values::Value::{self, Any, Growing, Integer, OneOf};

const RECORD_TYPE: Value = Growing(&[
    "A", "AAAA", "ANY", "CAA", "CNAME", "DNAME", "DNSKEY", "DS", "HINFO", "HTTPS", "LOC", "MX",
    "NAPTR", "NS", "NSEC", "PTR", "RP", "RRSIG", "SOA", "SPF", "SRV", "SSHFP", "SVCB", "TLSA",
    "TXT", "URI", "AXFR", "IXFR", "CDS", "CERT", "NSEC3", "NULL",
]);
const REWRITE_FIELD: Value = Growing(&["name", "type", "class", "edns0", "ttl", "cname", "rcode"]);
const REWRITE_RULE: Takes = Line(3, MANY, &[REWRITE_FIELD, Any]);
const REWRITE_MATCHING: Value = OneOf(&["exact", "prefix", "suffix", "substring", "regex"]);

/// Fails with the plugin's first such fault.
pub(super) fn check(plugin: &Plugin) -> Result<(), Fault> {
    let name = &plugin.name;
    let arguments = plugin.arguments();
    let block = plugin.block();
    match (&*name.text, arguments) {
        // A first word that is no integer counts as a zone.
        ("cache", [ttl, ..]) if ttl.text.parse::<i64>().is_ok() => {
            Integer(1, i64::MAX).check(ttl, "cache")
        }
        ("kubernetes", _) => check_kubernetes(plugin),
        ("loadbalance", [policy, _]) if policy.text == "round_robin" => check_count(plugin, 0, 1),
        ("loop" | "debug" | "whoami", _) if !block.is_empty() => Err(needless_block(name)),
        // Newer releases give these two options.
        ("ready" | "prometheus", _) if block.len() == 2 => Err(needless_block(name).doubtful()),
        ("autopath", [.., last]) if last.text == "kubernetes" => Err(Fault::at(
            last,
            "autopath reads \"kubernetes\" as a file",
            "write @kubernetes",
        )),
        ("errors", _) => uses_of_option(plugin, "consolidate")
            .filter_map(|words| words.get(1))
            .try_for_each(check_pattern),
        ("file", []) => check_count(plugin, 1, MANY),
        ("rewrite", _) => check_rewrite(plugin),
        ("template", [_class, record_type, ..]) => check_template(plugin, record_type),
        _ => Ok(()),
    }
}

/// The arguments of each use of an option.
fn uses_of_option<'a>(plugin: &'a Plugin, option: &'a str) -> impl Iterator<Item = &'a [Token]> {
    let block = plugin.block();
    block.iter().enumerate().filter_map(move |(at, word)| {
        let follows_opening_brace = at == 1;
        let is_use = word.text == option && (word.starts_line || follows_opening_brace);
        is_use.then(|| on_this_line(&block[at + 1..]))
    })
}

fn check_count(plugin: &Plugin, min: usize, max: usize) -> Result<(), Fault> {
    Line(min, max, &[]).read(&plugin.name, plugin.arguments())?;
    Ok(())
}

fn needless_block(name: &Token) -> Fault {
    let message = format!("{} takes no block", name.text);
    Fault::at(name, message, "remove the braces")
}

fn check_kubernetes(plugin: &Plugin) -> Result<(), Fault> {
    let has = |option| uses_of_option(plugin, option).next().is_some();
    if has("namespaces") && has("namespace_labels") {
        return Err(Fault::at(
            &plugin.name,
            "kubernetes cannot have both namespaces and namespace_labels",
            "keep one",
        ));
    }
    Ok(())
}

fn check_template(plugin: &Plugin, record_type: &Token) -> Result<(), Fault> {
    RECORD_TYPE.check(record_type, "template")?;
    for pattern in uses_of_option(plugin, "match").flatten() {
        check_pattern(pattern)?;
    }
    for section in ["answer", "additional", "authority"] {
        for record in uses_of_option(plugin, section).flatten() {
            let opened = record.text.matches("{{").count();
            let closed = record.text.matches("}}").count();
            if opened > closed {
                return Err(Fault::at(
                    record,
                    "this template's {{ is never closed",
                    "put the whole record in quotes, and close each {{ with }}",
                ));
            }
        }
    }
    Ok(())
}

fn check_rewrite(plugin: &Plugin) -> Result<(), Fault> {
    let rule = rewrite_rule(plugin);
    REWRITE_RULE.read(&plugin.name, &rule)?;
    let Some((field, arguments)) = rule.split_first() else {
        return Ok(());
    };
    match (&*field.text, arguments) {
        ("type", [from, to, ..]) => {
            RECORD_TYPE.check(&in_upper_case(from), "rewrite type")?;
            RECORD_TYPE.check(&in_upper_case(to), "rewrite type")
        }
        ("ttl", [.., seconds]) if !is_number_or_range(&seconds.text) => {
            Integer(0, i64::MAX).check(seconds, "rewrite ttl")
        }
        ("name", [matching, from, _to, more @ ..]) => {
            let matching = in_lower_case(matching);
            REWRITE_MATCHING.check(&matching, "rewrite name")?;
            if let Some(next) = more.first() {
                OneOf(&["answer"]).check(&in_lower_case(next), "rewrite name")?;
            }
            if matching.text == "regex" {
                check_pattern(from)?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The words of a `rewrite` as one line that starts with the field, in lower case. Its block only
/// spreads the same words over several lines.
fn rewrite_rule(plugin: &Plugin) -> Vec<Token> {
    let mut words: Vec<_> = plugin
        .rest
        .iter()
        .filter(|word| word.text != "{" && word.text != "}")
        .map(|word| Token {
            starts_line: false,
            ..word.clone()
        })
        .collect();
    let is_mode = |word: &Token| matches!(&*word.text.to_lowercase(), "stop" | "continue");
    if words.first().is_some_and(is_mode) {
        words.remove(0);
    }
    if let Some(field) = words.first_mut() {
        field.text.make_ascii_lowercase();
    }
    words
}

fn is_number_or_range(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-')
}

fn in_lower_case(word: &Token) -> Token {
    Token {
        text: word.text.to_lowercase(),
        ..word.clone()
    }
}

fn in_upper_case(word: &Token) -> Token {
    Token {
        text: word.text.to_uppercase(),
        ..word.clone()
    }
}

/// Finds only the errors on which Go's and Rust's regular expressions agree.
fn check_pattern(word: &Token) -> Result<(), Fault> {
    let Err(error) = Parser::new().parse(&word.text) else {
        return Ok(());
    };
    let kind = error.kind();
    let go_agrees = match kind {
        ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened => true,
        ErrorKind::RepetitionMissing => word.text.starts_with(['*', '+', '?']),
        _ => false,
    };
    if !go_agrees || word.is_placeholder() {
        return Ok(());
    }
    let message = format!("{:?} is not a regular expression: {kind}", word.text);
    Err(Fault::at(word, message, "correct it"))
}
