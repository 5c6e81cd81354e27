//! The kinds of objects that deploy other objects.

use std::sync::Arc;

use strsim::levenshtein;

use super::context::Context;
use super::field::{Decoded, Field};
use super::output::{Obstacle, Output};
use super::{argo, flux};
use crate::manifest::Document;
use crate::model::json::FieldError;

type Deploy = fn(&Context, &Field, &mut Output) -> Result<Vec<Document>, Obstacle>;

/// One kind of deployer.
pub struct Deployer {
    group: &'static str,
    pub kind: &'static str,
    deploy: Deploy,
}

const fn kind(group: &'static str, kind: &'static str, deploy: Deploy) -> Deployer {
    Deployer {
        group,
        kind,
        deploy,
    }
}

static DEPLOYERS: [Deployer; 10] = [
    kind(
        "kustomize.toolkit.fluxcd.io",
        "Kustomization",
        flux::deploy_kustomization,
    ),
    kind(
        "helm.toolkit.fluxcd.io",
        "HelmRelease",
        flux::deploy_release,
    ),
    kind("argoproj.io", "Application", argo::deploy_application),
    kind("argoproj.io", "ApplicationSet", argo::deploy_set),
    kind("fluxcd.controlplane.io", "ResourceSet", not_followed),
    kind("helm.cattle.io", "HelmChart", not_followed),
    kind("fleet.cattle.io", "GitRepo", not_followed),
    kind("helm.crossplane.io", "Release", not_followed),
    kind("kappctrl.k14s.io", "App", not_followed),
    kind("packaging.carvel.dev", "PackageInstall", not_followed),
];

static MISSPELT: Deployer = kind("", "object", misspelt);

impl Deployer {
    /// The kind of deployer that an object is, if it is one.
    pub fn of(document: &Document) -> Option<&'static Self> {
        let kind = &document.kind;
        let is_it = |it: &&Self| it.kind == kind.name() && it.group == kind.group();
        let exact = DEPLOYERS.iter().find(is_it);
        exact.or_else(|| meant_by(document).map(|_| &MISSPELT))
    }

    /// Whether a template may make a deployer.
    pub fn may_be_in(text: &str) -> bool {
        DEPLOYERS
            .iter()
            .any(|it| text.contains(it.group) && text.contains(it.kind))
    }

    /// Whether it is Flux's. Argo CD's Applications may deploy each other, and have no `dependsOn`.
    pub fn is_of_flux(&self) -> bool {
        self.group.ends_with(".toolkit.fluxcd.io")
    }

    /// Renders what an object of this kind deploys.
    pub fn render(&self, context: &Context, document: &Arc<Document>) -> Output {
        let mut output = Output::default();
        let rendered = (self.deploy)(context, &Decoded::new(document).get("spec"), &mut output);
        output.add(rendered);
        output
    }
}

/// Such an object is shown as not checked, since it would otherwise pass with no pod checked.
fn not_followed(_: &Context, _: &Field, _: &mut Output) -> Result<Vec<Document>, Obstacle> {
    Err(Obstacle::LeftOut(
        "check does not follow this kind to what it deploys",
    ))
}

/// The deployer of which an object's group and kind look like a typo.
fn meant_by(document: &Document) -> Option<&'static Deployer> {
    let kind = Some(&document.kind)
        .filter(|it| !it.is_built_in() && it.group().len() < 100 && it.name().len() < 100)?;
    let distance =
        |it: &Deployer| levenshtein(it.group, kind.group()) + levenshtein(it.kind, kind.name());
    // Others, such as Carvel's App, have names that are too short or too common to tell.
    let mut followed = DEPLOYERS
        .iter()
        .filter(|it| it.is_of_flux() || it.group == "argoproj.io");
    followed.find(|it| distance(it) <= 2)
}

/// No cluster accepts such an object, and it would pass with no pod checked.
fn misspelt(_: &Context, spec: &Field, _: &mut Output) -> Result<Vec<Document>, Obstacle> {
    let (document, meant) = (spec.document, meant_by(spec.document).unwrap_or(&MISSPELT));
    let cause = format!(
        "{} has no kind {}; did you mean {} of {}?",
        document.kind.group(),
        document.kind.name(),
        meant.kind,
        meant.group
    );
    Err(document.error(FieldError::new("kind", cause)).into())
}
