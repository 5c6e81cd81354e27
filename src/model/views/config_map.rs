//! ConfigMaps.

use crate::model::json::{Map, view};

view! {
    pub struct ConfigMapObject<'a> {
        data: Map<'a> = "data",
    }
}

impl ConfigMapObject<'_> {
    pub fn corefile(&self) -> Option<&str> {
        self.data.get("Corefile").map(|text| &**text)
    }
}
