//! What a Flux Kustomization deploys.

use serde_json::json;

use super::variables::Variables;
use super::{metadata, scan, sources};
use crate::manifest::Document;
use crate::render::context::{Context, Located};
use crate::render::field::Field;
use crate::render::kustomize::{Additions, Kustomization, Request};
use crate::render::output::{Obstacle, Output};

/// Builds the Kustomization's path as kustomize-controller does.
pub fn deploy(
    context: &Context,
    spec: &Field,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let mut variables = Variables::read(context, &spec.get("postBuild"))?;
    variables.inherit(spec.document);
    let (folder, ignore) = sources::folder(context, spec, output)?;
    let additions = additions(spec, &folder)?;
    let root = match Kustomization::in_folder(&folder.path, &folder.tree, context.renderer.files)? {
        Some(own) => own,
        None => {
            let resources = scan::resources(context.renderer, &folder, ignore.as_deref());
            Kustomization::generated(&folder.path, &json!({"resources": resources}))?
        }
    };
    let request = Request {
        root: &root,
        additions,
        tree: &folder.tree,
        is_unrestricted: true,
    };
    let built = context.kustomize(request, output)?;
    let mut documents = variables.substitute(built, &mut output.errors);
    output.missing.extend(variables.doubt());
    let labels = [
        ("kustomize.toolkit.fluxcd.io/name", spec.document.name()),
        (
            "kustomize.toolkit.fluxcd.io/namespace",
            context.namespace.unwrap_or("flux-system"),
        ),
    ];
    metadata::add(&mut documents, &spec.get("commonMetadata"), &labels)?;
    Ok(documents)
}

fn additions(spec: &Field, folder: &Located) -> Result<Additions, Obstacle> {
    let mut additions = Additions::default();
    additions.set("namespace", &spec.get("targetNamespace"))?;
    additions.set("namePrefix", &spec.get("namePrefix"))?;
    additions.set("nameSuffix", &spec.get("nameSuffix"))?;
    add_changes(&mut additions, spec)?;
    for component in spec.get("components").items()? {
        let path = component.required()?;
        match folder.tree.resolve(&folder.path, path) {
            Ok(_) => additions.push("components", path.into()),
            Err(_) if spec.get("ignoreMissingComponents").is_true() => {}
            Err(cause) => return Err(component.error(cause)),
        }
    }
    Ok(additions)
}

/// Adds the patches and images of a Kustomization, or of a HelmRelease's post-renderer. The older
/// API versions have two more sorts of patches.
pub(super) fn add_changes(additions: &mut Additions, holder: &Field) -> Result<(), Obstacle> {
    additions.push_patches(&holder.get("patches"))?;
    for patch in holder.get("patchesStrategicMerge").items()? {
        additions.push("patches", json!({"patch": patch.value.to_string()}));
    }
    for patch in holder.get("patchesJson6902").items()? {
        let (text, target) = (patch.value["patch"].to_string(), &patch.value["target"]);
        additions.push("patches", json!({"patch": text, "target": target}));
    }
    for image in holder.get("images").items()? {
        let mut entry = image.value.clone();
        // A tag or a digest replaces both of those in the kustomization's own entry.
        if image.get("newTag").is_set() || image.get("digest").is_set() {
            for key in ["newTag", "digest"] {
                entry[key] = image.value[key].clone();
            }
        }
        additions.push_image(entry, &image);
    }
    Ok(())
}
