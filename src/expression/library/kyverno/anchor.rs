//! The anchors that the keys of patterns and of merge patches can have.

/// What the mark before a key in parentheses means.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    /// `(key)`: skip this part, unless the field exists and matches.
    Condition,
    /// `<(key)`: skip the whole rule if the field does not match.
    Global,
    /// `=(key)`: the field must match if it exists.
    Equality,
    /// `^(key)`: some item must match.
    Existence,
    /// `X(key)`: the field must not exist.
    Negation,
    /// `+(key)`: add the field unless it exists.
    Addition,
}

impl Anchor {
    /// The anchor of a key, if it has one, and the name of the field.
    pub fn split(key: &str) -> (Option<Self>, &str) {
        let parts = key
            .trim()
            .strip_suffix(')')
            .and_then(|it| it.split_once('('));
        let Some((mark, name)) = parts.filter(|it| !it.1.is_empty()) else {
            return (None, key);
        };
        let anchor = match mark {
            "" => Self::Condition,
            "<" => Self::Global,
            "=" => Self::Equality,
            "^" => Self::Existence,
            "X" => Self::Negation,
            "+" => Self::Addition,
            _ => return (None, key),
        };
        (Some(anchor), name)
    }
}
