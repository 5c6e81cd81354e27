//! What every part of a Policy can do.

use std::sync::Arc;

use serde_json::Value;

/// A part of a Policy's `spec`. Maps merge by key at every depth, and anything else replaces.
pub trait Layer {
    /// Takes on whatever `above` sets. `policy` is the name of the Policy that it is part of.
    fn overlay(&mut self, above: &Self, policy: &Arc<str>);

    /// `None` if nothing in it is set.
    fn outline(&self) -> Option<Outline>;

    /// A Policy that set something in it. `None` means that all of it is built in.
    fn any_origin(&self) -> Option<Arc<str>> {
        self.outline()?.first_origin().cloned()
    }
}

/// What a part holds, for showing to people.
pub enum Outline {
    Value {
        value: Value,
        /// `None` means built in.
        origin: Option<Arc<str>>,
    },
    Map(Vec<(String, Outline)>),
}

impl Outline {
    /// The outline of a map from those of its parts, or `None` if none of them is set.
    pub(in crate::policy) fn of_map<'a>(
        parts: impl IntoIterator<Item = (&'a str, Option<Outline>)>,
    ) -> Option<Self> {
        let set = parts
            .into_iter()
            .filter_map(|(key, part)| Some((key.to_owned(), part?)));
        let set: Vec<_> = set.collect();
        (!set.is_empty()).then_some(Outline::Map(set))
    }

    /// First in the order of keys, so that the answer does not depend on how fields are declared.
    fn first_origin(&self) -> Option<&Arc<str>> {
        match self {
            Outline::Value { origin, .. } => origin.as_ref(),
            Outline::Map(parts) => {
                let origins = parts
                    .iter()
                    .filter_map(|(key, part)| Some((key, part.first_origin()?)));
                origins.min().map(|(_, origin)| origin)
            }
        }
    }
}

/// A section that means something by being there at all, even empty.
impl<T: Layer + Default> Layer for Option<T> {
    fn overlay(&mut self, above: &Self, policy: &Arc<str>) {
        if let Some(above) = above {
            self.get_or_insert_default().overlay(above, policy);
        }
    }

    fn outline(&self) -> Option<Outline> {
        let section = self.as_ref()?;
        Some(section.outline().unwrap_or(Outline::Map(Vec::new())))
    }
}
