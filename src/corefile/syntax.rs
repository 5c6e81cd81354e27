//! The shape of a row in the table of plugins.

use super::arguments::{Form, Takes};
use super::block::{Block, Plugin};
use super::fault::Checked;
use super::reading::Reading;
use super::release::Releases;

/// What a plugin takes, in some releases. Where a release has several rows for one plugin, the
/// first whose arguments fit applies.
pub(super) struct Syntax {
    pub name: &'static str,
    pub releases: Releases,
    pub arguments: Takes,
    pub braces: Braces,
    pub options: &'static [Form],
    pub has_options_in_any_case: bool,
    pub needs_an_option: bool,
    pub repeats: Repeats,
    /// A plugin that must be in the same server block.
    pub companion: Option<&'static str>,
    /// For what the other columns cannot say.
    pub check: Option<fn(&Plugin, &Block, &Reading) -> Checked>,
}

/// What a plugin makes of a block after its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Braces {
    Refused,
    Ignored,
    /// It holds options, and any other word is an error.
    Options,
    /// It holds options, and other lines are passed over.
    OptionsAndLines,
    /// The plugin does not look for one, and so takes each of its lines for another use.
    Unread,
}

/// What a plugin makes of a second use in one server block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    Read,
    Refused,
    Ignored,
}

/// A row for a plugin that takes no block, and may be repeated.
pub(super) const fn plugin(name: &'static str, arguments: Takes) -> Syntax {
    Syntax {
        name,
        releases: Releases::ALL,
        arguments,
        braces: Braces::Refused,
        options: &[],
        has_options_in_any_case: false,
        needs_an_option: false,
        repeats: Repeats::Read,
        companion: None,
        check: None,
    }
}

impl Syntax {
    pub const fn only(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    pub const fn once(self) -> Self {
        Self {
            repeats: Repeats::Refused,
            ..self
        }
    }

    /// It stops reading after its first use.
    pub const fn first_use_only(self) -> Self {
        Self {
            repeats: Repeats::Ignored,
            ..self
        }
    }

    pub const fn options(self, options: &'static [Form]) -> Self {
        Self {
            options,
            braces: Braces::Options,
            ..self
        }
    }

    pub const fn braces(self, braces: Braces) -> Self {
        Self { braces, ..self }
    }

    pub const fn in_any_case(self) -> Self {
        Self {
            has_options_in_any_case: true,
            ..self
        }
    }

    pub const fn at_least_one(self) -> Self {
        Self {
            needs_an_option: true,
            ..self
        }
    }

    pub const fn beside(self, companion: &'static str) -> Self {
        Self {
            companion: Some(companion),
            ..self
        }
    }

    pub const fn checked_by(self, check: fn(&Plugin, &Block, &Reading) -> Checked) -> Self {
        Self {
            check: Some(check),
            ..self
        }
    }

    /// The forms that an option has in any release.
    pub fn forms_of(&self, word: &str) -> impl Iterator<Item = &'static Form> {
        self.options.iter().filter(move |form| {
            form.name == word
                || self.has_options_in_any_case && form.name.eq_ignore_ascii_case(word)
        })
    }
}
