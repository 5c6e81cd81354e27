//! Reads a Corefile by CoreDNS's own grammar, keeping positions, and finds what would stop CoreDNS from starting.

mod arguments;
mod lexer;
mod names;
mod parser;
mod plugins;
mod special;
mod values;
mod zones;

pub use lexer::Token;
pub use values::{duration_seconds, port_of, upstream_address};
pub use zones::Zone;

#[derive(Debug, Default)]
pub struct Corefile {
    pub blocks: Vec<Block>,
    pub faults: Vec<Fault>,
    /// Whether it imports files that we cannot see, outside any block.
    pub has_unseen_blocks: bool,
}

#[derive(Debug, Default)]
pub struct Block {
    pub keys: Vec<Token>,
    pub plugins: Vec<Plugin>,
    /// The brace that closes only this block.
    pub closing: Option<Token>,
    /// Whether it imports files that we cannot see.
    pub has_unseen_plugins: bool,
}

#[derive(Debug)]
pub struct Plugin {
    pub name: Token,
    /// Everything after the name, braces included.
    pub rest: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The position among the imported files. `None` is the Corefile itself.
    pub file: Option<usize>,
    pub line: usize,
    pub message: String,
    pub fix: String,
    /// False where a newer or custom build, or a file that we cannot see, could make it right.
    pub certain: bool,
}

impl Fault {
    fn at(token: &Token, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            file: token.file,
            line: token.line,
            message: message.into(),
            fix: fix.into(),
            certain: true,
        }
    }

    fn doubtful(self) -> Self {
        Self {
            certain: false,
            ..self
        }
    }
}

/// What lies around a Corefile.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The files that it can import, by their paths from its own folder.
    pub files: &'a [(String, &'a str)],
    /// The plugins of a custom build.
    pub extra_plugins: &'a [String],
}

impl Corefile {
    pub fn parse(text: &str, surroundings: Surroundings) -> Self {
        let mut corefile = parser::parse(text, surroundings);
        for block in &corefile.blocks {
            plugins::check(block, &mut corefile.faults);
        }
        zones::check(&corefile.blocks, &mut corefile.faults);
        corefile.faults.sort_by(|left, right| {
            (left.file, left.line, &left.message).cmp(&(right.file, right.line, &right.message))
        });
        // A snippet's fault is met once for each import.
        corefile.faults.dedup();
        corefile
    }

    pub fn starts(&self) -> bool {
        self.faults.iter().all(|fault| !fault.certain)
    }

    /// The block that answers whatever no other does.
    pub fn main_block(&self) -> Option<&Block> {
        let rank = |block: &&Block| {
            let on_53 = block.zones().any(|zone| zone.port == 53);
            (
                block.zones().all(|zone| zone.name != "."),
                block.plugin("kubernetes").is_none(),
                !on_53,
            )
        };
        self.blocks.iter().min_by_key(rank)
    }

    /// Every use of a plugin, in any block.
    pub fn plugins<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Plugin> {
        self.blocks
            .iter()
            .flat_map(|block| &block.plugins)
            .filter(move |plugin| plugin.name.text == name)
    }

    /// The ports on which `health`, `ready` or `prometheus` listens. `None` stands for one that a placeholder hides.
    pub fn ports(&self, plugin: &str) -> Vec<Option<u16>> {
        let default = default_port(plugin);
        self.plugins(plugin)
            .map(|plugin| {
                plugin
                    .arguments()
                    .first()
                    .map_or(Some(default), |address| port_of(&address.text))
            })
            .collect()
    }

    /// The value of `health`'s `lameduck`.
    pub fn lameduck(&self) -> Option<&Token> {
        self.plugins("health").find_map(|health| {
            health
                .rest
                .iter()
                .skip_while(|token| token.text != "lameduck")
                .nth(1)
        })
    }
}

pub fn default_port(plugin: &str) -> u16 {
    match plugin {
        "health" => 8080,
        "ready" => 8181,
        _ => 9153,
    }
}

impl Block {
    pub fn plugin(&self, name: &str) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| plugin.name.text == name)
    }

    pub fn zones(&self) -> impl Iterator<Item = Zone> {
        self.keys
            .iter()
            .filter_map(|key| Zone::parse(key).ok().flatten())
    }

    pub fn bound_addresses(&self) -> Vec<&str> {
        let binds = self
            .plugins
            .iter()
            .filter(|plugin| plugin.name.text == "bind");
        binds
            .flat_map(Plugin::arguments)
            .map(|address| &*address.text)
            .collect()
    }
}

impl Plugin {
    /// The words on its line, before any brace.
    pub fn arguments(&self) -> &[Token] {
        arguments::on_this_line(&self.rest)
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

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn never_panics_and_every_fault_has_a_line(words in prop::collection::vec((prop::sample::select(WORDS), any::<bool>()), 0..40)) {
            let text: String = words.iter().flat_map(|(word, spaced)| [*word, if *spaced { " " } else { "" }]).collect();
            for text in [format!(".:53 {{\n{text}\n}}"), text] {
                let files = [("a".to_owned(), &*text)];
                for fault in Corefile::parse(&text, Surroundings { files: &files, extra_plugins: &[] }).faults {
                    prop_assert!((1..=text.split('\n').count()).contains(&fault.line));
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
