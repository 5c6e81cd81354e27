//! Borrowed views of JSON. A view names only the fields that rules read, and is never written back.

/// Declares views. Unlike serde's derive, a view reads null as absent, as the API server does,
/// refuses a list in place of a map, and records in `present` whether it was there.
macro_rules! view {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime>)? {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty = $key:literal),* $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Debug, Default)]
        $visibility struct $name $(<$lifetime>)? {
            pub present: bool,
            $($(#[$field_attribute])* pub $field: $type),*
        }

        // A block of its own keeps these names out of the module that declares the view.
        const _: () = {
            use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
            use $crate::model::json::{Find, Lookup, Segment, Text};

            struct Reader;

            impl<'a> Visitor<'a> for Reader {
                type Value = $name $(<$lifetime>)?;

                fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                    formatter.write_str("a map")
                }

                fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                    let mut view = $name { present: true, ..Default::default() };
                    while let Some(key) = map.next_key::<Text>()? {
                        match &*key {
                            $($key => {
                                view.$field = map.next_value::<Option<_>>()?.unwrap_or_default();
                            })*
                            _ => {
                                map.next_value::<IgnoredAny>()?;
                            }
                        }
                    }
                    Ok(view)
                }
            }

            impl<'a> Deserialize<'a> for $name $(<$lifetime>)? {
                fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_map(Reader)
                }
            }

            impl<'a> Find<'a> for $name $(<$lifetime>)? {
                fn find(&self, path: &[Segment]) -> Lookup<'a> {
                    match path {
                        _ if !self.present => Lookup::Nothing,
                        [] => Lookup::Decoded,
                        [Segment::Key(key), rest @ ..] => match &**key {
                            $($key => Find::find(&self.$field, rest),)*
                            _ => Lookup::Unknown,
                        },
                        _ => Lookup::Nothing,
                    }
                }
            }
        };
    )*};
}
pub(crate) use view;
