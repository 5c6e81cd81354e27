//! The Applications that an ApplicationSet generates.

use std::sync::Arc;

use serde_json::{Value, json};

use super::generators::{Generators, settings_of};
use super::template::{Language, Parameters};
use crate::manifest::Document;
use crate::manifest::origin::BuildOrigin;
use crate::render::context::Context;
use crate::render::field::Field;
use crate::render::files::{document_of, first_tree, source_of_text};
use crate::render::output::{Obstacle, Output};
use crate::render::placeholders::Placeholders;

/// Generates the Applications. A generator that fails does not keep the others from running.
pub fn deploy(
    context: &Context,
    spec: &Field,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    output.namespace = context.namespace.map(str::to_owned);
    let language = Language::of(spec);
    let generators = Generators { context, language };
    let all = spec.get("generators").items()?;
    if all.is_empty() {
        return Err(spec.error("it has no generators"));
    }
    for generator in all {
        let applications = generators.run(&generator).and_then(|all| {
            let each = all
                .iter()
                .map(|it| application(context, spec, &generator, language, it));
            each.collect()
        });
        output.add_part(applications, generator.remark("it gives no Application"));
    }
    Ok(Vec::new())
}

fn application(
    context: &Context,
    spec: &Field,
    generator: &Field,
    language: Language,
    parameters: &Parameters,
) -> Result<Document, Obstacle> {
    let (template, (_, settings)) = (spec.get("template"), settings_of(generator)?);
    let mut merged = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"});
    let mut own = settings.get("template").value.clone();
    // A generator's template must state some fields, and leaves them empty to keep those of the
    // set.
    without_empty_texts(&mut own);
    for layer in [template.value, &own] {
        for key in ["metadata", "spec"]
            .into_iter()
            .filter(|key| layer[key].is_object())
        {
            json_patch::merge(&mut merged, &json!({key: layer[key]}));
        }
    }
    let mut filled = language
        .fill_all(&merged, parameters)
        .map_err(|it| template.error_below(it))?;

    let patch = spec.get("templatePatch");
    if let Some(text) = patch.text_with_placeholders()? {
        let text = language
            .fill(text, parameters)
            .map_err(|it| patch.error(it))?;
        let parsed = source_of_text("", &text).and_then(|it| first_tree(&it));
        if let Some(parsed) = parsed.map_err(|error| patch.error(error.cause))? {
            json_patch::merge(&mut filled, &parsed.root.to_value());
        }
    }
    if let Some(metadata) = filled.get_mut("metadata").and_then(|it| it.as_object_mut()) {
        metadata.shift_remove("namespace");
        metadata.extend(
            context
                .namespace
                .map(|it| ("namespace".to_owned(), it.into())),
        );
    }

    let mut document = document_of("", &filled).map_err(|error| template.error(error.cause))?;
    if document.name().is_empty() || document.name().contains(['{', '<']) {
        let cause = format!(
            "the parameters make this {:?}, which is no valid name",
            document.name()
        );
        return Err(template.get("metadata.name").error(cause));
    }
    document.origin = Some(BuildOrigin::Within(Arc::new(template.place())));
    let mut placeholders = Placeholders::default();
    placeholders.add_those_of(spec.document, &spec.path);
    placeholders.mark(&mut document);
    Ok(document)
}

fn without_empty_texts(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, child| *child != "");
        map.values_mut().for_each(without_empty_texts);
    }
}
