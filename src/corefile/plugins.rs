//! Checks the plugins of one server block: their number, arguments and options.

use super::block::{Block, Plugin};
use super::fault::Fault;
use super::lexer::{Token, on_this_line};
use super::special;
use super::syntax::Syntax;
use super::unknown::unknown_option;

const ONCE_IN_A_BLOCK: [&str; 7] = [
    "cache",
    "errors",
    "hosts",
    "kubernetes",
    "loop",
    "prometheus",
    "ready",
];

/// Adds the faults of the block's plugins. The parser has already checked their names.
pub(super) fn check(block: &Block, faults: &mut Vec<Fault>) {
    check_repeats(block, faults);
    for plugin in &block.plugins {
        check_plugin(plugin, faults);
    }
}

fn check_repeats(block: &Block, faults: &mut Vec<Fault>) {
    for name in ONCE_IN_A_BLOCK {
        let uses = block
            .plugins
            .iter()
            .filter(|plugin| plugin.name.text == name);
        for repeat in uses.skip(1) {
            faults.push(Fault::at(
                &repeat.name,
                format!("{name} appears twice in one server block, snippets and imports included"),
                "keep one",
            ));
        }
    }
}

fn check_plugin(plugin: &Plugin, faults: &mut Vec<Fault>) {
    let syntax = Syntax::of(&plugin.name.text);
    if let Err(fault) = check_arguments(plugin, syntax) {
        let is_certain = fault.certain;
        faults.push(fault);
        if is_certain {
            return;
        }
    }
    if let Some(syntax) = syntax {
        check_options(plugin, syntax, faults);
    }
}

fn check_arguments(plugin: &Plugin, syntax: Option<&Syntax>) -> Result<(), Fault> {
    if let Some(syntax) = syntax {
        syntax.arguments.read(&plugin.name, &plugin.rest)?;
    }
    special::check(plugin)
}

/// Checks the block that follows a plugin's arguments.
fn check_options(plugin: &Plugin, syntax: &Syntax, faults: &mut Vec<Fault>) {
    let name = syntax.name;
    let Some((opening, mut rest)) = plugin.block().split_first() else {
        return;
    };
    if opening.starts_line {
        faults.push(Fault::at(
            opening,
            format!("this {{ is not on the line of {name}"),
            "move it to the end of that line",
        ));
        return;
    }

    let mut after_fallthrough = false;
    while let [word, following @ ..] = rest {
        if word.text == "}" {
            if let Some(extra) = following.first() {
                faults.push(Fault::at(
                    extra,
                    format!("{:?} follows the block of {name}", extra.text),
                    "put it on its own line",
                ));
            }
            return;
        }
        match read_option(syntax, word, following, after_fallthrough) {
            Ok(count) => rest = &following[count..],
            Err(fault) => {
                let is_certain = fault.certain;
                faults.push(fault);
                rest = &following[on_this_line(following).len()..];
                // A newer option may have a block of its own, whose words we cannot judge.
                let opens_block = rest.first().is_some_and(|next| next.text == "{");
                if is_certain || opens_block {
                    return;
                }
            }
        }
        after_fallthrough |= word.text == "fallthrough";
    }
}

/// Checks the option that starts at `word`, and returns how many of the following words it reads.
fn read_option(
    syntax: &Syntax,
    word: &Token,
    following: &[Token],
    after_fallthrough: bool,
) -> Result<usize, Fault> {
    if let Some(takes) = syntax.option(&word.text) {
        return takes.read(word, following);
    }
    let whole_line = on_this_line(following).len();
    if word.is_placeholder() {
        return Ok(whole_line);
    }
    match syntax.name {
        // `hosts` reads any other line as an entry, until `fallthrough`.
        "hosts" if after_fallthrough => Err(Fault::at(
            word,
            format!("{:?} follows fallthrough in hosts", word.text),
            "move fallthrough to the end of the block",
        )),
        "hosts" | "reload" => Ok(whole_line),
        _ => Err(unknown_option(syntax, word)),
    }
}
