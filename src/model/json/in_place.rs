//! Decodes a field where it lies. A view has hundreds of bytes, which each `Result` and `Option` on
//! the way out would copy.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Visitor};

/// Null reads as the default.
pub struct InPlace<'p, T>(pub &'p mut T);

impl<'a, T: Deserialize<'a> + Default> DeserializeSeed<'a> for InPlace<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'a, T: Deserialize<'a> + Default> Visitor<'a> for InPlace<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value or null")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        *self.0 = T::default();
        Ok(())
    }

    fn visit_some<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        T::deserialize_in_place(deserializer, self.0)
    }
}
