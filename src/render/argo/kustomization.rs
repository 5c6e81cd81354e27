//! A source that is a kustomization.

use serde_json::{Map, Value, json};

use super::source::Source;
use crate::manifest::Document;
use crate::render::context::Located;
use crate::render::field::Field;
use crate::render::kustomize::{Additions, Kustomization, Request};
use crate::render::output::{Obstacle, Output};
use crate::render::placeholders::Placeholders;

/// Builds the kustomization with the source's `kustomize` settings.
pub fn render(
    source: &Source,
    folder: &Located,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let context = source.context;
    let root = Kustomization::in_folder(&folder.path, &folder.tree, context.renderer.files)?;
    let lack = || {
        source
            .field
            .get("path")
            .error("this folder has no kustomization")
    };
    let mut placeholders = Placeholders::default();
    placeholders.add_those_of(source.field.document, &source.field.path);
    let request = Request {
        root: &root.ok_or_else(lack)?,
        additions: additions(source, folder, &mut placeholders)?,
        tree: &folder.tree,
        // Argo CD's own settings decide this, and the inputs do not show them.
        is_unrestricted: true,
    };
    let mut documents = context.kustomize(request, output)?;
    documents.iter_mut().for_each(|it| placeholders.mark(it));
    Ok(documents)
}

fn additions(
    source: &Source,
    folder: &Located,
    placeholders: &mut Placeholders,
) -> Result<Additions, Obstacle> {
    let settings = source.field.get("kustomize");
    let mut additions = Additions::default();
    for key in ["namespace", "namePrefix", "nameSuffix"] {
        additions.set(key, &settings.get(key))?;
    }
    additions.push_patches(&settings.get("patches"))?;
    for image in settings.get("images").items()? {
        let text = image.text_with_placeholders()?.unwrap_or_default();
        additions.push_image(image_entry(&source.expand(text, placeholders)), &image);
    }
    for entry in settings.get("replicas").items()? {
        let count = entry.get("count");
        let number = count
            .value
            .as_i64()
            .or_else(|| count.value.as_str()?.parse().ok());
        let number = number.ok_or_else(|| count.error("expected a number"))?;
        additions.push(
            "replicas",
            json!({"name": entry.get("name").required()?, "count": number}),
        );
    }
    for component in settings.get("components").items()? {
        let path = component.required()?;
        let is_missing = folder.tree.resolve(&folder.path, path).is_err();
        if !is_missing || !settings.get("ignoreMissingComponents").is_true() {
            additions.push("components", path.into());
        }
    }

    let mut texts = |map: Field, is_expanded: bool| {
        let mut texts = Map::new();
        for (key, field) in map.entries()? {
            let text = field.text_with_placeholders()?.unwrap_or_default();
            let text = if is_expanded {
                source.expand(text, placeholders)
            } else {
                text.to_owned()
            };
            texts.insert(key.to_owned(), text.into());
        }
        Ok::<_, Obstacle>(Some(Value::Object(texts)).filter(|it| *it != json!({})))
    };
    if let Some(pairs) = texts(settings.get("commonLabels"), true)? {
        let labels = json!({
            "pairs": pairs,
            "includeSelectors": !settings.get("labelWithoutSelector").is_true(),
            "includeTemplates": settings.get("labelIncludeTemplates").is_true(),
        });
        additions.push("labels", labels);
    }
    let is_expanded = settings.get("commonAnnotationsEnvsubst").is_true();
    if let Some(annotations) = texts(settings.get("commonAnnotations"), is_expanded)? {
        additions.extend("commonAnnotations", annotations);
    }
    Ok(additions)
}

/// The entry of `images` that `kustomize edit set image` writes for `[NAME=]IMAGE[:TAG][@DIGEST]`.
fn image_entry(text: &str) -> Value {
    let (old, new) = text
        .split_once('=')
        .map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let tagged = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (name, tag) = tagged.unwrap_or((new, ""));
    let mut entry = json!({"name": old.unwrap_or(name)});
    let new_name = if old.is_some() { name } else { "" };
    // It replaces the kustomization's own entry, apart from the parts that are an asterisk.
    for (key, part) in [("newName", new_name), ("newTag", tag), ("digest", digest)] {
        if part != "*" {
            entry[key] = json!(Some(part).filter(|it| !it.is_empty()));
        }
    }
    entry
}
