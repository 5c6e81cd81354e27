//! Guesses what was meant by a word that stands where a plugin or an option should.

use super::arguments::Takes;
use super::fault::Fault;
use super::lexer::Token;
use super::names::{self, is_name, is_plugin, near_miss};
use super::syntax::{self, Syntax};

/// Words that are known not to be plugins, and what to do instead.
const MISTAKES: [(&str, &str); 10] = [
    ("proxy", "it was removed in 1.5.0; use forward"),
    ("federation", "it was removed in 1.7.0; delete it"),
    ("reverse", "it was removed in 1.2.0; use template"),
    ("startup", "it was removed in 1.1.1; use on"),
    ("shutdown", "it was removed in 1.1.1; use on"),
    ("metrics", "did you mean \"prometheus\"?"),
    ("readiness", "did you mean \"ready\"?"),
    ("liveness", "did you mean \"health\"?"),
    ("healthz", "did you mean \"health\"?"),
    ("upstream", "it was removed; delete it"),
];

/// `None` if the word is a plugin of the standard build or of `extra`, or is a placeholder.
pub(super) fn check_plugin(token: &Token, extra: &[String]) -> Option<Fault> {
    let word = &*token.text;
    if is_plugin(word) || token.is_placeholder() || extra.iter().any(|plugin| plugin == word) {
        return None;
    }
    Some(unknown_plugin(token, extra))
}

fn unknown_plugin(token: &Token, extra: &[String]) -> Fault {
    let word = &*token.text;
    let fault = |fix: &str| Fault::at(token, format!("{word:?} is not a plugin"), fix);
    let known = names::plugins()
        .chain(["import"])
        .chain(extra.iter().map(String::as_str));
    let without_number = word.trim_end_matches(|last: char| last.is_ascii_digit());

    if let Some((_, fix)) = MISTAKES.iter().find(|(mistake, _)| *mistake == word) {
        fault(fix)
    } else if word.len() > 1 && word.contains(['{', '}']) {
        fault("put a space on each side of the brace")
    } else if let Some(plugin) = syntax::owner_of_option(word) {
        fault(&format!(
            "it is an option, so move it inside the braces of a plugin such as {plugin}"
        ))
    } else if let Some(name) = near_miss(word, known) {
        fault(&format!("did you mean {name:?}?"))
    } else if is_plugin(without_number) {
        fault("put a space before the number")
    } else if word.contains(['.', ':']) {
        fault("if it starts a server block, close the one above with } first")
    } else if !is_name(word) {
        fault("remove it; a comment starts with #")
    } else {
        fault("if your build has it, list it in the Policy's coreDNS.extraPlugins").doubtful()
    }
}

/// The fault of a word that is none of a plugin's options.
pub(super) fn unknown_option(syntax: &Syntax, word: &Token) -> Fault {
    let plugin = syntax.name;
    let fault = |fix: &str| Fault::at(word, format!("{plugin} has no option {:?}", word.text), fix);
    let current_options = syntax
        .options
        .iter()
        .filter(|(_, takes)| !matches!(takes, Takes::Removed(_)))
        .map(|(option, _)| *option);

    if let Some(option) = near_miss(&word.text, current_options) {
        fault(&format!("did you mean {option:?}?"))
    } else if word.text == "lameduck" {
        fault("move it into the block of health")
    } else if is_plugin(&word.text) {
        fault(&format!("close the block of {plugin} with }} before it"))
    } else {
        let could_be_new = is_name(&word.text);
        Fault {
            certain: !could_be_new,
            ..fault("remove it, unless your CoreDNS is new enough to have it")
        }
    }
}
