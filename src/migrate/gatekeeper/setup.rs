//! What the other documents say that the conversion of one constraint or mutator needs.

use serde_json::Value;

use crate::manifest::Document;
use crate::migrate::conversion::{items, texts};
use crate::model::facts::Facts;

/// The templates, the `Config` and the `SyncSet`s among the input.
pub struct Setup<'a> {
    pub crds: &'a Facts,
    templates: Vec<Value>,
    /// The group and the kind of what Gatekeeper keeps in `data.inventory`.
    pub synced: Vec<(String, String)>,
    /// The items of the `Config`'s `match`.
    exemptions: Vec<Value>,
}

impl<'a> Setup<'a> {
    /// Reads the documents. `crds` has the CRDs among them.
    pub fn of(documents: &[Document], crds: &'a Facts) -> Self {
        let of_group = |group| {
            documents
                .iter()
                .filter(move |it| it.kind.group() == group)
                .map(Document::to_value)
        };
        let mut setup = Self {
            crds,
            templates: of_group("templates.gatekeeper.sh").collect(),
            synced: Vec::new(),
            exemptions: Vec::new(),
        };
        for whole in of_group("config.gatekeeper.sh").chain(of_group("syncset.gatekeeper.sh")) {
            let spec = &whole["spec"];
            let kinds = items(&spec["sync"]["syncOnly"])
                .iter()
                .chain(items(&spec["gvks"]));
            let text = |it: &Value| it.as_str().unwrap_or_default().to_owned();
            setup
                .synced
                .extend(kinds.map(|it| (text(&it["group"]), text(&it["kind"]))));
            setup.exemptions.extend_from_slice(items(&spec["match"]));
        }
        setup
    }

    /// The template of the constraints of a kind.
    pub fn template(&self, kind: &Value) -> Result<&Value, String> {
        let mut all = self
            .templates
            .iter()
            .filter(|it| it["spec"]["crd"]["spec"]["names"]["kind"] == *kind);
        let first = all
            .next()
            .ok_or("its ConstraintTemplate is not among the input")?;
        match all.all(|it| it["spec"] == first["spec"]) {
            true => Ok(first),
            false => Err("the input has two different ConstraintTemplates for its kind".to_owned()),
        }
    }

    /// The namespaces in which the `Config` switches off one of Gatekeeper's processes, apart from
    /// the one in which no Rule runs anyway.
    pub fn exempt_namespaces(&self, process: &str) -> Vec<&str> {
        let is_meant = |it: &&Value| {
            texts(&it["processes"])
                .iter()
                .any(|own| [process, "*"].contains(own))
        };
        let all = self
            .exemptions
            .iter()
            .filter(is_meant)
            .flat_map(|it| texts(&it["excludedNamespaces"]));
        all.filter(|it| *it != "kube-system").collect()
    }
}
