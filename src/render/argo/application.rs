//! What an Application deploys.

use serde_json::{Value, json};

use super::source::{Source, repository};
use super::{chart, directory, kustomization, overrides, synced};
use crate::manifest::{CHART_FILE, Document, KUSTOMIZATION_FILES};
use crate::render::context::{Context, Located};
use crate::render::field::Field;
use crate::render::files::document_of;
use crate::render::output::{Obstacle, Output};
use crate::render::remote::{ChartVersion, RemoteChart};

/// Renders each source. A source that fails does not keep the others from being rendered.
pub fn deploy(
    context: &Context,
    spec: &Field,
    output: &mut Output,
) -> Result<Vec<Document>, Obstacle> {
    output.namespace = spec.get("destination.namespace").text()?.map(str::to_owned);
    output.created_namespace = created_namespace(spec);
    let mut sources = spec.get("sources").items()?;
    if sources.is_empty() {
        let alone = [spec.get("source"), spec.get("sourceHydrator.drySource")];
        let source = alone.into_iter().find(Field::is_set);
        sources.push(source.ok_or_else(|| spec.error("it has neither source nor sources"))?);
    }
    // A source with only a `ref` lends its files to the others.
    let is_lender = |it: &Field| {
        it.get("ref").is_set() && !it.get("path").is_set() && !it.get("chart").is_set()
    };
    for field in sources.into_iter().filter(|it| !is_lender(it)) {
        let source = Source {
            context,
            application: spec,
            field,
        };
        let rendered = render(&source, output);
        output.add_part(rendered, source.field.remark("it has no objects"));
    }
    let namespace = output.namespace.as_deref().unwrap_or_default();
    synced::keep_applied(&mut output.documents, namespace);
    Ok(Vec::new())
}

/// The Namespace that Argo CD creates and labels, if the Application asks for that.
fn created_namespace(spec: &Field) -> Option<Document> {
    let options = spec.get("syncPolicy.syncOptions").value.as_array()?;
    let mut metadata = spec
        .get("syncPolicy.managedNamespaceMetadata")
        .value
        .as_object()?
        .clone();
    metadata.insert(
        "name".to_owned(),
        spec.get("destination.namespace").value.clone(),
    );
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let is_created = options.iter().any(|it| it == "CreateNamespace=true");
    document_of("", &namespace).ok().filter(|_| is_created)
}

fn render(source: &Source, output: &mut Output) -> Result<Vec<Document>, Obstacle> {
    let (context, field) = (source.context, &source.field);
    if let Some(remote) = remote_chart(field)? {
        let fetched = context
            .renderer
            .fetch_chart(&remote, field.get("repoURL").location())?;
        return chart::render(source, &Located::whole(fetched), output);
    }
    let written = field.get("path");
    let path = match written.text()? {
        Some(path) if path.starts_with('/') => {
            return Err(written.error("Argo CD refuses a path that starts with /"));
        }
        Some(path) => path,
        None => return Err(field.error("it has neither path nor chart")),
    };
    let tree = repository(context, field, &field.get("targetRevision"), |it| {
        it.has(path)
    })?;
    let folder = context.locate(tree, path, &written, output)?;
    if !folder.path.is_dir() {
        return Err(written.error(format!("{path} is not a folder")));
    }

    let overridden = overrides::apply(source, &folder)?;
    let source = &Source {
        field: overridden
            .as_ref()
            .map_or(field.clone(), |it| it.get("spec")),
        ..*source
    };
    let states = |tool| !is_blank(source.field.get(tool).value);
    let has = |name: &str| folder.path.join(name).is_file();
    if source.field.get("plugin").is_set() {
        let cause = "check runs no plugin; check its output by itself, and leave the path or this \
            file out with --exclude";
        Err(field.get("plugin").error(cause))
    } else if states("helm") {
        chart::render(source, &folder, output)
    } else if states("directory") {
        directory::render(source, &folder, output)
    } else if states("kustomize") || KUSTOMIZATION_FILES.into_iter().any(has) {
        kustomization::render(source, &folder, output)
    } else if has(CHART_FILE) {
        chart::render(source, &folder, output)
    } else {
        directory::render(source, &folder, output)
    }
}

/// The chart, if the source is one in a Helm repository or an OCI registry.
fn remote_chart(source: &Field) -> Result<Option<RemoteChart>, Obstacle> {
    let url = source.get("repoURL").required()?;
    let (name, revision) = (
        source.get("chart").text()?,
        source.get("targetRevision").text()?,
    );
    let revision = revision.unwrap_or("*");
    let mut chart = match name {
        // With this scheme the URL is the chart's own, whatever `chart` says.
        _ if url.starts_with("oci://") => {
            let name = name.filter(|name| url.rsplit('/').next() != Some(name));
            RemoteChart::new(url, name.unwrap_or_default(), revision)
        }
        Some(name) if url.contains("://") => RemoteChart::new(url, name, revision),
        Some(name) => RemoteChart::new(&format!("oci://{url}"), name, revision),
        None => return Ok(None),
    };
    if revision.starts_with("sha256:") {
        chart.version = ChartVersion::Digest(revision.to_owned());
    }
    Ok(Some(chart))
}

/// Argo CD takes a section that sets nothing, such as `helm: {}`, to be absent.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_blank),
        Value::Bool(true) | Value::Number(_) => false,
    }
}
