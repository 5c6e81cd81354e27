//! A server block, and the plugins in it.

use super::lexer::{Token, on_this_line};
use super::zone::Zone;

/// A server block, with its snippets and imports expanded.
#[derive(Debug, Default)]
pub struct Block {
    /// The words before the opening brace, each of which names a zone.
    pub keys: Vec<Token>,
    pub plugins: Vec<Plugin>,
    /// The brace that closes only this block.
    pub closing: Option<Token>,
    /// Whether it imports files that we cannot see.
    pub has_unseen_plugins: bool,
}

impl Block {
    /// The first use of a plugin.
    pub fn plugin(&self, name: &str) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| plugin.name.text == name)
    }

    /// The zones of the keys that are valid and hold no placeholder.
    pub fn zones(&self) -> impl Iterator<Item = Zone> {
        self.keys
            .iter()
            .filter_map(|key| Zone::parse(key).ok().flatten())
    }

    /// What `bind` names. With none, the block listens on every address.
    pub fn bound_addresses(&self) -> Vec<&str> {
        self.plugins
            .iter()
            .filter(|plugin| plugin.name.text == "bind")
            .flat_map(Plugin::arguments)
            .map(|address| &*address.text)
            .collect()
    }
}

/// One use of a plugin in a server block.
#[derive(Debug)]
pub struct Plugin {
    pub name: Token,
    /// Everything after the name, braces included.
    pub rest: Vec<Token>,
}

impl Plugin {
    /// The words on its line, before any brace.
    pub fn arguments(&self) -> &[Token] {
        on_this_line(&self.rest)
    }

    /// What follows the arguments: its options with their braces, or nothing.
    pub(super) fn block(&self) -> &[Token] {
        &self.rest[self.arguments().len()..]
    }
}
