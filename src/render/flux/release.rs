//! What a HelmRelease deploys.

use aws_lc_rs::digest::{SHA256, digest};

use super::kustomization::add_changes;
use super::stored::Store;
use super::{metadata, sources};
use crate::manifest::{Document, Unknown};
use crate::model::words::hex;
use crate::render::context::Context;
use crate::render::field::Field;
use crate::render::helm::{Release, Values, hooks};
use crate::render::kustomize::{self, Additions};
use crate::render::output::{Obstacle, Output};

/// The longest name that Helm allows for a release.
const LONGEST_NAME: usize = 53;

/// Renders the HelmRelease's chart as helm-controller would install it.
pub fn deploy(
    context: &Context,
    spec: &Field,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let source = sources::chart(context, spec, output)?;
    let own_namespace = context
        .namespace
        .unwrap_or(&context.renderer.target.namespace);
    let target = spec.get("targetNamespace").text()?;
    let name = spec.document.name();
    let release_name = match (spec.get("releaseName").text()?, target) {
        (Some(stated), _) => stated.to_owned(),
        (None, Some(target)) => format!("{target}-{}", known_name(spec)?),
        (None, None) => known_name(spec)?.to_owned(),
    };
    let mut release = Release {
        name: Some(shortened(release_name)),
        namespace: target.unwrap_or(own_namespace).to_owned(),
        flags: flags(spec),
        ignores_defaults: !source.values_files.is_empty(),
        location: Some(context.location.clone()),
        ..Release::default()
    };
    output.namespace = Some(release.namespace.clone());

    for file in &source.values_files {
        (release.values).push(Values::file(&file.path, &file.tree, context.renderer.files));
    }
    for reference in spec.get("valuesFrom").items()? {
        add_stored(context, &reference, &mut release, output)?;
    }
    let inline = spec.get("values");
    if !inline.entries()?.is_empty() {
        release
            .values
            .push(Values::inline(inline.value, inline.place()));
    }
    release
        .placeholders
        .add_those_of(spec.document, &inline.path);
    release
        .placeholders
        .add_those_of(spec.document, &"spec.postRenderers".into());

    let post_render = |documents| post_render(documents, spec);
    let mut documents = context.helm(&source.chart, &release, &post_render, output)?;
    let labels = [
        ("app.kubernetes.io/managed-by", "Helm"),
        ("helm.toolkit.fluxcd.io/name", name),
        ("helm.toolkit.fluxcd.io/namespace", own_namespace),
    ];
    metadata::add(&mut documents, &spec.get("commonMetadata"), &labels)?;
    Ok(documents)
}

fn known_name<'a>(spec: &Field<'a>) -> Result<&'a str, Obstacle> {
    let mut unknown = spec.document.caveats.unknown.iter();
    match unknown.find(|it| it.path == "metadata.name".into()) {
        Some(unknown) => Err(Obstacle::Unknown(unknown.clone())),
        None => Ok(spec.document.name()),
    }
}

/// Flux replaces the end of a name that is too long with a part of its hash.
fn shortened(name: String) -> String {
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let hash = digest(&SHA256, name.as_bytes());
    let end = hex(&hash.as_ref()[..6]);
    let start = &name[..name.floor_char_boundary(LONGEST_NAME - end.len() - 1)];
    format!("{start}-{end}")
}

fn flags(spec: &Field) -> Vec<&'static str> {
    let is_always = |key| {
        ["install", "upgrade"]
            .into_iter()
            .all(|it| spec.get(it).get(key).is_true())
    };
    let skips_crds =
        *spec.get("install.crds").value == "Skip" || spec.get("install.skipCRDs").is_true();
    let wanted = [
        ("--include-crds", !skips_crds),
        ("--no-hooks", is_always("disableHooks")),
        (
            "--skip-schema-validation",
            spec.get("install.disableSchemaValidation").is_true(),
        ),
    ];
    wanted
        .into_iter()
        .filter_map(|(flag, is_wanted)| is_wanted.then_some(flag))
        .collect()
}

/// Adds the values that one item of `valuesFrom` names, or notes that they are missing.
fn add_stored(
    context: &Context,
    reference: &Field,
    release: &mut Release,
    output: &mut Output,
) -> Result<(), Obstacle> {
    let store = Store::find(context, reference)?;
    let key = reference.get("valuesKey").text()?.unwrap_or("values.yaml");
    let title = &store.title;
    let stored = store.values().into_iter().rfind(|it| it.key == key);
    let mut go_on_without = |why: String| {
        output.missing.push(Unknown {
            path: reference.path.clone(),
            cause: format!("{why}, so the release is rendered without these values"),
            placeholder: String::new(),
        });
        Ok(())
    };
    let (text, field) = match stored.map(|it| (it.text, it.field)) {
        Some((Some(text), field)) => (text, field),
        Some((None, _)) => return go_on_without(format!("{title} is encrypted")),
        None if store.is_optional => return Ok(()),
        None if store.object.is_none() => return go_on_without(format!("the inputs lack {title}")),
        None => return Err(reference.error(format!("{title} has no key {key}"))),
    };
    release
        .placeholders
        .add_those_of(field.document, &field.path);
    let Some(target) = reference.get("targetPath").text()? else {
        release.values.push(Values::text(&text, field.place())?);
        return Ok(());
    };
    let is_quoted = ['"', '\'']
        .into_iter()
        .any(|it| text.starts_with(it) && text.ends_with(it));
    let (flag, text) = match reference.get("literal").is_true() {
        true => ("--set-literal", &*text),
        false if is_quoted => ("--set-string", text.trim_matches(['"', '\''])),
        false => ("--set", &*text),
    };
    release
        .values
        .push(Values::setting(flag, target, text, field.location()));
    Ok(())
}

fn post_render(mut documents: Vec<Document>, spec: &Field) -> Result<Vec<Document>, Obstacle> {
    documents.retain(|it| spec.get("test.enable").is_true() || !hooks::is_only_a_test(it));
    let spares_hooks = *spec.get("postRenderStrategy").value == "nohooks";
    let is_spared = |it: &Document| spares_hooks && !hooks::events_of(it).is_empty();
    let (spared, mut documents): (Vec<_>, Vec<_>) = documents.into_iter().partition(is_spared);
    for renderer in spec.get("postRenderers").items()? {
        let mut additions = Additions::default();
        add_changes(&mut additions, &renderer.get("kustomize"))?;
        documents = kustomize::transform(documents, additions).map_err(|it| renderer.error(it))?;
    }
    documents.extend(spared);
    Ok(documents)
}
