//! Commands, flags, exit statuses and rule ids.

use crate::support::Folder;
use crate::support::released::{Facts, assert_kept_from_all, releases};

fn output_of(arguments: &str) -> String {
    Folder::new().plimsoll(arguments, "").ok()
}

/// The entries of `-h` under headings other than `Commands:`, each joined into one line.
fn entries(help: &str) -> Vec<String> {
    // Wrapped descriptions are indented further than any flag.
    const FLAG_INDENT: usize = "  -n, ".len();
    let mut entries = Vec::<String>::new();
    for line in help.lines().filter(|line| line.starts_with(' ')) {
        let text = line.trim_start();
        match entries.last_mut() {
            Some(entry) if line.len() - text.len() > FLAG_INDENT => *entry += &format!(" {text}"),
            _ => entries.push(text.to_owned()),
        }
    }
    entries
}

/// The items of a note such as `[possible values: a, b]`.
fn noted<'a>(entry: &'a str, label: &str) -> Vec<&'a str> {
    let Some((_, rest)) = entry.split_once(&format!("[{label}: ")) else {
        return Vec::new();
    };
    rest.split(']').next().unwrap().split(", ").collect()
}

fn describe(command: &str, entry: &str, facts: &mut Facts) {
    let mut words = entry.split_whitespace().peekable();
    let short = words.next_if(|word| word.starts_with('-') && word.ends_with(','));
    let name = words.next().unwrap();
    let is_flag = name.starts_with("--");
    let subject = format!("{command} {}", if is_flag { name } else { "ARGUMENT" });
    let mut state = |fact: &str| facts.insert(format!("{subject}: {fact}"));

    if is_flag {
        let takes_a_value = words.next().is_some_and(|word| word.starts_with('<'));
        state(if takes_a_value {
            "takes a value"
        } else {
            "is a switch"
        });
    } else {
        state("is accepted");
    }
    if let Some(short) = short {
        state(&format!("is also {}", short.trim_end_matches(',')));
    }
    for value in noted(entry, "possible values") {
        state(&format!("may be {value}"));
    }
    // A default with a space is a description, which may be reworded.
    if let Some(default) = noted(entry, "default").first()
        && !default.contains(' ')
    {
        state(&format!("defaults to {default}"));
    }
}

#[test]
fn commands_keep_their_flags_values_and_defaults() {
    let mut facts = Facts::new();
    for entry in entries(&output_of("-h")) {
        if entry.starts_with('-') {
            describe("plimsoll", &entry, &mut facts);
            continue;
        }
        let command = entry.split(' ').next().unwrap();
        facts.insert(format!("{command}: is a command"));
        if command != "help" {
            for entry in entries(&output_of(&format!("{command} -h"))) {
                describe(command, &entry, &mut facts);
            }
        }
    }
    assert_kept_from_all("commands", &facts);
}

#[test]
fn command_lines_keep_their_exit_statuses() {
    for release in releases() {
        for line in release.read("exit-statuses.txt").lines() {
            let (status, arguments) = line.split_once(' ').unwrap();
            let ran = release.plimsoll(arguments);
            assert_eq!(ran.status.to_string(), status, "{arguments}: {ran:?}");
        }
    }
}

#[test]
fn rules_keep_their_ids_and_built_in_actions() {
    let mut facts = Facts::new();
    for line in output_of("rules").lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if let [id, action, ..] = words[..]
            && id.contains('/')
        {
            facts.insert(format!("{id}: is built in as {action}"));
        }
    }
    assert_kept_from_all("rules", &facts);
}
