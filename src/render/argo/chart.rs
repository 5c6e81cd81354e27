//! A source that is a Helm chart.

use std::path::Path;

use serde_json::Value;

use super::source::{Source, glob, paths_below, repository};
use crate::manifest::{Document, InputError};
use crate::render::checkout::{Tree, cleaned};
use crate::render::context::Located;
use crate::render::field::Field;
use crate::render::helm::{Release, Values};
use crate::render::output::{Obstacle, Output};

/// Renders the chart with the source's `helm` settings.
pub fn render(
    source: &Source,
    chart: &Located,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    let (helm, application) = (source.field.get("helm"), source.application.document);
    let wanted = [
        ("--include-crds", !helm.get("skipCrds").is_true()),
        ("--skip-tests", helm.get("skipTests").is_true()),
        (
            "--skip-schema-validation",
            helm.get("skipSchemaValidation").is_true(),
        ),
    ];
    let flags = wanted
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0)
        .collect();
    let namespace = helm
        .get("namespace")
        .text()?
        .unwrap_or(source.destination()?);
    let mut release = Release {
        name: Some(
            helm.get("releaseName")
                .text()?
                .unwrap_or(application.name())
                .to_owned(),
        ),
        namespace: namespace.to_owned(),
        flags,
        kube_version: helm.get("kubeVersion").text()?.map(str::to_owned),
        location: Some(source.context.location.clone()),
        ..Release::default()
    };
    for api in helm.get("apiVersions").items()? {
        release.api_versions.push(api.required()?.to_owned());
    }
    release.placeholders.add_those_of(helm.document, &helm.path);

    for file in helm.get("valueFiles").items()? {
        let may_be_missing = helm.get("ignoreMissingValueFiles").is_true();
        add_files(source, chart, &file, may_be_missing, &mut release, output)?;
    }
    let (object, text) = (helm.get("valuesObject"), helm.get("values"));
    if object.is_set() {
        release
            .values
            .push(Values::inline(object.value, object.place()));
    } else if let Some(yaml) = text.text_with_placeholders()? {
        release.values.push(Values::text(yaml, text.place())?);
    }
    for parameter in helm.get("parameters").items()? {
        let (key, value) = (parameter.get("name").required()?, parameter.get("value"));
        let text = match value.value {
            Value::Bool(_) | Value::Number(_) => value.value.to_string(),
            _ => value
                .text_with_placeholders()?
                .unwrap_or_default()
                .to_owned(),
        };
        let text = with_escaped_commas(source.expand(&text, &mut release.placeholders));
        let flag = if parameter.get("forceString").is_true() {
            "--set-string"
        } else {
            "--set"
        };
        release
            .values
            .push(Values::setting(flag, key, &text, value.location()));
    }
    for parameter in helm.get("fileParameters").items()? {
        let (key, written) = (parameter.get("name").required()?, parameter.get("path"));
        let (tree, path) = place_of(source, chart, &written, &mut release)?;
        let path = tree
            .resolve(&tree.root, &path)
            .map_err(|it| written.error(it))?;
        // The text is passed in place of the path, since a key could hide a further path.
        let text = &source.context.renderer.files.source(&path)?.text;
        release.values.push(Values::setting(
            "--set-literal",
            key,
            text,
            written.location(),
        ));
    }
    source.context.helm(chart, &release, &Ok, output)
}

/// Adds the files that one item of `valueFiles` names, which may be a pattern or a URL.
fn add_files(
    source: &Source,
    chart: &Located,
    file: &Field,
    may_be_missing: bool,
    release: &mut Release,
    output: &mut Output,
) -> Result<(), Obstacle> {
    let (renderer, written) = (source.context.renderer, file.required()?);
    if written.starts_with("https://") || written.starts_with("http://") {
        if !renderer.options.allow_remote {
            let cause = format!("the values file {written} is remote");
            return Err(Obstacle::Remote(InputError::at(file.location(), cause)));
        }
        release.values.push(Values::url(written));
        return Ok(());
    }
    if written.contains("://") {
        return Err(file.error("it needs a plugin of helm, which check does not run"));
    }
    let (tree, path) = place_of(source, chart, file, release)?;
    let mut paths = vec![path.clone()];
    if let Some(start) = path.find(['*', '?', '[']) {
        let (folder, _) = path[..start].rsplit_once('/').unwrap_or_default();
        let pattern = glob(path[folder.len()..].trim_start_matches('/'), true, file)?;
        let below = tree
            .resolve(&tree.root, folder)
            .map(|it| paths_below(&it, usize::MAX));
        let matching = below
            .into_iter()
            .flatten()
            .filter(|it| pattern.is_match(it));
        let matching = Vec::from_iter(matching.map(|it| format!("{folder}/{}", it.display())));
        paths = if matching.is_empty() { paths } else { matching };
    }
    for path in paths.iter().filter(|it| !may_be_missing || tree.has(it)) {
        let real = tree
            .resolve(&tree.root, path)
            .map_err(|it| file.error(it))?;
        renderer.files.source(&real)?;
        release
            .values
            .push(Values::file(&real, &tree, renderer.files));
        output.uses.parts.insert(real);
    }
    Ok(())
}

/// The tree of a file that `helm` names, and the file's path from the root of that tree. A path
/// that starts with `$NAME` is in the source whose `ref` is that name.
fn place_of(
    source: &Source,
    chart: &Located,
    file: &Field,
    release: &mut Release,
) -> Result<(Tree, String), Obstacle> {
    let written = file.required()?;
    let (name, rest) = written
        .strip_prefix('$')
        .and_then(|it| it.split_once('/'))
        .unwrap_or_default();
    let sources = source.application.get("sources").items()?;
    if let Some(lender) = sources.iter().find(|it| *it.get("ref").value == name) {
        let path = source.expand(rest, &mut release.placeholders);
        // The file itself may be missing, or be a pattern.
        let folder = Path::new(&path)
            .iter()
            .next()
            .filter(|_| path.contains('/'));
        let is_here = |tree: &Tree| tree.has(folder.and_then(|it| it.to_str()).unwrap_or(&path));
        let tree = repository(
            source.context,
            lender,
            &lender.get("targetRevision"),
            is_here,
        )?;
        return Ok((tree, path));
    }
    if !name.is_empty() && !name.contains("ARGOCD_") {
        return Err(file.error(format!("no source has the ref {name}")));
    }
    let path = source.expand(written, &mut release.placeholders);
    if path.starts_with('/') {
        return Ok((chart.tree.clone(), path));
    }
    match cleaned(&chart.path.join(&path)).strip_prefix(&chart.tree.root) {
        Ok(from_root) => Ok((chart.tree.clone(), from_root.display().to_string())),
        Err(_) => Err(file.error(format!("{path} leads outside the checkout"))),
    }
}

/// A comma would start another setting, unless the value is a list in braces.
fn with_escaped_commas(value: String) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value;
    }
    value.replace("\\,", ",").replace(',', "\\,")
}
