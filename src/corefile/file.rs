//! A whole Corefile, and the questions that rules ask of it.

use std::cmp::Reverse;

use super::addresses::port_of;
use super::block::{Block, Plugin};
use super::fault::Fault;
use super::imports::Surroundings;
use super::lexer::Token;
use super::{keys, parser, plugins};

/// The server blocks that could be read, and what is wrong with them.
#[derive(Debug, Default)]
pub struct Corefile {
    pub blocks: Vec<Block>,
    /// In the order of files and lines.
    pub faults: Vec<Fault>,
    /// Whether it imports files that we cannot see, outside any block.
    pub has_unseen_blocks: bool,
}

impl Corefile {
    /// Reads and checks any text. What is wrong with it ends up in `faults`.
    pub fn parse(text: &str, surroundings: Surroundings) -> Self {
        let parsed = parser::parse(text, surroundings);
        let mut faults = parsed.faults;
        for block in &parsed.blocks {
            plugins::check(block, &mut faults);
        }
        keys::check(&parsed.blocks, &mut faults);
        faults.sort_by(|left, right| {
            (left.file, left.line, &left.message).cmp(&(right.file, right.line, &right.message))
        });
        // A snippet's fault is met once for each import.
        faults.dedup();
        Self {
            blocks: parsed.blocks,
            faults,
            has_unseen_blocks: parsed.has_unseen_blocks,
        }
    }

    /// Whether nothing is certain to stop CoreDNS from starting.
    pub fn starts(&self) -> bool {
        self.faults.iter().all(|fault| !fault.certain)
    }

    /// The block that answers whatever no other does.
    pub fn main_block(&self) -> Option<&Block> {
        self.blocks.iter().min_by_key(|block| {
            let serves_root = block.zones().any(|zone| zone.name == ".");
            let serves_cluster = block.plugin("kubernetes").is_some();
            let is_on_port_53 = block.zones().any(|zone| zone.port == 53);
            // In order of weight. Of equals, the first block wins.
            Reverse((serves_root, serves_cluster, is_on_port_53))
        })
    }

    /// Every use of a plugin, in any block.
    pub fn plugins<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Plugin> {
        self.blocks
            .iter()
            .flat_map(|block| &block.plugins)
            .filter(move |plugin| plugin.name.text == name)
    }

    /// The ports on which `health`, `ready` or `prometheus` listens. `None` stands for one that a
    /// placeholder hides.
    pub fn ports(&self, plugin: &str) -> Vec<Option<u16>> {
        self.plugins(plugin)
            .map(|used| match used.arguments().first() {
                Some(address) => port_of(&address.text),
                None => Some(default_port(plugin)),
            })
            .collect()
    }

    /// The value of `health`'s `lameduck`.
    pub fn lameduck(&self) -> Option<&Token> {
        self.plugins("health").find_map(|health| {
            let option = health
                .rest
                .iter()
                .position(|word| word.text == "lameduck")?;
            health.rest.get(option + 1)
        })
    }
}

/// Where `health`, `ready` or `prometheus` listens when it is given no address.
pub fn default_port(plugin: &str) -> u16 {
    match plugin {
        "health" => 8080,
        "ready" => 8181,
        _ => 9153,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WORDS: &[&str] = &[
        "{",
        "}",
        "\n",
        "\n",
        "\n",
        "\"",
        "\\",
        "#",
        ",",
        "import",
        "(a)",
        "a",
        "*",
        ".:53",
        "tls://é:",
        "10.0.0.0/99",
        "{$X}",
        "[::1]",
        "forward",
        "cache",
        "health",
        "hosts",
        "rewrite",
        "template",
        "reload",
        "lameduck",
        "prefetch",
        "fallthrough",
        "5s",
        "-1",
        "9%",
        ".",
    ];

    /// Words in any order, some of them run together.
    fn jumble() -> impl Strategy<Value = String> {
        let word = (prop::sample::select(WORDS), any::<bool>());
        prop::collection::vec(word, 0..40).prop_map(|words| {
            words
                .into_iter()
                .flat_map(|(word, spaced)| [word, if spaced { " " } else { "" }])
                .collect()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn never_panics_and_every_fault_has_a_line(text in jumble()) {
            for text in [format!(".:53 {{\n{text}\n}}"), text] {
                let files = [("a".to_owned(), text.clone())];
                let surroundings = Surroundings { files: &files, extra_plugins: &[] };
                let lines = 1..=text.split('\n').count();
                for fault in Corefile::parse(&text, surroundings).faults {
                    prop_assert!(lines.contains(&fault.line));
                }
            }
        }
    }

    #[test]
    fn cycles_and_runaway_snippets_are_errors() {
        let doubling: String = (1..60)
            .map(|level| format!("(s{level}) {{\nimport s{0}\nimport s{0}\n}}\n", level - 1))
            .collect();
        for text in [
            "(a) {\nimport b\n}\n(b) {\nimport a\n}\n. {\nimport a\n}".to_owned(),
            format!("(s0) {{\nlog\n}}\n{doubling}. {{\nimport s59\n}}"),
        ] {
            let corefile = Corefile::parse(&text, Surroundings::default());
            assert!(
                !corefile.starts() && corefile.faults[0].message.contains("imports expand"),
                "{:?}",
                corefile.faults
            );
        }
    }
}
